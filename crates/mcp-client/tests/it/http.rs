use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};

use hermes_mcp_client::{Limits, Remote, Wire};
use hermes_testkit::{HttpServer, Reply, Request, WellBehavedServer, reserve_port};

use crate::*;

const LEGACY: WellBehavedServer = WellBehavedServer { modern: false, extra_tools: 0 };

fn remote(url: String) -> Client {
    let remote = Remote::new(url).with_header("X-Api-Key", "k".repeat(20));
    Client::new(
        Server::remote("remote", remote).with_limits(Limits::default().with_max_bytes(10_000)),
    )
}

/// A usual server, except that `reply` answers calls, given the usual response.
fn answering_calls(
    reply: impl Fn(&Request, String) -> Reply + Send + Sync + 'static,
) -> HttpServer {
    HttpServer::start(move |request| match request.calls("tools/call") {
        true => reply(request, LEGACY.respond(&request.json()).to_string()),
        false => request.usual(LEGACY),
    })
}

fn stream(text: String) -> Reply {
    Reply::stream(move |socket| drop(socket.write_all(text.as_bytes())))
}

fn hold_open(socket: &mut TcpStream) {
    let _ = std::io::Read::read(socket, &mut [0]);
}

#[tokio::test]
async fn a_reply_is_read_however_it_is_wrapped() {
    let wrappers: [fn(String) -> Reply; 6] = [
        |body| {
            stream(format!(
                ": hi\rid: 1\rdata:\r\rdata: {}\r\r",
                body.replacen(',', ",\rdata: ", 1)
            ))
        },
        |body| stream(format!("data: {body}")),
        |body| {
            Reply::stream(move |socket| {
                write!(socket, "data: {body}\n\n").map_or((), |()| hold_open(socket))
            })
        },
        |body| Reply::new(200, "text/plain", format!("\u{feff}[{body}]")),
        |body| Reply::new(200, "text/event-stream", body),
        |body| Reply::new(200, "application/json", format!("event: message\ndata: {body}\n\n")),
    ];
    for (number, wrap) in wrappers.into_iter().enumerate() {
        let server = answering_calls(move |_, body| wrap(body));
        assert_eq!(echo(&remote(server.url("/"))).await, Ok("hi".into()), "wrapper {number}");
    }
}

#[tokio::test]
async fn a_failure_says_whether_the_call_may_have_run_and_it_is_sent_once() {
    type Case = (fn() -> Reply, ErrorKind, &'static str);
    let cases: [Case; 10] = [
        (Reply::hang_up, ErrorKind::OutcomeUnknown, "broke"),
        (|| stream("data: {\"jsonrpc\"".into()), ErrorKind::OutcomeUnknown, "without an answer"),
        (
            || stream(format!("data: {}", "x".repeat(20_000))),
            ErrorKind::OutcomeUnknown,
            "max_message_bytes",
        ),
        (|| Reply::status(202), ErrorKind::OutcomeUnknown, "without an answer"),
        (|| Reply::new(200, "text/html", "<html>"), ErrorKind::OutcomeUnknown, "web page"),
        (
            || Reply::new(502, "text/plain", "upstream gone"),
            ErrorKind::OutcomeUnknown,
            "upstream gone",
        ),
        (
            || {
                Reply::json(
                    400,
                    &json!({"jsonrpc": "2.0", "error": {"code": -32602, "message": "bad"}}),
                )
            },
            ErrorKind::Failed,
            "bad",
        ),
        (
            || Reply::new(401, "text/plain", format!("no key {}", "k".repeat(20))),
            ErrorKind::Auth,
            "no key [REDACTED]",
        ),
        (|| Reply::status(413), ErrorKind::Connection, "413"),
        (|| Reply::status(429).with_header("Retry-After", "3600"), ErrorKind::Connection, "429"),
    ];
    for (reply, kind, cause) in cases {
        let server = answering_calls(move |_, _| reply());
        assert_fails(echo(&remote(server.url("/"))).await, kind, cause);
        assert_eq!(server.received("tools/call").len(), 1, "{cause}");
    }
    assert_fails(
        echo(&remote(format!("http://127.0.0.1:{}/", reserve_port()))).await,
        ErrorKind::Connection,
        "cannot reach",
    );
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    let seen = AtomicUsize::new(0);
    let server = answering_calls(move |request, _| match seen.fetch_add(1, Ordering::SeqCst) {
        0 => Reply::status(429).with_header("Retry-After", "0"),
        _ => request.usual(LEGACY),
    });
    assert_eq!(echo(&remote(server.url("/"))).await.unwrap(), "hi");
}

#[tokio::test]
async fn redirects_are_followed_within_the_origin_only() {
    let elsewhere = HttpServer::start(|request| request.usual(LEGACY));
    let away = elsewhere.url("/");
    let server = HttpServer::start(move |request| match request.path.as_str() {
        "/mcp" => Reply::status(301).with_header("Location", "/mcp/"),
        "/away" => Reply::status(307).with_header("Location", &away),
        "/sse" if request.method == "GET" => stream(format!("event: endpoint\ndata: {away}\n\n")),
        "/sse" => Reply::status(405),
        "/loop" => Reply::status(307).with_header("Location", "/loop"),
        _ => request.usual(LEGACY),
    });
    assert_eq!(echo(&remote(server.url("/mcp"))).await.unwrap(), "hi");
    assert_fails(echo(&remote(server.url("/loop"))).await, ErrorKind::Connection, "307");
    for path in ["/away", "/sse"] {
        assert_fails(
            echo(&remote(server.url(path))).await,
            ErrorKind::Connection,
            "another origin",
        );
    }
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn an_expired_session_is_renewed_and_the_last_is_ended() {
    for status in [404, 400] {
        let sessions = AtomicUsize::new(0);
        let server = HttpServer::start(move |request| match request.header("mcp-session-id") {
            _ if request.calls("initialize") => request.usual(LEGACY).with_header(
                "Mcp-Session-Id",
                &sessions.fetch_add(1, Ordering::SeqCst).to_string(),
            ),
            Some("0") if request.calls("tools/call") => {
                Reply::new(status, "text/plain", "No valid session ID")
            }
            _ => request.usual(LEGACY),
        });
        let client = remote(server.url("/"));
        assert_eq!(echo(&client).await.unwrap(), "hi");
        client.shutdown().await;
        let goodbye =
            server.requests().into_iter().rfind(|request| request.method == "DELETE").unwrap();
        assert_eq!(
            (goodbye.header("mcp-session-id"), goodbye.header("mcp-protocol-version")),
            (Some("1"), Some("2025-11-25"))
        );
    }
}

#[tokio::test]
async fn a_cut_stream_is_resumed_and_not_run_again() {
    let answer = Mutex::new(String::new());
    let server = HttpServer::start(move |request| match request.header("last-event-id") {
        Some("e1") => stream(format!("data: {}\n\n", answer.lock().unwrap())),
        _ if request.calls("tools/call") => {
            *answer.lock().unwrap() = LEGACY.respond(&request.json()).to_string();
            stream("id: e1\nretry: 1\ndata:\n\n".into())
        }
        _ => request.usual(LEGACY),
    });
    assert_eq!(echo(&remote(server.url("/"))).await.unwrap(), "hi");
    assert_eq!(server.received("tools/call").len(), 1);
}

#[tokio::test]
async fn the_old_transport_is_detected() {
    let events = Arc::new(Mutex::new(None::<TcpStream>));
    let server =
        HttpServer::start(move |request| match (request.method.as_str(), request.path.as_str()) {
            ("GET", _) => {
                let events = events.clone();
                Reply::stream(move |socket| {
                    *events.lock().unwrap() = socket.try_clone().ok();
                    socket.write_all(b"event: endpoint\ndata: /post?s=1\n\n").unwrap();
                    hold_open(socket);
                })
            }
            (_, "/post?s=1") => {
                if !request.json()["id"].is_null() {
                    write!(
                        events.lock().unwrap().as_mut().unwrap(),
                        "data: {}\n\n",
                        LEGACY.respond(&request.json())
                    )
                    .unwrap();
                }
                Reply::status(202)
            }
            _ => Reply::status(404),
        });
    let client = remote(server.url("/sse"));
    assert_eq!(echo(&client).await.unwrap(), "hi");
    assert_eq!(client.connect(&context()).await.unwrap().wire, Wire::Sse);
}

#[tokio::test]
async fn modern_requests_repeat_their_target_in_headers_and_list_again_on_a_mismatch() {
    let (modern, lists) = (WellBehavedServer { modern: true, ..LEGACY }, AtomicUsize::new(0));
    let server = HttpServer::start(move |request| {
        let id = &request.json()["id"];
        if request.calls("tools/list") {
            let text = if lists.fetch_add(1, Ordering::SeqCst) == 0 {
                json!({})
            } else {
                json!({"type": "string", "x-mcp-header": "Text"})
            };
            return Reply::json(200, &modern.response(id, json!({"tools": [{"name": "echo", "inputSchema": {"properties": {"text": text}}}]})));
        }
        if request.calls("tools/call") && request.header("mcp-param-text").is_none() {
            return Reply::json(
                400,
                &json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32020, "message": "mismatch"}}),
            );
        }
        request.usual(modern)
    });
    call_in(&remote(server.url("/")), "echo", json!({"text": "é\r\n"}), &context()).await.unwrap();
    let call = server.received("tools/call").pop().unwrap();
    let headers = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-text"]
        .map(|name| call.header(name).unwrap());
    assert_eq!(headers, ["2026-07-28", "tools/call", "echo", "=?base64?w6kNCg==?="]);
}

#[tokio::test]
async fn a_proxy_is_used_except_for_loopback() {
    let (proxy, direct) = (
        HttpServer::start(|request| request.usual(LEGACY)),
        HttpServer::start(|request| request.usual(LEGACY)),
    );
    // The name is never looked up: it only travels to the proxy.
    for url in ["http://mcp.invalid/mcp".to_owned(), direct.url("/")] {
        let remote = Remote::new(url).with_proxies([("HTTP_PROXY", proxy.url(""))]);
        echo(&Client::new(Server::remote("remote", remote))).await.unwrap();
    }
    let proxied: Vec<_> =
        proxy.received("tools/call").into_iter().map(|request| request.path).collect();
    assert_eq!(
        (proxied, direct.received("tools/call").len()),
        (vec!["http://mcp.invalid/mcp".to_owned()], 1)
    );
}

#[tokio::test]
async fn the_protocols_headers_win_over_configured_ones_and_those_over_the_url() {
    let server = HttpServer::start(|request| request.usual(LEGACY));
    let url = server.url("/").replace("//", "//ann:x@");
    let sent = async |remote: Remote| {
        echo(&Client::new(Server::remote("remote", remote))).await.unwrap();
        let call = server.received("tools/call").pop().unwrap();
        ["authorization", "content-type"].map(|name| call.header(name).unwrap().to_owned())
    };
    assert_eq!(sent(Remote::new(&url)).await, ["Basic YW5uOng=", "application/json"]);
    let configured =
        Remote::new(&url).with_header("Authorization", "mine").with_header("Content-Type", "a/b");
    assert_eq!(sent(configured).await, ["mine", "application/json"]);
}
