//! Every check and test.

use anyhow::Result;
use hermes_testkit::{tools_folder, workspace};

use crate::shell::{Checked, cargo, command, heading, test_build};
use crate::{conformance, dist, invariants, setup, smoke};

pub(crate) fn run() -> Result<()> {
    setup::for_tests()?;

    heading("format and lints");
    cargo(&["fmt", "--all", "--check"]).run()?;
    cargo(&["fmt", "--check", "--manifest-path", "fuzz/Cargo.toml"]).run()?;
    cargo(&[
        "clippy",
        "--locked",
        "--workspace",
        "--all-targets",
        "--all-features",
        "--",
        "--deny",
        "warnings",
    ])
    .run()?;
    cargo(&[
        "clippy",
        "--manifest-path",
        "fuzz/Cargo.toml",
        "--target-dir",
        "target",
        "--",
        "--deny",
        "warnings",
    ])
    .run()?;
    lint_scripts()?;
    command(setup::cargo_deny()?, &["--locked", "check", "licenses", "bans"]).run()?;
    cargo(&["doc", "--locked", "--workspace", "--all-features", "--no-deps", "--lib"])
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;

    invariants::check()?;

    heading("tests");
    cargo(&["test", "--locked", "--workspace", "--all-features", "--no-fail-fast"])
        .env("INSTA_UPDATE", "no")
        .run()?;

    smoke::run(&smoke::Options::default())?;
    dist::check_test_build()?;
    conformance::run("")?;
    soak()?;
    heading("all checks passed");
    Ok(())
}

pub(crate) fn soak() -> Result<()> {
    heading("soak");
    if !cfg!(target_os = "linux") {
        println!("skipped: it counts descriptors and memory in Linux's /proc");
        return Ok(());
    }
    command(test_build("soak")?, &[]).run()
}

fn lint_scripts() -> Result<()> {
    const PYTHON_SOURCES: &str = "crates/testkit/servers";
    const SCRIPTS: [&str; 3] = ["crates/browser-cdp/js", "crates/script/js", "packaging/npm"];
    const APPS: &str = "xtask/apps";
    let python = |program: &str, args: &[&str]| {
        command(tools_folder().join("python/bin").join(program), args).arg(PYTHON_SOURCES).run()
    };
    python("ruff", &["check", "--no-cache", APPS])?;
    python("ruff", &["format", "--check", "--no-cache", APPS])?;
    python("mypy", &["--strict", "--cache-dir", "target/mypy"])?;
    for folder in SCRIPTS {
        node(folder, "tsc", &["-p", "."])?;
    }
    for folder in SCRIPTS.into_iter().chain([APPS]) {
        node(folder, "eslint", &["--max-warnings", "0", "."])?;
    }
    command("shellcheck", &[".ci/run"]).run()
}

fn node(folder: &str, linter: &str, args: &[&str]) -> Result<()> {
    let modules = setup::linters().join("node_modules");
    let mut node = command(setup::recent_node()?, &[]);
    node.arg(modules.join(".bin").join(linter)).args(args);
    node.env("NODE_PATH", &modules).current_dir(workspace().join(folder)).run()
}
