use hermes_mcp_client::{Pool, Registry, State, Toolset};
use hermes_testkit::send_signal;

use crate::*;

#[tokio::test]
async fn call_is_not_resent_after_the_server_dies() {
    let fixture =
        Fixture::legacy().on("tools/call", json!([{"exit": 3}])).on("tools/call", json!(["usual"]));
    let client = client(&fixture);
    assert_fails(echo(&client).await, ErrorKind::OutcomeUnknown, "status 3");
    assert_eq!(fixture.received("tools/call").len(), 1);
    assert_eq!(echo(&client).await.unwrap(), "hi");
    assert_eq!(client.status().restarts, 1);
}

#[tokio::test]
async fn a_lost_server_is_restarted_and_listed_again_unasked() {
    let fixture = Fixture::legacy();
    let client = client(&fixture);
    client.tools(&context()).await.unwrap();
    send_signal(fixture.pids("start")[0], "KILL");
    eventually("the tools are listed again", || fixture.received("tools/list").len() == 2).await;
    assert_eq!(client.status().state, State::Connected);
}

#[tokio::test]
async fn five_retries_are_made_and_then_the_next_call_tries_afresh() {
    let refusal = json!([{"exit": 1}]);
    let mut fixture = Fixture::legacy().on("initialize", json!(["usual"]));
    for steps in std::iter::repeat_n(refusal, 5).chain([json!(["usual"])]) {
        fixture = fixture.on("initialize", steps);
    }
    // With sub-capabilities, each retry would start the server a second time without them.
    let legacy = hermes_mcp_client::Protocol::named("legacy").unwrap();
    let client = Client::new(server(&fixture).with_protocol(legacy).with_elicitation(None));
    echo(&client).await.unwrap();
    send_signal(fixture.pids("start")[0], "KILL");
    for starts in 1..=5 {
        eventually("a retry is due", || {
            client.status().state == State::Reconnecting
                && fixture.received("initialize").len() == starts
        })
        .await;
        while client.status().state == State::Reconnecting
            && fixture.received("initialize").len() == starts
        {
            tokio::time::pause();
            tokio::time::advance(Duration::from_millis(500)).await;
            tokio::time::resume();
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
    eventually("it has given up", || client.status().state == State::Failed).await;
    assert_eq!(fixture.pids("start").len(), 6);
    assert_eq!(echo(&client).await.unwrap(), "hi");
}

#[tokio::test]
async fn a_change_replaces_the_toolset_once_for_a_burst() {
    for fixture in [Fixture::legacy(), Fixture::modern()] {
        let (client, registry) = (client(&fixture), Registry::new());
        let _following =
            client.register(&registry, &Toolset::new("fixture", []), &context()).await.unwrap();
        assert!(registry.get("mcp_fixture_extra_0").is_err());
        call_in(&client, "grow", json!({}), &context()).await.unwrap();
        eventually("the new tool is there", || registry.get("mcp__fixture__extra_0").is_ok()).await;
        assert!(fixture.received("tools/list").len() <= 3);
    }
}

#[tokio::test]
async fn a_failed_refresh_keeps_the_old_list() {
    let fixture = Fixture::legacy()
        .on("tools/list", json!(["usual"]))
        .on("tools/list", json!([{"error": {"code": -32603, "message": "oops"}}]));
    let client = client(&fixture);
    call_in(&client, "grow", json!({}), &context()).await.unwrap();
    let (context, events) = recording();
    assert_eq!(client.tools(&context).await.unwrap().len(), 10);
    assert!(format!("{events:?}").contains("kept the old list"));
}

#[tokio::test]
async fn a_list_is_fetched_again_only_when_its_cache_hint_has_run_out() {
    let quiet =
        json!([{"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}]);
    let modern = || Fixture::modern().on("server/discover", quiet.clone());
    let stale = json!([{"result": {"tools": [], "ttlMs": 0}}]);
    for (fixture, fetches) in
        [(Fixture::legacy(), 1), (modern(), 1), (modern().on("tools/list", stale), 3)]
    {
        let client = client(&fixture);
        for _ in 0..3 {
            client.tools(&context()).await.unwrap();
        }
        assert_eq!(fixture.received("tools/list").len(), fetches);
    }
}

#[tokio::test]
async fn a_pool_shares_a_server_only_between_equal_definitions() {
    let (pool, fixture) = (Pool::new(), Fixture::legacy());
    for server in [
        server(&fixture),
        server(&fixture),
        server(&fixture).with_roots(vec!["file:///a".into()]),
        server(&fixture).with_tag("model"),
    ] {
        echo(&pool.client(server)).await.unwrap();
    }
    assert_eq!(fixture.pids("start").len(), 3);
    let held = pool.client(server(&fixture));
    pool.stop_idle(Duration::ZERO).await;
    assert_eq!((pool.clients().len(), echo(&held).await.unwrap().as_str()), (1, "hi"));
}
