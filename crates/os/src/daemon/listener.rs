//! The daemon's side.

use std::fs;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::address::Daemon;
use crate::files;
use crate::lock::Lock;
use crate::socket::{self, Stream};
use crate::stdio::Handle;

const MAX_CALLERS: usize = 1024;
/// Each caller costs a socket, three streams and a pipe.
const DESCRIPTORS: u64 = 8 * MAX_CALLERS as u64;
const REQUEST_TIME: Duration = Duration::from_secs(30);
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

/// One caller's request.
#[derive(Debug)]
#[non_exhaustive]
pub struct Request {
    /// What the caller sent.
    pub body: Vec<u8>,
    /// The caller's stdin, stdout and stderr.
    pub streams: [Handle; 3],
    /// Ready once the caller has cancelled or died.
    pub cancelled: oneshot::Receiver<()>,
}

/// The one running daemon's socket and lock. Dropping it removes both.
#[derive(Debug)]
pub struct Listener {
    daemon: Daemon,
    socket: Option<socket::Listener>,
    lock: Option<Lock>,
}

impl Daemon {
    /// Becomes the daemon, or gives `None` if another process is. Needs a tokio runtime.
    pub fn listen(&self) -> io::Result<Option<Listener>> {
        self.prepare()?;
        let Some(lock) = Lock::try_take(&self.lock_file())? else { return Ok(None) };
        let _ = fs::remove_file(self.socket());
        let socket = socket::Listener::bind(&self.socket())?;
        files::make_private(&self.socket())?;
        raise_descriptor_limit();
        Ok(Some(Listener { daemon: self.clone(), socket: Some(socket), lock: Some(lock) }))
    }
}

fn raise_descriptor_limit() {
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < DESCRIPTORS) {
        let current = Some(limit.maximum.unwrap_or(DESCRIPTORS).min(DESCRIPTORS));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

impl Listener {
    /// Gives each request to `handler` and sends back what it returns, until `stop` is ready or
    /// nobody has called for `idle`. The lock is held until the listener is dropped.
    pub async fn serve<Reply>(
        &mut self,
        greeting: &[u8],
        idle: Duration,
        stop: impl Future<Output = ()>,
        handler: impl Fn(Request) -> Reply + Send + Sync + 'static,
    ) where
        Reply: Future<Output = Vec<u8>> + Send + 'static,
    {
        let Some(socket) = self.socket.take() else { return };
        let (handler, greeting) = (Arc::new(handler), Arc::<[u8]>::from(greeting));
        let mut callers = JoinSet::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                () = sleep(idle), if callers.is_empty() => break,
                Some(_) = callers.join_next() => {}
                accepted = socket.accept(), if callers.len() < MAX_CALLERS => match accepted {
                    Ok(stream) => drop(callers.spawn(answer(stream, greeting.clone(), handler.clone()))),
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
            }
        }
        drop(socket);
        let _ =
            timeout(TIME_TO_FINISH, async { while callers.join_next().await.is_some() {} }).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.daemon.socket());
        drop(self.lock.take());
        let _ = fs::remove_dir(&self.daemon.folder);
    }
}

async fn answer<Reply: Future<Output = Vec<u8>>>(
    mut socket: Stream,
    greeting: Arc<[u8]>,
    handler: Arc<impl Fn(Request) -> Reply>,
) -> io::Result<()> {
    let opening = async {
        socket.send(&greeting).await?;
        io::Result::Ok((socket.receive_streams().await?, socket.receive().await?))
    };
    let (streams, body) = timeout(REQUEST_TIME, opening).await??;
    let (cancel, cancelled) = oneshot::channel();
    let mut reply = std::pin::pin!(handler(Request { body, streams, cancelled }));
    let reply = tokio::select! {
        reply = &mut reply => reply,
        () = socket.closed() => {
            drop(cancel);
            reply.await
        }
    };
    timeout(REQUEST_TIME, socket.send(&reply)).await?
}
