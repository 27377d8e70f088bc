//! Our client on the other end of a pair.

use hermes_mcp_client::{Client, Era, Protocol, Wire};
use hermes_mcp_server::{Cancellation, Pipe};
use tokio::task::JoinHandle;

use crate::*;

/// The definition of `server` for a client, and the task that serves it.
pub(crate) fn in_memory(server: Server) -> (hermes_mcp_client::Server, JoinHandle<()>) {
    let (near, far) = Pipe::pair();
    let serving =
        tokio::spawn(async move { server.serve(far, &Cancellation::new()).await.unwrap() });
    (hermes_mcp_client::Server::new("memory", near), serving)
}

pub(crate) async fn echo(client: &Client, text: &str) -> Result<Value, ToolError> {
    let arguments = Arguments::from_iter([("text".into(), text.into())]);
    Ok(client.call_tool("echo", arguments, &CallContext::new()).await?["content"][0]["text"].take())
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_of_any_size_pass_in_both_eras_and_a_shutdown_ends_the_server() {
    for era in [Era::Modern, Era::Legacy] {
        let (server, _, journal) = server();
        let (definition, serving) = in_memory(server);
        let client = Client::new(definition.with_protocol(Protocol::named(era.name()).unwrap()));
        let info = client.connect(&CallContext::new()).await.unwrap();
        assert_eq!((info.era, info.wire), (era, Wire::Custom));
        let texts: Vec<_> = (0..20).map(|power| "x".repeat(1 << power)).collect();
        let calls =
            futures_util::future::try_join_all(texts.iter().map(|text| echo(&client, text)));
        assert!(calls.await.unwrap() == texts);
        client.shutdown().await;
        serving.await.unwrap();
        assert_eq!(journal.entries(), ["session ended"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_stops_waiting_cancels_the_tool() {
    let (server, _, journal) = server();
    let client = Client::new(in_memory(server).0);
    let context = CallContext::new().with_timeout(std::time::Duration::from_secs(60));
    let error = client.call_tool("hang", Arguments::new(), &context).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    // The clock is paused, so this ends when everything else has come to rest.
    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    assert_eq!(journal.entries(), ["cleaned up"]);
}

#[tokio::test]
async fn a_call_after_the_server_has_stopped_did_not_run() {
    let ((near, far), stop) = (Pipe::pair(), Cancellation::new());
    let (server, client) =
        (server().0, Client::new(hermes_mcp_client::Server::new("memory", near)));
    let first = async {
        assert_eq!(echo(&client, "hi").await.unwrap(), "hi");
        stop.cancel();
    };
    tokio::join!(server.serve(far, &stop), first).0.unwrap();
    while client.connect(&CallContext::new()).await.is_ok() {
        tokio::task::yield_now().await;
    }
    let error = echo(&client, "hi").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connection, "{error}");
    assert!(error.to_string().contains("cannot be opened again"), "{error}");
}
