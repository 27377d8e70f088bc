//! Messages between two processes of one user, each with its length in front.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::path::Path;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::{UnixListener, UnixStream};

use crate::stdio::Handle;

const MAX_MESSAGE: u32 = 512 << 20;

#[cfg(target_os = "linux")]
const RECEIVE: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVE: RecvFlags = RecvFlags::empty();

/// Accepts connections from this user alone.
#[derive(Debug)]
pub struct Listener(UnixListener);

/// One connection.
#[derive(Debug)]
pub struct Stream(pub(crate) UnixStream);

impl Listener {
    /// Needs a tokio runtime.
    pub fn bind(path: &Path) -> io::Result<Self> {
        UnixListener::bind(path).map(Self)
    }

    /// The next connection.
    pub async fn accept(&self) -> io::Result<Stream> {
        loop {
            if let Ok(stream) = Stream::of_this_user(self.0.accept().await?.0) {
                return Ok(stream);
            }
        }
    }
}

impl Stream {
    /// Fails if another user listens there.
    pub async fn connect(path: &Path) -> io::Result<Self> {
        Self::of_this_user(UnixStream::connect(path).await?)
    }

    fn of_this_user(stream: UnixStream) -> io::Result<Self> {
        if stream.peer_cred()?.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(Self(stream))
    }

    /// Sends one message.
    pub async fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.0.write_u32(checked_length(message.len())?).await?;
        self.0.write_all(message).await
    }

    /// Receives one message.
    pub async fn receive(&mut self) -> io::Result<Vec<u8>> {
        read_message(&mut self.0).await
    }

    /// Sends one byte with stdin, stdout and stderr attached.
    pub(crate) async fn send_streams(&self, streams: [&Handle; 3]) -> io::Result<()> {
        let descriptors = streams.map(|stream| stream.0.as_fd());
        let send = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&descriptors));
            rustix::net::sendmsg(&self.0, &[IoSlice::new(b"3")], &mut control, SendFlags::empty())?;
            Ok(())
        };
        self.0.async_io(Interest::WRITABLE, send).await
    }

    pub(crate) async fn receive_streams(&self) -> io::Result<[Handle; 3]> {
        let receive = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            rustix::net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut [0])], &mut control, RECEIVE)?;
            let mut streams = Vec::new();
            for message in control.drain() {
                if let RecvAncillaryMessage::ScmRights(received) = message {
                    streams.extend(received.map(Handle));
                }
            }
            // A server that inherited a caller's pipe would keep that caller's reader waiting.
            for stream in &streams {
                rustix::io::fcntl_setfd(&stream.0, rustix::io::FdFlags::CLOEXEC)?;
            }
            let missing = |_| io::Error::new(io::ErrorKind::InvalidData, "the streams are missing");
            streams.try_into().map_err(missing)
        };
        self.0.async_io(Interest::READABLE, receive).await
    }

    /// Returns when the other side, which has nothing more to send, hangs up.
    pub async fn closed(&mut self) {
        let _ = self.0.read_u8().await;
    }
}

pub(crate) async fn read_message(socket: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = checked_length(socket.read_u32().await? as usize)?;
    let mut message = vec![0; length as usize];
    socket.read_exact(&mut message).await?;
    Ok(message)
}

fn checked_length(length: usize) -> io::Result<u32> {
    let fitting = u32::try_from(length).ok().filter(|length| *length <= MAX_MESSAGE);
    fitting.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "the message is over 512 MiB"))
}
