//! What a well-behaved server answers.

use serde_json::{Value, json};

/// A correct server of one era, without its transport.
///
/// Its tools are `echo(text)`, `add(a, b)`, `show(…)`, which returns its arguments, `fail(text)`,
/// `big(bytes)`, `env()` and `pid()`. On stdio there are also `wait(ms, text)`, `ask(text)`, which
/// elicits a name and an age, and `grow()`, which adds a tool and announces it five times.
#[derive(Debug, Clone, Copy, Default)]
pub struct WellBehavedServer {
    /// Speak only 2026-07-28 instead of only 2025-11-25.
    pub modern: bool,
    /// How many further tools to list.
    pub extra_tools: usize,
}

impl WellBehavedServer {
    /// A `CallToolResult` with one block of text.
    pub fn text(text: impl Into<String>) -> Value {
        json!({"content": [{"type": "text", "text": text.into()}]})
    }

    /// The form that `ask` sends.
    pub fn question(text: &Value) -> Value {
        let properties =
            json!({"name": {"type": "string"}, "age": {"type": "integer", "default": 30}});
        json!({"message": text, "requestedSchema": {"type": "object", "properties": properties, "required": ["name"]}})
    }

    /// The whole response to `request`.
    pub fn respond(&self, request: &Value) -> Value {
        match self.result(request["method"].as_str().unwrap_or_default(), &request["params"]) {
            Ok(result) => self.response(&request["id"], result),
            Err(error) => json!({"jsonrpc": "2.0", "id": request["id"], "error": error}),
        }
    }

    /// The response that carries `result`.
    pub fn response(&self, id: &Value, mut result: Value) -> Value {
        if self.modern && result.is_object() && result.get("resultType").is_none() {
            result["resultType"] = "complete".into();
        }
        let mut response = json!({"jsonrpc": "2.0", "id": id});
        response["result"] = result;
        response
    }

    fn result(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let capabilities = || json!({"tools": {"listChanged": true}, "resources": {}, "prompts": {}, "logging": {}});
        if self.modern && params["_meta"]["io.modelcontextprotocol/protocolVersion"] != "2026-07-28"
        {
            return Err(
                json!({"code": -32022, "message": "Unsupported protocol version", "data": {"supported": ["2026-07-28"]}}),
            );
        }
        Ok(match method {
            "server/discover" if self.modern => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": capabilities(), "ttlMs": 0, "cacheScope": "private"})
            }
            "initialize" => {
                json!({"protocolVersion": "2025-11-25", "capabilities": capabilities(), "serverInfo": {"name": "fixture", "version": "1"}})
            }
            "ping" | "logging/setLevel" => json!({}),
            "tools/list" if self.modern => {
                json!({"tools": self.tools(), "ttlMs": 60_000, "cacheScope": "private"})
            }
            "tools/list" => json!({"tools": self.tools()}),
            "tools/call" => {
                call(params["name"].as_str().unwrap_or_default(), &params["arguments"])?
            }
            "resources/list" => {
                json!({"resources": [{"uri": "note://one", "name": "One", "mimeType": "text/plain"}]})
            }
            "resources/templates/list" => {
                json!({"resourceTemplates": [{"uriTemplate": "note://{name}", "name": "Any note"}]})
            }
            "resources/read" if params["uri"] == "note://one" => {
                json!({"contents": [{"uri": "note://one", "text": "the first note"}]})
            }
            "resources/read" => {
                return Err(json!({"code": -32002, "message": "Resource not found"}));
            }
            "prompts/list" => {
                json!({"prompts": [{"name": "greet", "description": "Say hello", "arguments": [{"name": "who", "required": true}]}]})
            }
            "prompts/get" => {
                let text = format!("Hello, {}", params["arguments"]["who"].as_str().unwrap_or("?"));
                json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
            }
            _ => return Err(json!({"code": -32601, "message": "Method not found"})),
        })
    }

    fn tools(&self) -> Vec<Value> {
        let tool = |name: &str, description: &str, properties: Value, required: &[&str]| json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties, "required": required}});
        let (text, number, whole) =
            (json!({"type": "string"}), json!({"type": "number"}), json!({"type": "integer"}));
        let mut tools = vec![
            tool("echo", "Repeat the text", json!({"text": text}), &["text"]),
            tool("add", "Sum two numbers", json!({"a": number, "b": number}), &["a", "b"]),
            tool(
                "show",
                "Return the arguments",
                json!({"id": whole, "list": {"type": "array", "items": whole}, "zip": text}),
                &[],
            ),
            tool("fail", "Report a failure", json!({"text": text}), &[]),
            tool("big", "Return a long text", json!({"bytes": whole}), &[]),
            tool("env", "Return the environment", json!({}), &[]),
            tool("pid", "Return the process id", json!({}), &[]),
            tool("wait", "Answer after a pause", json!({"ms": whole, "text": text}), &[]),
            tool("ask", "Ask the user for a name", json!({"text": text}), &[]),
            tool("grow", "Add a tool", json!({}), &[]),
        ];
        tools.extend(
            (0..self.extra_tools)
                .map(|n| tool(&format!("extra_{n}"), "One more tool", json!({"text": text}), &[])),
        );
        tools
    }
}

fn call(name: &str, arguments: &Value) -> Result<Value, Value> {
    let text = arguments["text"].as_str().unwrap_or_default();
    let number = |key: &str| arguments[key].as_f64().unwrap_or_default();
    Ok(WellBehavedServer::text(match name {
        "echo" | "wait" | "grow" => text.to_owned(),
        "add" => (number("a") + number("b")).to_string(),
        "show" => arguments.to_string(),
        "fail" => return Ok(json!({"content": [{"type": "text", "text": text}], "isError": true})),
        "big" => "lorem ipsum ".repeat(number("bytes") as usize / 12),
        "env" => std::env::vars().collect::<Value>().to_string(),
        "pid" => std::process::id().to_string(),
        extra if extra.starts_with("extra_") => extra.to_owned(),
        _ => return Err(json!({"code": -32602, "message": "Unknown tool"})),
    }))
}
