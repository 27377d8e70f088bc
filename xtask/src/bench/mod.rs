//! Our speed beside the peers', measured in one run. Never part of CI's pass or fail.

mod browser;
mod calls;
mod chart;
mod gateway;
mod growth;
mod measure;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use hermes_testkit::{Home, tools_folder, workspace};

use crate::setup;
use crate::shell::{Checked, build, cargo, command, heading};

const FIRST_RELEASE: &str = "ec15170";
const PEERS: [&str; 2] = ["mcporter@0.12.3", "@playwright/cli@0.1.22"];

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Part {
    Commands,
    Library,
    Gateway,
    Browser,
    Redaction,
    Growth,
}

struct Bench {
    product: PathBuf,
    /// The command as it was released, which today's must keep up with.
    first_release: PathBuf,
    /// The native echo server.
    echo: String,
    builds: bool,
}

pub(crate) fn run(parts: &[Part], builds: bool) -> Result<()> {
    setup::for_tests()?;
    setup::npm_install(&tools_folder().join("peers"), &PEERS)?;
    if !std::path::Path::new(measure::TIME).exists() {
        setup::apt_install("time")?;
    }
    // First, since its build takes the place of ours.
    let first_release = first_release()?;
    let product = release("hermes-tools", "hermes-tools", builds)?;
    let bench = Bench {
        product,
        first_release,
        echo: release("hermes-testkit", "fixture-server", builds)?.display().to_string(),
        builds,
    };
    let mut headlines = Vec::new();
    for part in <Part as clap::ValueEnum>::value_variants()
        .iter()
        .filter(|part| parts.is_empty() || parts.contains(part))
    {
        heading(&format!("{part:?}").to_lowercase());
        match part {
            Part::Commands => headlines.push(calls::commands(&bench)?),
            Part::Library => calls::library(&bench)?,
            Part::Gateway => gateway::run(&bench.home(), &bench.echo)?,
            Part::Browser => headlines.extend(browser::run(&bench)?),
            Part::Redaction => cargo(&[
                "bench",
                "--quiet",
                "--locked",
                "--package",
                "hermes-redact",
                "--bench",
                "*",
            ])
            .run()?,
            Part::Growth => growth::run(&bench)?,
        }
    }
    // Only a whole run, so that the chart and the manual's tables show the same one.
    if parts.is_empty() { chart::write(&headlines) } else { Ok(()) }
}

fn release(package: &str, program: &str, builds: bool) -> Result<PathBuf> {
    if !builds {
        return Ok(workspace().join("target/release").join(program));
    }
    build(program, &["--quiet", "--release", "--package", package, "--bin", program])
}

/// Builds release 0.1.0 from the history, once.
fn first_release() -> Result<PathBuf> {
    let (target, folder) = (workspace().join("target"), workspace().join("target/first-release"));
    setup::once(&folder, &[FIRST_RELEASE], || {
        let archive = folder.join("source.tar");
        command("git", &["archive", FIRST_RELEASE, "--output"]).arg(&archive).run()?;
        command("tar", &["xf"]).arg(&archive).current_dir(&folder).run()?;
        let mut build = cargo(&["build", "--quiet", "--locked", "--release", "-p", "hermes-tools"]);
        build.arg("--target-dir").arg(&target).current_dir(&folder).run()?;
        Ok(std::fs::rename(target.join("release/hermes-tools"), folder.join("hermes-tools"))?)
    })?;
    Ok(folder.join("hermes-tools"))
}

impl Bench {
    fn home(&self) -> Home {
        Home::new(&self.product)
    }
}

/// A peer from npm, run in `home` on a Node that is new enough for it.
fn node_peer(home: &Home, folder: &str, name: &str, args: &[&str]) -> Result<Command> {
    let mut node = home.other_command(setup::recent_node()?);
    node.arg(tools_folder().join(folder).join("node_modules/.bin").join(name))
        .args(args)
        .env("NO_UPDATE_NOTIFIER", "1");
    Ok(node)
}
