//! The built binary against real servers and a real browser.

mod apps;
mod browser;
mod mcp;
mod model;
mod recipes;
mod scripts;
mod serve;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Result, ensure};
use hermes_testkit::Home;

use crate::setup;
use crate::shell::{heading, test_build};

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// Run only the tests whose name contains this
    filter: Option<String>,
    /// Also rent a browser from each cloud service whose key is set, which costs money
    #[arg(long)]
    cloud: bool,
    #[command(flatten)]
    live: model::LiveModel,
}

/// A test with a fresh home. It fails by panicking.
type Test = (&'static str, fn(Home, &Options));

pub(crate) fn run(options: &Options) -> Result<()> {
    setup::for_tests()?;
    let binary = test_build("hermes-tools")?;
    heading("smoke tests");
    let live = if options.live.model_url.is_some() { model::TESTS } else { &[] };
    let cloud = if options.cloud { browser::live_tests()? } else { Vec::new() };
    let tests = [
        mcp::TESTS,
        serve::TESTS,
        browser::TESTS,
        apps::TESTS,
        scripts::TESTS,
        recipes::TESTS,
        live,
        &cloud,
    ]
    .concat();
    let (mut passed, mut failed) = (0, 0);
    for (name, test) in tests
        .iter()
        .filter(|(name, _)| name.contains(options.filter.as_deref().unwrap_or_default()))
    {
        let start = Instant::now();
        let is_good = catch_unwind(AssertUnwindSafe(|| test(Home::new(&binary), options))).is_ok();
        *if is_good { &mut passed } else { &mut failed } += 1;
        println!("{} {name} ({:.1?})", if is_good { "ok  " } else { "FAIL" }, start.elapsed());
    }
    println!("smoke: {passed} passed, {failed} failed");
    ensure!(failed == 0 && passed > 0, "the smoke tests did not pass");
    Ok(())
}
