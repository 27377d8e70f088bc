use hermes_tool_registry::{Attachments, ToolOutput};
use serde_json::{Value, json};

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn results_take_the_shapes_of_hermes_agent() {
    let files = Attachments::new("/nonexistent");
    for (result, shape, plain) in [
        (json!({"content": [text("a"), text("b")]}), json!({"result": "a\nb"}), "a\nb"),
        (json!({"content": []}), json!({"result": ""}), ""),
        (json!({"content": "loose"}), json!({"result": "loose"}), "loose"),
        (json!({"structuredContent": [1]}), json!({"result": [1]}), "[\n  1\n]"),
        (json!({"sum": 3}), json!({"result": {"sum": 3}}), "{\n  \"sum\": 3\n}"),
        (
            json!({"content": [text("{\"n\": 1}")], "structuredContent": {"n": 1}}),
            json!({"result": "{\"n\": 1}", "structuredContent": {"n": 1}}),
            "{\"n\": 1}",
        ),
        (
            json!({"content": [text("ok")], "structuredContent": 7}),
            json!({"result": "ok", "structuredContent": 7}),
            "ok\n7",
        ),
        (
            json!({"content": [text("no")], "isError": true}),
            json!({"success": false, "error": "no", "code": "failed"}),
            "no",
        ),
    ] {
        let output = ToolOutput::from_mcp(result);
        assert_eq!((output.to_json(&files), output.to_text(&files).as_str()), (shape, plain));
    }
}

#[test]
fn a_bad_block_loses_no_other_and_binary_goes_to_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let blocks = json!([
        {"type": "image", "data": "%%%", "mimeType": "image/png"},
        {"type": "audio", "data": "data:audio/wav;base64,aG\nk", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "x://../../evil.sh", "blob": "aGk="}},
        {"type": "resource_link", "uri": "x://a", "name": "A"},
        {"type": "hologram"},
    ]);
    let result = json!({"content": blocks, "vendor": 1});
    let output = ToolOutput::from_mcp(result.clone());
    let text = output.to_text(&Attachments::new(folder.path()));
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "[image not saved: its data is not base64]");
    assert_eq!(std::fs::read(lines[1].strip_prefix("MEDIA:").unwrap()).unwrap(), b"hi");
    assert!(
        lines[2].contains(&format!("saved to {}/", folder.path().display()))
            && lines[2].ends_with(".bin]")
    );
    assert_eq!(lines[3..], ["[resource link: x://a, A]", r#"{"type":"hologram"}"#]);
    assert_eq!(output.into_mcp(), result);
}
