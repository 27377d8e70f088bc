//! Writing one message a line.

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{Error, ErrorKind, Inbox, Incoming, Outgoing};

const QUEUE_LENGTH: usize = 256;
/// Queued messages go out in one write until they are this long together.
const BATCH_BYTES: usize = 64 << 10;

/// One task does the writing, so that a caller who gives up cannot leave half a message behind.
pub(crate) struct LineQueue {
    sender: mpsc::Sender<Outgoing>,
    closed: CancellationToken,
}

impl LineQueue {
    /// Also gives the work of writing. That ends when `output` breaks, with an error, or when the
    /// queue is closed or dropped and all in it is written.
    pub(crate) fn new(
        output: impl AsyncWrite + Unpin,
        inbox: Inbox,
    ) -> (Self, impl Future<Output = Result<(), Error>>) {
        let ((sender, queued), closed) = (mpsc::channel(QUEUE_LENGTH), CancellationToken::new());
        (Self { sender, closed: closed.clone() }, write(output, queued, closed, inbox))
    }

    pub(crate) async fn push(&self, message: Outgoing) -> Result<(), Error> {
        self.sender.send(message).await.map_err(|_| not_reading())
    }

    pub(crate) fn close(&self) {
        self.closed.cancel();
    }
}

pub(crate) fn not_reading() -> Error {
    Error::new(ErrorKind::Unreachable, "it no longer reads its input")
}

async fn write(
    mut output: impl AsyncWrite + Unpin,
    mut queued: mpsc::Receiver<Outgoing>,
    closed: CancellationToken,
    inbox: Inbox,
) -> Result<(), Error> {
    let mut closed = std::pin::pin!(closed.cancelled());
    // The id of each request in the batch, and the offset at which it ends.
    let mut requests = Vec::new();
    loop {
        let mut next = tokio::select! {
            biased;
            message = queued.recv() => message,
            // Out of turn, `recv` may be pending although messages are waiting.
            () = &mut closed => queued.try_recv().ok(),
        };
        if next.is_none() {
            return output.shutdown().await.map_err(|_| not_reading());
        }
        let mut batch = Vec::new();
        requests.clear();
        while let Some(Outgoing { mut body, id, .. }) = next {
            inbox.tracer().sent(&body);
            requests.extend(id.map(|id| (id, batch.len() + body.len())));
            // A large result is not copied.
            if batch.is_empty() {
                batch = body
            } else {
                batch.append(&mut body)
            }
            batch.push(b'\n');
            next = (batch.len() < BATCH_BYTES).then(|| queued.try_recv().ok()).flatten();
        }
        let mut unwritten = &batch[..];
        if output.write_all_buf(&mut unwritten).await.is_ok() && output.flush().await.is_ok() {
            continue;
        }
        queued.close();
        let written = batch.len() - unwritten.len();
        let cut_off = requests.iter().filter(|(_, end)| *end > written).map(|(id, _)| *id);
        let waiting =
            std::iter::from_fn(|| queued.try_recv().ok()).filter_map(|message| message.id);
        cut_off.chain(waiting).for_each(|id| inbox.deliver(Incoming::Unsent(id.into())));
        return Err(not_reading());
    }
}
