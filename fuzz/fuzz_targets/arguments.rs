//! Any schema on the first line can type the text after it and be converted, and what has been
//! coerced needs no more coercing.

#![no_main]

use hermes_tool_registry::{Arguments, Dialect, Schema};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (schema, text) = input.split_once('\n').unwrap_or((input, ""));
    let schema = Schema::new(serde_json::from_str(schema).unwrap_or_default());
    let value = schema.parse_argument("a", text);
    let coerced = schema.coerce(Arguments::from_iter([("a".into(), value)]));
    assert_eq!(schema.coerce(coerced.clone()), coerced);
    assert!(coerced.len() <= 1 && schema.signature("tool").starts_with("tool("));
    for dialect in [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::Mcp] {
        assert_eq!(schema.to_dialect(dialect)["type"], "object");
    }
});
