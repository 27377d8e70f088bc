//! The caller's side.

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout};

use super::address::Daemon;
use crate::socket::{Stream, read_message};
use crate::stdio::Handle;

const GREETING_TIME: Duration = Duration::from_secs(10);
const TIME_TO_CANCEL: Duration = Duration::from_secs(30);

/// A daemon that has answered, and waits for one request.
#[derive(Debug)]
pub struct Connection {
    socket: Stream,
    greeting: Vec<u8>,
}

impl Daemon {
    /// Connects, or gives `None` if no daemon is running. A socket left by a dead one counts as none.
    pub async fn connect(&self) -> io::Result<Option<Connection>> {
        let attempt = async {
            self.check_private()?;
            let mut socket = loop {
                match Stream::connect(&self.socket()).await {
                    // Its queue of new callers is full.
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        sleep(Duration::from_millis(5)).await
                    }
                    other => break other?,
                }
            };
            let greeting = socket.receive().await?;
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
                // macOS, when asked who is at the other end of a socket that has just closed.
                | ErrorKind::NotConnected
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
        streams: [&Handle; 3],
        request: &[u8],
        cancelled: impl Future<Output = ()>,
    ) -> io::Result<Vec<u8>> {
        self.socket.send_streams(streams).await?;
        self.socket.send(request).await?;
        let (mut reader, mut writer) = self.socket.0.split();
        let mut reply = pin!(read_message(&mut reader));
        tokio::select! {
            reply = &mut reply => return reply,
            () = cancelled => {}
        }
        let _ = writer.shutdown().await;
        timeout(TIME_TO_CANCEL, reply).await?
    }
}
