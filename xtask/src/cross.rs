//! Type-checking for macOS from another system. Nothing is linked or run.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::setup;
use crate::shell::{Checked, command, heading, is_on_path};

const TARGET: &str = "aarch64-apple-darwin";
/// A standard library fits only the compiler that it was built with, so both come from one place.
const FROM_CONDA: [&str; 2] = ["rust=1.96.0", "rust-std-aarch64-apple-darwin=1.96.0"];

pub(crate) fn check() -> Result<()> {
    heading(TARGET);
    // Build scripts compile C even for a check, and Zig has the headers of macOS.
    let mut check = setup::cargo_zigbuild(&["check", "--target", TARGET], other_rust()?)?;
    check.args(["--locked", "--workspace", "--all-targets", "--all-features", "--keep-going"]);
    // A folder of its own, since other flags or another compiler would make the usual builds stale.
    check.args(["--target-dir", "target/cross"]).env("RUSTFLAGS", "--deny warnings").run()?;
    println!("the workspace and its tests type-check for {TARGET}");
    Ok(())
}

/// The folder with the programs of a Rust that knows the target, unless ours does or can learn it.
fn other_rust() -> Result<Option<PathBuf>> {
    let library = command("rustc", &["--print", "target-libdir", "--target", TARGET]).read()?;
    if PathBuf::from(library.trim()).is_dir() {
        return Ok(None);
    }
    match command("rustup", &["target", "add", TARGET]).read() {
        Ok(_) => Ok(None),
        Err(_) if is_on_path("micromamba") => {
            println!("rustup cannot add the target, so this uses Rust from conda-forge");
            setup::conda_install("rust-for-macos", &FROM_CONDA).map(Some)
        }
        Err(error) => {
            Err(error).context(format!("{TARGET} is missing, and needs rustup or micromamba"))
        }
    }
}
