//! The standard streams on tokio's reactor, which saves a thread and two wake-ups for each message.
//!
//! They stay blocking, since other processes share that flag. So nothing is read or written before
//! `poll` has said that it will not block.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::stdio::PIPE_BUF;

/// The space to read into is cleared first, so more would cost each small message time.
const READ_BYTES: usize = 8 << 10;

/// This process's stdin.
#[derive(Debug)]
pub struct Input(Receiver);

/// This process's stdout.
#[derive(Debug)]
pub struct Output(Sender);

/// Fails if either stream cannot be waited for, as a regular file cannot. Needs a tokio runtime.
pub fn own() -> io::Result<(Input, Output)> {
    let input = Receiver::from_owned_fd_unchecked(watchable(io::stdin())?)?;
    let output = Sender::from_owned_fd_unchecked(watchable(io::stdout())?)?;
    Ok((Input(input), Output(output)))
}

/// Only a pipe or a socket will do. macOS would also watch a regular file but never report its end,
/// and cannot `poll` a terminal.
fn watchable(stream: impl AsFd) -> io::Result<OwnedFd> {
    match FileType::from_raw_mode(fstat(&stream)?.st_mode) {
        FileType::Fifo | FileType::Socket => stream.as_fd().try_clone_to_owned(),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// Runs `action` if `stream` is ready for it at this moment.
fn when_ready(
    stream: &impl AsFd,
    readiness: PollFlags,
    action: impl FnOnce() -> rustix::io::Result<usize>,
) -> io::Result<usize> {
    let check = || poll(&mut [PollFd::new(stream, readiness)], Some(&Timespec::default()));
    match rustix::io::retry_on_intr(check)? {
        0 => Err(io::ErrorKind::WouldBlock.into()),
        _ => Ok(action()?),
    }
}

impl AsyncRead for Input {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let stream = &self.0;
        loop {
            ready!(stream.poll_read_ready(context))?;
            let length = buffer.remaining().min(READ_BYTES);
            let read = || rustix::io::read(stream, buffer.initialize_unfilled_to(length));
            match stream.try_io(|| when_ready(stream, PollFlags::IN, read)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return Poll::Ready(outcome.map(|length| buffer.advance(length))),
            }
        }
    }
}

impl AsyncWrite for Output {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let (stream, bytes) = (&self.0, &bytes[..bytes.len().min(PIPE_BUF)]);
        loop {
            ready!(stream.poll_write_ready(context))?;
            match stream
                .try_io(|| when_ready(stream, PollFlags::OUT, || rustix::io::write(stream, bytes)))
            {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return Poll::Ready(outcome),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pipes_and_sockets_are_watched() {
        assert!(watchable(io::pipe().unwrap().0).is_ok());
        assert!(watchable(std::os::unix::net::UnixStream::pair().unwrap().0).is_ok());
        assert!(watchable(tempfile::tempfile().unwrap()).is_err());
        assert!(watchable(std::fs::File::open("/dev/null").unwrap()).is_err());
    }
}
