//! The caller's side.

use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;
use std::pin::pin;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use crate::{Daemon, wire};

const GREETING_TIME: Duration = Duration::from_secs(10);
const TIME_TO_CANCEL: Duration = Duration::from_secs(30);

/// A daemon that has answered, and waits for one request.
#[derive(Debug)]
pub struct Connection {
    socket: UnixStream,
    greeting: Vec<u8>,
}

impl Daemon {
    /// Connects, or gives `None` if no daemon is running. A socket left by a dead one counts as none.
    pub async fn connect(&self) -> io::Result<Option<Connection>> {
        let attempt = async {
            self.check_private()?;
            let mut socket = loop {
                match UnixStream::connect(self.socket()).await {
                    // Its queue of new callers is full.
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        sleep(Duration::from_millis(5)).await
                    }
                    other => break other?,
                }
            };
            let greeting = wire::read_frame(&mut socket).await?;
            io::Result::Ok(Connection { socket, greeting })
        };
        match timeout(GREETING_TIME, attempt)
            .await
            .map_err(|_| io::Error::new(ErrorKind::TimedOut, "it does not answer"))?
        {
            Ok(connection) => Ok(Some(connection)),
            Err(error) => match error.kind() {
                ErrorKind::NotFound
                | ErrorKind::ConnectionRefused
                | ErrorKind::ConnectionReset
                | ErrorKind::UnexpectedEof => Ok(None),
                _ => Err(error),
            },
        }
    }
}

impl Connection {
    /// What the daemon said first, such as its version.
    pub fn greeting(&self) -> &[u8] {
        &self.greeting
    }

    /// Hands over stdin, stdout, stderr and `request`, and gives the reply. Once `cancelled` is
    /// ready, the daemon is asked to hurry. After an error the request may have run.
    pub async fn call(
        mut self,
        streams: [BorrowedFd<'_>; 3],
        request: &[u8],
        cancelled: impl Future<Output = ()>,
    ) -> io::Result<Vec<u8>> {
        wire::send_streams(&self.socket, streams).await?;
        let (mut reader, mut writer) = self.socket.split();
        wire::write_frame(&mut writer, request).await?;
        let mut reply = pin!(wire::read_frame(&mut reader));
        tokio::select! {
            reply = &mut reply => return reply,
            () = cancelled => {}
        }
        let _ = writer.shutdown().await;
        timeout(TIME_TO_CANCEL, reply).await?
    }
}
