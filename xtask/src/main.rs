//! Set-up, checks, smoke tests and benchmarks.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]

mod bench;
mod ci;
mod conformance;
mod cross;
mod demo;
mod dist;
mod invariants;
mod package;
mod setup;
mod shell;
mod smoke;

use anyhow::Result;
use clap::Parser;

/// Tasks for working on hermes-tools
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install what the tests need, under target/tools
    Setup,
    /// Set up, then show the three main commands working
    Demo,
    /// Set up, then run every check and test
    Ci,
    /// Check the dependencies between crates, and that each library builds alone
    Invariants,
    /// Drive the built binary against real servers and a real browser
    Smoke(smoke::Options),
    /// Run the official MCP conformance suite against our client and our server
    Conformance {
        /// Run only the scenarios whose title contains this
        filter: Option<String>,
    },
    /// Make 100,000 calls while the server is killed 50 times
    Soak,
    /// Verify every published crate's package, and build its README's example alone
    Package,
    /// Build an archive, a Python wheel and npm packages for this machine, under target/dist
    Dist(dist::Options),
    /// Type-check the workspace and its tests for macOS on ARM
    Cross,
    /// Measure speed and memory beside the peers
    Bench {
        /// Run only these parts
        parts: Vec<bench::Part>,
        /// Use the programs in target/release as they are
        #[arg(long)]
        no_build: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup => setup::for_tests(),
        Task::Demo => demo::run(),
        Task::Ci => ci::run(),
        Task::Invariants => invariants::check(),
        Task::Smoke(options) => smoke::run(&options),
        Task::Conformance { filter } => conformance::run(&filter.unwrap_or_default()),
        Task::Soak => ci::soak(),
        Task::Package => package::check(),
        Task::Dist(options) => dist::run(&options),
        Task::Cross => cross::check(),
        Task::Bench { parts, no_build } => bench::run(&parts, !no_build),
    }
}
