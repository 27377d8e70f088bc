//! Sampling, summaries and vision on a live model. Even a tiny one passes, since only structure is checked.

use hermes_testkit::{Home, npm_program, sampling_server, site};
use serde_json::{Value, json};

use super::{Options, Test};

#[derive(Debug, Default, clap::Args)]
pub(super) struct LiveModel {
    /// Also test with the OpenAI-compatible endpoint at this base URL; its key is $MODEL_API_KEY
    #[arg(long, value_name = "URL")]
    pub(super) model_url: Option<String>,
    /// The name of that model
    #[arg(long, value_name = "NAME", requires = "model_url")]
    model_name: Option<String>,
}

impl LiveModel {
    /// The `model` section of a configuration.
    pub(super) fn section(&self) -> Value {
        let name = self.model_name.as_deref().unwrap_or("default");
        let key = std::env::var("MODEL_API_KEY").ok();
        json!({"base_url": self.model_url, "default": name, "api_key": key})
    }
}

pub(super) const TESTS: &[Test] = &[
    ("live model: sampling for server-everything", everything),
    ("live model: sampling for the Python SDK", python),
    ("live model: a tool round", tool_round),
    ("live model: a summary", summary),
    ("live model: vision", vision),
];

/// Calls a tool that samples `times` times, and gives its result.
fn call(home: &Home, options: &Options, args: &[&str], times: usize) -> Value {
    let ([python, script], sampling) = (sampling_server(), json!({"timeout": 120}));
    let servers = json!({
        "every": {"command": npm_program("mcp-server-everything"), "sampling": sampling},
        "python": {"command": python, "args": [script], "sampling": sampling},
    });
    home.write(
        "config.yaml",
        json!({"model": options.live.section(), "mcp_servers": servers}).to_string(),
    );
    let run = home.run(&[&["mcp", "call", "--json"], args].concat());
    assert_eq!((run.code, run.stderr.matches("sampling: server").count()), (0, times), "{run}");
    print!("{}", run.stderr);
    run.json()
}

fn assert_text(reply: &Value) {
    assert!(reply["content"]["text"].as_str().is_some_and(|text| !text.is_empty()), "{reply}");
    assert!(reply["stopReason"] == "endTurn" || reply["stopReason"] == "maxTokens", "{reply}");
}

fn everything(home: Home, options: &Options) {
    let result = call(
        &home,
        options,
        &["every", "trigger-sampling-request", "prompt=Name a colour.", "maxTokens=40"],
        1,
    );
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    assert_text(
        &serde_json::from_str(&text[text.find('{').unwrap_or(0)..])
            .expect("the server shows our result"),
    );
}

fn python(home: Home, options: &Options) {
    assert_text(
        &call(&home, options, &["python", "complete", "prompt=Name a colour."], 1)["structuredContent"],
    );
}

fn tool_round(home: Home, options: &Options) {
    let result = call(
        &home,
        options,
        &["python", "tool_round", "prompt=What is 40 + 2? Use the add tool."],
        2,
    );
    assert_eq!(result["structuredContent"]["sums"][0], 42, "{result}");
    assert_text(&result["structuredContent"]["reply"]);
}

/// Opens `page`, and gives the result of a browser command on it.
fn browse(home: &Home, options: &Options, page: &str, args: &[&str]) -> Value {
    let slow = json!({"vision": {"timeout": 900}, "web_extract": {"timeout": 900}});
    let config = json!({"model": options.live.section(), "auxiliary": slow});
    home.write("config.yaml", config.to_string());
    let site = site(&[("/", page)]);
    home.browser(&["navigate", &site.url("/")]).ok();
    home.browser(&[args, &["--json"]].concat()).json()
}

fn summary(home: Home, options: &Options) {
    let page =
        "<p>The committee met again and discussed the weather at considerable length.".repeat(450);
    let result = browse(
        &home,
        options,
        &format!("{page}<button>Leave</button>"),
        &["snapshot", "--task", "Leave"],
    );
    assert_eq!(result["summarized"], true, "{}", result["warnings"]);
}

fn vision(home: Home, options: &Options) {
    let result = browse(
        &home,
        options,
        "<body style='background:red'>",
        &["vision", "What colour is this?"],
    );
    assert!(result["analysis"].is_string(), "{result}");
    println!("vision: {}", result["analysis"]);
}
