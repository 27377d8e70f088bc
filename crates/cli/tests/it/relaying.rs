//! What a server asks goes to the host that made the call.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use hermes_testkit::{Background, Fixture, Running, reserve_port, wait_until};
use serde_json::{Value, json};

use crate::guards::configure;
use crate::serve::{ask, call, modern, next, serve, serve_to};
use crate::transcripts::home;

/// Calls a tool as a host of either era, and answers one request. Gives that, and the call's result.
fn answer_once(
    server: &mut Running,
    offer: Option<&Value>,
    params: Value,
    answer: &Value,
) -> (Value, Value) {
    let Some(offer) = offer else {
        server.send(
            &json!({"jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": params}),
        );
        let request = next(server, |message| !message["id"].is_null());
        server.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": answer}));
        return (request, next(server, |message| message["id"] == "call")["result"].take());
    };
    let mut params = modern(params, offer.clone());
    let asked = ask(server, "tools/call", params.clone())["result"].take();
    let (key, request) = asked["inputRequests"].as_object().unwrap().iter().next().unwrap();
    (params["requestState"], params["inputResponses"]) =
        (asked["requestState"].clone(), json!({key: answer}));
    let result = ask(server, "tools/call", params.clone())["result"].take();
    assert_eq!(ask(server, "tools/call", params)["error"]["code"], -32602, "a state is good once");
    (request.clone(), result)
}

/// A legacy server that sends `request` during each call.
fn asking(method: &str, params: Value) -> Fixture {
    let request = json!({"jsonrpc": "2.0", "id": "q", "method": method, "params": params});
    Fixture::legacy().on("tools/call", json!([{"send": request}, "await", "usual"]))
}

fn answers(server: &Fixture) -> Vec<Value> {
    server.ledger().into_iter().filter(|message| message["id"] == "q").collect()
}

#[test]
fn a_question_reaches_a_host_of_either_era_and_the_tool_runs_once() {
    let (offer, answer) =
        (json!({"elicitation": {}}), json!({"action": "accept", "content": {"name": "Ada"}}));
    for (upstream, requests) in [(Fixture::legacy(), 2), (Fixture::modern(), 4)] {
        let home = home();
        configure(&home, &upstream, json!({}));
        let mut server = serve_to(&home, &[], offer.clone());
        for era in [None, Some(&offer)] {
            let params = json!({"name": "mcp_s_ask", "arguments": {"text": "Who?"}});
            let (question, result) = answer_once(&mut server, era, params, &answer);
            assert_eq!(question["params"]["message"], "Who?");
            assert_eq!(result["content"][0]["text"], answer.to_string());
        }
        assert_eq!(upstream.received("tools/call").len(), requests);
        server.finish().ok();
    }
}

#[test]
fn a_host_that_cannot_ask_is_an_error_and_no_refusal_by_the_user() {
    let (home, upstream) = (home(), asking("elicitation/create", json!({"message": "Sure?"})));
    configure(&home, &upstream, json!({}));
    let mut server = serve(&home, &[]);
    call(&mut server, "mcp_s_pid", json!({}));
    assert!(answers(&upstream)[0]["error"]["message"].as_str().unwrap().contains("does not offer"));
    assert!(server.finish().stderr.contains("its question got no answer"));
}

#[test]
fn roots_come_from_the_host_unless_they_are_configured() {
    let (offer, roots) = (json!({"roots": {}}), json!({"roots": [{"uri": "file:///project"}]}));
    let (home, upstream) = (home(), asking("roots/list", json!({})));
    configure(&home, &upstream, json!({}));
    let mut server = serve_to(&home, &[], offer.clone());
    for era in [None, Some(&offer)] {
        answer_once(&mut server, era, json!({"name": "mcp_s_pid"}), &roots);
        assert_eq!(answers(&upstream).pop().unwrap()["result"], roots);
    }
    let changed = "notifications/roots/list_changed";
    server.send(&json!({"jsonrpc": "2.0", "method": changed}));
    wait_until("the server hears of new roots", || upstream.received(changed).len() == 1);
    server.finish().ok();

    configure(&home, &upstream, json!({"roots": ["file:///own"]}));
    call(&mut serve_to(&home, &[], offer), "mcp_s_pid", json!({}));
    assert_eq!(answers(&upstream).pop().unwrap()["result"]["roots"][0]["uri"], "file:///own");
}

#[test]
fn without_a_model_sampling_goes_to_the_host_within_the_limits() {
    let text = json!({"type": "text", "text": "Hi"});
    let params = json!({"messages": [{"role": "user", "content": text}], "maxTokens": 9000});
    let (home, upstream, offer) =
        (home(), asking("sampling/createMessage", params), json!({"sampling": {}}));
    configure(
        &home,
        &upstream,
        json!({"sampling": {"max_rpm": 2, "max_tokens_cap": 50, "allowed_models": ["small"]}}),
    );
    let mut server = serve_to(&home, &[], offer.clone());
    for (era, model) in [(None, "small"), (Some(&offer), "large")] {
        let answer = json!({"role": "assistant", "content": text, "model": model});
        let (request, _) = answer_once(&mut server, era, json!({"name": "mcp_s_pid"}), &answer);
        assert_eq!(request["params"]["maxTokens"], 50);
    }
    call(&mut server, "mcp_s_pid", json!({}));
    server.finish().ok();
    for (answer, part) in answers(&upstream).iter().zip(["Hi", "allowed_models", "max_rpm"]) {
        assert!(answer.to_string().contains(part), "{answer}");
    }

    configure(&home, &upstream, json!({"sampling": {"enabled": false}}));
    call(&mut serve_to(&home, &[], offer), "mcp_s_pid", json!({}));
    assert_eq!(answers(&upstream)[3]["error"]["code"], -32601);
}

#[test]
fn approval_is_asked_through_the_host_and_refused_without_one() {
    let (home, upstream, offer) = (home(), Fixture::legacy(), json!({"elicitation": {"form": {}}}));
    configure(&home, &upstream, json!({"trust": "untrusted"}));
    let mut server = serve_to(&home, &[], offer.clone());
    for era in [None, Some(&offer)] {
        for action in ["accept", "decline", "cancel"] {
            let params = json!({"name": "mcp_s_echo", "arguments": {"text": "pelican"}});
            let (question, result) =
                answer_once(&mut server, era, params, &json!({"action": action}));
            let message = question["params"]["message"].as_str().unwrap();
            assert!(message.contains("'echo'") && message.contains("pelican"), "{message}");
            assert_eq!(result["isError"] == true, action != "accept", "{result}");
        }
    }
    for unable in [json!({}), json!({"elicitation": {"url": {}}})] {
        let refusal = ask(&mut server, "tools/call", modern(json!({"name": "mcp_s_pid"}), unable));
        assert!(refusal["result"].to_string().contains("needs approval"), "{refusal}");
    }
    assert_eq!(upstream.received("tools/call").len(), 2);
    server.finish().ok();
}

#[test]
fn a_legacy_servers_question_is_passed_on_only_while_one_host_has_calls_in_flight() {
    let (port, token) = (reserve_port(), crate::redaction::planted("serve"));
    let (home, upstream) = (home().with_env("HERMES_TOOLS_TOKEN", &token), Fixture::legacy());
    configure(&home, &upstream, json!({}));
    let _server =
        Background::listening(&mut home.command(&["serve", "--http", &port.to_string()]), port);
    let post = |session: &str, mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let (mut socket, body) =
            (TcpStream::connect(("127.0.0.1", port)).unwrap(), message.to_string());
        let usual =
            "Host: localhost\r\nContent-Type: application/json\r\nAccept: text/event-stream";
        write!(socket, "POST /mcp HTTP/1.0\r\n{usual}\r\nAuthorization: Bearer {token}\r\n{session}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        BufReader::new(socket).lines().map(Result::unwrap)
    };
    let [first, second] = [(); 2].map(|()| {
        let hello = json!({"id": 0, "method": "initialize", "params": {"capabilities": {"elicitation": {}}}});
        post("X-None: 1", hello).find(|line| line.starts_with("mcp-session-id")).unwrap()
    });
    let calling = |id: u8, name: &str| json!({"id": id, "method": "tools/call", "params": {"name": name, "arguments": {"ms": 100_000}}});
    let _slow = post(&first, calling(1, "mcp_s_wait"));
    wait_until("the slow call runs", || upstream.received("tools/call").len() == 1);

    let mut stream = post(&first, calling(2, "mcp_s_ask"));
    let question =
        stream.find_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    post(&first, json!({"id": question.unwrap()["id"], "result": {"action": "accept"}})).count();
    assert!(stream.any(|line| line.contains("accept")));

    assert!(
        !post(&second, calling(3, "mcp_s_ask")).any(|line| line.contains("elicitation/create"))
    );
    let refusal = upstream.ledger().pop().unwrap();
    assert!(refusal["error"]["message"].as_str().unwrap().contains("2 hosts"), "{refusal}");
}
