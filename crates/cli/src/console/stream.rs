//! One output stream.

use std::io::{self, IsTerminal};
use std::os::fd::OwnedFd;
use std::sync::OnceLock;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

pub(super) struct Stream {
    pub(super) fd: OwnedFd,
    pub(super) is_terminal: bool,
    failure: OnceLock<io::Error>,
}

impl Stream {
    pub(super) fn new(fd: OwnedFd) -> Self {
        Self { is_terminal: fd.is_terminal(), fd, failure: OnceLock::new() }
    }

    /// Writes all of `bytes`, or nothing more after the first failure.
    pub(super) fn write(&self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.failure.get().is_none() {
            match rustix::io::write(&self.fd, bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Node hands its children pipes that do not block.
                Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&self.fd, PollFlags::OUT)], None)),
                Err(Errno::INTR) => {}
                Err(error) => drop(self.failure.set(error.into())),
            }
        }
    }

    pub(super) fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    pub(super) fn width(&self) -> usize {
        rustix::termios::tcgetwinsize(&self.fd)
            .ok()
            .map(|size| size.ws_col.into())
            .filter(|width| *width > 0)
            .unwrap_or(80)
    }
}
