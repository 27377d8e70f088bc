//! A server that runs as our child.

mod child;
mod command;

pub use command::Command;
