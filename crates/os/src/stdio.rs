//! A process's standard streams, which may be another process's.

use std::io::{self, IsTerminal, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, retry_on_intr};

use crate::readable;

/// A pipe that has room takes this much without blocking.
pub(crate) const PIPE_BUF: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

/// stdin, stdout or stderr, without a buffer.
#[derive(Debug)]
pub struct Handle(pub(crate) OwnedFd);

/// This process's stdin, stdout and stderr.
pub fn own() -> io::Result<[Handle; 3]> {
    Ok([
        Handle(io::stdin().as_fd().try_clone_to_owned()?),
        Handle(io::stdout().as_fd().try_clone_to_owned()?),
        Handle(io::stderr().as_fd().try_clone_to_owned()?),
    ])
}

/// What `path` means to the process `id`. The shell's `<(…)` names one of that process's descriptors.
pub fn path_as_seen_by(id: u32, path: &Path) -> PathBuf {
    let descriptor = path.strip_prefix("/dev/fd").or(path.strip_prefix("/proc/self/fd")).ok();
    match descriptor.or((path == "/dev/stdin").then_some(Path::new("0"))) {
        Some(descriptor) => Path::new(&format!("/proc/{id}/fd")).join(descriptor),
        None => path.to_owned(),
    }
}

/// Whether `argument` names one of this process's descriptors on a system where no other process can
/// open it, so that [`path_as_seen_by`] is of no use.
pub fn is_beyond_other_processes(argument: &str) -> bool {
    !cfg!(target_os = "linux") && names_descriptor(argument)
}

/// The path may follow a prefix, as in `--config=/dev/fd/63`.
fn names_descriptor(argument: &str) -> bool {
    let path = argument.trim_end_matches(|c: char| c.is_ascii_digit());
    path.ends_with("/dev/fd/") || argument.ends_with("/dev/stdin")
}

impl From<io::PipeWriter> for Handle {
    fn from(pipe: io::PipeWriter) -> Self {
        Self(pipe.into())
    }
}

impl Handle {
    /// Whether it is a terminal.
    pub fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    /// Whether it is a regular file, for which a write never waits on a reader.
    pub fn is_file(&self) -> bool {
        fstat(&self.0).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_file())
    }

    /// Whether both lead to the same file, pipe or terminal.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let identity = |handle: &Self| fstat(&handle.0).map(|stat| (stat.st_dev, stat.st_ino)).ok();
        identity(self) == identity(other)
    }

    /// The terminal's width, if it has one.
    pub fn columns(&self) -> Option<usize> {
        let size = rustix::termios::tcgetwinsize(&self.0).ok()?;
        (size.ws_col > 0).then_some(size.ws_col.into())
    }

    /// Whether a pipe is sure to take `length` bytes without blocking.
    pub fn has_room_for(&self, length: usize) -> bool {
        let mut watched = [PollFd::new(&self.0, PollFlags::OUT)];
        length <= PIPE_BUF && poll(&mut watched, Some(&Timespec::default())) == Ok(1)
    }

    /// Blocks until all of `bytes` is written.
    pub fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match rustix::io::write(&self.0, bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Node hands its children pipes that do not block.
                Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)),
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Blocks until there is something to read. Gives 0 at the end, and also once the other side of
    /// `stop` is closed, from when on nothing more is taken.
    pub fn read_until_stopped(&self, buffer: &mut [u8], stop: &PipeReader) -> io::Result<usize> {
        loop {
            let [_, is_stopped] = retry_on_intr(|| readable::wait([self.0.as_fd(), stop.as_fd()]))?;
            if is_stopped {
                return Ok(0);
            }
            match rustix::io::read(&self.0, &mut *buffer) {
                Err(Errno::AGAIN | Errno::INTR) => {}
                outcome => return Ok(outcome?),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_descriptor_is_recognised_after_any_prefix() {
        for argument in ["/dev/fd/63", "--config=/dev/fd/7", "text@=/dev/fd/11", "@/dev/stdin"] {
            assert!(names_descriptor(argument), "{argument}");
        }
        for argument in ["/dev/null", "63", "text=see /dev/fd/3 for more", "/dev/stdin.txt"] {
            assert!(!names_descriptor(argument), "{argument}");
        }
    }
}
