//! The official conformance suite, against our client and our server.

mod gateway;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use hermes_testkit::{Background, reserve_port};
use serde_json::Value;

use self::gateway::Gateway;
use crate::setup;
use crate::shell::{command, heading, test_build};

const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";
/// The scenarios of an extension belong to no revision.
const EXTENSION: &str = "extension";

/// A revision, a scenario, and the checks that must pass in it: a client that does nothing passes
/// some scenarios, with no checks.
type Scenario = (&'static str, &'static str, usize);

const CLIENT: &[Scenario] = &[
    (LEGACY, "initialize", 1),
    (LEGACY, "tools_call", 2),
    (LEGACY, "elicitation-sep1034-client-defaults", 5),
    (LEGACY, "sse-retry", 3),
    (MODERN, "tools_call", 2),
    (MODERN, "request-metadata", 7),
    (MODERN, "sep-2322-client-request-state", 5),
    (MODERN, "http-standard-headers", 9),
    (MODERN, "http-custom-headers", 18),
    (MODERN, "http-invalid-tool-headers", 12),
    (MODERN, "json-schema-ref-no-deref", 1),
    (LEGACY, "auth/metadata-default", 19),
    (LEGACY, "auth/metadata-var1", 19),
    (LEGACY, "auth/metadata-var2", 19),
    (LEGACY, "auth/metadata-var3", 19),
    (LEGACY, "auth/basic-cimd", 14),
    (LEGACY, "auth/scope-from-www-authenticate", 15),
    (LEGACY, "auth/scope-from-scopes-supported", 15),
    (LEGACY, "auth/scope-omitted-when-undefined", 15),
    (LEGACY, "auth/scope-step-up", 24),
    (LEGACY, "auth/scope-retry-limit", 19),
    (LEGACY, "auth/token-endpoint-auth-basic", 20),
    (LEGACY, "auth/token-endpoint-auth-post", 20),
    (LEGACY, "auth/token-endpoint-auth-none", 20),
    (LEGACY, "auth/pre-registration", 14),
    (MODERN, "auth/metadata-default", 18),
    (MODERN, "auth/metadata-var1", 18),
    (MODERN, "auth/metadata-var2", 18),
    (MODERN, "auth/metadata-var3", 18),
    (MODERN, "auth/basic-cimd", 12),
    (MODERN, "auth/scope-from-www-authenticate", 14),
    (MODERN, "auth/scope-from-scopes-supported", 14),
    (MODERN, "auth/scope-omitted-when-undefined", 14),
    (MODERN, "auth/scope-step-up", 28),
    (MODERN, "auth/scope-retry-limit", 21),
    (MODERN, "auth/token-endpoint-auth-basic", 19),
    (MODERN, "auth/token-endpoint-auth-post", 19),
    (MODERN, "auth/token-endpoint-auth-none", 19),
    (MODERN, "auth/pre-registration", 12),
    (MODERN, "auth/resource-mismatch", 2),
    (MODERN, "auth/offline-access-scope", 12),
    (MODERN, "auth/offline-access-not-supported", 14),
    (MODERN, "auth/authorization-server-migration", 27),
    (MODERN, "auth/iss-supported", 14),
    (MODERN, "auth/iss-not-advertised", 14),
    (MODERN, "auth/iss-supported-missing", 8),
    (MODERN, "auth/iss-wrong-issuer", 8),
    (MODERN, "auth/iss-unexpected", 8),
    (MODERN, "auth/iss-normalized", 8),
    (MODERN, "auth/metadata-issuer-mismatch", 3),
    ("2025-03-26", "auth/2025-03-26-oauth-metadata-backcompat", 13),
    ("2025-03-26", "auth/2025-03-26-oauth-endpoint-fallback", 8),
    (EXTENSION, "auth/client-credentials-jwt", 9),
    (EXTENSION, "auth/client-credentials-basic", 9),
];

/// The handshake, tools and HTTP safety, against the library. docs/mcp.md lists what is out of scope.
const SERVER: &[Scenario] = &[
    (LEGACY, "server-initialize", 3),
    (LEGACY, "server-session-lifecycle", 3),
    (LEGACY, "ping", 2),
    (LEGACY, "tools-list", 3),
    (LEGACY, "tools-call-simple-text", 2),
    (LEGACY, "tools-call-image", 2),
    (LEGACY, "tools-call-audio", 2),
    (LEGACY, "tools-call-embedded-resource", 2),
    (LEGACY, "tools-call-mixed-content", 2),
    (LEGACY, "tools-call-error", 2),
    (LEGACY, "tools-call-with-progress", 2),
    (LEGACY, "json-schema-2020-12", 8),
    (LEGACY, "server-sse-multiple-streams", 1),
    (LEGACY, "dns-rebinding-protection", 2),
    (MODERN, "server-stateless", 29),
    (MODERN, "tools-list", 4),
    (MODERN, "tools-call-simple-text", 2),
    (MODERN, "tools-call-image", 2),
    (MODERN, "tools-call-audio", 2),
    (MODERN, "tools-call-embedded-resource", 2),
    (MODERN, "tools-call-mixed-content", 2),
    (MODERN, "tools-call-error", 2),
    (MODERN, "tools-call-with-progress", 2),
    (MODERN, "json-schema-2020-12", 8),
    (MODERN, "server-sse-multiple-streams", 1),
    (MODERN, "dns-rebinding-protection", 2),
    (MODERN, "http-header-validation", 14),
    (MODERN, "http-custom-header-server-validation", 10),
];

/// What passes through `serve`, from a server of either era.
const GATEWAY: &[Scenario] = &[
    (LEGACY, "completion-complete", 2),
    (LEGACY, "resources-list", 2),
    (LEGACY, "resources-read-text", 2),
    (LEGACY, "resources-read-binary", 2),
    (LEGACY, "resources-templates-read", 2),
    (LEGACY, "prompts-list", 2),
    (LEGACY, "prompts-get-simple", 2),
    (LEGACY, "prompts-get-with-args", 2),
    (LEGACY, "prompts-get-embedded-resource", 2),
    (LEGACY, "prompts-get-with-image", 2),
    (LEGACY, "resources-subscribe", 2),
    (LEGACY, "resources-unsubscribe", 2),
    (LEGACY, "logging-set-level", 2),
    (LEGACY, "tools-call-with-logging", 2),
    (LEGACY, "tools-call-sampling", 2),
    (LEGACY, "tools-call-elicitation", 2),
    (LEGACY, "elicitation-sep1034-defaults", 6),
    (LEGACY, "elicitation-sep1330-enums", 6),
    (MODERN, "completion-complete", 2),
    (MODERN, "resources-list", 2),
    (MODERN, "resources-read-text", 2),
    (MODERN, "resources-read-binary", 2),
    (MODERN, "resources-templates-read", 2),
    (MODERN, "prompts-list", 2),
    (MODERN, "prompts-get-simple", 2),
    (MODERN, "prompts-get-with-args", 2),
    (MODERN, "prompts-get-embedded-resource", 2),
    (MODERN, "prompts-get-with-image", 2),
    (MODERN, "sep-2164-resource-not-found", 4),
    (MODERN, "caching", 8),
    (MODERN, "input-required-result-basic-sampling", 3),
    (MODERN, "input-required-result-basic-list-roots", 3),
    (MODERN, "input-required-result-request-state", 3),
    (MODERN, "input-required-result-multi-round", 4),
    (MODERN, "input-required-result-non-tool-request", 3),
    (MODERN, "input-required-result-unsupported-methods", 2),
];

/// These need questions that have names or come together, as only a modern server's do. Or they
/// leave a call waiting, after which a legacy server's next question has two hosts that it may be for.
const MODERN_GATEWAY: &[Scenario] = &[
    (MODERN, "input-required-result-missing-input-response", 2),
    (MODERN, "input-required-result-result-type", 2),
    (MODERN, "input-required-result-tampered-state", 2),
    (MODERN, "input-required-result-capability-check", 2),
    (MODERN, "input-required-result-validate-input", 3),
    (MODERN, "input-required-result-basic-elicitation", 3),
    (MODERN, "input-required-result-multiple-input-requests", 3),
    (MODERN, "input-required-result-ignore-extra-params", 2),
];

pub(crate) fn run(filter: &str) -> Result<()> {
    setup::for_tests()?;
    let node = setup::recent_node()?;
    let client =
        shell_words::quote(&test_build("conformance-client")?.to_string_lossy()).into_owned();
    let port = reserve_port();
    let _server = Background::listening(
        Command::new(test_build("conformance-server")?).arg(port.to_string()),
        port,
    );
    let url = format!("http://127.0.0.1:{port}/mcp");
    let gateways = [Gateway::start("legacy")?, Gateway::start("modern")?];
    let [to_legacy, to_modern] = gateways.each_ref().map(|gateway| gateway.proxy.url("/mcp"));

    heading("conformance");
    let (mut passed, mut failed) = (0, 0);
    for (subject, role, scenarios) in [
        ("client", ["client", "--command", &client], CLIENT),
        ("server", ["server", "--url", &url], SERVER),
        ("gateway to a legacy server", ["server", "--url", &to_legacy], GATEWAY),
        ("gateway to a modern server", ["server", "--url", &to_modern], GATEWAY),
        ("gateway to a modern server", ["server", "--url", &to_modern], MODERN_GATEWAY),
    ] {
        for scenario @ (revision, name, _) in scenarios {
            let title = format!("{subject} {revision} {name}");
            match title.contains(filter).then(|| play(&node, &role, scenario)) {
                None => {}
                Some(Ok(checks)) => {
                    passed += 1;
                    println!("ok   {title} ({checks} checks)");
                }
                Some(Err(error)) => {
                    failed += 1;
                    println!("FAIL {title}: {error:#}");
                }
            }
        }
    }
    println!("conformance: {passed} passed, {failed} failed");
    ensure!(failed == 0 && passed > 0, "the conformance suite did not pass");
    Ok(())
}

/// Gives the number of checks that passed.
fn play(node: &Path, role: &[&str], (revision, name, expected): &Scenario) -> Result<usize> {
    let results = tempfile::tempdir()?;
    let mut suite = command(node, &[]);
    suite.arg(setup::checkers().join("node_modules/.bin/conformance")).args(role);
    if *revision != EXTENSION {
        suite.args(["--spec-version", revision]);
    }
    let output = suite.args(["--scenario", name, "--output-dir"]).arg(results.path()).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let checks = read_checks(results.path())
        .with_context(|| format!("the suite recorded nothing\n{log}"))?;
    let flaws: Vec<_> = (checks
        .iter()
        .filter(|check| check["status"] == "FAILURE" || check["status"] == "WARNING"))
    .map(|check| format!("\n     {} {}: {}", check["status"], check["id"], check["errorMessage"]))
    .collect();
    ensure!(flaws.is_empty(), "{}", flaws.concat());
    ensure!(output.status.success(), "the suite failed\n{log}");
    let successes = checks.iter().filter(|check| check["status"] == "SUCCESS").count();
    ensure!(successes >= *expected, "only {successes} of {expected} checks were reached");
    Ok(successes)
}

/// The content of the one `checks.json` below `folder`.
fn read_checks(folder: &Path) -> Option<Vec<Value>> {
    match std::fs::read(folder.join("checks.json")) {
        Ok(bytes) => serde_json::from_slice(&bytes).ok(),
        Err(_) => {
            std::fs::read_dir(folder).ok()?.flatten().find_map(|entry| read_checks(&entry.path()))
        }
    }
}
