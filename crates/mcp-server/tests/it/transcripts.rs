//! Each file in `transcripts/` is one conversation. After `>` stands a line that the client sends,
//! and after `<` the next message of the server. `! deregister NAME` takes a tool away. At the end
//! the client closes its side, and the server must end with nothing more to say.
//!
//! `$META` stands for the members that a modern request's `_meta` needs, and `$STAMP` for those that
//! every modern result has. The clock is paused, so a wait for what never comes ends at once.

use std::time::Duration;

use hermes_mcp_server::{Cancellation, Pipe};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, duplex};
use tokio::time::timeout;

use crate::*;

const META: &str = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}"#;
const STAMP: &str =
    r#""resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":$SERVER}"#;

async fn replay(transcript: &str, configure: impl FnOnce(Server) -> Server) -> Journal {
    let (server, registry, journal) = server();
    let (server, stop) = (configure(server), Cancellation::new());
    let transcript = transcript.replace("$META", META).replace("$STAMP", STAMP);
    let transcript = transcript.replace("$SERVER", &server.identity().to_string());
    let ((mut to_server, input), (output, from_server)) = (duplex(1 << 16), duplex(1 << 16));
    let client = async {
        let mut lines = BufReader::new(from_server).lines();
        let mut next = async || {
            let line = timeout(Duration::from_secs(60), lines.next_line()).await.ok()?;
            Some(serde_json::from_str::<Value>(&line.unwrap()?).unwrap())
        };
        for (line, number) in transcript.lines().zip(1..) {
            match line.split_once(' ') {
                Some((">", sent)) => {
                    to_server.write_all(format!("{sent}\n").as_bytes()).await.unwrap()
                }
                Some(("<", expected)) => {
                    assert_eq!(
                        next().await,
                        Some(serde_json::from_str(expected).unwrap()),
                        "line {number}"
                    );
                }
                Some(("!", action)) => {
                    assert!(registry.deregister(action.strip_prefix("deregister ").unwrap()))
                }
                _ => assert!(line.is_empty() || line.starts_with('#'), "line {number}"),
            }
        }
        drop(to_server);
        assert_eq!(next().await, None);
    };
    let (served, ()) = tokio::join!(server.serve(Pipe::new(input, output), &stop), client);
    served.unwrap();
    journal
}

#[tokio::test(start_paused = true)]
async fn legacy() {
    let journal = replay(include_str!("transcripts/legacy.txt"), |server| server).await;
    assert_eq!(journal.entries(), ["session ended"]);
}

#[tokio::test(start_paused = true)]
async fn modern() {
    replay(include_str!("transcripts/modern.txt"), |server| server).await;
}

#[tokio::test(start_paused = true)]
async fn bad_input() {
    let journal = replay(include_str!("transcripts/bad-input.txt"), |server| server).await;
    assert_eq!(journal.entries(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn cancellation() {
    let journal = replay(include_str!("transcripts/cancellation.txt"), |server| server).await;
    assert_eq!(journal.entries(), ["cleaned up", "cleaned up", "session ended"]);
}

#[tokio::test(start_paused = true)]
async fn toolsets() {
    let only_main = |server: Server| server.with_toolsets(vec!["main".into()]);
    replay(include_str!("transcripts/toolsets.txt"), only_main).await;
}

#[tokio::test(start_paused = true)]
async fn lazy() {
    replay(include_str!("transcripts/lazy.txt"), Server::with_lazy_list).await;
}

#[tokio::test(start_paused = true)]
async fn a_toolset_that_hangs_is_refused_more_calls_and_holds_up_no_other() {
    let call = |id: usize, params: &str| {
        format!(
            "> {{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\n"
        )
    };
    let hung: String = (1..=257).map(|id| call(id, r#"{"name":"hang"}"#)).collect();
    let transcript = [
        &hung,
        r#"< {"jsonrpc":"2.0","id":257,"error":{"code":-32603,"message":"too many requests are in flight; this one did not run"}}"#,
        &call(0, r#"{"name":"echo","arguments":{"text":"hi"}}"#),
        r#"< {"jsonrpc":"2.0","id":0,"result":{"content":[{"type":"text","text":"hi"}]}}"#,
    ];
    let journal = replay(&transcript.join("\n"), |server| server).await;
    assert_eq!(journal.entries().iter().filter(|entry| **entry == "cleaned up").count(), 256);
}

#[tokio::test(start_paused = true)]
async fn no_call_starts_while_a_stopped_server_waits_for_its_output() {
    let ((server, _, journal), stop) = (server(), Cancellation::new());
    let ((mut to_server, input), (output, mut from_server)) = (duplex(1 << 16), duplex(1));
    let client = async {
        to_server.write_all(b"{\"id\":1,\"method\":\"ping\"}\n").await.unwrap();
        from_server.read_u8().await.unwrap();
        stop.cancel();
        // The clock is paused, so this ends when the server has come to rest.
        tokio::time::sleep(Duration::from_millis(1)).await;
        let call = json!({"id": 2, "method": "tools/call", "params": {"name": "hang", "_meta": {"progressToken": 1}}});
        to_server.write_all(format!("{call}\n").as_bytes()).await.unwrap();
        let mut rest = String::new();
        tokio::time::sleep(Duration::from_millis(1)).await;
        from_server.read_to_string(&mut rest).await.unwrap();
        assert_eq!(rest.lines().count(), 1, "{rest}");
    };
    tokio::join!(server.serve_stdio(input, output, &stop), client);
    assert_eq!(journal.entries(), [""; 0]);
}
