#![doc = include_str!("../README.md")]

mod blocklist;
mod browser;
mod chromium;
mod command;
mod connection;
mod console;
mod downloads;
mod error;
mod events;
mod keys;
mod launch;
mod outcome;
mod page;
mod policy;
mod profile;
mod proxy;
mod reformatting;
mod scripts;
mod state;

pub use chromium::{Chromium, Remote};
pub use command::{Command, Data, DialogAnswer, DialogPolicy, Difference, Reply, Request, Target};
pub use console::{ConsoleLog, ConsoleMessage};
pub use downloads::keep_download;
pub use error::{Error, ErrorKind};
pub use keys::Chord;
pub use launch::Launch;
pub use outcome::{Dialog, Image, Outcome, Tab};
pub use policy::{Guard, Resolver, UrlPolicy, parse_url};
pub use reformatting::is_reformatted;
pub use scripts::evaluation;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
