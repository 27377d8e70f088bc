//! A transport over any two byte streams, and a pair of them in memory.

use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite, duplex};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::lines::LineQueue;
use crate::{Connector, Error, ErrorKind, Inbox, Incoming, Outgoing, Transport, lock};

const BUFFER_BYTES: usize = 64 << 10;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

/// An input and an output that carry one message a line, as stdio does. It connects once.
///
/// The end of the input closes the connection as [`ErrorKind::Lost`], and messages can still be
/// sent. A broken output closes it as [`ErrorKind::Unreachable`].
pub struct Pipe(Mutex<Option<Streams>>);

impl Pipe {
    /// Reads from `input`, and writes to `output`.
    pub fn new(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        Self(Mutex::new(Some((Box::new(input), Box::new(output)))))
    }

    /// Two ends in memory: each receives what the other sends.
    pub fn pair() -> (Self, Self) {
        let (first_output, second_input) = duplex(BUFFER_BYTES);
        let (second_output, first_input) = duplex(BUFFER_BYTES);
        (Self::new(first_input, first_output), Self::new(second_input, second_output))
    }
}

#[async_trait]
impl Connector for Pipe {
    async fn connect(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error> {
        let used = || Error::new(ErrorKind::Unreachable, "its pipe cannot be opened again");
        let (input, output) = lock(&self.0).take().ok_or_else(used)?;
        let ((queue, writing), sink) = (LineQueue::new(output, inbox.clone()), inbox.clone());
        let flushed = TaskTracker::new();
        let writer = flushed.spawn(async move {
            if let Err(error) = writing.await {
                sink.deliver(Incoming::Closed(error));
            }
        });
        flushed.close();
        let reader = tokio::spawn(async move {
            inbox.decoder().read(input, |incoming| inbox.deliver(incoming)).await;
            inbox.deliver(Incoming::Closed(Error::new(ErrorKind::Lost, "it closed its output")));
        });
        Ok(Box::new(OpenPipe {
            queue,
            flushed,
            tasks: [reader, writer].map(AbortOnDropHandle::new),
        }))
    }
}

struct OpenPipe {
    queue: LineQueue,
    flushed: TaskTracker,
    tasks: [AbortOnDropHandle<()>; 2],
}

#[async_trait]
impl Transport for OpenPipe {
    async fn send(&self, message: Outgoing) -> Result<(), Error> {
        self.queue.push(message).await
    }

    async fn close(&self) {
        self.queue.close();
        let _ = tokio::time::timeout(FLUSH_TIMEOUT, self.flushed.wait()).await;
        self.tasks.iter().for_each(AbortOnDropHandle::abort);
    }
}

impl fmt::Debug for Pipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipe").finish_non_exhaustive()
    }
}
