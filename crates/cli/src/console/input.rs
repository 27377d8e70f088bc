//! Reading stdin without blocking the runtime.

use std::io::{self, PipeReader, PipeWriter};
use std::sync::Arc;

use hermes_os::stdio::Handle;
use hermes_tool_registry::{ErrorKind, ToolError};
use tokio::sync::mpsc;

use crate::text::MAX_INPUT;

/// A thread that reads stdin for as long as this is kept, and not a byte longer: in the daemon, a
/// read that outlived its command would take keys meant for the user's shell.
pub(crate) struct Input {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` starts.
    start: usize,
    _hang_up: Option<PipeWriter>,
}

impl Input {
    pub(super) fn new(stdin: Arc<Handle>) -> Self {
        let (sender, chunks) = mpsc::channel(2);
        let hang_up = match io::pipe() {
            Ok((hung_up, hang_up)) => {
                std::thread::spawn(move || pump(&stdin, &hung_up, &sender));
                Some(hang_up)
            }
            Err(error) => {
                let _ = sender.try_send(Err(error));
                None
            }
        };
        Self { chunks, buffer: Vec::new(), start: 0, _hang_up: hang_up }
    }

    /// The next bytes, or `None` at the end.
    pub(crate) async fn chunk(&mut self) -> Result<Option<Vec<u8>>, ToolError> {
        let chunk = self.chunks.recv().await.transpose();
        chunk.map_err(|error| {
            ToolError::new(ErrorKind::Usage, format!("cannot read stdin: {error}"))
        })
    }

    /// The next line without its end. Of one longer than [`MAX_INPUT`], just enough is kept to tell.
    pub(crate) async fn line(&mut self) -> Result<Option<Vec<u8>>, ToolError> {
        let mut line = Vec::new();
        loop {
            let rest = &self.buffer[self.start..];
            let end = rest.iter().position(|byte| *byte == b'\n');
            let room = (MAX_INPUT + 1).saturating_sub(line.len());
            line.extend_from_slice(&rest[..end.unwrap_or(rest.len()).min(room)]);
            if let Some(end) = end {
                self.start += end + 1;
                return Ok(Some(line));
            }
            self.start = self.buffer.len();
            (self.buffer, self.start) = (self.chunk().await?.unwrap_or_default(), 0);
            if self.buffer.is_empty() {
                return Ok(Some(line).filter(|line| !line.is_empty()));
            }
        }
    }
}

fn pump(stdin: &Handle, hung_up: &PipeReader, chunks: &mpsc::Sender<io::Result<Vec<u8>>>) {
    let mut buffer = vec![0; 256 << 10];
    loop {
        match stdin.read_until_stopped(&mut buffer, hung_up) {
            Ok(length @ 1..) if chunks.blocking_send(Ok(buffer[..length].to_vec())).is_ok() => {}
            Err(error) => return drop(chunks.blocking_send(Err(error))),
            Ok(_) => return,
        }
    }
}
