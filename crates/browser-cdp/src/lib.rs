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
mod options;
mod outcome;
mod page;
mod policy;
mod profile;
mod proxy;
mod reformatting;
mod reply;
mod requests;
mod scripts;
mod sites;
mod state;
mod storage;
mod target;
mod trace;

pub use chromium::{Chromium, Remote};
pub use command::{Command, DialogAnswer, DialogPolicy, Request};
pub use console::{ConsoleLog, ConsoleMessage};
pub use downloads::keep_download;
pub use error::{Error, ErrorKind};
pub use keys::{Chord, Modifiers};
pub use launch::Launch;
pub use options::{Button, Click, Distance, Extraction, Reading, Shape, TabChange, Typing};
pub use outcome::{Dialog, Image, Outcome, Tab};
pub use policy::{Guard, Resolver, UrlPolicy, parse_url};
pub use reformatting::is_reformatted;
pub use reply::{Data, Difference, Reply};
pub use requests::{Exchange, Payload};
pub use scripts::evaluation;
pub use sites::{Hosts, SiteSecret};
pub use storage::StorageState;
pub use target::{Locator, Point, Target};
pub use trace::{Trace, WireMessage};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
