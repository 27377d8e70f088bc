//! What goes over the socket: frames with a length in front, and three descriptors.
//!
//! The daemon sends a greeting. The caller sends one byte with its streams attached, and a request.
//! The daemon sends a reply. A caller that closes its side before then asks for a cancellation.
//! This order never changes, so that any version can stop any other.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, Interest};
use tokio::net::UnixStream;

const MAX_FRAME: u32 = 64 << 20;

#[cfg(target_os = "linux")]
const RECEIVE: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVE: RecvFlags = RecvFlags::empty();

pub(crate) async fn write_frame(
    stream: &mut (impl AsyncWrite + Unpin),
    bytes: &[u8],
) -> io::Result<()> {
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    stream.write_all(&[&length.to_be_bytes(), bytes].concat()).await
}

pub(crate) async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    if length > MAX_FRAME {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "the message is too large"));
    }
    let mut bytes = vec![0; length as usize];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

pub(crate) async fn send_streams(
    socket: &UnixStream,
    streams: [BorrowedFd<'_>; 3],
) -> io::Result<()> {
    let send = || {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&streams));
        rustix::net::sendmsg(socket, &[IoSlice::new(b"3")], &mut control, SendFlags::empty())?;
        Ok(())
    };
    socket.async_io(Interest::WRITABLE, send).await
}

pub(crate) async fn receive_streams(socket: &UnixStream) -> io::Result<[OwnedFd; 3]> {
    let receive = || {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RECEIVE)?;
        let mut streams = Vec::new();
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = message {
                streams.extend(received);
            }
        }
        // A server that inherited a caller's pipe would keep that caller's reader waiting.
        for stream in &streams {
            rustix::io::fcntl_setfd(stream, rustix::io::FdFlags::CLOEXEC)?;
        }
        streams
            .try_into()
            .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "the streams are missing"))
    };
    socket.async_io(Interest::READABLE, receive).await
}
