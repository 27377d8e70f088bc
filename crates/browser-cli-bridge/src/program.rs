//! Finding agent-browser, and checking its version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hermes_os::files;

use crate::chromium::INSTALL_HINT;
use crate::error::Result;
use crate::limit::Limit;
use crate::runner::{self, Invocation};
use crate::{Error, ErrorKind, Settings};

/// The one version of agent-browser that is installed, tested and accepted. Older ones repeat an
/// action after a timeout and report clicks that never landed, and newer ones may differ in any way.
pub const AGENT_BROWSER_VERSION: &str = "0.41.2";

pub(crate) const VERSION_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const SETUP_HINT: &str = "run `hermes-tools setup`";

pub(crate) fn install_dir(settings: &Settings) -> PathBuf {
    settings.state_dir.join("agent-browser")
}

pub(crate) fn on_path(settings: &Settings, name: &Path) -> Option<PathBuf> {
    // A relative entry would run a program from whatever folder we are in.
    let folders = std::env::split_paths(settings.var("PATH")?).filter(|dir| dir.is_absolute());
    folders.map(|folder| folder.join(name)).find(|path| files::is_executable(path))
}

/// `browser.command`, then the installed copy, then the one on `PATH`.
pub(crate) fn agent_browser(settings: &Settings) -> Result<PathBuf> {
    if settings.runner.is_some() {
        return Ok("agent-browser".into());
    }
    let found = match &settings.command {
        Some(command) => {
            let is_name = command.components().count() == 1;
            let found = if is_name { on_path(settings, command) } else { Some(command.clone()) };
            found.filter(|path| path.is_file()).ok_or_else(|| {
                let message =
                    format!("browser.command: missing executable '{}'", command.display());
                Error::new(ErrorKind::Connection, message)
                    .with_hint("correct browser.command, or remove it and run `hermes-tools setup`")
            })?
        }
        None => Some(install_dir(settings).join("node_modules/.bin/agent-browser"))
            .filter(|installed| installed.is_file())
            .or_else(|| on_path(settings, "agent-browser".as_ref()))
            .ok_or_else(|| {
                Error::new(ErrorKind::Connection, "agent-browser is not installed")
                    .with_hint(SETUP_HINT)
            })?,
    };
    let found = found.canonicalize().unwrap_or(found);
    Ok(native_sibling(&found).unwrap_or(found))
}

/// npm may link to a Node.js script that starts the real program, at 150 ms a run.
fn native_sibling(script: &Path) -> Option<PathBuf> {
    let system = match std::env::consts::OS {
        "macos" => "darwin",
        _ if Path::new("/etc/alpine-release").exists() => "linux-musl",
        other => other,
    };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let native = script.with_file_name(format!("agent-browser-{system}-{processor}"));
    // Where npm ran no install scripts, the file is not executable yet.
    let is_ready = || files::is_executable(&native) || files::make_executable(&native).is_ok();
    (script.extension()? == "js" && is_ready()).then_some(native)
}

/// What npm and a download need: the basics, proxies, certificates and npm's own settings.
pub(crate) fn installer_env(settings: &Settings) -> Vec<(String, String)> {
    let is_needed = |name: &str| {
        matches!(name, "PATH" | "HOME" | "USER" | "LANG" | "TMPDIR")
            || ["NPM_", "NODE_", "SSL_CERT_", "XDG_"].iter().any(|start| name.starts_with(start))
            || name.ends_with("_PROXY")
    };
    let needed = settings.vars.iter().filter(|(name, _)| is_needed(&name.to_ascii_uppercase()));
    needed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(crate) fn no_chromium() -> Error {
    Error::new(ErrorKind::Connection, "Chromium is not installed")
        .with_hint(format!("{SETUP_HINT}, or {INSTALL_HINT}"))
}

pub(crate) async fn checked_version(settings: &Settings) -> Result<String> {
    let env = installer_env(settings);
    let invocation = Invocation { args: vec!["--version".into()], env, stdin: String::new() };
    let unusable = |problem: String| {
        let fix = if settings.command.is_some() { "remove browser.command and " } else { "" };
        Error::new(ErrorKind::Connection, problem).with_hint(format!("{fix}{SETUP_HINT}"))
    };
    let program = agent_browser(settings)?;
    let asked = runner::run_agent_browser(settings.runner.as_deref(), &program, &invocation);
    let printed = match Limit::after(VERSION_TIMEOUT).bound(asked).await {
        Ok(Err(error)) if error.kind() == ErrorKind::Connection => return Err(error),
        Ok(Err(error)) => return Err(unusable(error.to_string())),
        Ok(Ok(printed)) => printed,
        Err(_) => String::new(),
    };
    match version_in(&printed) {
        Some(AGENT_BROWSER_VERSION) => Ok(AGENT_BROWSER_VERSION.into()),
        Some(version) => Err(unusable(format!(
            "agent-browser is {version}, and only {AGENT_BROWSER_VERSION} is known to act safely"
        ))),
        None => Err(unusable("agent-browser does not tell its version".into())),
    }
}

pub(crate) fn version_in(printed: &str) -> Option<&str> {
    let mut words = printed.split_whitespace().map(|word| word.trim_start_matches('v'));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}
