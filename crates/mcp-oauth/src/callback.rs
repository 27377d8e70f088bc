//! The loopback listener that the browser returns to.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use hermes_http::is_loopback;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::{Host, Url};

use crate::errors::misconfigured;
use crate::{Error, Settings};

const MAX_REQUEST_BYTES: u64 = 64 << 10;
const MAX_CONNECTIONS: usize = 64;
const REQUEST_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Callback {
    listener: TcpListener,
    /// As the authorization server must see it, letter for letter.
    pub(crate) uri: String,
}

impl Callback {
    pub(crate) async fn listen(settings: &Settings) -> Result<Self, Error> {
        let mut url = Url::parse(&settings.redirect_uri)
            .map_err(|cause| misconfigured(format!("the callback address is invalid: {cause}")))?;
        let own_port = url.port().filter(|_| is_loopback(&url));
        let port = settings.listen_port.or(own_port).unwrap_or(0);
        let host = match url.host() {
            Some(Host::Ipv6(address)) if address.is_loopback() => IpAddr::from(address),
            _ => Ipv4Addr::LOCALHOST.into(),
        };
        let failed = |cause| {
            misconfigured(format!("cannot listen for the callback on port {port}: {cause}"))
                .with_hint("stop what uses the port, or change oauth.redirect_port")
        };
        let listener = TcpListener::bind((host, port)).await.map_err(failed)?;
        let mut uri = settings.redirect_uri.clone();
        if url.port() == Some(0) {
            let _ = url.set_port(Some(listener.local_addr().map_err(failed)?.port()));
            uri = url.into();
        }
        Ok(Self { listener, uri })
    }

    /// The first request that carries `state`. Browsers also open idle connections and ask for
    /// icons, and any page may send a request here; none of that ends the wait.
    pub(crate) async fn answer(&self, state: &str) -> Url {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                    connections.spawn(timeout(REQUEST_TIME, serve(stream, state.to_owned())));
                }
                Some(finished) = connections.join_next() => {
                    if let Ok(Ok(Some(answer))) = finished {
                        return answer;
                    }
                }
                else => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
}

async fn serve(mut stream: TcpStream, state: String) -> Option<Url> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
    let first = lines.next_line().await.ok()??;
    // Closing with headers unread would reset the connection before the page is shown.
    while lines.next_line().await.is_ok_and(|line| line.is_some_and(|line| !line.is_empty())) {}
    let url = Url::parse(&format!("http://localhost{}", first.split(' ').nth(1)?)).ok();
    let answer = url.filter(|url| parameter(url, "state") == Some(state));
    let (status, text) = match answer {
        Some(_) => ("200 OK", "You can close this tab. The terminal shows how the sign-in went."),
        None => ("404 Not Found", "This is not the sign-in that is being waited for."),
    };
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n{text}",
        text.len()
    );
    let _ = stream.write_all(reply.as_bytes()).await;
    answer
}

pub(crate) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
