//! Checking and installing agent-browser and Chromium.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::chromium::{self, INSTALL_HINT};
use crate::error::Result;
use crate::limit::Limit;
use crate::program::{
    self, AGENT_BROWSER_VERSION, VERSION_TIMEOUT, checked_version, installer_env, no_chromium,
    version_in,
};
use crate::runner::{self, Invocation};
use crate::{Browser, Error, ErrorKind};

const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);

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
        let path = chromium::find(&self.settings).ok_or_else(no_chromium)?;
        let printed = self.run_to_success(&path, &["--version"], VERSION_TIMEOUT).await;
        let printed = printed.map_err(|error| error.with_hint(INSTALL_HINT))?;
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
        if chromium::find(&self.settings).is_none() {
            let agent_browser = self.install_agent_browser().await.map_err(|cause| {
                let message =
                    format!("Chromium is not installed, and cannot be downloaded: {cause}");
                Error::new(cause.kind(), message).with_hint(INSTALL_HINT)
            })?;
            let downloaded =
                self.run_to_success(&agent_browser.path, &["install"], INSTALL_TIMEOUT).await;
            downloaded.map_err(|error| error.with_hint(INSTALL_HINT))?;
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
