use std::sync::Arc;

use hermes_mcp_client::{Era, InputHandler, Protocol, RpcError, async_trait};

use crate::*;

async fn era_of(client: &Client) -> Era {
    assert_eq!(echo(client).await.unwrap(), "hi");
    client.connect(&context()).await.unwrap().era
}

#[tokio::test]
async fn a_legacy_server_connects_whatever_it_makes_of_the_probe() {
    let odd_answers = json!([
        ["usual"], [], [{"exit": 1}], [{"result": {}}], [{"result": null}], [{"error": {"code": -32602, "message": "?"}}],
        [{"send": {"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "?"}}}],
        [{"result": {"supportedVersions": ["2025-06-18"]}}], [{"raw": "what?\n"}],
    ]);
    for steps in odd_answers.as_array().unwrap() {
        assert_eq!(
            era_of(&client(&Fixture::legacy().on("server/discover", steps.clone()))).await,
            Era::Legacy,
            "{steps}"
        );
    }
}

#[tokio::test]
async fn a_slow_start_is_mistaken_for_nothing() {
    let welcome = json!([{"result": {"protocolVersion": "2025-11-25", "capabilities": {}}}]);
    for (fixture, era) in [
        (Fixture::legacy(), Era::Legacy),
        (Fixture::modern(), Era::Modern),
        (Fixture::modern().on("initialize", welcome), Era::Modern),
    ] {
        let fixture = fixture.on("start", json!([{"sleep": 900}]));
        assert_eq!(era_of(&client(&fixture)).await, era);
        assert_eq!(fixture.pids("start").len(), 1);
    }
    let brittle = Fixture::modern()
        .on("start", json!([{"sleep": 900}]))
        .on("initialize", json!([{"exit": 1}]));
    assert_eq!(era_of(&client(&brittle)).await, Era::Modern);
}

#[tokio::test]
async fn the_era_is_remembered_and_probed_again_when_wrong() {
    let memory = tempfile::tempdir().unwrap();
    let remembering = |fixture: &Fixture| Client::new(server(fixture).with_memory(memory.path()));
    let fixture = Fixture::legacy();
    for _ in 0..2 {
        assert_eq!(era_of(&remembering(&fixture)).await, Era::Legacy);
    }
    assert_eq!(fixture.received("server/discover").len(), 1);
    assert_eq!(era_of(&remembering(&fixture.upgraded())).await, Era::Modern);
}

#[tokio::test]
async fn a_chosen_revision_is_asked_for_without_a_probe() {
    let fixture = Fixture::legacy();
    era_of(&Client::new(server(&fixture).with_protocol(Protocol::named("2025-03-26").unwrap())))
        .await;
    assert_eq!(fixture.ledger()[1]["params"]["protocolVersion"], "2025-03-26");
}

#[tokio::test]
async fn a_strict_server_gets_a_second_handshake_without_sub_capabilities() {
    struct Model;
    #[async_trait]
    impl InputHandler for Model {
        async fn answer(&self, _: &str, _: Value, _: &CallContext) -> Result<Value, RpcError> {
            Ok(Value::Null)
        }
    }
    let refusal = json!([{"error": {"code": -32603, "message": "Unrecognized field \"tools\""}}]);
    let fixture = Fixture::legacy().on("initialize", refusal).on("initialize", json!(["usual"]));
    era_of(&Client::new(server(&fixture).with_sampling(Arc::new(Model)))).await;
    let declared: Vec<_> = fixture
        .received("initialize")
        .iter()
        .map(|request| request["params"]["capabilities"]["sampling"].clone())
        .collect();
    assert_eq!(declared, [json!({"tools": {}}), json!({})]);
}

#[tokio::test]
async fn a_silent_server_fails_at_the_connect_timeout() {
    let fixture = Fixture::legacy().on("server/discover", json!([])).on("initialize", json!([]));
    let client = Client::new(server(&fixture).with_connect_timeout(Duration::from_millis(200)));
    assert_fails(echo(&client).await, ErrorKind::Connection, "did not answer the handshake");
}
