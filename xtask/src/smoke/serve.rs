//! `serve`, used by clients that are not ours: the official Inspector, the Python SDK, and rmcp.

use hermes_testkit::{
    Background, Home, HttpServer, Reply, modern_server, npm_program, reserve_port, workspace,
};
use serde_json::{Value, json};

use super::{Options, Test};
use crate::setup;
use crate::shell::{Checked, test_build};

pub(super) const TESTS: &[Test] = &[
    ("serve to the Inspector", inspector),
    ("serve to the Python client", python),
    ("serve to rmcp", rmcp),
];

/// Configures server-everything, and serves a page.
fn prepare(home: &Home) -> HttpServer {
    home.set_servers(json!({"every": {"command": npm_program("mcp-server-everything")}}));
    HttpServer::start(|_| Reply::new(200, "text/html", "<button>Served</button>"))
}

fn inspector(home: Home, _: &Options) {
    let page = prepare(&home);
    let inspect = |args: &[&str]| {
        let mut node = home.other_command(setup::recent_node().expect("Node 22"));
        node.arg(setup::checkers().join("node_modules/.bin/mcp-inspector"))
            .arg("--cli")
            .arg(home.command(&[]).get_program());
        node.args(["serve", "-e", &format!("HERMES_HOME={}", home.path().display())])
            .args(args)
            .read()
            .expect("the Inspector succeeds")
    };
    let listed = inspect(&["--method", "tools/list"]);
    assert!(listed.contains("browser_click") && listed.contains("mcp_every_get_sum"), "{listed}");
    assert!(
        inspect(&[
            "--method",
            "tools/call",
            "--tool-name",
            "mcp_every_get_sum",
            "--tool-arg",
            "a=40",
            "b=2"
        ])
        .contains("is 42")
    );
    assert!(inspect(&["--method", "resources/list"]).contains("demo://resource/static"));
    let read = inspect(&["--method", "resources/read", "--uri", "demo://resource/dynamic/text/7"]);
    assert!(read.contains("Resource 7"), "{read}");
    assert!(inspect(&["--method", "prompts/list"]).contains("\"args-prompt\""));
    let get =
        ["--method", "prompts/get", "--prompt-name", "args-prompt", "--prompt-args", "city=Oslo"];
    assert!(inspect(&get).contains("Oslo"));
    let url = format!("url={}", page.url("/"));
    assert!(
        inspect(&["--method", "tools/call", "--tool-name", "browser_navigate", "--tool-arg", &url])
            .contains("Served")
    );
    assert_eq!(
        home.run(&["browser", "sessions", "--json"]).json()["sessions"],
        json!([]),
        "a client's browser must end with it"
    );
}

fn python(home: Home, _: &Options) {
    let [python, modern] = modern_server();
    home.set_servers(json!({
        "every": {"command": npm_program("mcp-server-everything")},
        "modern": {"command": python, "args": [modern]},
    }));
    // The first run finds no catalogues, and the others start each server with a request.
    for (run, mode) in ["legacy", "auto", "legacy"].into_iter().enumerate() {
        let mut host = home.other_command(&python);
        host.arg(workspace().join("crates/testkit/servers/host.py")).arg(mode);
        let said = host.arg(home.command(&[]).get_program()).arg("serve").read();
        let said: Value = serde_json::from_str(&said.expect("the client succeeds")).expect("JSON");
        let expected = [
            ("tools", "mcp_modern_unlock"),
            ("resource", "demo://resource/static"),
            ("link", "demo://resource/dynamic"),
            ("templates", "{resourceId}"),
            ("prompt", "Oslo"),
            ("completion", "Engineering"),
            ("legacy question", "Ada"),
            ("modern question", "Hello, Ada"),
            ("sampling", "Sampled by the host"),
        ];
        // This server asks for roots once, when it likes, and a modern host answers only in a call.
        let roots = (mode == "legacy").then_some(("roots", "file:///project"));
        let instructions = (run > 0).then_some(("instructions", "MCP server 'every'"));
        for (what, part) in expected.into_iter().chain(roots).chain(instructions) {
            let got = said[what].as_str().unwrap_or_default();
            assert!(got.contains(part), "run {run}, {what}: {got}");
        }
    }
}

fn rmcp(home: Home, _: &Options) {
    let (page, port, token) =
        (prepare(&home), reserve_port(), format!("smoke{}", std::process::id()));
    let program = test_build("rmcp-client").expect("the rmcp client builds");
    let _server = Background::listening(
        &mut home.command(&["serve", "--http", &port.to_string(), "--token", &token]),
        port,
    );
    let (url, binary) = (
        format!("http://127.0.0.1:{port}/mcp"),
        home.command(&[]).get_program().to_string_lossy().into_owned(),
    );
    for (server, is_modern) in [
        (vec![&*binary, "serve"], false),
        (vec![&*binary, "serve"], true),
        (vec![&*url], false),
        (vec![&*url], true),
    ] {
        let ask = |args: &[&str]| {
            let mut client = home.other_command(&program);
            client
                .env("TOKEN", &token)
                .envs(is_modern.then_some(("MODERN", "1")))
                .args(args)
                .args(&server)
                .read()
                .expect("rmcp succeeds")
        };
        let call = |tool: &str, arguments: Value| ask(&["call", tool, &arguments.to_string()]);
        assert!(call("mcp_every_get_tiny_image", json!({})).contains("image/png"));
        assert!(ask(&["list"]).lines().any(|name| name == "mcp_every_echo"));
        assert!(call("browser_navigate", json!({"url": page.url("/")})).contains("Served"));
        if server.len() == 1 {
            // Only clients of the old era can be told apart.
            assert_eq!(call("browser_snapshot", json!({})).contains("Served"), is_modern);
        }
    }
}
