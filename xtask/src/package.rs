//! That each published crate works outside this workspace.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hermes_testkit::workspace;
use serde_json::Value;

use crate::invariants::libraries;
use crate::shell::{Checked, cargo, heading};

pub(crate) fn check() -> Result<()> {
    heading("packages");
    let unpublished = ["hermes-testkit", "xtask", "xtask-drivers"].map(|name| ["--exclude", name]);
    // Cargo caches a packaged crate by this folder and its version. With the same folder twice,
    // it would verify each crate against the others as they were the first time.
    let fresh = tempfile::tempdir()?;
    cargo(&["package", "--quiet", "--locked", "--workspace", "--allow-dirty"])
        .args(unpublished.concat())
        .arg("--target-dir")
        .arg(fresh.path())
        // A package lacks the workspace's profile, and debug information only takes time.
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .run()?;
    libraries()?.iter().filter(|package| package["publish"].is_null()).try_for_each(build_example)
}

/// Builds the README's first example in a new project, which has no other crate of ours.
fn build_example(package: &Value) -> Result<()> {
    let name = package["name"].as_str().unwrap_or_default();
    let folder =
        Path::new(package["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
    let readme = fs::read_to_string(folder.join("README.md"))?;
    let block = readme
        .split_once("```rust")
        .and_then(|(_, rest)| rest.split_once('\n')?.1.split_once("```"));
    let (example, _) = block.with_context(|| format!("the README of {name} has no example"))?;

    let mut manifest = format!(
        "[package]\nname = \"example\"\nedition = \"2024\"\n\n[profile.dev]\ndebug = false\n\n[dependencies]\n{name} = {{ path = {folder:?} }}\n"
    );
    for (dependency, requirement) in
        [("serde_json", r#""1""#), ("tokio", r#"{ version = "1", features = ["full"] }"#)]
    {
        if example.contains(&format!("{dependency}::")) {
            manifest += &format!("{dependency} = {requirement}\n");
        }
    }
    let project = tempfile::tempdir()?;
    fs::create_dir(project.path().join("src"))?;
    fs::write(project.path().join("src/main.rs"), example)?;
    fs::write(project.path().join("Cargo.toml"), manifest)?;
    // The same versions and the same target folder, so that little is compiled again.
    fs::copy(workspace().join("Cargo.lock"), project.path().join("Cargo.lock"))?;
    cargo(&["build", "--quiet", "--target-dir"])
        .arg(workspace().join("target"))
        .current_dir(project.path())
        .run()?;
    println!("{name} is packaged, and its example builds alone");
    Ok(())
}
