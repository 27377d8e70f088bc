//! Sampling through the binary, with real servers and a scripted model.

use std::sync::{Mutex, mpsc};

use hermes_testkit::{
    Fixture, Home, HttpServer, Reply, Request, Run, npm_program, sampling_server, wait_until,
};
use serde_json::{Value, json};

const KEY: &str = "key-of-the-scripted-model";

/// Calls `add` when it must, and otherwise repeats the last message and the key that it was sent.
pub(crate) fn scripted(request: &Request) -> Reply {
    let body = request.json();
    let message = if body["tool_choice"] == "required" {
        json!({"tool_calls": [{"id": "c1", "function": {"name": "add", "arguments": r#"{"a":40,"b":2}"#}}]})
    } else {
        let last = body["messages"].as_array().and_then(|all| all.last()?["content"].as_str());
        json!({"content": format!("heard {}, {}", last.unwrap(), request.header("authorization").unwrap())})
    };
    let usage = json!({"prompt_tokens": 7, "completion_tokens": 2});
    Reply::json(
        200,
        &json!({"model": body["model"], "choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}),
    )
}

fn home() -> Home {
    Home::new(env!("CARGO_BIN_EXE_hermes-tools"))
}

/// Configures `model`, and `server` under the name `s`.
pub(crate) fn configure(home: &Home, model: &HttpServer, mut server: Value, sampling: Value) {
    server["sampling"] = sampling;
    let model =
        json!({"base_url": model.url("/v1"), "default": "small", "api_key": "${MODEL_KEY}"});
    home.write(".env", format!("MODEL_KEY={KEY}"));
    home.write("config.yaml", json!({"model": model, "mcp_servers": {"s": server}}).to_string());
}

pub(crate) fn everything() -> Value {
    json!({"command": npm_program("mcp-server-everything")})
}

fn python() -> Value {
    let [python, script] = sampling_server();
    json!({"command": python, "args": [script]})
}

fn trigger(home: &Home) -> Run {
    home.run(&["mcp", "call", "s", "trigger-sampling-request", "prompt=ping", "maxTokens=500"])
}

#[test]
fn server_everything_gets_a_completion_and_never_the_key() {
    let (home, model) = (home(), HttpServer::start(scripted));
    configure(&home, &model, everything(), json!({"max_tokens_cap": "64"}));
    let run = trigger(&home);
    assert_eq!(run.stderr, "sampling: server 's' used model 'small', 7 tokens in, 2 out\n");
    assert!(run.ok().contains("ping, Bearer [REDACTED]"));
    let sent = &model.requests()[0];
    assert_eq!(sent.header("authorization"), Some(format!("Bearer {KEY}").as_str()));
    assert_eq!(
        (&sent.json()["max_tokens"], &sent.json()["messages"][0]["role"]),
        (&json!(64), &json!("system"))
    );
    assert!(!home.run(&["mcp", "call", "s", "get-env"]).ok().contains(KEY));
}

#[test]
fn a_modern_server_gets_a_completion_and_a_tool_round() {
    let (home, model) = (home(), HttpServer::start(scripted));
    configure(&home, &model, python(), json!({"model": "large"}));
    let call = |tool| {
        home.run(&["mcp", "call", "s", tool, "prompt=ping", "--json"]).json()["structuredContent"]
            .take()
    };
    let text = json!({"type": "text", "text": "heard ping, Bearer [REDACTED]"});
    assert_eq!(
        call("complete"),
        json!({"role": "assistant", "content": text, "model": "large", "stopReason": "endTurn"})
    );
    assert_eq!(call("tool_round")["reply"]["content"]["text"], "heard 42, Bearer [REDACTED]");
}

#[test]
fn each_limit_stops_a_modern_server_and_says_so() {
    for (limit, cause, paid) in [
        (json!({"max_tool_rounds": 0}), "max_tool_rounds is 0", 0),
        (json!({"allowed_models": ["other"]}), "model 'small' is not in allowed_models", 0),
        (json!({"max_rpm": 1}), "max_rpm allows 1 a minute", 1),
    ] {
        let (home, model) = (home(), HttpServer::start(scripted));
        configure(&home, &model, python(), limit);
        let run = home.run(&["mcp", "call", "s", "tool_round", "prompt=ping"]);
        assert!(run.code == 1 && run.stderr.contains(cause), "{run}");
        assert_eq!(model.requests().len(), paid);
    }
}

#[test]
fn sampling_is_declared_only_with_a_model_and_leave() {
    let declared = |prepare: &dyn Fn(&Home, &Fixture) -> Vec<String>| {
        let (home, fixture) = (home(), Fixture::legacy());
        let words = prepare(&home, &fixture);
        home.run(&[vec!["mcp", "tools"], words.iter().map(String::as_str).collect()].concat()).ok();
        fixture.received("initialize")[0]["params"]["capabilities"].get("sampling").is_some()
    };
    let model = HttpServer::start(scripted);
    for (sampling, expected) in [(json!(null), true), (json!({"enabled": "false"}), false)] {
        assert_eq!(
            expected,
            declared(&|home, fixture| {
                configure(home, &model, fixture.entry(), sampling.clone());
                vec!["s".into()]
            })
        );
    }
    for flag in ["--sampling", "--quiet"] {
        assert_eq!(
            flag == "--sampling",
            declared(&|home, fixture| {
                configure(home, &model, fixture.entry(), json!(null));
                vec![
                    format!(
                        "stdio:{}",
                        shell_words::join([Fixture::program(), &fixture.args()[0]])
                    ),
                    flag.into(),
                ]
            })
        );
    }
    assert!(!declared(&|home, fixture| {
        home.set_servers(json!({"s": fixture.entry()}));
        vec!["s".into()]
    }));
    let run = home().run(&["mcp", "tools", "stdio:true", "--sampling"]);
    assert!(run.code == 2 && run.stderr.contains("--sampling needs a model"), "{run}");
}

#[test]
fn a_strict_server_is_told_of_sampling_without_tools() {
    let refusal = json!([{"error": {"code": -32602, "message": "Unrecognized field \"tools\""}}]);
    let fixture = Fixture::legacy().on("initialize", refusal).on("initialize", json!(["usual"]));
    let (home, model) = (home(), HttpServer::start(scripted));
    configure(&home, &model, fixture.entry(), json!(null));
    home.run(&["mcp", "tools", "s"]).ok();
    let declared: Vec<_> = fixture
        .received("initialize")
        .iter()
        .map(|sent| sent["params"]["capabilities"]["sampling"].clone())
        .collect();
    assert_eq!(declared, [json!({"tools": {}}), json!({})]);
}

#[test]
fn a_provider_that_we_cannot_speak_says_so_and_breaks_nothing_else() {
    let home = home();
    let config = json!({"model": {"provider": "bedrock", "default": "m"}, "mcp_servers": {"s": everything()}});
    home.write("config.yaml", config.to_string());
    let run = home.run(&["mcp", "call", "s", "get-sum", "a=40", "b=2"]);
    assert!(run.stderr.is_empty() && run.ok().contains("42"));
    let run = trigger(&home);
    assert!(
        run.code == 1 && run.stderr.contains("model.provider 'bedrock' is not supported"),
        "{run}"
    );
}

#[test]
fn a_slow_model_holds_up_no_other_call() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let model = HttpServer::start(move |request| {
        released.lock().unwrap().recv().unwrap();
        scripted(request)
    });
    let home = home();
    configure(&home, &model, everything(), json!(null));
    let mut serve = home.start(&["serve"]);
    let client = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    serve.send(&json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}));
    serve.receive();
    let call = |id: u8, name: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    serve.send(&call(1, "mcp_s_trigger_sampling_request", json!({"prompt": "ping"})));
    wait_until("the model is asked", || !model.requests().is_empty());
    serve.send(&call(2, "mcp_s_get_sum", json!({"a": 40, "b": 2})));
    let mut next_id = || std::iter::repeat_with(|| serve.receive()["id"].as_u64()).flatten().next();
    assert_eq!(next_id(), Some(2));
    release.send(()).unwrap();
    assert_eq!(next_id(), Some(1));
    assert!(serve.finish().stderr.contains("sampling: server 's' used model 'small'"));
}

#[test]
fn the_daemon_keeps_the_window_and_the_counts_until_the_settings_change() {
    struct Stops<'a>(&'a Home);
    impl Drop for Stops<'_> {
        fn drop(&mut self) {
            self.0.run(&["daemon", "stop"]);
        }
    }
    let (home, model) = (home(), HttpServer::start(scripted));
    configure(&home, &model, everything(), json!({"max_rpm": 1}));
    let _stops = Stops(&home);
    home.run(&["daemon", "start"]).ok();
    assert!(trigger(&home).stderr.contains("used model 'small'"));
    assert!(trigger(&home).stderr.contains("max_rpm allows 1 a minute"));
    let status = home.run(&["daemon", "status", "--json"]).json();
    assert_eq!(status["servers"][0]["sampling"], json!({"requests": 2, "errors": 1, "tokens": 9}));
    configure(&home, &model, everything(), json!({"model": "large"}));
    assert!(trigger(&home).stderr.contains("used model 'large'"));
}
