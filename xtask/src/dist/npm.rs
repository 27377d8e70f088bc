//! The npm packages: a launcher, and one with the binary. npm picks that one from the launcher's
//! optional dependencies by its `os` and `cpu`, so nothing has to run at installation.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::platform::System;
use super::{NAME, Release, SUMMARY, Tree, notices};
use crate::shell::{Checked, command};

/// Those that the release workflow builds.
const PLATFORMS: [&str; 4] = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];

pub(super) fn build(release: &Release, folder: &Path) -> Result<[PathBuf; 2]> {
    let Release { binary, version, platform, notices } = release;

    let launcher = Tree::new()?;
    launcher.copy("packaging/npm/launcher.js", "launcher.js")?;
    launcher.copy("README.md", "README.md")?;
    let binaries = PLATFORMS.map(|platform| (format!("{NAME}-{platform}"), json!(version)));
    let launcher_manifest = json!({
        "name": NAME,
        "description": SUMMARY,
        "bin": {NAME: "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": Map::from_iter(binaries),
    });

    let (native, (os, cpu)) = (Tree::new()?, platform.in_node());
    native.copy(binary, &format!("bin/{NAME}"))?;
    native.write(notices::FILE, notices)?;
    let mut native_manifest = json!({
        "name": format!("{NAME}-{os}-{cpu}"),
        "description": format!("The binary of {NAME} for {platform}"),
        "os": [os],
        "cpu": [cpu],
        // Yarn would otherwise keep it in a zip file, from where it cannot run.
        "preferUnplugged": true,
    });
    if platform.system == System::Linux {
        native_manifest["libc"] = json!(["glibc"]);
    }

    let pack = |tree: Tree, mut manifest: Value| -> Result<PathBuf> {
        manifest["version"] = json!(version);
        manifest["license"] = json!(env!("CARGO_PKG_LICENSE"));
        tree.write("package.json", &format!("{manifest:#}\n"))?;
        tree.copy("LICENSE", "LICENSE")?;
        let mut npm = command("npm", &["pack", "--offline", "--silent", "--pack-destination"]);
        Ok(folder.join(npm.arg(folder).current_dir(tree.root()).read()?.trim()))
    };
    Ok([pack(launcher, launcher_manifest)?, pack(native, native_manifest)?])
}
