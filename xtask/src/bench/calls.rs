//! MCP calls: from the command line, and from a program.

use std::process::{Command, Stdio};

use anyhow::Result;
use hermes_testkit::{Background, npm_program, reserve_port};
use serde_json::json;

use super::chart::Comparison;
use super::measure::{Target, cost, race, race_commands, row};
use super::{Bench, node_peer, release};
use crate::shell::{Checked, command};

pub(super) fn commands(bench: &Bench) -> Result<Comparison> {
    let home = bench.home();
    let (echo, everything) = (json!({"command": bench.echo}), npm_program("mcp-server-everything"));
    home.set_servers(json!({"echo": echo, "every": {"command": everything}}));
    let peers_servers =
        json!({"echo": echo, "every": {"command": everything, "lifecycle": "keep-alive"}});
    home.write("peer.json", json!({"mcpServers": peers_servers, "imports": []}).to_string());
    let mcporter = |args: &[&str]| {
        node_peer(&home, "peers", "mcporter", &[&["--config", "peer.json"], args].concat())
    };

    let ours = || home.command(&["mcp", "call", "echo", "echo", "text=pelican"]);
    let theirs = || mcporter(&["call", "echo.echo", "text=pelican"]);
    let inspecting = [
        "--cli",
        &bench.echo,
        "--method",
        "tools/call",
        "--tool-name",
        "echo",
        "--tool-arg",
        "text=pelican",
    ];
    let [us, them, inspector] = race_commands(
        11,
        "pelican",
        [ours(), theirs()?, node_peer(&home, "checkers", "mcp-inspector", &inspecting)?],
    )?;
    row("one-shot call", "ms", us, "mcporter", them, Target::Faster(50.0));
    let headline =
        Comparison { work: "Call an MCP tool", ours: us, peer: "mcporter", theirs: them };
    row("one-shot call", "ms", us, "Inspector", inspector, Target::Faster(50.0));
    let mut bare = home.other_command(release("xtask-drivers", "rmcp-client", bench.builds)?);
    bare.args(["call", "echo", r#"{"text": "pelican"}"#, &bench.echo]);
    let [us, them] = race_commands(301, "pelican", [ours(), bare])?;
    row("one-shot call", "ms", us, "bare rmcp", them, Target::AtMost(2.0, 0.0));
    let script = home.command(&["run", "-e", "return 'pelican'"]);
    let [us, them] = race_commands(301, "pelican", [script, ours()])?;
    row("empty script", "ms", us, "one-shot call", them, Target::AtMost(1.0, 0.0));
    let mut released = home.other_command(&bench.first_release);
    released.args(ours().get_args());
    let [us, them] = race_commands(301, "pelican", [ours(), released])?;
    row("one-shot call", "ms", us, "0.1.0", them, Target::AtMost(1.1, 0.0));
    let [us, them] = [cost(&ours(), Stdio::null())?.1, cost(&theirs()?, Stdio::null())?.1];
    row("one-shot call, peak memory", "MB", us, "mcporter", them, Target::AtMost(0.0, 15.0));

    home.command(&["daemon", "start"]).read()?;
    mcporter(&["daemon", "start"])?.read()?;
    let ours = home.command(&["mcp", "call", "every", "echo", "message=pelican"]);
    let times =
        race_commands(11, "pelican", [ours, mcporter(&["call", "every.echo", "message=pelican"])?]);
    mcporter(&["daemon", "stop"])?.read()?;
    let [us, them] = times?;
    row("server-everything by daemon", "ms", us, "mcporter", them, Target::Faster(50.0));
    Ok(headline)
}

pub(super) fn library(bench: &Bench) -> Result<()> {
    let (ours, theirs) = (
        release("xtask-drivers", "load", bench.builds)?,
        release("xtask-drivers", "rmcp-client", bench.builds)?,
    );
    let port = reserve_port();
    let _server =
        Background::listening(Command::new(&bench.echo).args(["--http", &port.to_string()]), port);
    let url = format!("http://127.0.0.1:{port}/mcp");
    for (wire, server, calls, target) in
        [("stdio", &bench.echo, "20000", 1.1), ("HTTP", &url, "16000", 1.2)]
    {
        for in_flight in ["1", "32"] {
            let mut loads = [
                command(&ours, &[calls, in_flight, server]),
                command(&theirs, &["load", calls, in_flight, server]),
            ];
            let [us, them] = race(7, |contestant| Ok(loads[contestant].read()?.trim().parse()?))?;
            row(
                &format!("{wire}, {in_flight} in flight"),
                "per s",
                us,
                "rmcp",
                them,
                Target::AtLeast(target),
            );
        }
    }
    Ok(())
}
