//! Where a daemon's socket and lock are.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::files::{create_private_dir, is_own_dir};

/// The address of one daemon, running or not.
#[derive(Debug, Clone)]
pub struct Daemon {
    pub(crate) folder: PathBuf,
}

impl Daemon {
    /// This user's daemon called `name`, which must be short and fit for a file name.
    ///
    /// It lives under `/tmp`, since a socket's path has about 100 bytes, and every shell must find
    /// it whatever its `TMPDIR`.
    pub fn named(name: &str) -> Self {
        Self {
            folder: format!("/tmp/hermes-tools-{}-{name}", rustix::process::geteuid().as_raw())
                .into(),
        }
    }

    /// The path of the socket.
    pub fn socket(&self) -> PathBuf {
        self.folder.join("daemon.sock")
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.folder.join("daemon.lock")
    }

    /// Creates the folder if need be, and refuses one that anybody else could have prepared or can enter.
    pub fn prepare(&self) -> io::Result<()> {
        create_private_dir(&self.folder)?;
        self.check_private()
    }

    pub(crate) fn check_private(&self) -> io::Result<()> {
        let data = fs::symlink_metadata(&self.folder)?;
        if is_own_dir(&self.folder) && data.mode() & 0o077 == 0 {
            return Ok(());
        }
        Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            format!("{} is not a folder of yours alone", self.folder.display()),
        ))
    }
}
