//! The licences of the libraries in the binary, most of which ask to be passed on with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::NAME;
use crate::shell::{Checked, cargo};

pub(super) const FILE: &str = "THIRD-PARTY-NOTICES.txt";

/// Each different text once, under the crates that come with it.
pub(super) fn gather(target: &str) -> Result<String> {
    let mut tree = cargo(&["tree", "--locked", "--package", NAME, "--target", target]);
    let linked = tree.args(["--edges=normal,no-proc-macro", "--prefix=none"]).read()?;
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", target];
    let metadata: Value = serde_json::from_str(&cargo(&metadata).read()?)?;

    let mut users = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let field = |key| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        let is_ours = package["source"].is_null();
        if is_ours || !linked.lines().any(|line| line.trim_end_matches(" (*)") == name) {
            continue;
        }
        let mut texts = licences_in(&Path::new(field("manifest_path")).with_file_name(""))?;
        if texts.is_empty() {
            texts.push("These come with no licence file.".into());
        }
        for text in texts {
            users.entry(text).or_default().push(format!("{name} ({})", field("license")));
        }
    }
    let section = |(text, crates): (String, Vec<String>)| {
        format!("{}\n{}\n\n{text}\n\n", "=".repeat(80), crates.join("\n"))
    };
    Ok(users.into_iter().map(section).collect())
}

/// Also those in subfolders, where a crate keeps the C library that it builds.
fn licences_in(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_dir() {
            texts.extend(licences_in(&path)?);
        } else if ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
            texts.push(String::from_utf8_lossy(&fs::read(&path)?).trim().to_owned());
        }
    }
    Ok(texts)
}
