use std::collections::BTreeSet;

use hermes_tool_registry::{Dialect, Schema};
use proptest::prelude::*;
use serde_json::{Map, Value, json};

const VENDORS: [Dialect; 3] = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini];

fn convert(schema: Value, dialect: Dialect) -> Value {
    Schema::new(schema).to_dialect(dialect)
}

#[test]
fn keywords_as_names_and_schemas_as_defaults_are_data() {
    let properties = json!({
        "required": {"type": "boolean"},
        "properties": {"type": "array", "items": {"type": "string"}, "default": ["string", "object"]},
        "definitions": {"type": "string"},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["required"]});
    VENDORS.into_iter().for_each(|dialect| assert_eq!(convert(schema.clone(), dialect), schema));
}

#[test]
fn gemini_gets_lone_unions_and_plain_names_that_are_changed_back() {
    let either = json!({"description": "An id", "type": ["string", "integer"]});
    let query =
        json!({"type": "object", "properties": {"$filter": either}, "required": ["$filter"]});
    let schema = Schema::new(json!({"type": "object", "properties": {"query": query}}));
    let query = &schema.to_dialect(Dialect::Gemini)["properties"]["query"];
    let name = query["required"][0].as_str().unwrap();
    assert!(name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'), "{name}");
    let branches = ["string", "integer"].map(|kind| json!({"type": kind, "description": "An id"}));
    assert_eq!(query["properties"][name], json!({"anyOf": branches}));
    let arguments = schema.coerce(serde_json::from_value(json!({"query": {name: 1}})).unwrap());
    assert_eq!(arguments["query"], json!({"$filter": 1}));
}

#[test]
fn a_union_at_the_root_keeps_every_parameter() {
    let branch = |kind: &str, key: &str| json!({"properties": {"kind": {"const": kind}, key: "string"}, "required": ["kind", key, "ghost"]});
    let properties = json!({"kind": {"anyOf": [{"const": "a"}, {"const": "b"}]}, "id": {"type": "string"}, "name": {"type": "string"}});
    assert_eq!(
        convert(json!({"anyOf": [branch("a", "id"), branch("b", "name")]}), Dialect::OpenAi),
        json!({"type": "object", "properties": properties, "required": ["kind"]})
    );
}

#[test]
fn gemini_gets_no_references_type_lists_or_numeric_enums() {
    let schema = json!({
        "properties": {
            "tree": {"$ref": "#/definitions/node", "description": "The root"},
            "note": {"anyOf": [{"type": "string", "format": "uri"}, {"type": "null"}]},
            "size": {"type": "integer", "enum": [1, 2]},
        },
        "definitions": {"node": {"properties": {"kids": {"type": "array", "items": {"$ref": "#/definitions/node"}}}}},
        "additionalProperties": false,
    });
    let expected = json!({
        "tree": {"type": "object", "description": "The root", "properties": {"kids": {"type": "array", "items": {"type": "object"}}}},
        "note": {"type": "string", "nullable": true},
        "size": {"type": "integer", "description": "One of: 1, 2."},
    });
    assert_eq!(convert(schema, Dialect::Gemini), json!({"type": "object", "properties": expected}));
}

#[test]
fn a_name_that_anthropic_refuses_is_changed_and_changed_back() {
    let schema = Schema::new(
        json!({"properties": {"$filter": {"type": "string"}}, "required": ["$filter"]}),
    );
    let converted = schema.to_dialect(Dialect::Anthropic);
    let name = converted["required"][0].as_str().unwrap();
    assert!(name.starts_with("_filter_") && converted["properties"][name].is_object());
    assert_eq!(
        Value::Object(schema.coerce(Map::from_iter([(name.into(), "x".into())]))),
        json!({"$filter": "x"})
    );
}

#[test]
fn references_that_multiply_give_a_bounded_result() {
    let level = |n: usize| {
        (
            format!("d{n}"),
            json!({"properties": {"a": {"$ref": format!("#/$defs/d{}", n + 1)}, "b": {"$ref": format!("#/$defs/d{}", n + 1)}}}),
        )
    };
    let schema = json!({"$ref": "#/$defs/d0", "$defs": (0..60).map(level).collect::<Map<_, _>>()});
    VENDORS
        .into_iter()
        .for_each(|dialect| assert!(convert(schema.clone(), dialect).to_string().len() < 100_000));
}

fn properties(schema: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let names = prop::sample::select(vec![
        "a",
        "b",
        "type",
        "required",
        "properties",
        "items",
        "anyOf",
        "default",
        "enum",
    ]);
    prop::collection::btree_map(names, schema, 0..4).prop_map(|map| json!(map))
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaves = json!([
        {"type": "string"}, {"type": ["integer", "null"]}, {"type": ["string", "array"]}, {"type": "array"}, {"type": "object"},
        {"enum": [1, "x", null]}, {"const": 3}, {}, true, null, "number", {"type": "int"}, {"type": "string", "required": true},
        {"$ref": "#"}, {"$ref": "#/$defs/shared"}, {"$ref": "#/nowhere"}, {"$ref": "https://example.com/s"},
    ]);
    prop::sample::select(leaves.as_array().unwrap().clone()).prop_recursive(3, 20, 4, |inner| {
        let union = prop::sample::select(vec!["anyOf", "oneOf", "allOf", "items"]);
        prop_oneof![
            properties(inner.clone())
                .prop_map(|properties| json!({"properties": properties, "required": ["a"]})),
            inner.clone().prop_map(|items| json!({"type": "array", "items": items})),
            (union, prop::collection::vec(inner, 1..3))
                .prop_map(|(key, branches)| json!({key: branches})),
        ]
    })
}

/// The rules that the vendors document, at every schema position.
fn check_rules(node: &Value, root: &Value, dialect: Dialect) {
    const GEMINI_KEYS: [&str; 8] =
        ["type", "nullable", "description", "enum", "items", "properties", "required", "anyOf"];
    let fields = node.as_object().unwrap_or_else(|| panic!("{node} is no schema"));
    assert!(
        !node["type"].to_string().contains("array") || node["items"].is_object(),
        "{node} lacks items"
    );
    assert!(node.get("required").is_none_or(Value::is_array));
    if let Some(reference) = node["$ref"].as_str() {
        assert!(root.pointer(&reference[1..]).is_some(), "{reference} dangles");
    }
    if dialect == Dialect::Gemini {
        assert!(fields.keys().all(|key| GEMINI_KEYS.contains(&key.as_str())), "{node}");
        assert!(node["type"].is_string() != node["anyOf"].is_array(), "{node}");
        assert!(node["enum"].as_array().into_iter().flatten().all(Value::is_string));
    }
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|key| node[key].as_object())
        .flat_map(Map::values);
    let listed = ["anyOf", "oneOf", "prefixItems"]
        .into_iter()
        .filter_map(|key| node[key].as_array())
        .flatten();
    named
        .chain(listed)
        .chain(node.get("items"))
        .for_each(|child| check_rules(child, root, dialect));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn conversion_keeps_every_parameter_and_invents_none(
        [own, shared, left, right, inner] in [(); 5].map(|()| properties(any_schema())),
        outer_key in prop::sample::select(vec!["anyOf", "oneOf", "allOf"]),
        inner_key in prop::sample::select(vec!["anyOf", "oneOf", "allOf"]),
    ) {
        let expected: BTreeSet<_> = [&own, &shared, &left, &right, &inner].into_iter().flat_map(|map| map.as_object().unwrap().keys()).collect();
        let branches = json!([{"properties": left}, {"properties": right, inner_key: [{"properties": inner}]}, {"$ref": "#/$defs/shared"}]);
        let schema = json!({"properties": own, outer_key: branches, "$defs": {"shared": {"properties": shared}}});
        for dialect in VENDORS {
            let converted = convert(schema.clone(), dialect);
            let names: BTreeSet<_> = converted["properties"].as_object().into_iter().flat_map(Map::keys).collect();
            prop_assert_eq!(&names, &expected);
            prop_assert!(converted["type"] == "object" && ["anyOf", "oneOf", "allOf"].iter().all(|key| converted.get(key).is_none()));
            check_rules(&converted, &converted, dialect);
        }
    }
}

#[test]
fn an_outline_enters_objects_and_lists_and_ends_on_recursion() {
    let node = json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string"}, "parts": {"type": "array", "items": {"$ref": "#/$defs/node"}},
    }});
    let schema = json!({"type": "object", "properties": {"tree": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}});
    let outline = hermes_tool_registry::Schema::new(schema).outline();
    let lines: Vec<_> = outline.iter().map(|own| (own.path.as_str(), own.is_required)).collect();
    let expected = [
        ("tree", false),
        ("tree.name", true),
        ("tree.parts", false),
        ("tree.parts[].name", true),
        ("tree.parts[].parts", false),
    ];
    assert_eq!(lines, expected);
}
