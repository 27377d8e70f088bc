//! The caller's stdin and stdout as one asynchronous stream.

use hermes_tool_registry::Cancellation;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::Console;

const BUFFER_BYTES: usize = 64 << 10;

impl Console {
    /// Runs `work` on a reader of stdin and a writer to stdout. In the daemon these are not the
    /// process's own.
    pub(crate) async fn piped(
        &self,
        signal: &Cancellation,
        work: impl AsyncFnOnce(DuplexStream, DuplexStream),
    ) {
        let (mut feed, stdin) = tokio::io::duplex(BUFFER_BYTES);
        let (stdout, mut drain) = tokio::io::duplex(BUFFER_BYTES);
        let reading = async move {
            let mut input = self.input();
            while let Ok(Some(chunk)) = input.chunk().await
                && feed.write_all(&chunk).await.is_ok()
            {}
            drop(feed);
            std::future::pending().await
        };
        let writing = async move {
            let mut buffer = vec![0; BUFFER_BYTES];
            while let Ok(length @ 1..) = drain.read(&mut buffer).await {
                self.pass_through(&buffer[..length]);
                if self.flush(None, signal).await.is_err() || self.is_unread() {
                    break;
                }
            }
        };
        tokio::select! {
            _ = async { tokio::join!(work(stdin, stdout), writing) } => {}
            () = reading => {}
        }
    }
}
