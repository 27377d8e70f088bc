//! Checking and installing agent-browser and Chromium.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::Result;
use crate::limit::Limit;
use crate::program::{self, SETUP_HINT};
use crate::runner::{self, Invocation};
use crate::{Browser, Error, ErrorKind, Settings};

/// The one version of agent-browser that is installed, tested and accepted. Older ones repeat an
/// action after a timeout and report clicks that never landed, and newer ones may differ in any way.
pub const AGENT_BROWSER_VERSION: &str = "0.41.2";

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);
const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);
const CHROMIUM_HINT: &str = "install Chromium, on Debian with `sudo apt-get install chromium`";

/// A program that was found and that runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Installed {
    /// Where it is.
    pub path: PathBuf,
    /// Its version, such as `0.41.2`.
    pub version: String,
}

impl Browser {
    /// The agent-browser that would be used, if it is the right version. Starts no browser.
    pub async fn agent_browser(&self) -> Result<Installed, Error> {
        let path = program::agent_browser(&self.settings)?;
        Ok(Installed { path, version: checked_version(&self.settings).await? })
    }

    /// The Chromium that a local session would start. Opens no window.
    pub async fn chromium(&self) -> Result<Installed, Error> {
        let path = program::chromium(&self.settings).ok_or_else(no_chromium)?;
        let printed = self.run_to_success(&path, &["--version"], VERSION_TIMEOUT).await;
        let printed = printed.map_err(|error| error.with_hint(CHROMIUM_HINT))?;
        Ok(Installed { path, version: version_in(&printed).unwrap_or("unknown").into() })
    }

    /// Installs [`AGENT_BROWSER_VERSION`] under the state folder with npm, unless it is there.
    pub async fn install_agent_browser(&self) -> Result<Installed, Error> {
        let folder = program::install_dir(&self.settings);
        let is_there = |found: &Installed| {
            let is_ours = folder.canonicalize().is_ok_and(|ours| found.path.starts_with(ours));
            self.settings.command.is_some() || (is_ours && found.version == AGENT_BROWSER_VERSION)
        };
        match self.agent_browser().await {
            Ok(found) if is_there(&found) => return Ok(found),
            Err(error) if self.settings.command.is_some() => return Err(error),
            _ => {}
        }
        let (prefix, package) =
            (folder.to_string_lossy(), format!("agent-browser@{AGENT_BROWSER_VERSION}"));
        // Its install script would repoint a global link that is not ours.
        let args = ["install", "--ignore-scripts", "--no-audit", "--prefix", &prefix, &package];
        let quoted = prefix.replace('\'', r"'\''");
        let by_hand = format!("npm install --ignore-scripts --prefix '{quoted}' {package}");
        let npm = program::on_path(&self.settings, "npm".as_ref()).ok_or_else(|| {
            Error::new(
                ErrorKind::Connection,
                "cannot install agent-browser: missing executable 'npm'",
            )
            .with_hint(format!("install Node.js, then run: {by_hand}"))
        })?;
        hermes_os::files::create_private_dir(&folder)
            .map_err(|cause| Error::file("create", &folder, cause))?;
        let installed = self.run_to_success(&npm, &args, INSTALL_TIMEOUT).await;
        installed.map_err(|error| error.with_hint(format!("run: {by_hand}")))?;
        self.agent_browser().await
    }

    /// Finds Chromium. If there is none, installs agent-browser and has that download one.
    pub async fn install_chromium(&self) -> Result<Installed, Error> {
        if program::chromium(&self.settings).is_none() {
            let agent_browser = self.install_agent_browser().await.map_err(|cause| {
                let message =
                    format!("Chromium is not installed, and cannot be downloaded: {cause}");
                Error::new(cause.kind(), message).with_hint(CHROMIUM_HINT)
            })?;
            let downloaded =
                self.run_to_success(&agent_browser.path, &["install"], INSTALL_TIMEOUT).await;
            downloaded.map_err(|error| error.with_hint(CHROMIUM_HINT))?;
        }
        self.chromium().await
    }

    async fn run_to_success(
        &self,
        program: &Path,
        args: &[&str],
        time: Duration,
    ) -> Result<String> {
        let invocation = Invocation {
            args: args.iter().map(|&arg| arg.into()).collect(),
            env: installer_env(&self.settings),
            stdin: String::new(),
        };
        let cause = match Limit::after(time).bound(runner::run(program, &invocation)).await {
            Ok(Ok(finished)) if finished.status.success() => return Ok(finished.stdout),
            Ok(finished) => finished?.complaint(),
            Err(_) => format!("it took more than {} s", time.as_secs()),
        };
        let message = format!("`{} {}` failed: {cause}", program.display(), args[0]);
        Err(Error::new(ErrorKind::Connection, message).redacted(&self.settings.redactor))
    }
}

/// What npm and a download need: the basics, proxies, certificates and npm's own settings.
fn installer_env(settings: &Settings) -> Vec<(String, String)> {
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
        .with_hint(format!("{SETUP_HINT}, or {CHROMIUM_HINT}"))
}

pub(crate) async fn checked_version(settings: &Settings) -> Result<String> {
    let env = installer_env(settings);
    let invocation = Invocation { args: vec!["--version".into()], env, stdin: String::new() };
    let unusable = |problem: String| {
        let fix = if settings.command.is_some() { "remove browser.command and " } else { "" };
        Error::new(ErrorKind::Connection, problem).with_hint(format!("{fix}{SETUP_HINT}"))
    };
    let program = program::agent_browser(settings)?;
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

fn version_in(printed: &str) -> Option<&str> {
    let mut words = printed.split_whitespace().map(|word| word.trim_start_matches('v'));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}
