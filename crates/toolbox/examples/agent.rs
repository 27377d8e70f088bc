//! The user's MCP servers and the browser, for a program without async. With no arguments it lists them.
//!
//!     cargo run --example agent -- mcp_files_list_directory '{"path": "/tmp"}'

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]

use hermes_toolbox::{Dialect, Toolbox};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tools = Toolbox::from_env()?.blocking()?;
    let context = tools.toolbox().context().with_session("example");

    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [name, arguments] = &args[..] {
        let output = tools.call(name, serde_json::from_str(arguments)?, &context)?;
        println!("{}", output.to_json(tools.toolbox().attachments()));
    } else {
        let listing = tools.list(&["all"], &context)?;
        listing.failures.iter().for_each(|failure| eprintln!("warning: {failure}"));
        listing.tools.iter().for_each(|tool| println!("{}", tool.definition(Dialect::OpenAi)));
    }
    Ok(())
}
