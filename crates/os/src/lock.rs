//! A lock between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files::create_private_dir;

/// Held by one process at a time. The system frees it when its holder dies.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Waits for the lock without blocking the thread. `None` if somebody else still holds it after
    /// `timeout`.
    pub async fn take(path: &Path, timeout: std::time::Duration) -> io::Result<Option<Self>> {
        let start = tokio::time::Instant::now();
        loop {
            match Self::try_take(path)? {
                None if start.elapsed() < timeout => {
                    tokio::time::sleep(std::time::Duration::from_millis(5)).await
                }
                outcome => return Ok(outcome),
            }
        }
    }

    /// `None` while somebody else holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        create_private_dir(path.parent().unwrap_or(path))?;
        let file = File::options().create(true).append(true).open(path)?;
        match file.try_lock() {
            // The last holder removes the file, and a lock on a removed file excludes nobody.
            Ok(()) => Ok(is_at(&file, path).then(|| Self { path: path.into(), _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// A lock on a folder itself, for a place of the user's where a lock file would be litter.
#[derive(Debug)]
pub struct FolderLock {
    _folder: File,
}

impl FolderLock {
    /// Creates the folder if need be, and blocks this thread until it has the lock. `None` if
    /// somebody else still holds it after `timeout`.
    pub fn take(path: &Path, timeout: std::time::Duration) -> io::Result<Option<Self>> {
        create_private_dir(path)?;
        let (folder, start) = (File::open(path)?, std::time::Instant::now());
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(Some(Self { _folder: folder })),
                Err(TryLockError::WouldBlock) if start.elapsed() < timeout => {
                    std::thread::sleep(std::time::Duration::from_millis(5));
                }
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }
}

pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(a), Ok(b)) if a.ino() == b.ino())
}
