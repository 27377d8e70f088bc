use hermes_config::{Loader, ModelTask};
use serde_json::json;

/// The choice for vision as `url model key`, or the error.
fn choose(env: &[(&str, &str)], yaml: &str) -> String {
    match Loader::new(env.iter().copied()).parse(yaml).unwrap().model(ModelTask::Vision, None) {
        Ok(Some(found)) => format!(
            "{} {} {}",
            found.base_url,
            found.model,
            found.api_key.as_ref().map_or("-", |key| key.expose())
        ),
        Ok(None) => "none".into(),
        Err(error) => error.to_string(),
    }
}

const KEYS: &[(&str, &str)] = &[
    ("OPENROUTER_API_KEY", "router"),
    ("OPENAI_API_KEY", "open"),
    ("GEMINI_API_KEY", "gem"),
    ("MINE", "mine"),
];

#[test]
fn a_key_and_a_name_are_enough() {
    assert_eq!(choose(KEYS, ""), "none");
    assert_eq!(choose(KEYS, "model: m"), "https://openrouter.ai/api/v1 m router");
    assert_eq!(choose(&[KEYS[1], ("HERMES_MODEL", "m")], ""), "https://api.openai.com/v1 m open");
    let moved = [KEYS[1], ("OPENAI_BASE_URL", "http://near/v1"), ("AUXILIARY_VISION_MODEL", "eye")];
    assert_eq!(choose(&moved, "model: m"), "http://near/v1 eye open");
}

#[test]
fn each_key_goes_to_its_own_host_alone() {
    let main = "model: {provider: custom, base_url: 'http://a/v1', default: m, api_key: main}\n";
    for (yaml, expected) in [
        (main.to_owned(), "http://a/v1 m main"),
        (format!("{main}auxiliary: {{vision: {{provider: auto, model: '', base_url: '', api_key: ''}}}}"), "http://a/v1 m main"),
        (format!("{main}auxiliary: {{vision: {{provider: main, model: eye}}}}"), "http://a/v1 eye main"),
        (format!("{main}auxiliary: {{vision: {{base_url: 'http://a/v2'}}}}"), "http://a/v2 m main"),
        (format!("{main}auxiliary: {{vision: {{base_url: 'http://a:81/v1'}}}}"), "http://a:81/v1 m -"),
        (format!("{main}auxiliary: {{vision: {{base_url: 'http://b', key_env: MINE}}}}"), "http://b m mine"),
        (format!("{main}auxiliary: {{vision: {{provider: openai, model: eye}}}}"), "https://api.openai.com/v1 eye open"),
        ("model: {default: m, api_key: main}\nauxiliary: {vision: {provider: openai}}".into(), "https://api.openai.com/v1 m open"),
        ("model: {provider: openrouter, default: m, base_url: 'https://openrouter.ai.b/v1'}".into(), "https://openrouter.ai.b/v1 m -"),
        ("model: {name: m, api_base: 'https://api.openai.com/v1'}".into(), "https://api.openai.com/v1 m open"),
        ("model: {name: m, api_base: 'http://api.openai.com/v1'}".into(), "http://api.openai.com/v1 m -"),
        (
            "model: {provider: Google, default: m, base_url: 'https://generativelanguage.googleapis.com/v1beta'}".into(),
            "https://generativelanguage.googleapis.com/v1beta/openai m gem",
        ),
        ("model: {provider: 'custom:lab'}\nproviders: {lab: {api: 'http://lab', key_env: MINE, default_model: d}}".into(), "http://lab d mine"),
        ("model: {provider: my-lab, default: m}\ncustom_providers: [{name: My Lab, base_url: 'http://lab', api_key: k}]".into(), "http://lab m k"),
        ("model: {provider: lab, default: m, base_url: 'http://b'}\nproviders: {lab: {url: 'http://lab', api_key: k}}".into(), "http://b m -"),
    ] {
        assert_eq!(choose(KEYS, &yaml), expected, "{yaml}");
    }
}

#[test]
fn a_model_that_cannot_be_used_says_why() {
    for (yaml, expected) in [
        (
            "model: {provider: bedrock, default: m}",
            "model.provider 'bedrock' is not supported: it has a sign-in or a wire format of its own",
        ),
        ("model: {provider: nonesuch, default: m}", "model.provider 'nonesuch' is not known"),
        ("model: {provider: deepseek, default: m}", "model.provider 'deepseek' has no API key"),
        (
            "model: {base_url: 'http://a', default: m, api_mode: codex_responses}",
            "model.api_mode 'codex_responses' is not supported",
        ),
        (
            "model: {base_url: 'http://a', default: m, api_key: '${GONE}'}",
            "model.api_key needs the variable GONE, which is not set",
        ),
        ("model: {base_url: 'http://a'}", "model.default is not set"),
        (
            "model: {provider: bedrock, api_key: '${GONE}'}\nauxiliary: {vision: {provider: openai, model: m}}",
            "https://api.openai.com/v1 m open",
        ),
    ] {
        assert_eq!(choose(KEYS, yaml), expected);
    }
}

#[test]
fn a_task_has_its_own_time_and_extra_fields() {
    let yaml = "model: {base_url: 'http://a', default: m, default_headers: {X-Team: 7}}
auxiliary: {mcp: {timeout: '5', extra_body: {top_k: 4, think: {on: false}, tag: '4'}}}";
    let found = crate::parse(yaml).model(ModelTask::Sampling, Some("other")).unwrap().unwrap();
    assert_eq!((found.model.as_str(), found.timeout.as_secs()), ("other", 5));
    assert_eq!(found.headers, [("X-Team".to_owned(), "7".to_owned())]);
    assert_eq!(json!(found.extra_body), json!({"top_k": 4, "think": {"on": false}, "tag": "4"}));
}

#[test]
fn the_nous_key_comes_from_the_sign_in() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(
        home.path().join("auth.json"),
        json!({"providers": {"nous": {"agent_key": "agent"}}}).to_string(),
    )
    .unwrap();
    let found = choose(
        &[("HERMES_HOME", home.path().to_str().unwrap())],
        "model: {provider: nous, default: m}",
    );
    assert_eq!(found, "https://inference-api.nousresearch.com/v1 m agent");
}

#[test]
fn only_vision_takes_a_temperature() {
    let yaml = "model: m\nauxiliary: {vision: {temperature: 0.7}, mcp: {temperature: 0.7}}";
    let config = Loader::new(KEYS.iter().copied()).parse(yaml).unwrap();
    let extras = |task| json!(config.model(task, None).unwrap().unwrap().extra_body);
    assert_eq!(extras(ModelTask::Vision), json!({"temperature": 0.7}));
    assert_eq!(extras(ModelTask::Sampling), json!({}));
}

#[test]
fn an_address_follows_the_key_and_a_model_that_needs_another_api_is_refused() {
    let key = ["sk", "kimi", "1"].join("-");
    let chosen = choose(&[("KIMI_API_KEY", &key)], "model: {provider: kimi-coding, default: m}");
    assert_eq!(chosen, format!("https://api.kimi.com/coding/v1 m {key}"));
    let refusal = choose(&[], "model: {provider: opencode-zen, default: claude-x, api_key: k}");
    assert!(refusal.contains("does not serve 'claude-x'"), "{refusal}");
}

#[test]
fn extra_headers_and_the_reasoning_effort_are_sent() {
    let yaml = "model: {provider: near, default: m, extra_headers: {A: 1}, reasoning_effort: High}
providers: {near: {base_url: 'http://a', extra_headers: {B: 2}}}";
    let config = Loader::new([("A", "")]).parse(yaml).unwrap();
    let mut found = config.model(ModelTask::Vision, None).unwrap().unwrap();
    found.headers.sort();
    assert_eq!(
        json!([found.headers, found.extra_body]),
        json!([[["A", "1"], ["B", "2"]], {"reasoning_effort": "high"}])
    );
}
