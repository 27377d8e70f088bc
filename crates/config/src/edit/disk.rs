//! Replaces a file in one step, keeping its encoding, its permissions and the links to it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::unwritable;
use crate::{Error, file};

const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const MAX_LINKS: usize = 40;

/// Lets `edit` change the text at `path`, with other editors of ours kept out.
pub(super) fn change<T>(
    path: &Path,
    edit: impl FnOnce(&mut String) -> Result<T, Error>,
) -> Result<T, Error> {
    let failed = |cause: io::Error| unwritable(path, cause);
    let target = follow_links(std::path::absolute(path).map_err(failed)?);
    let folder = target.parent().unwrap_or(&target);
    let metadata = fs::metadata(path).ok();
    if metadata.as_ref().is_some_and(|file| !file.is_file() || file.permissions().readonly()) {
        return Err(unwritable(path, "it is read-only, or not a regular file"));
    }
    let _lock = lock(folder).map_err(failed)?;

    let bytes = file::read_bytes(&target)?.unwrap_or_default();
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let (mark, body) = bytes.split_at(mark);
    let (old, is_damaged) = encoding.decode_without_bom_handling(body);
    let mut text = old.to_string();
    let outcome = edit(&mut text)?;
    if text != old {
        if is_damaged {
            let line =
                old.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count()
                    + 1;
            return Err(unwritable(
                path,
                format!("line {line} cannot be decoded, and would be lost; save the file as UTF-8"),
            ));
        }
        let new = encode(&text, encoding);
        replace(&target, folder, &[mark, &new].concat(), metadata).map_err(failed)?;
    }
    Ok(outcome)
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// The folder is locked, since the file is about to be swapped and a lock file would be litter.
fn lock(folder: &Path) -> io::Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let (handle, deadline) = (File::open(folder)?, Instant::now() + LOCK_PATIENCE);
    loop {
        match handle.try_lock() {
            Ok(()) => return Ok(handle),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another edit goes on")),
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
}

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    // encoding_rs reads UTF-16 but does not write it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return text.encode_utf16().flat_map(order).collect();
    }
    text.into()
}

fn replace(path: &Path, folder: &Path, bytes: &[u8], old: Option<fs::Metadata>) -> io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    if let Some(old) = old {
        // Matters under sudo, and is not allowed otherwise.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
