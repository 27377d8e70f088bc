//! The standard streams on tokio's reactor, which saves a thread and two wake-ups for each message.
//!
//! They stay blocking, since other processes share that flag. So nothing is read or written before
//! `poll` has said that it will not block.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};

use crate::stdio::PIPE_BUF;

/// The space to read into is cleared first, so more would cost each small message time.
const READ_BYTES: usize = 8 << 10;

/// This process's stdin, to be read, or its stdout, to be written.
#[derive(Debug)]
pub struct Stream(AsyncFd<OwnedFd>);

/// stdin and stdout. Fails if either cannot be waited for, as a regular file cannot. Needs a tokio runtime.
pub fn own() -> io::Result<(Stream, Stream)> {
    let input =
        AsyncFd::with_interest(io::stdin().as_fd().try_clone_to_owned()?, Interest::READABLE)?;
    let output =
        AsyncFd::with_interest(io::stdout().as_fd().try_clone_to_owned()?, Interest::WRITABLE)?;
    Ok((Stream(input), Stream(output)))
}

/// Runs `action` if `stream` is ready for it at this moment.
fn when_ready(
    stream: &OwnedFd,
    readiness: PollFlags,
    action: impl FnOnce() -> rustix::io::Result<usize>,
) -> io::Result<usize> {
    let check = || poll(&mut [PollFd::new(stream, readiness)], Some(&Timespec::default()));
    match rustix::io::retry_on_intr(check)? {
        0 => Err(io::ErrorKind::WouldBlock.into()),
        _ => Ok(action()?),
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let stream = self.0.get_ref();
        loop {
            let mut guard = ready!(self.0.poll_read_ready(context))?;
            let read = || {
                rustix::io::read(
                    stream,
                    buffer.initialize_unfilled_to(buffer.remaining().min(READ_BYTES)),
                )
            };
            if let Ok(length) = guard.try_io(|_| when_ready(stream, PollFlags::IN, read)) {
                return Poll::Ready(length.map(|length| buffer.advance(length)));
            }
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let stream = self.0.get_ref();
        loop {
            let mut guard = ready!(self.0.poll_write_ready(context))?;
            let write = || rustix::io::write(stream, &bytes[..bytes.len().min(PIPE_BUF)]);
            if let Ok(length) = guard.try_io(|_| when_ready(stream, PollFlags::OUT, write)) {
                return Poll::Ready(length);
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
