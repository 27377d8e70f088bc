//! Serving many clients on Streamable HTTP.

mod access;
mod endpoint;
mod reply;
mod sessions;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub use access::Access;
use endpoint::Endpoint;

use crate::{Cancellation, Server};

const MAX_CONNECTIONS: usize = 900;
const HEADER_TIME: Duration = Duration::from_secs(30);

impl Server {
    /// Serves at `/mcp` and `/` until `stop` is set. A body may have 16 MiB, and 256 requests may be
    /// in flight.
    ///
    /// Each legacy client has a session of its own. Modern clients cannot be told apart, and share one.
    pub async fn serve_http(
        &self,
        listener: std::net::TcpListener,
        access: Access,
        stop: &Cancellation,
    ) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        let endpoint = Arc::new(Endpoint::new(self, access));
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                () = stop.cancelled() => break,
                Some(_) = connections.join_next() => continue,
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => accepted,
            };
            let Ok((stream, _)) = accepted else {
                // Out of descriptors, most likely. That passes as connections end.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let endpoint = endpoint.clone();
            let service = service_fn(move |request| {
                let endpoint = endpoint.clone();
                async move {
                    Ok::<_, Infallible>(
                        endpoint.handle(request).await.unwrap_or_else(reply::Refusal::into_reply),
                    )
                }
            });
            let mut http = http1::Builder::new();
            connections.spawn(
                http.timer(TokioTimer::new())
                    .header_read_timeout(HEADER_TIME)
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
        connections.shutdown().await;
        endpoint.close().await;
        Ok(())
    }
}
