//! Starting a Chromium of our own.

use std::fmt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use hermes_os::{files, process};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Child;
use tokio::task::JoinHandle;

use crate::connection::Transport;
use crate::error::Result;
use crate::proxy::Proxy;
use crate::{Error, ErrorKind, profile};

const ARGS: [&str; 24] = [
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--metrics-recording-only",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    "--disable-infobars",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-smooth-scrolling",
    "--enable-unsafe-swiftshader",
    // Saved cookies are encrypted with the key that these two choose.
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,720",
];
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

/// How to start Chromium.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launch {
    /// Its path.
    pub program: PathBuf,
    /// A folder for it alone, with a short path. It is made, and removed when the browser ends.
    pub scratch: PathBuf,
    /// Where finished downloads go.
    pub downloads: PathBuf,
    /// Where downloads grow until then. It must be on the same disk.
    pub incoming: PathBuf,
    /// Where logins are kept between runs. Without it, none are.
    pub profile: Option<PathBuf>,
    /// Shows the window.
    pub headed: bool,
    /// More arguments.
    pub args: Vec<String>,
    /// Its whole environment. The proxy variables in it are obeyed.
    pub env: Vec<(String, String)>,
}

impl Launch {
    /// A headless browser with an empty environment, which keeps no logins.
    pub fn new(
        program: impl Into<PathBuf>,
        scratch: impl Into<PathBuf>,
        downloads: impl Into<PathBuf>,
    ) -> Self {
        let downloads = downloads.into();
        let downloads = std::path::absolute(&downloads).unwrap_or(downloads);
        Self {
            program: program.into(),
            scratch: scratch.into(),
            incoming: downloads.with_extension("incoming"),
            downloads,
            profile: None,
            headed: false,
            args: Vec::new(),
            env: Vec::new(),
        }
    }

    pub(crate) fn spawn(&self, proxy: &Proxy, has_sandbox: bool) -> Result<(Process, Transport)> {
        let profile = self.profile.clone().unwrap_or_else(|| self.scratch.join("profile"));
        [&self.scratch, &self.incoming]
            .into_iter()
            .try_for_each(|folder| files::create_private_dir(folder))
            .and_then(|()| profile::prepare(&profile))
            .map_err(|cause| cannot_start(&format!("its folders cannot be made: {cause}")))?;

        let mut command = process::piped_command(&self.program, &self.scratch);
        command.args(ARGS).arg(format!("--user-data-dir={}", profile.display())).args(&proxy.args);
        command.args(
            (!self.headed).then_some(["--headless", "--hide-scrollbars"]).into_iter().flatten(),
        );
        command.args((!has_sandbox).then_some("--no-sandbox"));
        // A profile alone forgets the cookies that end with the browser, and most logins with them.
        command.args(self.profile.as_ref().map(|_| "--restore-last-session"));
        command.args(&self.args).arg("about:blank");
        let is_proxy = |name: &str| name.to_ascii_lowercase().ends_with("_proxy");
        command.env_clear().envs(self.env.iter().filter(|(name, _)| !is_proxy(name)).cloned());
        // A crash dump holds whatever was typed, so it goes with the scratch folder.
        command.env("BREAKPAD_DUMP_LOCATION", &self.scratch);
        command.env("TMPDIR", &self.scratch).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let mut child = command.spawn().map_err(|cause| cannot_start(&cause.to_string()))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(cannot_start("it has no pipes"));
        };
        // Read to the end, or Chromium would stop once the pipe is full.
        let complaints = tokio::spawn(async move {
            let (mut stderr, mut first) = (BufReader::new(stderr), Vec::new());
            let _ = (&mut stderr).take(16 << 10).read_to_end(&mut first).await;
            while let Ok(length @ 1..) = stderr.fill_buf().await.map(<[u8]>::len) {
                stderr.consume(length);
            }
            String::from_utf8_lossy(&first).into_owned()
        });
        Ok((Process { child, complaints }, Transport::pipe(stdin, stdout)))
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("program", &self.program).finish_non_exhaustive()
    }
}

/// A running Chromium. It ends by itself when its pipe closes.
#[derive(Debug)]
pub(crate) struct Process {
    child: Child,
    complaints: JoinHandle<String>,
}

impl Process {
    /// Also the id of its process group.
    pub(crate) fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Waits for it to end, kills it if it does not, and gives the start of its stderr.
    pub(crate) async fn finish(mut self) -> String {
        if tokio::time::timeout(TIME_TO_EXIT, self.child.wait()).await.is_err() {
            self.id().into_iter().for_each(process::kill);
            let _ = tokio::time::timeout(TIME_TO_EXIT, self.child.wait()).await;
        }
        let printed = tokio::time::timeout(Duration::from_millis(200), self.complaints).await;
        printed.ok().and_then(Result::ok).unwrap_or_default()
    }
}

pub(crate) fn cannot_start(cause: &str) -> Error {
    Error::new(ErrorKind::Connection, format!("cannot start the browser: {cause}"))
        .with_hint("run `hermes-tools doctor`")
}
