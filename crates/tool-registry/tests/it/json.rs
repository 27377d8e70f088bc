//! JSON that stays text must read as its tree does.

use std::borrow::Cow;

use hermes_tool_registry::{JsonSlice, JsonText, Schema};
use proptest::prelude::*;
use serde_json::{Value, json};

const WORD: &str = r#"[ab"\\\]\[{},: \n\x01é😀]{0,5}"#;

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3..3).prop_map(Value::from),
        (-9..9).prop_map(|quarters| Value::from(f64::from(quarters) / 4.0)),
        WORD.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((prop_oneof!["[ab]", WORD], inner), 0..4)
                .prop_map(Value::from_iter),
        ]
    })
}

fn walked(slice: JsonSlice<'_>) -> Value {
    if slice.is_object() {
        slice.members().map(|(key, value)| (key, walked(value))).collect()
    } else if slice.is_array() {
        slice.items().map(walked).collect()
    } else {
        slice.text().map_or_else(|| slice.to_value(), Value::from)
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_text_reads_as_the_tree(value in any_value()) {
        let written = format!(" {value:#}\n").replace('é', "\\u00e9");
        let mut text = JsonText::parse(&written).unwrap();
        prop_assert_eq!(&walked(text.as_slice()), &value);
        prop_assert_eq!(&text.as_slice().get("a").to_value(), &value["a"]);
        prop_assert!(!text.as_str().contains('\n'));

        text.replace_text(|word| if word.contains('é') { word.replace('é', "\"é").into() } else { Cow::Borrowed(word) });
        let expected: Value = serde_json::from_str(&value.to_string().replace('é', "\\\"é")).unwrap();
        prop_assert_eq!(text.to_value(), expected);
    }

    #[test]
    fn only_json_is_taken(value in any_value(), at: prop::sample::Index, damage in r#"["\\,:\]}0e-]?"#) {
        let mut letters: Vec<_> = value.to_string().chars().map(String::from).collect();
        *at.get_mut(&mut letters) = damage;
        let text = letters.concat();
        let tree = serde_json::from_str::<Value>(&text).ok();
        prop_assert_eq!(JsonText::parse(&text).map(|text| walked(text.as_slice())), tree);
    }

    #[test]
    fn the_check_agrees_with_the_validator_of_trees(value in any_value()) {
        for schema in [
            json!({"type": ["integer", "array"], "minimum": 0, "uniqueItems": true, "maxItems": 2}),
            json!({"required": ["a"], "properties": {"b": {"enum": [1, "a", [], {"a": null}]}}}),
            json!({"anyOf": [{"maxLength": 1, "type": "string"}, {"type": "array", "items": {"$ref": "#"}}]}),
            json!({"additionalProperties": {"multipleOf": 0.5}, "propertyNames": {"pattern": "^[ab]"}}),
        ] {
            let is_valid = jsonschema::is_valid(&schema, &value);
            let found = Schema::new(json!({"properties": {"it": schema.to_string().replace("\"#\"", "\"#/properties/it\"").parse::<Value>().unwrap()}}))
                .violations_in(JsonText::from(json!({"it": value})).as_slice());
            prop_assert_eq!(found.is_empty(), is_valid, "{} {:?}", schema, found);
        }
    }
}
