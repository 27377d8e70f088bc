//! `serve`: its first list, what it holds while idle, and what it adds to a call.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use hermes_testkit::{Home, npm_program};
use serde_json::{Value, json};

use super::measure::{Target, race, row};
use crate::shell::{Checked, command};

const COPIES: usize = 20;
const CALLS: u32 = 5000;

pub(super) fn run(home: &Home, echo: &str) -> Result<()> {
    let everything = json!({"command": npm_program("mcp-server-everything")});
    home.set_servers((0..COPIES).map(|copy| (format!("s{copy}"), everything.clone())).collect());
    // The most that each contestant has held: megabytes, and children.
    let mut held = [(0.0_f64, 0); 2];
    let [cold, warm] = race(3, |contestant| {
        if contestant == 0 {
            let _ = std::fs::remove_dir_all(home.path().join("hermes-tools/catalogues"));
        }
        let start = Instant::now();
        let mut host = Host::start(home.command(&["serve"]))?;
        let list = host.ask("tools/list", &json!({}))?;
        let time = start.elapsed();
        let names =
            list["tools"].as_array().into_iter().flatten().filter_map(|it| it["name"].as_str());
        let echoes = names.filter(|name| name.ends_with("_echo")).count();
        ensure!(echoes == COPIES, "the list has {echoes} of {COPIES} servers: {}", list["_meta"]);
        let (megabytes, children) = host.holdings()?;
        held[contestant] = (held[contestant].0.max(megabytes), held[contestant].1.max(children));
        Ok(time.as_secs_f64() * 1000.0)
    })?;
    let [(cold_size, cold_children), (size, children)] = held;
    row("first list, 20 servers", "ms", warm, "no catalogue", cold, Target::Faster(50.0));
    row("memory after it", "MB", size, "no catalogue", cold_size, Target::AtMost(0.0, 25.0));
    row(
        "child processes after it",
        "",
        children as f64,
        "no catalogue",
        cold_children as f64,
        Target::AtMost(0.0, 0.0),
    );

    home.set_servers(json!({"echo": {"command": echo}}));
    let mut hosts = [
        (Host::start(home.command(&["serve"]))?, "mcp_echo_echo"),
        (Host::start(home.other_command(echo))?, "echo"),
    ];
    let [through, direct] = race(7, |contestant| {
        let (host, name) = &mut hosts[contestant];
        let (params, start) =
            (json!({"name": name, "arguments": {"text": "pelican"}}), Instant::now());
        for _ in 0..CALLS {
            let result = host.ask("tools/call", &params)?;
            ensure!(result["content"][0]["text"] == "pelican", "the call gave {result}");
        }
        Ok((start.elapsed() / CALLS).as_secs_f64() * 1e6)
    })?;
    row("a call through serve", "µs", through, "direct", direct, Target::AtMost(3.0, 0.0));
    Ok(())
}

/// A legacy host on stdio, with one request in flight.
struct Host {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Host {
    fn start(mut server: Command) -> Result<Self> {
        let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?);
        let mut host = Self { child, output };
        host.ask("initialize", &json!({"protocolVersion": "2025-11-25", "capabilities": {}}))?;
        host.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(host)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no pipe")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line)?;
            let mut message: Value = serde_json::from_str(&line)?;
            if message["id"] == 1 {
                return Ok(message["result"].take());
            }
        }
    }

    /// The resident megabytes of the server and its children, and how many those are.
    fn holdings(&self) -> Result<(f64, usize)> {
        let id = self.child.id().to_string();
        let sizes = command("ps", &["-o", "rss=", "-p", &id, "--ppid", &id]).read()?;
        let sizes: Vec<f64> = sizes.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok((sizes.iter().sum::<f64>() / 1024.0, sizes.len() - 1))
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}
