//! The scripts of docs/recipes.md, as they stand there.

use std::fs::read_to_string;
use std::path::PathBuf;
use std::process::Command;

use hermes_testkit::{Home, HttpServer, Reply, html, workspace};
use serde_json::json;

use super::apps::App;
use super::{Options, Test};
use crate::shell::{Checked, test_build};

pub(super) const TESTS: &[Test] = &[
    ("recipe for a table", scrape),
    ("recipe for a report", report),
    ("recipe for two servers", chain),
    ("recipe for a gateway", gateway),
    ("recipe for CI", own_server),
    ("recipe for Rust", rust_agent),
];

/// The first block of code under a heading.
fn recipe(heading: &str) -> String {
    let page = read_to_string(workspace().join("docs/recipes.md")).expect("the page");
    let (_, section) = page.split_once(&format!("\n## {heading}")).expect("the heading");
    let block = section.split("```").nth(1).and_then(|block| block.split_once('\n'));
    block.expect("a block of code").1.to_owned()
}

/// Runs a recipe, with the binary on PATH.
fn shell(home: &Home, heading: &str) -> Command {
    let binary = PathBuf::from(home.command(&[]).get_program());
    home.write("recipe.sh", recipe(heading));
    let mut shell = home.other_command("sh");
    shell.args(["-c", r#"PATH="$0:$PATH" exec sh recipe.sh "$@""#]).arg(binary.with_file_name(""));
    shell
}

fn scrape(home: Home, _: &Options) {
    let app = App::start();
    let csv = shell(&home, "Scrape").arg(app.0.url("/table")).read().expect("it succeeds");
    let numbers: Vec<_> =
        csv.lines().map(|line| line.split(',').next().unwrap_or_default()).collect();
    let expected: Vec<_> =
        ["Order".into()].into_iter().chain((1..=250).map(|n| format!("{n:04}"))).collect();
    assert_eq!(numbers, expected);
    assert_eq!(home.browser(&["sessions", "--json"]).json()["sessions"], json!([]));
}

fn report(home: Home, _: &Options) {
    let password = format!("kettle{}", std::process::id());
    let form = format!("user=ann&password={password}");
    let site = HttpServer::start(move |request| match (&*request.path, request.header("cookie")) {
        ("/", _) if request.body == form.as_bytes() => {
            html("<a href=/report>Monthly report</a>").with_header("Set-Cookie", "in=1")
        }
        ("/report", Some("in=1")) => Reply::new(200, "text/csv", "month,total\n")
            .with_header("Content-Disposition", "attachment"),
        _ => html(
            "<form method=post><label>User <input name=user></label><label>Password <input name=password type=password></label><button>Go</button></form>",
        ),
    });
    let said = shell(&home, "Sign in").arg(site.url("/")).env("SHOP_PASSWORD", &password).read();
    assert!(!said.expect("it succeeds").contains(&password));
    assert_eq!(
        read_to_string(home.path().join("report.csv")).expect("the report"),
        "month,total\n"
    );
}

fn chain(home: Home, _: &Options) {
    let said = shell(&home, "Chain").read().expect("it succeeds");
    let rows = said.lines().filter_map(|line| line.split_once(": "));
    let cities: Vec<_> =
        rows.filter(|(_, degrees)| degrees.parse::<f64>().is_ok()).map(|(city, _)| city).collect();
    assert_eq!(cities, ["Chicago", "New York"], "{said}");
}

fn gateway(home: Home, _: &Options) {
    let listed = shell(&home, "Put all").read().expect("it succeeds");
    assert!(
        listed.contains("mcp_files_read_text_file") && !listed.contains("write_file"),
        "{listed}"
    );
}

fn own_server(home: Home, _: &Options) {
    shell(&home, "Smoke-test").arg("mcp-server-everything").read().expect("it succeeds");
    let noisy = shell(&home, "Smoke-test")
        .arg("sh -c 'echo Listening; exec mcp-server-everything'")
        .output();
    let noisy = noisy.expect("it starts");
    assert!(
        noisy.status.code() == Some(1)
            && String::from_utf8_lossy(&noisy.stdout).contains("Listening")
    );
}

fn rust_agent(home: Home, _: &Options) {
    let example =
        read_to_string(workspace().join("crates/toolbox/examples/agent.rs")).expect("the example");
    assert!(example.ends_with(&recipe("Give a Rust")), "the recipe is not the example");
    home.set_servers(json!({"demo": {"command": "mcp-server-everything"}}));
    let program = test_build("agent").expect("the example builds");
    let listed = home.other_command(&program).read().expect("it lists");
    assert!(listed.contains("\"browser_click\"") && listed.contains("\"mcp_demo_get_sum\""));
    let said =
        home.other_command(&program).args(["mcp_demo_get_sum", r#"{"a": 40, "b": 2}"#]).read();
    assert!(said.expect("it calls").contains("is 42"));
}
