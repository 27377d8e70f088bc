use std::time::Duration;

use hermes_tool_registry::{CallContext, Cancellation, ErrorKind};

use crate::harness::Harness;

#[tokio::test]
async fn time_ends_whatever_a_script_is_doing() {
    let harness = Harness::with(|limits| limits.time = Duration::from_millis(150));
    for source in [
        "for (;;);",
        "for (;;) try { for (;;); } catch {} finally { continue }",
        "for (;;) await null;",
        "const again = () => void Promise.resolve().then(again); again()",
        "/^(a+)+$/.test('a'.repeat(80) + 'b')",
        "await sleep(Infinity)",
        "for (;;) await sleep(0)",
        "await tools.hang()",
        "return {toJSON() { for (;;); }}",
        "throw {get message() { for (;;); }}",
    ] {
        let failure = harness.failure(source).await;
        assert_eq!(failure.cause.kind(), ErrorKind::Timeout, "{source}: {failure}");
        assert!(failure.cause.hint().unwrap().contains("script.timeout"));
    }
}

#[tokio::test]
async fn a_script_that_is_stopped_says_where_it_was_computing() {
    let (harness, cancellation) = (Harness::new(), Cancellation::new());
    let context = CallContext::new().with_cancellation(cancellation.clone());
    let (outcome, ()) =
        tokio::join!(harness.run("\n\ntools.hang(); for (;;) Math.abs(1);", &context), async {
            harness.seen.hanging.notified().await;
            cancellation.cancel();
        });
    assert_eq!(outcome.unwrap_err().line, Some(3));
}

#[tokio::test]
async fn each_limit_is_named_with_its_setting() {
    let harness = Harness::with(|limits| {
        (limits.memory, limits.stack, limits.calls, limits.output) = (8 << 20, 1 << 20, 5, 1000)
    });
    for (source, setting) in [
        ("const all = []; for (;;) all.push({a: [all.length]});", "max_memory_mb"),
        ("globalThis.list = null; for (;;) list = {list};", "max_memory_mb"),
        ("let text = 'x'; for (;;) text = (text + text).toUpperCase();", "max_memory_mb"),
        ("new ArrayBuffer(1e9)", "max_memory_mb"),
        ("const text = 'x'.repeat(1e6); for (;;) { sleep(1e9); }", "max_memory_mb"),
        ("const down = () => 1 + down(); down()", "max_stack_mb"),
        ("const down = async () => { await down() }; await down()", "max_stack_mb"),
        ("JSON.parse('['.repeat(1e6))", "max_stack_mb"),
        ("for (;;) await tools.locked().catch(() => {});", "max_calls"),
        ("for (;;) await tools.search('x');", "max_calls"),
        ("for (;;) console.log('');", "max_output_mb"),
        ("return 'x'.repeat(1001)", "max_output_mb"),
    ] {
        let failure = harness.failure(source).await;
        assert!(
            failure.cause.hint().is_some_and(|hint| hint.ends_with(setting)),
            "{source}: {failure}"
        );
        assert!(failure.calls.len() <= 5);
    }
    assert_eq!(
        harness.value("for (let n = 0; n < 5; n++) await tools.echo(); return 'fits'").await,
        "fits"
    );
}

#[tokio::test]
async fn arguments_that_wait_count_as_memory() {
    let harness = Harness::with(|limits| (limits.memory, limits.parallel_calls) = (8 << 20, 1));
    let failure = harness
        .failure("const text = 'x'.repeat(5e5); for (let n = 0; n < 40; n++) tools.hang({text})")
        .await;
    assert!(failure.to_string().contains("more than 8 MiB of memory"), "{failure}");
}

#[tokio::test]
async fn past_sixteen_scripts_at_once_the_next_is_refused() {
    let (harness, cancellation) = (Harness::new(), Cancellation::new());
    let context = CallContext::new().with_cancellation(cancellation.clone());
    let sleepers =
        futures_util::future::join_all((0..16).map(|_| harness.run("await sleep(1e9)", &context)));
    let (_, failure) = tokio::join!(biased; sleepers, async {
        let failure = harness.failure("return 1").await;
        cancellation.cancel();
        failure
    });
    assert_eq!(failure.cause.to_string(), "16 scripts are running already");
}
