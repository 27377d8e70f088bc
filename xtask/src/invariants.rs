//! The first three invariants of ARCHITECTURE.md.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hermes_testkit::workspace;
use serde_json::Value;

use crate::shell::{Checked, cargo, heading};

/// Each library, with the workspace crates that it may depend on beside the [`PLUMBING`].
const MAY_USE: [(&str, &[&str]); 18] = [
    ("browser-cdp", &["browser-snapshot", "redact"]),
    (
        "browser-cli-bridge",
        &[
            "browser-cdp",
            "browser-providers",
            "browser-snapshot",
            "chat-model",
            "redact",
            "tool-registry",
        ],
    ),
    ("browser-providers", &["redact"]),
    ("browser-snapshot", &["redact"]),
    ("chat-model", &["redact"]),
    ("config", &["redact"]),
    ("http", &["redact"]),
    ("mcp-client", &["mcp-transport", "redact", "tool-registry"]),
    ("mcp-oauth", &["mcp-transport", "redact"]),
    ("mcp-sampling", &["chat-model", "redact"]),
    ("mcp-server", &["mcp-transport", "redact", "tool-registry"]),
    ("mcp-transport", &["redact"]),
    ("os", &[]),
    ("redact", &[]),
    ("script", &["tool-registry"]),
    ("testkit", &[]),
    ("tool-registry", &[]),
    (
        "toolbox",
        &[
            "browser-cli-bridge",
            "chat-model",
            "config",
            "mcp-client",
            "mcp-oauth",
            "mcp-sampling",
            "mcp-server",
            "redact",
            "script",
            "tool-registry",
        ],
    ),
];
const PLUMBING: [&str; 2] = ["http", "os"];
/// os is the bottom, a snapshot does no I/O, and fixtures share no code with the product.
const WITHOUT_PLUMBING: [&str; 3] = ["browser-snapshot", "os", "testkit"];
/// The crates that may call what only Unix has. The tests' own tools are no part of the product.
const MAY_CALL_UNIX: [&str; 2] = ["os", "testkit"];
const UNIX_ONLY: [&str; 14] = [
    "os::unix",
    "os::fd",
    "os::linux",
    "net::unix",
    "signal::unix",
    "rustix",
    "libc::",
    "nix::",
    "UnixDatagram",
    "UnixListener",
    "UnixStream",
    ".process_group(",
    "cfg(unix)",
    "\"/proc/",
];
const FOR_PROGRAMS_ONLY: [&str; 2] = ["anyhow", "clap"];
/// Features that would change how every other crate of a program reads JSON.
const CONTAGIOUS_FEATURES: [&str; 2] = ["arbitrary_precision", "preserve_order"];

/// The packages of the workspace that have a library, as `cargo metadata` describes them.
pub(crate) fn libraries() -> Result<Vec<Value>> {
    let metadata: Value =
        serde_json::from_str(&cargo(&["metadata", "--no-deps", "--format-version=1"]).read()?)?;
    let is_crate =
        |package: &&Value| package["name"].as_str().is_some_and(|name| !name.starts_with("xtask"));
    let has_library =
        |package: &&Value| items(&package["targets"]).any(|target| target["kind"][0] == "lib");
    Ok(items(&metadata["packages"]).filter(is_crate).filter(has_library).cloned().collect())
}

pub(crate) fn check() -> Result<()> {
    heading("invariants");
    let libraries = libraries()?;
    libraries.iter().try_for_each(check_dependencies)?;
    check_unix_calls(&workspace().join("crates"))?;
    // A workspace build merges features, and so hides a missing one.
    for package in &libraries {
        let name = package["name"].as_str().unwrap_or_default();
        let features =
            package["features"].as_object().into_iter().flat_map(|features| features.keys());
        for feature in [""].into_iter().chain(features.map(String::as_str)) {
            cargo(&[
                "check",
                "--quiet",
                "--locked",
                "--lib",
                "--package",
                name,
                "--no-default-features",
                "--features",
                feature,
            ])
            .run()?;
        }
        println!("{name} keeps to its dependencies and builds alone");
    }
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn check_dependencies(package: &Value) -> Result<()> {
    let name = package["name"].as_str().unwrap_or_default();
    let row = MAY_USE.iter().find(|(short, _)| name.strip_prefix("hermes-") == Some(short));
    let (short_name, listed) =
        row.with_context(|| format!("{name} is not in the table of crates"))?;
    let plumbing: &[&str] = if WITHOUT_PLUMBING.contains(short_name) { &[] } else { &PLUMBING };
    let allowed = [listed, plumbing].concat();
    for dependency in
        items(&package["dependencies"]).filter(|dependency| dependency["kind"] != "dev")
    {
        let used = dependency["name"].as_str().unwrap_or_default();
        let is_allowed = used
            .strip_prefix("hermes-")
            .map_or(!FOR_PROGRAMS_ONLY.contains(&used), |short| allowed.contains(&short));
        ensure!(is_allowed, "{name} must not depend on {used}");
        for feature in items(&dependency["features"]).filter(|_| used == "serde_json") {
            ensure!(
                !CONTAGIOUS_FEATURES.iter().any(|banned| feature == banned),
                "{name} must not turn on serde_json's {feature}"
            );
        }
    }
    Ok(())
}

/// Refuses a Unix-only call in the source of any crate under `crates` but os.
fn check_unix_calls(crates: &Path) -> Result<()> {
    let mut found = Vec::new();
    for entry in fs::read_dir(crates)? {
        let folder = entry?.path();
        if folder.is_dir() && !MAY_CALL_UNIX.iter().any(|name| folder.ends_with(name)) {
            find_unix_calls(&folder.join("src"), &mut found)?;
        }
    }
    ensure!(found.is_empty(), "Unix-only calls belong in crates/os:\n{}", found.join("\n"));
    println!("only hermes-os makes Unix-only calls");
    Ok(())
}

fn find_unix_calls(path: &Path, found: &mut Vec<String>) -> Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            find_unix_calls(&entry?.path(), found)?;
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        for (index, line) in fs::read_to_string(path)?.lines().map(str::trim).enumerate() {
            if !line.starts_with("//") && UNIX_ONLY.iter().any(|name| line.contains(name)) {
                found.push(format!("{}:{}: {line}", path.display(), index + 1));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_unix_call_is_refused_outside_os() {
        let check = |file: &str, code: &str| {
            let crates = tempfile::tempdir().unwrap();
            let file = crates.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, code).unwrap();
            check_unix_calls(crates.path()).is_ok()
        };
        for code in ["use std::os::unix::fs;", "command.process_group(0);", "rustix::io::read(a)"] {
            assert!(!check("config/src/edit/disk.rs", code), "{code}");
            assert!(check("os/src/files.rs", code) && check("cli/tests/it/main.rs", code));
            assert!(check("config/src/lib.rs", &format!("// {code}")));
        }
    }

    #[test]
    fn a_dependency_outside_the_table_is_refused() {
        let check = |dependency: Value| {
            check_dependencies(&json!({"name": "hermes-config", "dependencies": [dependency]}))
                .is_ok()
        };
        assert!(check(json!({"name": "hermes-redact"})));
        assert!(check(json!({"name": "hermes-os"})));
        assert!(check(json!({"name": "hermes-testkit", "kind": "dev"})));
        assert!(!check(json!({"name": "hermes-mcp-client"})));
        assert!(!check(json!({"name": "anyhow"})));
        assert!(!check(json!({"name": "serde_json", "features": ["preserve_order"]})));
    }
}
