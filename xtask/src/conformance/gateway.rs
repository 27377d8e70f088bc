//! `serve` in front of a server, behind a proxy that adds what the suite cannot: the token, and the
//! prefix of the tools' names.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use anyhow::Result;
use hermes_testkit::{Background, Home, HttpServer, Reply, Request, reserve_port};
use serde_json::{Value, json};

use crate::shell::test_build;

const PREFIX: &str = "mcp_s_";

pub(super) struct Gateway {
    pub(super) proxy: HttpServer,
    _serve: Background,
    _home: Home,
}

impl Gateway {
    /// `era` is that of the server behind it.
    pub(super) fn start(era: &str) -> Result<Self> {
        let (home, port) = (Home::new(test_build("hermes-tools")?), reserve_port());
        home.set_servers(
            json!({"s": {"command": test_build("conformance-upstream")?, "args": [era]}}),
        );
        let token = format!("conformance{}", std::process::id());
        let words = ["serve", "--toolset", "s", "--http", &port.to_string(), "--token", &token];
        let _serve = Background::listening(&mut home.command(&words), port);
        let proxy = HttpServer::start(move |request| {
            forward(request, port, &token).unwrap_or_else(|_| Reply::hang_up())
        });
        Ok(Self { proxy, _serve, _home: home })
    }
}

/// In HTTP/1.0, so that the response is not chunked and ends with its connection.
fn forward(request: &Request, port: u16, token: &str) -> Result<Reply> {
    let mut body = request.body.clone();
    let mut message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let tool = message["params"]["name"].as_str().filter(|_| message["method"] == "tools/call");
    let tool = tool.map(|name| format!("{PREFIX}{name}"));
    if let Some(tool) = &tool {
        message["params"]["name"] = tool.as_str().into();
        body = message.to_string().into_bytes();
    }
    let mut head = format!("{} {} HTTP/1.0\r\n", request.method, request.path);
    for (name, value) in &request.headers {
        match (name.as_str(), &tool) {
            ("content-length" | "connection", _) => {}
            ("mcp-name", Some(tool)) => head += &format!("{name}: {tool}\r\n"),
            _ => head += &format!("{name}: {value}\r\n"),
        }
    }
    head += &format!("authorization: Bearer {token}\r\ncontent-length: {}\r\n\r\n", body.len());
    let mut socket = TcpStream::connect(("127.0.0.1", port))?;
    socket.write_all(&[head.as_bytes(), &body].concat())?;

    let mut response = BufReader::new(socket);
    let lines = response.by_ref().lines().map_while(Result::ok);
    let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let header =
        |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let session = header("mcp-session-id");
    let reply = match header("content-type").unwrap_or("text/plain") {
        "text/event-stream" => {
            Reply::stream(move |client| drop(std::io::copy(&mut response, client)))
        }
        kind => {
            let status = lines.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
            Reply::new(status.parse()?, kind, std::io::read_to_string(response)?)
        }
    };
    Ok(session.into_iter().fold(reply, |reply, id| reply.with_header("mcp-session-id", id)))
}
