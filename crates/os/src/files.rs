//! Files and folders that only their owner can read.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::atomic;
pub use crate::atomic::remove_leftovers;

/// Creates the folder and its parents, unless it is there.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    // Looking first is cheaper: even a `mkdir` that fails waits for a busy disk.
    if path.is_dir() {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A new folder for sockets. It is in `/tmp` whatever `TMPDIR` says: a socket's path must be short.
pub fn create_runtime_dir(prefix: &str) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).rand_bytes(8).permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in("/tmp")?.keep())
}

/// Whether `path` is a folder of this user's, and no link to one.
pub fn is_own_dir(path: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
}

/// Replaces the file in one step, so that a reader finds the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    atomic::replace(path, bytes, |_| Ok(()))
}

/// Like [`write_atomically`], and the new content is on the disk before the old goes.
pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    atomic::replace(path, bytes, std::fs::File::sync_all)
}

/// Like [`write_atomically`] for a file that the user keeps: its owner and permissions stay, and the
/// new content is on the disk before the old goes.
pub fn rewrite_users_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    atomic::replace(path, bytes, |new| atomic::copy_access(path, new).and_then(|()| new.sync_all()))
}

/// Keeps a file that another program wrote from other users.
pub fn make_private(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(0o600))
}

/// Whether `path` is a file that can be run.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// Lets the file be run.
pub fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(0o755))
}
