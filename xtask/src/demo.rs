//! The three main commands, on a real server and a real browser, in a home of their own.

use anyhow::{Result, ensure};
use hermes_testkit::{Home, npm_program, ref_in, site};
use serde_json::json;

use crate::setup;
use crate::shell::{build, heading};

const FORM: &str = "<title>Tea club</title><h1>Join the tea club</h1>\
    <p>One tin a month, on <a href=/terms>these terms</a>.\
    <form action=/thanks><label>Name <input name=name></label>\
    <label>Tea <select name=tea><option>Sencha<option>Oolong</select></label>\
    <button>Sign Up</button></form>";

pub(crate) fn run() -> Result<()> {
    setup::for_demo()?;
    let home = Home::new(build("hermes-tools", &["--package", "hermes-tools"])?);
    home.set_servers(json!({"everything": {"command": npm_program("mcp-server-everything")}}));

    heading("one list of tools");
    show(&home, &["tools", "list"])?;

    heading("a call to a real MCP server");
    show(&home, &["mcp", "call", "everything", "get-sum", "a=40", "b=2"])?;

    heading("a form in a real browser");
    let site =
        site(&[("/", FORM), ("/thanks", "<title>Thanks</title><h1>You are on the list</h1>")]);
    let page = show(&home, &["browser", "snapshot", &site.url("/")])?;
    show(&home, &["browser", "type", &ref_in(&page, "Name"), "Ann"])?;
    show(&home, &["browser", "select", &ref_in(&page, "Tea"), "Oolong"])?;
    show(&home, &["browser", "click", &ref_in(&page, "Sign Up")])?;
    show(&home, &["browser", "snapshot"])?;
    show(&home, &["browser", "close"])?;
    Ok(())
}

/// Runs a command as a transcript, and gives its stdout.
fn show(home: &Home, args: &[&str]) -> Result<String> {
    println!("$ hermes-tools {}", shell_words::join(args));
    let run = home.run(args);
    print!("{}{}", run.stderr, run.stdout);
    ensure!(run.code == 0, "the command failed with exit code {}", run.code);
    Ok(run.stdout)
}
