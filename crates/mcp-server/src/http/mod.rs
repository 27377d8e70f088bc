//! Serving many clients on Streamable HTTP.

mod access;
mod connections;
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
use tokio::net::{TcpListener, TcpStream};

pub use access::Access;
use connections::{Activity, Connections};
use endpoint::Endpoint;

use crate::{Cancellation, Server};

const HEADER_TIME: Duration = Duration::from_secs(30);

impl Server {
    /// Serves at `/mcp` and `/` until `stop` is set. A body may have 16 MiB, and 512 requests may be
    /// in flight, at most half of them for one toolset.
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
        let mut connections = Connections::default();
        loop {
            let accepted = tokio::select! {
                () = stop.cancelled() => break,
                accepted = listener.accept() => accepted,
            };
            match accepted {
                Ok((stream, _)) => {
                    connections.spawn(|activity| serve(stream, endpoint.clone(), activity))
                }
                // Out of descriptors, most likely.
                Err(_) if connections.close_idlest() => {}
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
            // Lets a new connection be read, and a closed one free its descriptor.
            tokio::task::yield_now().await;
        }
        connections.close_all().await;
        endpoint.close().await;
        Ok(())
    }
}

async fn serve(stream: TcpStream, endpoint: Arc<Endpoint>, activity: Activity) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| async {
        let outcome = endpoint.handle(request, &activity).await;
        Ok::<_, Infallible>(outcome.unwrap_or_else(|refusal| refusal.into_reply(&endpoint.tracer)))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME);
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}
