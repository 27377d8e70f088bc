//! Replacing a file in one step.
//!
//! The new content goes to a temporary file beside it, which is then renamed. Its writer keeps that
//! file locked, so one that can be locked was left by a killed writer, and the next write removes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = ".hermes-tools-tmp-";

/// Fills a temporary file with `bytes`, lets `finish` work on it, and moves it to `path`.
pub(crate) fn replace(
    path: &Path,
    bytes: &[u8],
    finish: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    remove_leftovers(folder);
    let mut file = create_locked(folder)?;
    file.write_all(bytes)?;
    finish(file.as_file())?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

fn create_locked(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let file = NamedTempFile::with_prefix_in(PREFIX, folder)?;
        // Where files cannot be locked, nobody takes this one for a leftover either.
        let _ = file.as_file().lock();
        // Another writer may have done so before we had the lock.
        if file.path().try_exists()? {
            return Ok(file);
        }
    }
}

/// Gives `new` the owner and permissions of the file at `path`, if there is one.
pub(crate) fn copy_access(path: &Path, new: &File) -> io::Result<()> {
    let Ok(old) = fs::metadata(path) else { return Ok(()) };
    // Matters under sudo, and is not allowed otherwise.
    let _ = fchown(new, Some(old.uid()), Some(old.gid()));
    new.set_permissions(old.permissions())
}

/// Removes the temporary files that killed writers have left in `folder`. Each write does this too.
pub fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_removes_a_killed_writers_file_and_spares_a_live_ones() {
        let folder = tempfile::tempdir().unwrap();
        let live = create_locked(folder.path()).unwrap();
        // Never locked: a child that another test forks could hold a lock for a moment.
        let abandoned = folder.path().join(format!("{PREFIX}abandoned"));
        fs::write(&abandoned, "half").unwrap();
        replace(&folder.path().join("file"), b"whole", |_| Ok(())).unwrap();
        assert!(live.path().exists() && !abandoned.exists());
        assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"whole");
    }
}
