use hermes_mcp_transport::protocol::{
    DiscoverResult, MODERN, Progress, Task, TaskStatus, Tool, newest_of, read,
};
use proptest::prelude::*;
use serde_json::{Value, json};

#[test]
fn one_bad_item_or_unknown_word_costs_nothing_else() {
    let found: DiscoverResult =
        read(&json!({"supportedVersions": [7, "2099-01-01", MODERN], "_meta": 7}));
    assert_eq!(newest_of(&found.supported_versions), Some(MODERN));
    let task: Task = read(&json!({"status": "paused", "pollInterval": -1, "pollIntervalMs": 20}));
    assert_eq!(
        (task.status, task.poll_interval, task.poll_interval_ms),
        (TaskStatus::Working, None, Some(20))
    );
}

#[test]
fn only_a_true_mark_makes_a_tool_read_only() {
    for (mark, expected) in [(json!(true), true), (json!("true"), false), (json!(1), false)] {
        let tool = Tool::from_json(
            json!({"name": "a", "annotations": {"title": 7, "readOnlyHint": mark}}),
        );
        assert_eq!(tool.unwrap().is_read_only(), expected);
    }
    assert!(Tool::from_json(json!(["a"])).is_none());
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[a-c]*".prop_map(Value::from)
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("[a-c]", inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn good_members_are_read_whatever_the_others_hold(a in any_json(), b in any_json(), c in any_json()) {
        let progress: Progress = read(&json!({"total": a, "progress": 2, "message": b, "new": c}));
        prop_assert_eq!((progress.progress, progress.total), (Some(2.0), a.as_f64()));
        prop_assert_eq!(progress.message.as_deref(), b.as_str());

        let json = json!({"name": "tool", "description": a, "annotations": b, "x-new": c});
        let tool = Tool::from_json(json.clone()).unwrap();
        prop_assert_eq!((tool.name(), tool.description()), ("tool", a.as_str().unwrap_or_default()));
        prop_assert_eq!(tool.as_json(), &json);
    }
}
