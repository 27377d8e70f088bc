use std::time::Duration;

use hermes_mcp_sampling::Error;
use hermes_mcp_sampling::chat_model::{ToolCall, ToolChoice};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use crate::{hello, question, sampler, text};

#[tokio::test(start_paused = true)]
async fn the_window_slides_and_refusals_use_no_slot() {
    let (sampler, model) = sampler(Ok(hello()), |policy| policy.max_rpm = 2);
    let start = Instant::now();
    sampler.answer(&json!({})).await.unwrap_err();
    for (second, allowed) in
        [(0, true), (30, true), (59, false), (60, true), (89, false), (90, true)]
    {
        sleep_until(start + Duration::from_secs(second)).await;
        let refusal = sampler.answer(&question()).await.err();
        assert_eq!(refusal, (!allowed).then_some(Error::RateLimited(2)), "at {second} s");
    }
    assert_eq!(model.asked().len(), 4);
    let counted = sampler.counters();
    assert_eq!(
        [counted.requests, counted.errors, counted.input_tokens, counted.output_tokens],
        [7, 3, 28, 8]
    );
}

#[tokio::test(start_paused = true)]
async fn requests_do_not_wait_for_each_other() {
    let (sampler, _) = sampler(Ok(hello()), |_| {});
    let (start, question) = (Instant::now(), question());
    tokio::try_join!(sampler.answer(&question), sampler.answer(&question)).unwrap();
    assert_eq!(start.elapsed(), Duration::from_secs(1));
}

#[tokio::test(start_paused = true)]
async fn a_slow_model_times_out() {
    let limit = Duration::from_millis(500);
    let (sampler, _) = sampler(Ok(hello()), |policy| policy.timeout = limit);
    assert_eq!(sampler.answer(&question()).await, Err(Error::Timeout(limit)));
}

#[tokio::test(start_paused = true)]
async fn the_smaller_token_limit_is_always_sent() {
    let (sampler, model) = sampler(Ok(hello()), |policy| policy.max_tokens_cap = 100);
    for limit in [json!(50), json!(1e12), json!(null), json!("70")] {
        let mut params = question();
        params["maxTokens"] = limit;
        sampler.answer(&params).await.unwrap();
    }
    let sent: Vec<_> = model.asked().iter().map(|request| request.max_tokens.unwrap()).collect();
    assert_eq!(sent, [50, 100, 100, 70]);
}

#[tokio::test(start_paused = true)]
async fn hints_pick_among_allowed_models_only() {
    for (fixed, allowed, hints, expected) in [
        (None, "", "claude", Ok("usual")),
        (None, "usual big-Claude-4", "gpt claude", Ok("big-Claude-4")),
        (None, "usual big-Claude-4", "gpt", Ok("usual")),
        (None, "usual-pro usual", "usu", Ok("usual")),
        (None, "small", "", Err("usual")),
        (None, "small", "gpt", Err("usual")),
        (Some("small"), "small large", "large", Ok("small")),
        (Some("small"), "large", "large", Err("small")),
    ] {
        let (sampler, model) = sampler(Ok(hello()), |policy| {
            policy.model = fixed.map(String::from);
            policy.allowed_models = allowed.split_whitespace().map(String::from).collect();
        });
        let mut params = question();
        params["modelPreferences"]["hints"] =
            hints.split(' ').map(|name| json!({"name": name})).collect();
        let refusal = sampler.answer(&params).await.err();
        assert_eq!(refusal, expected.err().map(|name| Error::ModelNotAllowed(name.into())));
        assert_eq!(model.asked().pop().and_then(|request| request.model).as_deref(), expected.ok());
    }
}

fn after_rounds(rounds: usize, mode: &str) -> Value {
    let mut params = question();
    for id in (0..rounds).map(|round| round.to_string()) {
        params["messages"].as_array_mut().unwrap().extend([
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "f", "input": {}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "toolUseId": id, "content": [text("ok")]}]}),
        ]);
    }
    params["tools"] = json!([{"name": "f", "inputSchema": {"type": "object"}}]);
    params["toolChoice"] = json!({"mode": mode});
    params
}

#[tokio::test(start_paused = true)]
async fn tool_rounds_are_checked_before_the_model_is_paid() {
    for (most, rounds, mode, sent) in [
        (2, 1, "auto", Some(ToolChoice::Auto)),
        (2, 2, "auto", Some(ToolChoice::None)),
        (2, 2, "required", None),
        (2, 3, "none", None),
        (0, 0, "auto", None),
        (0, 0, "none", Some(ToolChoice::None)),
    ] {
        let (sampler, model) = sampler(Ok(hello()), |policy| policy.max_tool_rounds = most);
        let refusal = sampler.answer(&after_rounds(rounds, mode)).await.err();
        assert_eq!(refusal, sent.is_none().then_some(Error::TooManyToolRounds(most)));
        assert_eq!(model.asked().pop().and_then(|request| request.tool_choice), sent);
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_that_calls_tools_anyway_does_not_get_past_the_limit() {
    let mut reply = hello();
    reply.tool_calls.push(ToolCall::new("c", "f", json!({})));
    let (sampler, _) = sampler(Ok(reply), |policy| policy.max_tool_rounds = 1);
    for _ in 0..3 {
        assert_eq!(
            sampler.answer(&after_rounds(0, "auto")).await.unwrap().result["stopReason"],
            "toolUse"
        );
    }
    assert_eq!(sampler.answer(&after_rounds(1, "auto")).await, Err(Error::TooManyToolRounds(1)));
    assert_eq!(sampler.answer(&question()).await.unwrap().result["content"], text("hello"));
}
