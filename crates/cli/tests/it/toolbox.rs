//! A program on hermes-toolbox obeys the same guards as the command.

use std::sync::{Arc, Mutex};

use hermes_testkit::{Fixture, Home, is_alive, site};
use hermes_toolbox::{
    Answers, Approver, BlockingToolbox, Elicitor, ErrorKind, Event, Loader, Options, Toolbox,
};
use serde_json::{Value, json};

use crate::redaction::planted;
use crate::transcripts::home;
use crate::{sampling, sign_in};

/// A toolbox that sees what the command sees in `home`.
fn program(home: &Home, options: Options) -> BlockingToolbox {
    let command = home.command(&[]);
    let vars = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    let loader = Loader::new([("", ""); 0]).with_os_vars(vars).with_current_dir(home.path());
    Toolbox::with_options(loader.load().unwrap(), options).blocking().unwrap()
}

/// What a model would be given.
fn call(tools: &BlockingToolbox, name: &str, arguments: &Value) -> Value {
    let arguments = arguments.as_object().unwrap().clone();
    match tools.call(name, arguments, &tools.toolbox().context()) {
        Ok(output) => output.to_json(tools.toolbox().attachments()),
        Err(error) => error.to_json(),
    }
}

/// The outcome of a call, which must be the same for the program and the command, hints aside.
#[track_caller]
fn both_ways(home: &Home, name: &str, arguments: Value) -> Value {
    let mut by_program = call(&program(home, Options::default()), name, &arguments);
    let mut by_command =
        home.run(&["tools", "call", name, "--json", "--args", &arguments.to_string()]).json();
    let hint = by_program.as_object_mut().unwrap().remove("hint").unwrap_or_default();
    assert!(!hint.to_string().contains(" --"), "a library names a flag: {hint}");
    by_command.as_object_mut().unwrap().remove("hint");
    assert_eq!(by_program, by_command);
    by_program
}

#[track_caller]
fn assert_refused(outcome: &Value, code: &str, cause: &str) {
    assert!(outcome["code"] == code && outcome["error"].to_string().contains(cause), "{outcome}");
}

#[test]
fn a_servers_guards_hold() {
    let (home, server) = (home(), Fixture::legacy());
    for (keys, code, cause) in [
        (json!({"tools": {"exclude": ["ec*"]}}), "not_found", "mcp_s_echo"),
        (json!({"tools": {"include": ["add"]}}), "not_found", "mcp_s_echo"),
        (json!({"trust": "untrusted"}), "approval", "needs approval"),
        (json!({"trsut": "untrusted"}), "config", "trsut"),
        (json!({"enabled": false}), "config", "is disabled"),
    ] {
        crate::guards::configure(&home, &server, keys);
        assert_refused(&both_ways(&home, "mcp_s_echo", json!({"text": "hi"})), code, cause);
    }
    assert!(server.received("tools/call").is_empty());

    crate::guards::configure(&home, &server, json!({"limits": {"max_message_bytes": 5000}}));
    assert_eq!(both_ways(&home, "mcp_s_echo", json!({"text": "hi"})), json!({"result": "hi"}));
    assert_eq!(both_ways(&home, "mcp_s_big", json!({"bytes": 50_000}))["success"], false);
    assert_refused(&both_ways(&home, "mcp_s_echo", json!({})), "usage", "'text' is missing");

    let remote = site(&[]);
    let url = remote.url("/mcp").replace("http:", "https:");
    home.set_servers(json!({"s": {"url": url, "ssl_verify": "missing.pem"}}));
    let outcome = both_ways(&home, "mcp_s_echo", json!({"text": "hi"}));
    assert!(outcome["error"].to_string().contains("missing.pem"), "{outcome}");
}

#[test]
fn the_users_secrets_are_hidden_and_cannot_be_written_back() {
    let (home, server, key) = (home(), Fixture::legacy(), planted("shop"));
    home.set_servers(json!({"s": server.entry()}));
    home.write(".env", format!("SHOP_API_KEY={key}\n"));
    let marker = "[REDACTED:SHOP_API_KEY]";
    assert_eq!(both_ways(&home, "mcp_s_echo", json!({"text": key}))["result"], marker);
    assert_refused(&both_ways(&home, "mcp_s_echo", json!({"text": marker})), "usage", marker);
}

#[test]
fn the_browsers_guards_hold() {
    let (home, site) = (home(), site(&[("/", "<p>Hello")]));
    let open = json!({"url": site.url("/").replace("127.0.0.1", "localhost")});
    home.write("hosts.txt", "# ours\r\n0.0.0.0 localhost\r\n");
    let blocklist = |file| json!({"security": {"website_blocklist": {"enabled": true, "shared_files": [file]}}});
    for (config, code, cause) in [
        (blocklist("hosts.txt"), "usage", "localhost"),
        (blocklist("missing.txt"), "config", "blocklist cannot be read"),
        (json!({"agent": {"disabled_toolsets": ["browser"]}}), "config", "is disabled"),
        (json!({"browser": {"driver": "selenium"}}), "config", "no driver"),
    ] {
        home.write("config.yaml", config.to_string());
        assert_refused(&both_ways(&home, "browser_navigate", open.clone()), code, cause);
    }
    assert!(site.requests().is_empty());

    home.write("config.yaml", "browser: {restrict_evaluate: true}");
    let outcome = both_ways(&home, "browser_console", json!({"expression": "1"}));
    assert_refused(&outcome, "usage", "script");

    home.write("config.yaml", "agent: {disabled_toolsets: [browser-extra]}");
    assert_refused(
        &both_ways(&home, "browser_find", json!({"text": "a"})),
        "config",
        "is disabled",
    );
    assert_refused(&home.run(&["browser", "find", "a", "--json"]).json(), "config", "is disabled");
}

#[test]
fn a_sign_in_of_the_command_serves_the_program() {
    let (provider, home) = sign_in::Provider::start();
    assert_eq!(both_ways(&home, "mcp_s_echo", json!({"text": "hi"}))["code"], "auth");
    provider.login(&home);
    assert_eq!(both_ways(&home, "mcp_s_echo", json!({"text": "hi"}))["result"], "hi");
}

#[test]
fn sampling_is_capped_and_announced() {
    let (home, model) = (home(), hermes_testkit::HttpServer::start(sampling::scripted));
    sampling::configure(&home, &model, sampling::everything(), json!({"max_tokens_cap": 64}));
    let (mut options, heard) = (Options::default(), Arc::new(Mutex::new(Vec::new())));
    let events = heard.clone();
    options.listener = Some(Arc::new(move |event| events.lock().unwrap().push(event)));
    let arguments = json!({"prompt": "ping", "maxTokens": 500});
    let outcome = call(&program(&home, options), "mcp_s_trigger_sampling_request", &arguments);
    assert!(outcome.to_string().contains("heard"), "{outcome}");
    assert_eq!(model.requests()[0].json()["max_tokens"], 64);
    let notice = "sampling: server 's' used model 'small', 7 tokens in, 2 out";
    assert!(heard.lock().unwrap().contains(&Event::Notice(notice.into())));
}

#[test]
fn the_program_approves_calls_and_answers_questions() {
    let (home, server) = (home(), Fixture::legacy());
    crate::guards::configure(&home, &server, json!({"trust": "untrusted"}));
    let mut options = Options::default();
    options.approver = Some(Approver::always());
    let ask = |options| call(&program(&home, options), "mcp_s_ask", &json!({"text": "Who?"}));
    assert!(ask(options.clone()).to_string().contains("decline"));
    options.elicitor = Some(Elicitor::new(Answers::new([("name".into(), "Ann".into())])));
    assert!(ask(options).to_string().contains("Ann"));
}

#[test]
fn a_shutdown_ends_what_the_program_started_and_nothing_else() {
    let (home, site) = (home(), site(&[("/", "<p>Hello")]));
    let (used, unused) = (Fixture::legacy(), Fixture::legacy());
    home.set_servers(json!({"used": used.entry(), "unused": unused.entry()}));
    home.browser(&["navigate", &site.url("/"), "--session", "users"]).ok();

    let tools = program(&home, Options::default());
    assert_eq!(call(&tools, "mcp_used_add", &json!({"a": 1, "b": 2}))["result"], "3");
    for session in ["users", "programs"] {
        let arguments = json!({"url": site.url("/")}).as_object().unwrap().clone();
        let context = tools.toolbox().context().with_session(session);
        tools.call("browser_navigate", arguments, &context).unwrap();
    }
    let toolbox = tools.toolbox().clone();
    let open = || -> Vec<_> {
        toolbox.browser().unwrap().sessions().into_iter().map(|session| session.name).collect()
    };
    assert_eq!(open(), ["programs", "users"]);

    drop(tools);
    assert_eq!(open(), ["users"]);
    assert!(!is_alive(used.pids("start")[0]));
    let late = toolbox.clone().blocking().unwrap();
    let refusal = late.call("mcp_unused_pid", Default::default(), &toolbox.context()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Connection);
    assert!(unused.ledger().is_empty());
}
