//! Messages between two processes of one user, each with its length in front.

use std::io;
use std::path::Path;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

const MAX_MESSAGE: u32 = 512 << 20;

/// Accepts connections from this user alone.
#[derive(Debug)]
pub struct Listener(UnixListener);

/// One connection.
#[derive(Debug)]
pub struct Stream(UnixStream);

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
        let length = checked_length(self.0.read_u32().await? as usize)?;
        let mut message = vec![0; length as usize];
        self.0.read_exact(&mut message).await?;
        Ok(message)
    }

    /// Returns when the other side, which has nothing more to send, hangs up.
    pub async fn closed(&mut self) {
        let _ = self.0.read_u8().await;
    }
}

fn checked_length(length: usize) -> io::Result<u32> {
    let fitting = u32::try_from(length).ok().filter(|length| *length <= MAX_MESSAGE);
    fitting.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "the message is over 512 MiB"))
}
