use hermes_tool_registry::{CallContext, Cancellation, Dialect, ErrorKind};
use serde_json::json;

use crate::harness::Harness;

#[tokio::test]
async fn a_call_gives_structured_content_or_else_text() {
    let source = r#"
        const raw = result => tools.call('raw', {result: JSON.stringify(result)}), content = [{type: 'text', text: '[1]'}];
        const failed = await raw({content, isError: true}).catch(error => [error.code, error.message]);
        const locked = await tools.locked().catch(error => [error instanceof Error, error.code, error.hint]);
        return [await raw({content}), await raw({content, structuredContent: {a: 1}}), failed, locked];"#;
    let expected = r#"["[1]",{"a":1},["failed","[1]"],[true,"auth","log in first"]]"#;
    assert_eq!(Harness::new().value(source).await, expected);
}

#[tokio::test]
async fn tools_are_searched_and_described() {
    let source = "return [await tools.search('echo'), (await tools.describe('step')).inputSchema.type, (await tools.search('javascript')).length]";
    let expected =
        r#"[[{"description":"The echo sample","name":"echo","signature":"echo()"}],"object",0]"#;
    let value = Harness::new().value(source).await;
    assert_eq!(
        value.parse::<serde_json::Value>().unwrap(),
        expected.parse::<serde_json::Value>().unwrap()
    );
}

#[tokio::test]
async fn an_uncaught_error_has_the_line_the_log_and_the_calls() {
    let source = "for (const n of [1, 2]) await tools.echo({n});\nconsole.log('at', {n: 2n});\nawait tools.locked();";
    let error = Harness::new().failure(source).await.to_error();
    let text = "line 3: sign in\nthese calls were made, and are not undone:\n  line 1: echo ok, 2 times\n  line 3: locked auth\nlogged:\n  at {\"n\":2}";
    assert_eq!(
        (error.kind(), &*error.to_string(), error.hint()),
        (ErrorKind::Auth, text, Some("log in first"))
    );
    assert_eq!(
        error.to_json()["calls"][2],
        json!({"name": "locked", "line": 3, "outcome": "auth"})
    );
}

#[tokio::test]
async fn what_was_not_awaited_still_ends_and_its_failure_counts() {
    let harness = Harness::new();
    assert_eq!(
        harness
            .value(
                "[1].forEach(async n => { await sleep(1); await tools.step({n}) }); return 'done'"
            )
            .await,
        "done"
    );
    assert_eq!(harness.events(), "+1 -1");
    let failure = harness.failure("\ntools.locked(); return 'done'").await;
    assert!(failure.to_string().starts_with("line 2: sign in (nothing awaited this)"), "{failure}");
}

#[tokio::test]
async fn calls_run_at_once_within_the_bound_and_the_browser_in_order() {
    // None of the three ends until all have begun.
    assert_eq!(
        Harness::new()
            .value("return (await Promise.all([1, 2, 3].map(() => tools.meet()))).length")
            .await,
        "3"
    );
    let harness = Harness::with(|limits| limits.parallel_calls = 1);
    harness.value("await Promise.all([1, 2].map(n => tools.step({n})))").await;
    assert_eq!(harness.events(), "+1 -1 +2 -2");
    let harness = Harness::new();
    harness.value("await Promise.all([1, 2, 3].map(n => tools.browser_click({n})))").await;
    assert_eq!(harness.events(), "+1 -1 +2 -2 +3 -3");
}

#[tokio::test]
async fn page_speaks_to_the_browser_tools() {
    let source = "return [await page.click('a.next', {clickCount: 2, modifiers: ['Shift']}), await page.fill({'label=A': true, '@e4': {secret: 'KEY'}})]";
    let expected = json!([
        {"ref": "css=a.next", "double": true, "hold": "Shift"},
        {"fields": [{"ref": "label=A", "value": true}, {"ref": "@e4", "secret": "KEY"}]},
    ]);
    assert_eq!(Harness::new().value(source).await.parse::<serde_json::Value>().unwrap(), expected);
}

#[tokio::test]
async fn cancelling_a_script_cancels_its_calls_and_begins_no_other() {
    let (harness, cancellation) =
        (Harness::with(|limits| limits.parallel_calls = 1), Cancellation::new());
    let context = CallContext::new().with_cancellation(cancellation.clone());
    let source = "\nawait Promise.allSettled([tools.hang(), tools.step({})]); await tools.step({})";
    let (outcome, ()) = tokio::join!(harness.run(source, &context), async {
        harness.seen.hanging.notified().await;
        cancellation.cancel();
    });
    let failure = outcome.unwrap_err();
    assert_eq!(
        (failure.cause.kind(), failure.line, failure.calls.len()),
        (ErrorKind::Interrupted, Some(2), 1)
    );
    assert_eq!(harness.events(), "cancelled");
}

#[tokio::test]
async fn one_call_can_have_a_timeout() {
    let source = "return await tools.call('hang', {}, {timeout: 1}).catch(error => error.code)";
    assert_eq!(Harness::new().value(source).await, "timeout");
}

#[tokio::test]
async fn the_tool_has_a_short_definition_and_gives_value_and_log() {
    let harness = Harness::new();
    for dialect in [Dialect::OpenAi, Dialect::Mcp] {
        let length = harness
            .registry
            .get("run_script")
            .unwrap()
            .definition(dialect)
            .to_string()
            .chars()
            .count();
        assert!(length < 1700, "{length} characters");
    }
    let arguments = json!({"code": "console.log('hi'); return [args.n]", "args": {"n": 1}});
    let output = harness
        .registry
        .call("run_script", arguments.as_object().unwrap().clone(), &CallContext::new())
        .await;
    let expected =
        json!([{"type": "text", "text": "[1]"}, {"type": "text", "text": "logged:\nhi"}]);
    assert_eq!(output.unwrap().into_mcp()["content"], expected);
}

#[tokio::test]
async fn what_was_hidden_in_a_result_is_not_stored_as_its_marker() {
    let (harness, source) =
        (Harness::new(), "await tools.step({n: await tools.echo({cell: '[REDACTED]'})})");
    assert!(
        harness.failure(source).await.to_string().contains("stands for something that was hidden")
    );
    assert_eq!(harness.events(), "");
    assert!(harness.run(source, &CallContext::new().with_markers_allowed()).await.is_ok());
}
