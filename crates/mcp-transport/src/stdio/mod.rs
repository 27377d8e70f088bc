//! A server that runs as our child.

mod child;
mod command;
mod group;

pub use command::Command;
