//! The client against a scripted endpoint on loopback.

use std::sync::Mutex;
use std::time::Duration;

use hermes_chat_model::{
    ChatModel, ErrorKind, Finish, Message, OpenAiCompatible, Part, Request, Tool, ToolCall,
    ToolChoice, Usage,
};
use hermes_testkit::{HttpServer, Reply};
use serde_json::{Value, json};

/// An endpoint that gives these answers in turn, and then repeats the last.
fn endpoint(answers: &[(u16, Value)]) -> (HttpServer, OpenAiCompatible) {
    let answers = Mutex::new(answers.to_vec());
    let server = HttpServer::start(move |_| {
        let mut answers = answers.lock().unwrap();
        let (status, body) = if answers.len() > 1 { answers.remove(0) } else { answers[0].clone() };
        Reply::json(status, &body).with_header("retry-after", "0")
    });
    let model = OpenAiCompatible::new(server.url("/v1/"), "small");
    (server, model)
}

fn says(message: Value, reason: &str) -> (u16, Value) {
    let usage = json!({"prompt_tokens": 7, "completion_tokens": 2});
    (
        200,
        json!({"model": "small-1", "choices": [{"message": message, "finish_reason": reason}], "usage": usage}),
    )
}

fn hello() -> (u16, Value) {
    says(json!({"content": "hello"}), "stop")
}

fn complains(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"error": {"message": message}}))
}

fn question() -> Request {
    Request::new([Message::user("hi")]).with_max_tokens(9)
}

#[tokio::test]
async fn every_part_of_a_request_is_sent() {
    let (server, model) = endpoint(&[hello()]);
    let extra = json!({"seed": 1, "stream": true, "max_completion_tokens": 99});
    let model = model
        .with_api_key("local")
        .with_header("X-Title", "t")
        .with_extra_body(extra.as_object().unwrap().clone());
    let mut call = ToolCall::new("c1", "add", json!({"a": 1}));
    call.provider_data = Some(json!({"signed": true}));
    let audio = Part::audio_base64("audio/mpeg", "QQ==");
    let mut request = Request::new([
        Message::system("be brief"),
        Message::User(vec![Part::Text("look".into()), Part::image("image/png", b"A"), audio]),
        Message::assistant(String::new(), vec![call]),
        Message::tool_result("c1", "1"),
    ])
    .with_max_tokens(9)
    .with_temperature(0.5);
    request.stop = vec!["END".into()];
    request.tools = vec![Tool::new("add", "Adds", json!({"type": "object"}))];
    request.tool_choice = Some(ToolChoice::Required);

    let reply = model.complete(&request).await.unwrap();
    assert_eq!((reply.model.as_str(), reply.text.as_str()), ("small-1", "hello"));
    assert_eq!((reply.finish, reply.usage), (Finish::End, Some(Usage::new(7, 2))));
    let sent = &server.requests()[0];
    assert_eq!(sent.path, "/v1/chat/completions");
    assert_eq!(
        (sent.header("authorization"), sent.header("x-title")),
        (Some("Bearer local"), Some("t"))
    );
    let parts = json!([
        {"type": "text", "text": "look"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,QQ=="}},
        {"type": "input_audio", "input_audio": {"data": "QQ==", "format": "mp3"}},
    ]);
    let call = json!({"id": "c1", "type": "function", "extra_content": {"signed": true},
        "function": {"name": "add", "arguments": "{\"a\":1}"}});
    let expected = json!({
        "model": "small", "seed": 1, "max_tokens": 9, "temperature": 0.5, "stop": ["END"],
        "messages": [
            {"role": "system", "content": "be brief"},
            {"role": "user", "content": parts},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": "1"},
        ],
        "tools": [{"type": "function",
            "function": {"name": "add", "description": "Adds", "parameters": {"type": "object"}}}],
        "tool_choice": "required",
    });
    assert_eq!(sent.json(), expected);
}

#[tokio::test]
async fn refused_parameters_are_adapted_and_remembered() {
    let (server, model) = endpoint(&[
        complains(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        complains(400, "'temperature' does not support 0.5 with this model"),
        complains(400, "Unsupported parameter: 'stop'"),
        hello(),
    ]);
    let mut request = question().with_temperature(0.5);
    request.stop = vec!["llo".into()];
    for _ in 0..2 {
        let reply = model.complete(&request).await.unwrap();
        assert_eq!((reply.text.as_str(), reply.finish), ("he", Finish::StopSequence));
    }
    let sent = server.requests();
    assert_eq!(sent.len(), 5);
    assert_eq!(
        sent[4].json(),
        json!({"model": "small", "max_completion_tokens": 9, "messages": [{"role": "user", "content": "hi"}]})
    );
}

#[tokio::test]
async fn the_token_limit_is_swapped_once_and_never_dropped() {
    let (server, model) = endpoint(&[complains(400, "unknown: max_tokens, max_completion_tokens")]);
    let mut request = question();
    request.model = Some("openai/gpt-5-mini".into());
    model.complete(&request).await.unwrap_err();
    let limits: Vec<_> = server
        .requests()
        .iter()
        .map(|sent| json!([sent.json()["max_completion_tokens"], sent.json()["max_tokens"]]))
        .collect();
    assert_eq!(limits, [json!([9, null]), json!([null, 9])]);
}

#[tokio::test]
async fn each_failure_has_its_kind_its_cause_and_its_number_of_tries() {
    let cut_off =
        json!({"tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{\"a\":"}}]});
    for (answer, kind, cause, tries) in [
        (complains(401, "bad key"), ErrorKind::Auth, "HTTP 401: bad key", 1),
        (complains(429, "slow down"), ErrorKind::RateLimited, "slow down", 3),
        (
            (429, json!({"error": {"message": "pay", "code": "insufficient_quota"}})),
            ErrorKind::RateLimited,
            "pay",
            1,
        ),
        (complains(503, "busy"), ErrorKind::Failed, "HTTP 503: busy", 3),
        (
            complains(400, "exceeds the available context size"),
            ErrorKind::TooLarge,
            "context size",
            1,
        ),
        (
            (400, json!([{"error": {"message": "listed"}}])),
            ErrorKind::Failed,
            "HTTP 400: listed",
            1,
        ),
        (complains(200, "oops"), ErrorKind::Failed, "reported an error: oops", 1),
        (
            (200, json!({"choices": [{"error": {"code": 502, "message": "upstream"}}]})),
            ErrorKind::Failed,
            "upstream",
            3,
        ),
        ((200, json!({"choices": []})), ErrorKind::Malformed, "no choices", 1),
        ((200, json!("<html>")), ErrorKind::Malformed, "not a chat completion", 1),
        (says(cut_off, "tool_calls"), ErrorKind::Malformed, "cut off", 1),
    ] {
        let (server, model) = endpoint(&[answer]);
        let error = model.complete(&question()).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((error.kind(), server.requests().len()), (kind, tries), "{error}");
    }
}

#[tokio::test]
async fn a_passing_failure_is_outlived() {
    let (_server, model) = endpoint(&[complains(500, "oops"), complains(429, "wait"), hello()]);
    assert_eq!(model.complete(&question()).await.unwrap().text, "hello");
}

#[tokio::test]
async fn a_pause_beyond_the_deadline_and_a_hang_up_are_not_retried() {
    let replies: [fn() -> Reply; 2] =
        [|| Reply::status(429).with_header("retry-after", "3600"), Reply::hang_up];
    for (reply, kind) in replies.into_iter().zip([ErrorKind::RateLimited, ErrorKind::Connection]) {
        let server = HttpServer::start(move |_| reply());
        let error =
            OpenAiCompatible::new(server.url(""), "m").complete(&question()).await.unwrap_err();
        assert_eq!((error.kind(), server.requests().len()), (kind, 1));
    }
}

#[tokio::test]
async fn a_silent_endpoint_times_out() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let model = OpenAiCompatible::new(format!("http://{}", silent.local_addr().unwrap()), "m");
    let error =
        model.with_timeout(Duration::from_millis(50)).complete(&question()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn tool_calls_count_whatever_the_finish_reason() {
    let call =
        |arguments: Value| json!({"id": "", "function": {"name": "f", "arguments": arguments}});
    let calls = [call(json!("{\"a\":1}")), call(json!("")), call(json!({"b": 2}))];
    let (_server, model) = endpoint(&[says(json!({"content": null, "tool_calls": calls}), "stop")]);
    let reply = model.complete(&question()).await.unwrap();
    assert_eq!(reply.finish, Finish::ToolCalls);
    let arguments: Value = reply.tool_calls.iter().map(|call| call.arguments.clone()).collect();
    assert_eq!(arguments, json!([{"a": 1}, {}, {"b": 2}]));
    assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id);
}

#[tokio::test]
async fn the_key_stays_with_its_endpoint() {
    let key: String = ('a'..='t').collect();
    let (_server, model) =
        endpoint(&[says(json!({"content": key}), "stop"), complains(401, &format!("not {key}"))]);
    let model = model.with_api_key(key.as_str());
    assert_eq!(model.complete(&question()).await.unwrap().text, "[REDACTED]");
    let error = model.complete(&question()).await.unwrap_err();
    assert!(!format!("{error:?} {model:?}").contains(&key));

    let (elsewhere, _) = endpoint(&[hello()]);
    let target = elsewhere.url("/");
    let moved = HttpServer::start(move |_| Reply::status(307).with_header("location", &target));
    let model = OpenAiCompatible::new(moved.url(""), "m")
        .with_api_key(key)
        .with_proxies([("HTTP_PROXY", elsewhere.url(""))]);
    assert!(model.complete(&question()).await.unwrap_err().to_string().contains("redirect"));
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn reasoning_comes_back_in_a_tool_round() {
    let call =
        json!({"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{}"}});
    let turn = json!({"role": "assistant", "content": null, "tool_calls": [call], "reasoning_content": "hm", "reasoning_details": [{"data": "x"}]});
    let (server, model) = endpoint(&[says(turn.clone(), "tool_calls"), hello()]);
    let reply = model.complete(&question()).await.unwrap();
    let round = [Message::assistant(reply.text, reply.tool_calls), Message::tool_result("c1", "1")];
    model.complete(&Request::new(round)).await.unwrap();
    assert_eq!(server.requests()[1].json()["messages"][0], turn);
}

#[tokio::test]
async fn reasoning_is_switched_off_where_tools_need_that() {
    let complaint = "Function tools with reasoning_effort are not supported for this model";
    let (server, model) = endpoint(&[complains(400, complaint), hello()]);
    let mut request = question();
    request.tools = vec![Tool::new("add", "Adds", json!({"type": "object"}))];
    model.complete(&request).await.unwrap();
    model.complete(&question()).await.unwrap();
    let efforts = server.requests().into_iter().map(|sent| sent.json()["reasoning_effort"].take());
    assert_eq!(efforts.collect::<Value>(), json!([null, "none", null]));
}
