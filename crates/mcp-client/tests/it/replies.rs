use hermes_mcp_client::Limits;

use crate::*;

const HI: &str = r#"{"content":[{"type":"text","text":"hi"}]}"#;

#[tokio::test]
async fn a_reply_with_a_plain_meaning_is_understood() {
    let raw = |template: &str| json!({"raw": template.replace("HI", HI)});
    for steps in [
        json!([raw("{\"id\":\"$ID\",\"result\":HI}\n")]),
        json!([raw("{\"id\":$ID.0,\"result\":HI}\n")]),
        json!([raw("{\"jsonrpc\":\"2.0\",\"result\":HI}\n")]),
        json!([raw("{\"id\":$ID,\"result\":HI}")]),
        json!([raw("{\"id\":$ID,\"result\":HI"), {"sleep": 100}, raw("}\n")]),
        json!([raw("{\"id\":999,\"result\":{}}\n"), "usual", "usual"]),
        json!([raw("got {\"jsonrpc\":\"2.0\",\"id\":$ID,\"method\":\"tools/call\"}\n"), "usual"]),
        json!([{"send": {"jsonrpc": "2.0", "id": "$ID", "method": "ping"}}, "await", "usual"]),
        json!([{"send": {"jsonrpc": "2.0", "id": "x", "method": "vendor/unknown"}}, "await", "usual"]),
        json!([{"stderr": "a chatty line\n", "times": 50_000}, "usual"]),
        json!(["usual", {"exit": 0}]),
    ] {
        assert_eq!(
            echo(&client(&Fixture::legacy().on("tools/call", steps.clone()))).await,
            Ok("hi".into()),
            "{steps}"
        );
    }
}

#[tokio::test]
async fn an_answer_to_a_notification_fails_no_request() {
    let complaint = json!([{"send": {"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "?"}}}]);
    let fixture = Fixture::legacy().on("notifications/initialized", complaint);
    let client = client(&fixture);
    assert_eq!(client.tools(&context()).await.unwrap().len(), 10);
}

#[tokio::test]
async fn an_unusable_reply_fails_its_call_and_the_next_works() {
    for (steps, kind, cause) in [
        (
            json!([{"raw": "{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{\"a\":\n"}]),
            ErrorKind::OutcomeUnknown,
            "cut off",
        ),
        (
            json!([{"raw": "{\"jsonrpc\":\"2.0\",\"id\":$ID}\n"}]),
            ErrorKind::OutcomeUnknown,
            "neither a result nor an error",
        ),
        (
            json!([{"raw": "{\"result\":\""}, {"flood": 100_000}, {"raw": "\",\"id\":$ID}\n"}]),
            ErrorKind::OutcomeUnknown,
            "max_message_bytes",
        ),
        (
            json!([{"send": {"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}}]),
            ErrorKind::Failed,
            "Parse error",
        ),
        (json!([{"error": "plain words"}]), ErrorKind::Failed, "plain words"),
    ] {
        let fixture = Fixture::legacy().on("tools/call", steps).on("tools/call", json!(["usual"]));
        let client =
            Client::new(server(&fixture).with_limits(Limits::default().with_max_bytes(10_000)));
        assert_fails(echo(&client).await, kind, cause);
        assert_eq!(echo(&client).await.unwrap(), "hi");
        assert_eq!(fixture.pids("start").len(), 1);
    }
}

#[tokio::test]
async fn a_list_keeps_what_arrived_and_warns_of_the_rest() {
    let page = |name: &str, cursor: &str| json!([{"result": {"tools": [{"name": name, "inputSchema": {}}], "nextCursor": cursor}}]);
    let flawed =
        json!([{"result": {"tools": [7, {"name": "b", "inputSchema": null}, {"name": "a"}]}}]);
    for (second, expected, warning) in [
        (page("b", "2"), vec!["a", "b"], "circle"),
        (page("b", "3"), vec!["a", "b"], "max_pages"),
        (json!([{"error": {"code": -32603, "message": "oops"}}]), vec!["a"], "oops"),
        (flawed, vec!["a", "b"], "without a name"),
    ] {
        let fixture = Fixture::legacy().on("tools/list", page("a", "2")).on("tools/list", second);
        let (context, events) = recording();
        let tools = Client::new(server(&fixture).with_max_pages(2)).tools(&context).await.unwrap();
        assert_eq!(tools.iter().map(|tool| tool.name()).collect::<Vec<_>>(), expected);
        assert!(format!("{events:?}").contains(warning), "{events:?}");
    }
}

#[tokio::test]
async fn a_second_page_that_hangs_or_kills_loses_no_tool_of_the_first() {
    for second in [json!([]), json!([{"exit": 1}])] {
        let first = json!([{"result": {"tools": [{"name": "echo", "inputSchema": {}}], "nextCursor": "2"}}]);
        let fixture = Fixture::legacy().on("tools/list", first).on("tools/list", second);
        let client = client(&fixture);
        client.connect(&context()).await.unwrap();
        let hurried = CallContext::new().with_timeout(Duration::from_secs(4));
        assert_eq!(client.tools(&hurried).await.unwrap().len(), 1);
        assert_eq!(echo(&client).await.unwrap(), "hi");
    }
}

#[tokio::test]
async fn a_server_that_cannot_list_can_still_be_called() {
    let fixture =
        Fixture::legacy().on("tools/list", json!([{"error": {"code": -32603, "message": "oops"}}]));
    let client = client(&fixture);
    assert!(client.tool("echo", &context()).await.unwrap().is_none());
    assert_eq!(echo(&client).await.unwrap(), "hi");
}

#[tokio::test]
async fn only_declared_features_are_asked_for() {
    let fixture = Fixture::legacy().on(
        "initialize",
        json!([{"result": {"protocolVersion": "2024-11-05", "capabilities": {"prompts": {}}}}]),
    );
    let client = client(&fixture);
    assert!(
        client.tools(&context()).await.unwrap().is_empty()
            && client.resources(&context()).await.unwrap().is_empty()
    );
    assert_eq!(client.prompts(&context()).await.unwrap().len(), 1);
    assert!(
        fixture.received("tools/list").is_empty() && fixture.received("resources/list").is_empty()
    );
}
