//! Fixture servers and the command-line harness for this workspace's tests.
//!
//! The fixtures write raw bytes and share no protocol code with the product, so that a bug cannot
//! agree with itself. Everything here panics on failure, as a test should.

mod browser;
mod cloud;
mod fixture;
mod home;
mod http;
mod ports;
mod process;
mod shop;
mod tools;
mod well_behaved;

pub use browser::{Chromium, html, ref_in, site};
pub use cloud::{Cloud, Vendor};
pub use fixture::Fixture;
pub use home::{Home, Run, Running};
pub use http::{HttpServer, Reply, Request};
pub use ports::reserve_port;
pub use process::{Background, is_alive, send_signal, wait_until};
pub use shop::Shop;
pub use tools::{
    chromium_program, modern_server, npm_program, sampling_server, tools_folder, workspace,
};
pub use well_behaved::WellBehavedServer;
