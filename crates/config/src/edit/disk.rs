//! Replaces a file in one step, keeping its encoding, its permissions and the links to it.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use hermes_os::{FolderLock, files};

use crate::error::unwritable;
use crate::{Error, file};

const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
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
    // The folder, since the file is about to be swapped.
    let lock = FolderLock::take(folder, LOCK_TIMEOUT).map_err(failed)?;
    let _lock = lock.ok_or_else(|| unwritable(path, "another edit goes on"))?;
    files::remove_leftovers(folder);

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
        files::rewrite_users_file(&target, &[mark, &new].concat()).map_err(failed)?;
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

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    // encoding_rs reads UTF-16 but does not write it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return text.encode_utf16().flat_map(order).collect();
    }
    text.into()
}
