//! The server behind `serve` in the conformance runs, with the resources, prompts and tools that the
//! suite expects. It speaks raw JSON on stdio, in the era that its argument names.

use std::io::{Write, stdin, stdout};

use serde_json::{Value, json};

const PICTURE: &str = "iVBORw0KGgo=";
const TOOLS: [&str; 13] = [
    "test_tool_with_logging",
    "test_sampling",
    "test_elicitation",
    "test_elicitation_sep1034_defaults",
    "test_elicitation_sep1330_enums",
    "test_input_required_result_elicitation",
    "test_input_required_result_sampling",
    "test_input_required_result_list_roots",
    "test_input_required_result_request_state",
    "test_input_required_result_multiple_inputs",
    "test_input_required_result_multi_round",
    "test_input_required_result_tampered_state",
    "test_input_required_result_capabilities",
];
const PROMPTS: [&str; 5] = [
    "test_simple_prompt",
    "test_prompt_with_arguments",
    "test_prompt_with_embedded_resource",
    "test_prompt_with_image",
    "test_input_required_result_prompt",
];

fn main() {
    let is_modern = std::env::args().any(|word| word == "modern");
    while let Some(message) = receive() {
        serve(&message, is_modern);
    }
}

fn receive() -> Option<Value> {
    let mut line = String::new();
    stdin().read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let _ = writeln!(stdout(), "{message}");
}

fn serve(message: &Value, is_modern: bool) {
    let (id, params) = (&message["id"], &message["params"]);
    let Some(method) = message["method"].as_str().filter(|_| !id.is_null()) else { return };
    if method == "subscriptions/listen" {
        let params = json!({"notifications": params["notifications"]});
        return send(
            json!({"method": "notifications/subscriptions/acknowledged", "params": params}),
        );
    }
    let rounds = questions(params);
    let done = params["requestState"].as_str().and_then(|it| it.parse().ok()).unwrap_or(0);
    if let Some(round) = rounds.get(done).filter(|_| is_modern) {
        let state = (done + 1).to_string();
        let result =
            json!({"resultType": "input_required", "inputRequests": round, "requestState": state});
        return send(json!({"id": id, "result": result}));
    }
    let mut answers = params["inputResponses"].clone();
    for (key, request) in
        rounds.iter().filter(|_| !is_modern).filter_map(Value::as_object).flatten()
    {
        send(json!({"id": key, "method": request["method"], "params": request["params"]}));
        while let Some(message) = receive() {
            if message["id"] == **key {
                answers[key] = message["result"].clone();
                break;
            }
            serve(&message, is_modern);
        }
    }
    match result(method, params, &answers, is_modern) {
        Ok(result) => send(json!({"id": id, "result": result})),
        Err(code) => send(json!({"id": id, "error": {"code": code, "message": "Not here"}})),
    }
}

/// What a tool or prompt asks before it answers, round by round.
fn questions(params: &Value) -> Vec<Value> {
    let form = |properties: Value| {
        let message = params["arguments"]["message"].as_str().unwrap_or("Please fill this in");
        let schema = json!({"type": "object", "properties": properties});
        json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}})
    };
    let name = form(json!({"name": {"type": "string"}}));
    let messages = json!([{"role": "user", "content": text("Say something")}]);
    let sample = json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}});
    let roots = json!({"method": "roots/list", "params": {}});
    let titled = json!([{"const": "a", "title": "A"}, {"const": "b", "title": "B"}]);
    let plain = json!({"type": "string", "enum": ["a", "b"]});
    let own_name = params["name"].as_str().unwrap_or_default();
    let round = match own_name
        .trim_start_matches("test_")
        .trim_start_matches("input_required_result_")
    {
        "elicitation" | "request_state" | "tampered_state" | "prompt" => json!({"user_name": name}),
        "sampling" | "capabilities" => json!({"sample": sample}),
        "list_roots" => json!({"roots": roots}),
        "multiple_inputs" => json!({"name": name, "sample": sample, "roots": roots}),
        "multi_round" => return vec![json!({"first": name}), json!({"second": name})],
        "elicitation_sep1034_defaults" => json!({"form": form(json!({
            "name": {"type": "string", "default": "John Doe"},
            "age": {"type": "integer", "default": 30},
            "score": {"type": "number", "default": 95.5},
            "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
            "verified": {"type": "boolean", "default": true},
        }))}),
        "elicitation_sep1330_enums" => json!({"form": form(json!({
            "untitledSingle": plain,
            "titledSingle": {"type": "string", "oneOf": titled},
            "legacyEnum": {"type": "string", "enum": ["a", "b"], "enumNames": ["A", "B"]},
            "untitledMulti": {"type": "array", "items": plain},
            "titledMulti": {"type": "array", "items": {"anyOf": titled}},
        }))}),
        _ => return Vec::new(),
    };
    vec![round]
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn result(method: &str, params: &Value, answers: &Value, is_modern: bool) -> Result<Value, i64> {
    let capabilities = json!({"tools": {}, "resources": {"subscribe": true}, "prompts": {}, "completions": {}, "logging": {}});
    let (uri, arguments) = (params["uri"].as_str().unwrap_or_default(), &params["arguments"]);
    let described =
        |key: &str, name: &str| json!({"name": name, key: name, "description": "For the suite"});
    Ok(match (method, params["name"].as_str().unwrap_or_default()) {
        ("server/discover", _) if is_modern => {
            json!({"supportedVersions": ["2026-07-28"], "capabilities": capabilities})
        }
        ("initialize", _) if !is_modern => {
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities})
        }
        ("logging/setLevel" | "resources/subscribe" | "resources/unsubscribe", _) => json!({}),
        ("tools/list", _) => {
            json!({"tools": TOOLS.map(|name| json!({"name": name, "inputSchema": {"type": "object"}}))})
        }
        ("tools/call", "test_tool_with_logging") => {
            for data in ["Begun", "Busy", "Done"] {
                send(
                    json!({"method": "notifications/message", "params": {"level": "info", "data": data}}),
                );
            }
            json!({"content": [text("Logged")]})
        }
        ("tools/call", _) => json!({"content": [text(&format!("The answers were {answers}"))]}),
        ("resources/list", _) => {
            let uris = ["test://static-text", "test://static-binary", "test://watched-resource"];
            json!({"resources": uris.map(|uri| described("uri", uri))})
        }
        ("resources/templates/list", _) => {
            json!({"resourceTemplates": [described("uriTemplate", "test://template/{id}/data")]})
        }
        ("resources/read", _) if uri == "test://static-binary" => {
            json!({"contents": [{"uri": uri, "mimeType": "image/png", "blob": PICTURE}]})
        }
        ("resources/read", _) if uri.contains("nonexistent") => return Err(-32602),
        ("resources/read", _) => {
            json!({"contents": [{"uri": uri, "mimeType": "text/plain", "text": format!("This is {uri}")}]})
        }
        ("prompts/list", _) => json!({"prompts": PROMPTS.map(|name| described("name", name))}),
        ("prompts/get", name) => {
            let content = match name {
                "test_prompt_with_image" => {
                    json!({"type": "image", "data": PICTURE, "mimeType": "image/png"})
                }
                "test_prompt_with_embedded_resource" => {
                    json!({"type": "resource", "resource": {"uri": arguments["resourceUri"], "mimeType": "text/plain", "text": "A note"}})
                }
                _ => text(&format!("The arguments were {arguments}")),
            };
            json!({"messages": [{"role": "user", "content": content}]})
        }
        ("completion/complete", _) => json!({"completion": {"values": ["paris", "park"]}}),
        _ => return Err(-32601),
    })
}
