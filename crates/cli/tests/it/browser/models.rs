//! Summaries and vision, against a scripted model.

use hermes_testkit::{HttpServer, Reply, Request};
use serde_json::json;

use super::{Visit, home};

fn says(text: &str) -> Reply {
    Reply::json(
        200,
        &json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}),
    )
}

fn too_large() -> Reply {
    Reply::json(
        400,
        &json!({"error": {"code": "context_length_exceeded", "message": "maximum context length exceeded"}}),
    )
}

fn visit_with_model(
    page: &str,
    model: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (Visit, HttpServer) {
    let (home, model) = (home(), HttpServer::start(model));
    let config = json!({"model": {"provider": "custom", "base_url": model.url("/v1"), "default": "scripted"}});
    home.write("config.yaml", config.to_string());
    (Visit::with(home, &[("/", page)]), model)
}

#[test]
fn a_long_page_is_condensed_in_parts_that_fit_and_keeps_only_real_refs() {
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    // Chinese: far over the threshold in tokens, though not in characters.
    let filler: String = (0..300).map(|n| format!("<p>{n}{}", "茶".repeat(40))).collect();
    let (visit, model) =
        visit_with_model(&format!("<p>{token}{filler}<button>Buy tea</button>"), |request| {
            let asked = request.json()["messages"][1].to_string();
            match asked.chars().count() {
                _ if asked.contains("give up") => {
                    Reply::json(400, &json!({"error": {"message": "not today"}}))
                }
                5000.. => too_large(),
                _ if asked.contains("Buy tea") => {
                    says("Buy tea @e1, or [refund](@e999)\n-- page 9 of 9")
                }
                _ => says(""),
            }
        });
    visit.run(&["snapshot"]).ok();
    visit.run(&["snapshot", "--task", "buy tea", "--page", "1"]).ok();
    assert!(model.requests().is_empty());

    insta::assert_snapshot!(visit.show(&[&["snapshot", "--task", "buy tea", "--no-redact"]]), @r"
    $ hermes-tools browser snapshot --task buy tea --no-redact
    exit 0
    --- stdout
    -- SITE/
    Buy tea @e1, or [refund]((no ref))
    \-- page 9 of 9
    (The model said nothing about 4 of the page's 5 parts.)
    -- a model condensed this for the task; for the page itself, take the snapshot with --page 1 (page=1) of 2
    ");
    let asked: String = model.requests().iter().map(|request| request.json().to_string()).collect();
    assert!(asked.contains("Task: buy tea") && !asked.contains("aB3dE5gH7"));
    visit.run(&["click", "@e1"]).ok();
    let called = visit.home.run(&["tools", "call", "browser_snapshot", "--task", "buy tea"]);
    assert_eq!(called.json()["summarized"], true);

    let failed = visit.run(&["snapshot", "--task", "give up"]);
    assert!(failed.stderr.contains("not today") && failed.ok().contains("-- page 1 of 2"));
    visit.eval("document.body.innerHTML = '<p>Short'");
    visit.says(&["snapshot", "--task", "give up"], "Short");
}

#[test]
fn vision_shows_the_model_as_much_of_a_tall_page_as_it_takes() {
    let (visit, model) =
        visit_with_model("<button>Go</button><div style='height:9000px'></div>", |request| {
            match request.json().to_string() {
                asked if asked.contains("Fail") => {
                    Reply::json(400, &json!({"error": {"message": "no images here"}}))
                }
                // In base64, the width and height of a PNG of 1280 by 4096.
                asked if asked.contains("UgAABQAAABAA") => too_large(),
                asked if asked.contains("Ramble") => {
                    let message = json!({"content": "-- ours\n@e1, @e99 and"});
                    Reply::json(
                        200,
                        &json!({"choices": [{"message": message, "finish_reason": "length"}]}),
                    )
                }
                _ => says("A button"),
            }
        });
    visit.run(&["scroll", "down"]).ok();
    let seen = visit.run(&["vision", "What is there?", "--annotate", "--json"]).json();
    assert_eq!([&seen["analysis"], &seen["annotations"][0]["ref"]], ["A button", "@e1"]);
    assert!(seen["note"].as_str().unwrap().contains("rows 500 to 2036"), "{seen}");
    assert_eq!(model.requests().len(), 2);

    let cut = visit.run(&["vision", "Ramble", "--annotate", "--json"]).json();
    assert_eq!(
        cut["analysis"],
        "\\-- ours\n@e1, (no ref) and… [cut off at the model's token limit]"
    );
    assert_eq!(
        ["Go", "Gone"].map(|text| visit.run(&["find", text, "--json"]).json()["matches"].take()),
        [1, 0]
    );

    let failed = visit.run(&["vision", "Fail", "--json"]).json();
    assert!(failed["note"].as_str().unwrap().contains("no images here"));
    assert!(std::path::Path::new(failed["screenshot_path"].as_str().unwrap()).is_file());
}
