//! The first two invariants of ARCHITECTURE.md.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Checked, cargo, heading};

/// Each library, with the workspace crates that it may depend on.
const MAY_USE: [(&str, &[&str]); 13] = [
    ("browser-cli-bridge", &["browser-providers", "chat-model", "redact", "tool-registry"]),
    ("browser-providers", &["redact"]),
    ("chat-model", &["redact"]),
    ("config", &["redact"]),
    ("daemon", &[]),
    ("mcp-client", &["mcp-transport", "redact", "tool-registry"]),
    ("mcp-oauth", &["mcp-transport", "redact"]),
    ("mcp-sampling", &["chat-model", "redact"]),
    ("mcp-server", &["mcp-transport", "redact", "tool-registry"]),
    ("mcp-transport", &["redact"]),
    ("redact", &[]),
    ("testkit", &[]),
    ("tool-registry", &[]),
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
    let (_, allowed) = row.with_context(|| format!("{name} is not in the table of crates"))?;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dependency_outside_the_table_is_refused() {
        let check = |dependency: Value| {
            check_dependencies(&json!({"name": "hermes-config", "dependencies": [dependency]}))
                .is_ok()
        };
        assert!(check(json!({"name": "hermes-redact"})));
        assert!(check(json!({"name": "hermes-testkit", "kind": "dev"})));
        assert!(!check(json!({"name": "hermes-mcp-client"})));
        assert!(!check(json!({"name": "anyhow"})));
        assert!(!check(json!({"name": "serde_json", "features": ["preserve_order"]})));
    }
}
