//! The Python wheel. The binary is its one script, so no Python runs with the command.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hermes_testkit::workspace;

use super::{NAME, Release, SUMMARY, Tree, notices};
use crate::setup;
use crate::shell::{Checked, command};

pub(super) fn build(release: &Release, folder: &Path) -> Result<PathBuf> {
    let Release { binary, version, platform, notices } = release;
    let (tree, stem) = (Tree::new()?, format!("{}-{version}", NAME.replace('-', "_")));
    let tag = format!("py3-none-{}", platform.wheel_tag());
    let metadata = [
        "Metadata-Version: 2.4",
        &format!("Name: {NAME}"),
        &format!("Version: {version}"),
        &format!("Summary: {SUMMARY}"),
        concat!("License-Expression: ", env!("CARGO_PKG_LICENSE")),
        "License-File: LICENSE",
        &format!("License-File: {}", notices::FILE),
        "Description-Content-Type: text/markdown",
        "",
        &fs::read_to_string(workspace().join("README.md"))?,
    ];
    tree.copy(binary, &format!("{stem}.data/scripts/{NAME}"))?;
    tree.copy("LICENSE", &format!("{stem}.dist-info/licenses/LICENSE"))?;
    tree.write(&format!("{stem}.dist-info/licenses/{}", notices::FILE), notices)?;
    tree.write(&format!("{stem}.dist-info/METADATA"), &metadata.join("\n"))?;
    tree.write(
        &format!("{stem}.dist-info/WHEEL"),
        &format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n"),
    )?;
    let mut pack = command(setup::wheel_tools()?.join("wheel"), &["pack", "--dest-dir"]);
    pack.arg(folder).arg(tree.root()).read()?;
    Ok(folder.join(format!("{stem}-{tag}.whl")))
}
