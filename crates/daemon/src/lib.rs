#![doc = include_str!("../README.md")]

mod connection;
mod listener;
mod place;
mod wire;

pub use connection::Connection;
pub use listener::{Listener, Request};
pub use place::Daemon;
