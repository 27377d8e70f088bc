//! Our server on the given port, with the fixed tools that the conformance suite calls, and no token.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hermes_mcp_server::{Access, Cancellation, Registry, Server};
use hermes_tool_registry::{
    Arguments, CallContext, Event, Progress, Tool, ToolError, ToolOutput, ToolSpec, async_trait,
};
use serde_json::{Value, json};

struct Fixed {
    spec: ToolSpec,
    result: Value,
    registry: Registry,
}

#[async_trait]
impl Tool for Fixed {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, _: Arguments, context: &CallContext) -> Result<ToolOutput, ToolError> {
        match self.spec.name() {
            "test_trigger_tool_change" => self.registry.replace_toolset("changing", []),
            "test_tool_with_progress" => {
                for done in [0.0, 50.0, 100.0] {
                    context.emit(Event::Progress(Progress::new(done, Some(100.0), None)));
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            }
            _ => {}
        }
        Ok(ToolOutput::from_mcp(self.result.clone()))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let port: u16 = std::env::args().nth(1).context("the port is missing")?.parse()?;
    let text = json!({"type": "text", "text": "Some text."});
    let image = json!({"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"});
    let audio = json!({"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"});
    let resource = json!({"type": "resource", "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "A note."}});
    let string = json!({"type": "string"});
    let rich_schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": string}}},
        "properties": {"name": string, "address": {"$ref": "#/$defs/address"}, "phone": string, "email": string},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["name"]}, "then": {"required": ["phone"]}, "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    let header_schema = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});

    let registry = Registry::new();
    for (name, content, schema) in [
        ("test_simple_text", json!([text]), Value::Null),
        ("test_image_content", json!([image]), Value::Null),
        ("test_audio_content", json!([audio]), Value::Null),
        ("test_embedded_resource", json!([resource]), Value::Null),
        ("test_multiple_content_types", json!([text, image, resource]), Value::Null),
        ("test_error_handling", json!([text]), Value::Null),
        ("test_tool_with_progress", json!([text]), Value::Null),
        ("test_trigger_tool_change", json!([text]), Value::Null),
        ("test_missing_capability", json!([text]), Value::Null),
        ("test_logging_tool", json!([text]), Value::Null),
        ("test_streaming_elicitation", json!([text]), Value::Null),
        ("test_with_header", json!([text]), header_schema),
        ("json_schema_2020_12_tool", json!([text]), rich_schema),
    ] {
        let result = json!({"content": content, "isError": name == "test_error_handling"});
        let mut spec = ToolSpec::new(name, "A fixed tool", schema);
        if name == "test_missing_capability" {
            spec = spec.with_metadata("requiredCapabilities", json!({"sampling": {}}));
        }
        registry.register("fixed", Arc::new(Fixed { spec, result, registry: registry.clone() }));
    }
    let listener = TcpListener::bind(("127.0.0.1", port))?;
    Ok(Server::new(registry)
        .serve_http(listener, Access::anonymous(), &Cancellation::new())
        .await?)
}
