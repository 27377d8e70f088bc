//! Scripts on a registry of small tools. The command's tests run them on Chromium and MCP servers.

mod calls;
mod harness;
mod language;
mod limits;
