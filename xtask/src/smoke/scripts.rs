//! One job as a script: a paged table of DataTables goes into a file, through server-filesystem.

use hermes_testkit::{Home, Running, npm_program};
use serde_json::{Value, json};

use super::apps::{App, orders};
use super::{Options, Test};

pub(super) const TESTS: &[Test] = &[("a script, through `run` and through `serve`", export)];

const SCRIPT: &str = "const rows = [];
await page.goto(args.url);
do rows.push(...await page.read('css=table', 'json'));
while (await page.has('text=Next') && await page.click('text=Next'));
await tools.mcp_files_write_file({path: 'orders.json', content: JSON.stringify(rows)});
return rows.length;";

/// A host that counts the characters which its model would read and write.
struct Host {
    server: Running,
    calls: usize,
    read: usize,
    written: usize,
}

impl Host {
    fn start(home: &Home, flags: &[&str]) -> Self {
        Self { server: home.start(&[&["serve"], flags].concat()), calls: 0, read: 0, written: 0 }
    }

    fn call(&mut self, name: &str, arguments: Value) -> String {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let params = json!({"name": name, "arguments": arguments, "_meta": meta});
        self.server
            .send(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        let reply = std::iter::repeat_with(|| self.server.receive())
            .find(|it| it["id"] == 1)
            .expect("a reply");
        assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        let text = reply["result"]["content"][0]["text"].as_str().expect("text").to_owned();
        self.calls += 1;
        self.read += text.chars().count();
        self.written += arguments.to_string().chars().count();
        text
    }

    fn finish(self, way: &str) -> usize {
        println!(
            "     {way}: {} calls, {} characters read, {} written",
            self.calls, self.read, self.written
        );
        self.server.finish().ok();
        self.read
    }
}

fn export(home: Home, _: &Options) {
    let (app, file) = (App::start(), home.path().join("orders.json"));
    let url = app.0.url("/table");
    home.set_servers(
        json!({"files": {"command": npm_program("mcp-server-filesystem"), "args": [home.path()]}}),
    );
    let check_and_remove = || {
        let saved = std::fs::read(&file).expect("the file");
        assert_eq!(serde_json::from_slice::<Value>(&saved).expect("JSON"), orders());
        std::fs::remove_file(&file).expect("the file is ours");
    };
    home.write("export.js", SCRIPT);
    assert_eq!(home.run(&["run", "export.js", &format!("url={url}")]).ok(), "250\n");
    check_and_remove();
    home.browser(&["close"]).ok();

    let mut host = Host::start(&home, &["--lazy"]);
    assert_eq!(host.call("run_script", json!({"code": SCRIPT, "args": {"url": url}})), "250");
    check_and_remove();
    let as_script = host.finish("as a script");

    // The shortest way in single calls: no snapshot, and the number of pages is known.
    let (mut host, mut rows) = (Host::start(&home, &[]), Vec::new());
    host.call("browser_navigate", json!({"url": url, "snapshot": false}));
    for page in 1..=10 {
        let table = host.call("browser_read", json!({"ref": "css=table", "format": "json"}));
        rows.extend(serde_json::from_str::<Vec<Value>>(&table).expect("rows"));
        if page < 10 {
            host.call("browser_click", json!({"ref": "text=Next"}));
        }
    }
    host.call(
        "mcp_files_write_file",
        json!({"path": "orders.json", "content": Value::from(rows).to_string()}),
    );
    check_and_remove();
    assert!(host.finish("step by step") > as_script * 100);
}
