use futures_util::future::join_all;
use hermes_mcp_client::{Answers, Elicitor};
use hermes_tool_registry::Progress;

use crate::*;

fn answering(name: &str) -> CallContext {
    context().with_extension(Elicitor::new(Answers::new([("name".into(), name.into())])))
}

#[tokio::test]
async fn many_calls_are_in_flight_and_each_gets_its_own_answer() {
    let fixture = Fixture::legacy();
    let (client, context) = (client(&fixture), context());
    let mut stuck = Box::pin(call_in(&client, "wait", json!({"ms": 100_000}), &context));
    let others =
        join_all((0..50).map(|n| {
            call_in(&client, "wait", json!({"ms": 50 - n, "text": n.to_string()}), &context)
        }));
    tokio::select! {
        biased;
        outcome = &mut stuck => panic!("{outcome:?}"),
        answers = others => assert_eq!(answers, (0..50).map(|n| Ok(n.to_string())).collect::<Vec<_>>()),
    }
}

#[tokio::test]
async fn a_timeout_cancels_the_request_on_the_server() {
    let fixture = Fixture::legacy();
    let client = client(&fixture);
    echo(&client).await.unwrap();
    let hurried = CallContext::new().with_timeout(Duration::from_millis(100));
    assert_fails(
        call_in(&client, "wait", json!({"ms": 100_000}), &hurried).await,
        ErrorKind::Timeout,
        "'wait'",
    );
    client.shutdown().await;
    assert_eq!(
        fixture.received("notifications/cancelled")[0]["params"]["requestId"],
        fixture.received("tools/call")[1]["id"]
    );
}

#[tokio::test]
async fn progress_and_logs_reach_the_caller() {
    let notice = |method: &str, params: Value| json!({"send": {"jsonrpc": "2.0", "method": method, "params": params}});
    let progress = notice(
        "notifications/progress",
        json!({"progressToken": "$ID", "progress": 1, "total": 2}),
    );
    let fixture = Fixture::legacy().on(
        "tools/call",
        json!([
            progress,
            notice("notifications/message", json!({"level": "info", "data": "busy"})),
            "usual"
        ]),
    );
    let (context, events) = recording();
    call_in(&client(&fixture), "echo", json!({}), &context.with_logs()).await.unwrap();
    assert_eq!(
        *events.lock().unwrap(),
        [
            Event::Progress(Progress::new(1.0, Some(2.0), None)),
            Event::Log("fixture: [info] busy".into())
        ]
    );
    assert_eq!(fixture.received("logging/setLevel").len(), 1);
}

#[tokio::test]
async fn each_caller_answers_its_own_question_and_one_without_answers_declines() {
    for fixture in [Fixture::legacy(), Fixture::modern()] {
        let (client, contexts) =
            (client(&fixture), [answering("Ann"), context(), answering("Bob"), answering("Cy")]);
        let answers =
            join_all(contexts.iter().map(|context| call_in(&client, "ask", json!({}), context)))
                .await;
        let answers: Vec<Value> = answers
            .into_iter()
            .map(|answer| serde_json::from_str(&answer.unwrap()).unwrap())
            .collect();
        let accepted = |name| json!({"action": "accept", "content": {"name": name, "age": 30}});
        assert_eq!(
            answers,
            [accepted("Ann"), json!({"action": "decline"}), accepted("Bob"), accepted("Cy")]
        );
    }
}

#[tokio::test]
async fn a_call_that_never_got_its_turn_says_so() {
    let fixture = Fixture::legacy();
    let (client, alone) = (client(&fixture), answering("Ann"));
    let second = async {
        eventually("the first call runs", || !fixture.received("tools/call").is_empty()).await;
        call_in(
            &client,
            "echo",
            json!({}),
            &CallContext::new().with_timeout(Duration::from_millis(50)),
        )
        .await
    };
    tokio::select! {
        outcome = call_in(&client, "wait", json!({"ms": 100_000}), &alone) => panic!("{outcome:?}"),
        outcome = second => assert_fails(outcome, ErrorKind::Timeout, "was not sent"),
    }
}

#[tokio::test]
async fn input_rounds_carry_roots_and_state_and_are_bounded() {
    let more = json!([{"result": {"resultType": "input_required", "inputRequests": {"r": {"method": "roots/list"}}, "requestState": "s"}}]);
    let fixture = Fixture::modern().on("tools/call", more);
    let client = Client::new(
        server(&fixture).with_roots(vec!["file:///work".into()]).with_max_input_rounds(2),
    );
    assert_fails(echo(&client).await, ErrorKind::Failed, "max_input_rounds");
    let calls = fixture.received("tools/call");
    assert_eq!((calls.len(), &calls[2]["params"]["requestState"]), (3, &json!("s")));
    assert_eq!(
        calls[2]["params"]["inputResponses"],
        json!({"r": {"roots": [{"uri": "file:///work"}]}})
    );
}

fn task(status: &str, mut more: Value) -> Value {
    for (key, value) in
        [("taskId", json!("t")), ("status", json!(status)), ("pollIntervalMs", json!(1))]
    {
        more[key] = value;
    }
    json!([{"result": more}])
}

#[tokio::test]
async fn a_modern_task_is_followed_through_its_question() {
    let question = json!({"inputRequests": {"q": {"method": "elicitation/create", "params": hermes_testkit::WellBehavedServer::question(&json!("?"))}}});
    let fixture = (Fixture::modern()
        .on("tools/call", task("working", json!({"resultType": "task"}))))
    .on("tasks/get", task("input_required", question.clone()))
    .on("tasks/get", task("input_required", question))
    .on(
        "tasks/get",
        task("completed", json!({"result": hermes_testkit::WellBehavedServer::text("done")})),
    )
    .on("tasks/update", json!([{"result": {}}]));
    assert_eq!(
        call_in(&client(&fixture), "echo", json!({}), &answering("Ann")).await.unwrap(),
        "done"
    );
    let updates = fixture.received("tasks/update");
    assert_eq!(
        (updates.len(), &updates[0]["params"]["inputResponses"]["q"]["content"]["name"]),
        (1, &json!("Ann"))
    );
}

#[tokio::test]
async fn no_task_is_asked_of_a_server_that_declares_none() {
    let tool = json!({"name": "echo", "inputSchema": {"type": "object"}, "execution": {"taskSupport": "required"}});
    let fixture = Fixture::legacy().on("tools/list", json!([{"result": {"tools": [tool]}}]));
    let client = client(&fixture);
    client.tools(&context()).await.unwrap();
    assert_eq!(echo(&client).await.unwrap(), "hi");
    assert!(fixture.received("tools/call")[0]["params"]["task"].is_null());
}

#[tokio::test]
async fn an_untrusted_server_needs_an_approver() {
    let fixture = Fixture::legacy();
    let client = Client::new(server(&fixture).untrusted());
    assert_fails(echo(&client).await, ErrorKind::Approval, "needs approval");
    assert!(fixture.received("tools/call").is_empty());
    let approving = context().with_extension(hermes_mcp_client::Approver::always());
    assert_eq!(call_in(&client, "echo", json!({"text": "hi"}), &approving).await.unwrap(), "hi");
}

#[tokio::test]
async fn an_abandoned_task_is_cancelled() {
    let fixture = Fixture::modern()
        .on("tools/call", task("working", json!({"resultType": "task"})))
        .on("tasks/get", task("working", json!({})));
    let client = client(&fixture);
    tokio::select! {
        outcome = echo(&client) => panic!("{outcome:?}"),
        () = eventually("the task is polled", || !fixture.received("tasks/get").is_empty()) => {}
    }
    client.shutdown().await;
    assert_eq!(fixture.received("tasks/cancel")[0]["params"]["taskId"], "t");
}

#[tokio::test]
async fn exclude_wins_over_include_which_may_be_empty() {
    let fixture = Fixture::legacy();
    let echo_only = || vec!["echo".to_owned()];
    for (include, exclude, is_offered) in [
        (None, Vec::new(), true),
        (None, echo_only(), false),
        (Some(echo_only()), Vec::new(), true),
        (Some(echo_only()), echo_only(), false),
        (Some(Vec::new()), Vec::new(), false),
    ] {
        let client = Client::new(server(&fixture).with_tool_filter(include, exclude));
        let tools = client.tools(&context()).await.unwrap();
        assert_eq!(tools.iter().any(|tool| tool.name() == "echo"), is_offered);
        assert_eq!(echo(&client).await.is_ok(), is_offered);
    }
}
