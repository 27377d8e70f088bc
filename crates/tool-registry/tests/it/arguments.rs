use hermes_tool_registry::Schema;
use proptest::prelude::*;
use serde_json::{Value, json};

fn schema_of(property: Value) -> Schema {
    Schema::new(
        json!({"type": "object", "properties": {"x": property}, "$defs": {"count": {"type": "integer"}}}),
    )
}

#[test]
fn text_is_typed_by_the_schema() {
    let either = json!({"type": ["string", "number"]});
    for (property, text, value) in [
        (json!({"type": "string"}), "10001", json!("10001")),
        (json!({"type": "integer"}), "9007199254740993", json!(9007199254740993_u64)),
        (json!({"type": "integer"}), "007", json!(7)),
        (json!({"type": "integer"}), "many", json!("many")),
        (json!({"$ref": "#/$defs/count"}), "-3", json!(-3)),
        (json!({"anyOf": [{"type": "boolean"}, {"type": "null"}]}), "null", json!(null)),
        (json!({"type": ["string", "null"]}), "null", json!("null")),
        (json!({"type": "boolean"}), "False", json!(false)),
        (json!({"enum": [1, 2]}), "2", json!(2)),
        (json!({"type": "array", "items": {"type": "string"}}), "7", json!(["7"])),
        (json!({"type": "array"}), "[1,", json!("[1,")),
        (either.clone(), "1.5", json!(1.5)),
        (either.clone(), "1.50", json!("1.50")),
        (either.clone(), "010", json!("010")),
        (either, "1e3", json!("1e3")),
        (json!({}), "true", json!(true)),
    ] {
        assert_eq!(
            schema_of(property.clone()).parse_argument("x", text),
            value,
            "{text} as {property}"
        );
    }
}

#[test]
fn what_models_get_wrong_is_repaired() {
    let nested = json!({"type": "object", "properties": {"n": {"type": "array", "items": {"type": "number"}}}});
    for (property, given, repaired) in [
        (json!({"type": "number"}), json!({"x": "2"}), json!({"x": 2})),
        (json!({"type": "string"}), json!({"x": 2}), json!({"x": "2"})),
        (json!({"type": "string"}), json!({"x": "[1]", "y": "2"}), json!({"x": "[1]", "y": "2"})),
        (json!({"type": "string"}), json!({"x": null}), json!({})),
        (nested, json!({"x": "{\"n\": \"4\"}"}), json!({"x": {"n": [4]}})),
    ] {
        assert_eq!(
            Value::Object(schema_of(property).coerce(given.as_object().unwrap().clone())),
            repaired
        );
    }
}

#[cfg(feature = "check")]
#[test]
fn a_refusal_names_the_problem_and_never_the_value() {
    let mut schema = json!({"properties": {"count": {"type": "integer"}, "unit": {"enum": ["m", "ft"]}}, "required": ["count"]});
    let check = |schema: &Value, arguments: Value| {
        Schema::new(schema.clone()).check("t", arguments.as_object().unwrap())
    };
    let refusal = check(&schema, json!({"count": "hunter2"})).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        r#"invalid arguments for 't': 'count' is not of type "integer""#
    );
    assert_eq!(refusal.hint(), Some(r#"expected t(count: integer, unit?: "m"|"ft")"#));

    let misspelt = json!({"count": 1, "unti": "m"});
    let suggestion = "'unti' is not a parameter (did you mean 'unit'?)";
    assert_eq!(check(&schema, misspelt.clone()), Ok(vec![suggestion.into()]));
    schema["additionalProperties"] = false.into();
    assert_eq!(
        check(&schema, misspelt).unwrap_err().to_string(),
        format!("invalid arguments for 't': {suggestion}")
    );

    for unusable in
        [json!({"$ref": "http://127.0.0.1:9/schema"}), json!({"type": 5}), json!({"$ref": "#"})]
    {
        assert_eq!(check(&unusable, json!({"a": 1})), Ok(vec![]));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn where_text_is_allowed_nothing_is_lost(text in "[-+ 0-9.eE]{0,24}|\\PC{0,8}") {
        match schema_of(json!({"type": ["string", "number"]})).parse_argument("x", &text) {
            Value::String(same) => prop_assert_eq!(same, text),
            number => prop_assert_eq!(number.as_f64(), text.parse().ok()),
        }
    }
}
