use hermes_script::Script;
use hermes_tool_registry::{CallContext, ErrorKind};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::harness::Harness;

#[tokio::test]
async fn a_value_is_text_as_it_is_or_json() {
    let harness = Harness::new();
    for (source, value) in [
        ("", ""),
        ("#!/usr/bin/env -S hermes-tools run\nreturn 'a\"b' // end", "a\"b"),
        ("await sleep(1); return [1, null, {b: 2, a: 1}]", r#"[1,null,{"b":2,"a":1}]"#),
        ("const page = 3, tools = 4; return page * tools", "12"),
        ("return [new Map([['a', new Set([1])]]), /x/g]", r#"[{"a":[1]},"/x/g"]"#),
        ("return '😀'.slice(1)", "\u{fffd}"),
        (
            "clearTimeout(setTimeout(() => { throw 1 }, 1e9)); return await new Promise(r => setTimeout(r, 1, 'up'))",
            "up",
        ),
    ] {
        assert_eq!(harness.value(source).await, value, "{source}");
    }
}

#[tokio::test]
async fn integers_keep_every_digit() {
    let harness = Harness::new();
    let source = r#"
        const {id, small} = await tools.raw({result: '{"structuredContent": {"id": 18446744073709551615, "small": 7}}'});
        const again = JSON.parse(await tools.echo({id: id - 1n}));
        return [id, typeof small, again, JSON.stringify({id}), JSON.parse('[1e300, 0.12345678901234567]')];"#;
    let expected = r#"[18446744073709551615,"number",{"id":18446744073709551614},"{\"id\":18446744073709551615}",[1e+300,0.12345678901234566]]"#;
    assert_eq!(harness.value(source).await, expected);
    for (source, cause) in [
        (
            "await tools.echo({id: 9007199254740993})",
            "'id' is too large for a number to keep its digits",
        ),
        ("await tools.echo({n: Number('x')})", "'n' is NaN"),
        ("await tools.echo({text: sleep(0)})", "'text' is a promise"),
        ("await tools.echo('text')", "the arguments of echo are one object"),
    ] {
        let failure = harness.failure(source).await;
        assert_eq!((&*failure.cause.to_string(), failure.calls.len()), (cause, 0));
    }
}

#[tokio::test]
async fn a_script_has_no_way_out_but_its_tools() {
    let harness = Harness::new();
    let absent = "return ['std', 'os', 'require', 'process', 'fetch', 'Worker', 'print', 'scriptArgs', 'send', 'connect'].filter(name => name in globalThis)";
    assert_eq!(harness.value(absent).await, "[]");
    for source in
        ["await import('os')", "await import('/etc/passwd')", "require('fs')", "await fetch('x')"]
    {
        let failure = harness.failure(source).await;
        assert!(
            failure.cause.hint().is_some_and(|hint| hint.contains("only tools")),
            "{source}: {failure}"
        );
    }
    assert!(
        harness.failure("import fs from 'fs'").await.cause.hint().unwrap().contains("no modules")
    );
    let failure = harness.failure("await tools.run_script({code: 'await tools.step({})'})").await;
    assert!(failure.to_string().contains("a script cannot start another"), "{failure}");
    assert_eq!(harness.events(), "");
}

#[tokio::test]
async fn a_mistake_is_told_with_its_line() {
    let harness = Harness::new();
    for (source, kind, line, text) in [
        ("1;\nlet x = ;", ErrorKind::Usage, Some(2), "SyntaxError"),
        ("if (1) {\n", ErrorKind::Usage, Some(1), "SyntaxError"),
        ("\nawait sleep(0);\nnull.x", ErrorKind::Failed, Some(3), "TypeError"),
        (
            "\n\nawait page.locator('a')",
            ErrorKind::Usage,
            Some(3),
            "page has no 'locator'; it has goto, click, fill",
        ),
        (
            "await page.click('a', {position: 1})",
            ErrorKind::Usage,
            Some(1),
            "there is no option 'position'",
        ),
        ("throw {why: 1}", ErrorKind::Failed, None, r#"{"why":1}"#),
        ("await new Promise(() => {})", ErrorKind::Usage, None, "nothing can settle"),
        ("const a = {}; a.a = a; return a", ErrorKind::Failed, None, "circular"),
        ("return [tools.echo()]", ErrorKind::Usage, None, "is a promise"),
        ("Object.keys(tools)", ErrorKind::Usage, Some(1), "cannot be listed"),
        ("async () => { await tools.echo() }", ErrorKind::Usage, None, "called no tool"),
        ("await page.has('text=/Next/')", ErrorKind::Usage, Some(1), "not supported"),
        ("return 1\0", ErrorKind::Usage, None, "zero byte"),
    ] {
        let failure = harness.failure(source).await;
        assert_eq!((failure.cause.kind(), failure.line), (kind, line), "{source}: {failure}");
        assert!(failure.to_string().contains(text), "{source}: {failure}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        let object = prop::collection::btree_map("(__proto__|.{0,4})", inner.clone(), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            object.prop_map(Value::from_iter)
        ]
    })
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn data_goes_through_a_script_and_a_tool_unchanged(data in any_json()) {
        let (harness, args) = (Harness::new(), json!({"data": data}));
        let script = Script::new("return JSON.parse(await tools.echo(args))").with_args(args.as_object().unwrap().clone());
        let output = block_on(harness.runner.run(script, &harness.registry, &CallContext::new()));
        prop_assert_eq!(output.unwrap().value.unwrap().to_value(), args);
    }

    #[test]
    fn any_source_gives_a_value_or_its_own_error(source in "(\\}\\)|\\(|\\{|`|/\\*|#!|await |return |tools|page|\\.|\n|\u{2028}|x|;){0,8}") {
        if let Err(failure) = block_on(Harness::new().run(&source, &CallContext::new())) {
            prop_assert!(!failure.to_string().contains("the script's engine"), "{}", failure);
            prop_assert!(!failure.to_string().contains("memory"), "{}", failure);
        }
    }
}
