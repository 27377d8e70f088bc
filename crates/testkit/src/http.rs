//! A small HTTP server on loopback, whose every reply a test writes itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::WellBehavedServer;

/// Enough for any test, and a bound for benchmarks.
const REQUESTS_KEPT: usize = 1000;

/// A request, as it arrived.
#[derive(Debug, Clone)]
pub struct Request {
    /// Such as `POST`.
    pub method: String,
    /// The path with its query.
    pub path: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

impl Request {
    /// The header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether the body is a JSON-RPC message with this method.
    pub fn calls(&self, method: &str) -> bool {
        self.json()["method"] == method
    }

    /// What a correct Streamable HTTP server without sessions replies.
    pub fn usual(&self, server: WellBehavedServer) -> Reply {
        let message = self.json();
        match self.method.as_str() {
            "POST" if message["id"].is_null() || message["method"].is_null() => Reply::status(202),
            "POST" => Reply::json(200, &server.respond(&message)),
            _ => Reply::status(405),
        }
    }
}

type Writer = Box<dyn FnOnce(&mut TcpStream)>;

/// What to answer.
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    stream: Option<Writer>,
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reply").field("status", &self.status).finish_non_exhaustive()
    }
}

impl Reply {
    /// A reply without a body.
    pub fn status(status: u16) -> Self {
        Self { status, headers: String::new(), body: Vec::new(), stream: None }
    }

    /// A reply with this content type and body.
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(status) }.with_header("Content-Type", content_type)
    }

    /// A JSON reply.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// An event stream that `write` fills, and that ends with the connection when `write` returns.
    pub fn stream(write: impl FnOnce(&mut TcpStream) + 'static) -> Self {
        Self { stream: Some(Box::new(write)), ..Self::new(200, "text/event-stream", []) }
    }

    /// No reply at all: the connection is closed.
    pub fn hang_up() -> Self {
        Self::status(0)
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

/// A server on 127.0.0.1 with one thread a connection. It stops accepting when dropped.
#[derive(Debug)]
pub struct HttpServer {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl HttpServer {
    /// Serves `handler` on a free port.
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::on_port(0, handler)
    }

    /// Serves `handler` on this port.
    pub fn on_port(port: u16, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).expect("the port is free");
        let port = listener.local_addr().expect("an address").port();
        let server = Self { port, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        let handler = Arc::new(move |request: Request| {
            let mut requests = requests.lock().expect("no handler panics");
            if requests.len() < REQUESTS_KEPT {
                requests.push(request.clone());
            }
            drop(requests);
            handler(&request)
        });
        std::thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let handler = handler.clone();
                std::thread::spawn(move || serve(stream, &*handler));
            }
        });
        server
    }

    /// The URL of `path`, which starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("no handler panics").clone()
    }

    /// The requests that carried this JSON-RPC method.
    pub fn received(&self, method: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.calls(method)).collect()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(stream: TcpStream, handler: &dyn Fn(Request) -> Reply) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream);
    loop {
        let reply = handler(read_request(&mut reader)?);
        if reply.status == 0 {
            return None;
        }
        let framing = if reply.stream.is_some() {
            "Connection: close".into()
        } else {
            format!("Content-Length: {}", reply.body.len())
        };
        let head =
            format!("HTTP/1.1 {} Fixture\r\n{}{framing}\r\n\r\n", reply.status, reply.headers);
        reader.get_mut().write_all(&[head.as_bytes(), &reply.body].concat()).ok()?;
        if let Some(write) = reply.stream {
            write(reader.get_mut());
            return None;
        }
    }
}

fn read_request(reader: &mut BufReader<TcpStream>) -> Option<Request> {
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let mut words = first.split(' ').map(str::to_owned);
    let headers = lines.filter_map(|line| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    });
    let mut request = Request {
        method: words.next()?,
        path: words.next()?,
        headers: headers.collect(),
        body: Vec::new(),
    };
    request
        .body
        .resize(request.header("content-length").map_or(Some(0), |length| length.parse().ok())?, 0);
    reader.read_exact(&mut request.body).ok()?;
    Some(request)
}
