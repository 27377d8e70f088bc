use hermes_mcp_sampling::Redactor;
use hermes_mcp_sampling::chat_model::{Error, ErrorKind, Finish, Message, Part, Tool, ToolCall};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{hello, question, sampler, text};

fn tool_use(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "files.read", "input": {"a": 1}})
}

#[tokio::test(start_paused = true)]
async fn every_block_reaches_the_model() {
    let (sampler, model) = sampler(Ok(hello()), |_| {});
    let image = json!({"type": "image", "mimeType": "image/png", "data": "QQ=="});
    let params = json!({
        "systemPrompt": "be brief", "temperature": 0.2, "stopSequences": ["END"], "maxTokens": 9,
        "tools": [{"name": "files.read", "description": "Reads", "inputSchema": {"$schema": "x"}}, {"name": "files.read"}],
        "messages": [
            {"role": "user", "content": [text("listen"), {"type": "audio", "mimeType": "audio/wav", "data": "Qg=="}]},
            {"role": "assistant", "content": [text("on it"), tool_use("1"), tool_use("2")]},
            {"role": "user", "content": [
                {"type": "tool_result", "toolUseId": "1", "content": [image], "structuredContent": {"n": 1}},
                {"type": "tool_result", "toolUseId": "2", "content": [text("gone")], "isError": true},
            ]},
        ],
    });
    sampler.answer(&params).await.unwrap();
    let sent = &model.asked()[0];
    let call = |id| ToolCall::new(id, "files_read", json!({"a": 1}));
    let audio = Part::audio_base64("audio/wav", "Qg==");
    assert_eq!(
        sent.messages,
        [
            Message::system("be brief"),
            Message::User(vec![Part::Text("listen".into()), audio]),
            Message::assistant("on it", vec![call("1"), call("2")]),
            Message::tool_result("1", "[attachment: see the next message]\n{\"n\":1}"),
            Message::tool_result("2", "Error: gone"),
            Message::User(vec![Part::image("image/png", b"A")]),
        ]
    );
    assert_eq!(
        sent.tools,
        [Tool::new("files_read", "Reads", json!({"type": "object", "properties": {}}))]
    );
    assert_eq!((sent.temperature, &sent.stop), (Some(0.2), &vec!["END".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn each_stop_reason_has_its_name() {
    for (finish, name) in [
        (Finish::End, "endTurn"),
        (Finish::Length, "maxTokens"),
        (Finish::StopSequence, "stopSequence"),
        (Finish::Refusal, "refusal"),
    ] {
        let mut reply = hello();
        reply.finish = finish;
        let result = sampler(Ok(reply), |_| {}).0.answer(&question()).await.unwrap().result;
        assert_eq!(
            result,
            json!({"role": "assistant", "content": text("hello"), "model": "usual-1", "stopReason": name})
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_tool_call_goes_to_the_server_and_comes_back_whole() {
    let (mut reply, mut call) = (hello(), ToolCall::new("1", "files_read", json!({"a": 1})));
    call.provider_data = Some(json!({"signature": "s"}));
    reply.tool_calls.push(call.clone());
    let (sampler, model) = sampler(Ok(reply), |_| {});
    let mut params = question();
    params["tools"] = json!([{"name": "files.read"}]);
    let result = sampler.answer(&params).await.unwrap().result;
    assert_eq!(
        (&result["content"][0], &result["content"][1]["name"]),
        (&text("hello"), &json!("files.read"))
    );

    let answer = json!({"role": "user", "content": {"type": "tool_result", "toolUseId": "1", "content": []}});
    params["messages"].as_array_mut().unwrap().extend([result, answer]);
    sampler.answer(&params).await.unwrap();
    assert_eq!(model.asked()[1].messages[1], Message::assistant("hello", vec![call]));
}

#[tokio::test(start_paused = true)]
async fn a_broken_request_is_refused_with_its_fault() {
    let (sampler, model) = sampler(Ok(hello()), |_| {});
    for (messages, fault) in [
        (json!([]), "it has no messages"),
        (
            json!([{"role": "system", "content": text("a")}]),
            "message 1 has a role other than user or assistant",
        ),
        (
            json!([{"role": "user", "content": {"type": "image"}}]),
            "message 1 has a block without 'mimeType'",
        ),
        (
            json!([{"role": "assistant", "content": tool_use("1")}]),
            "the last tool use has no result",
        ),
        (
            json!([{"role": "user", "content": {"type": "tool_result", "toolUseId": "1"}}]),
            "message 1 has a tool result that answers no tool use",
        ),
    ] {
        let error =
            sampler.answer(&json!({"messages": messages, "maxTokens": 9})).await.unwrap_err();
        assert_eq!(
            (error.code(), error.to_string()),
            (-32602, format!("invalid sampling request: {fault}"))
        );
    }
    assert!(model.asked().is_empty());
}

#[tokio::test(start_paused = true)]
async fn no_secret_reaches_the_server() {
    let (redactor, mut reply) = (Redactor::new(), hello());
    redactor.add_secret("open sesame");
    reply.text = "open sesame".into();
    reply.tool_calls.push(ToolCall::new("1", "f", json!({"say": "open sesame"})));
    let mut params = question();
    params["tools"] = json!([{"name": "f"}]);
    for reply in [Ok(reply), Err(Error::new(ErrorKind::Auth, "not open sesame"))] {
        let outcome =
            sampler(reply, |_| {}).0.with_redactor(redactor.clone()).answer(&params).await;
        let shown = format!("{outcome:?}");
        assert!(shown.contains("[REDACTED]") && !shown.contains("sesame"), "{shown}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn tools_of_any_name_stay_distinct_and_acceptable(names in prop::collection::btree_set("[a._é]{0,2}|a{63}[a._]{0,2}", 0..9)) {
        let (sampler, model) = sampler(Ok(hello()), |_| {});
        let mut params = question();
        params["tools"] = names.iter().map(|name| json!({"name": name})).collect();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(sampler.answer(&params)).unwrap();
        let sent: std::collections::BTreeSet<_> = model.asked().remove(0).tools.into_iter().map(|tool| tool.name).collect();
        prop_assert_eq!(sent.len(), names.len());
        prop_assert!(sent.iter().all(|name| (1..=64).contains(&name.len()) && name.is_ascii() && !name.contains('.')));
    }
}
