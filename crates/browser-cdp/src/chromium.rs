//! A connection to one Chromium, from its start to its end.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_browser_snapshot::{Secrets, excerpt};
use hermes_redact::Secret;
use serde_json::json;
use tokio::time::timeout;

use crate::browser::{Browser, Owner};
use crate::connection::{BROWSER, CallError, Connection, Transport};
use crate::error::Result;
use crate::launch::{Process, cannot_start};
use crate::page::{self, Documents};
use crate::proxy::Proxy;
use crate::state::State;
use crate::{
    DialogAnswer, Error, ErrorKind, Guard, Launch, Reply, Request, Trace, events, profile,
};

const TIME_TO_START: Duration = Duration::from_secs(60);
const TIME_FOR_DOWNLOADS: Duration = Duration::from_secs(3);
/// Vendors close a socket that stays silent for some minutes.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

/// A browser that is already running.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Remote {
    /// The address of its WebSocket.
    pub address: Secret,
    /// Whether somebody else has tabs in it, which are then left alone.
    pub is_shared: bool,
    /// Whether it runs on this machine, and so can read the files to upload.
    pub is_here: bool,
}

impl Remote {
    /// A browser on another machine, which others may be using.
    pub fn new(address: Secret) -> Self {
        Self { address, is_shared: true, is_here: false }
    }
}

/// The one connection to a browser. It needs a tokio runtime that keeps running between commands,
/// since every request of a page waits for it. Dropping it ends a browser that it launched.
pub struct Chromium {
    browser: Arc<Browser>,
    documents: Documents,
    process: Option<Process>,
    profile: Option<PathBuf>,
}

impl Chromium {
    /// Starts Chromium, with its sandbox wherever that can start. No port is opened.
    pub async fn launch(launch: &Launch, guard: Guard) -> Result<Self> {
        let (proxy, guard) = (Proxy::from_vars(&launch.env), Arc::new(guard));
        let mut has_sandbox = !hermes_os::process::is_root();
        let mut warning = None;
        loop {
            let (process, transport) = launch.spawn(&proxy, has_sandbox)?;
            let mut chromium = Self::new(transport, (Owner::Us, true), guard.clone(), &proxy);
            let browser = chromium.browser.clone();
            browser.state().downloads.folders =
                Some((launch.incoming.clone(), launch.downloads.clone()));
            let downloads = json!({"behavior": "allowAndName", "downloadPath": launch.incoming, "eventsEnabled": true});
            browser.send(BROWSER, "Browser.setDownloadBehavior", downloads);
            let Err(cause) = chromium.start().await else {
                browser.state().news.notes.extend(warning);
                (chromium.process, chromium.profile) = (Some(process), launch.profile.clone());
                return Ok(chromium);
            };
            drop(chromium);
            let printed = process.finish().await;
            if has_sandbox
                && ["sandbox", "namespace"].iter().any(|word| printed.to_lowercase().contains(word))
            {
                has_sandbox = false;
                warning = Some("Chromium runs without its sandbox, which cannot start here".into());
                continue;
            }
            let lines: Vec<_> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
            let last = lines[lines.len().saturating_sub(4)..].join("; ");
            return Err(cannot_start(&excerpt(if last.is_empty() { &cause } else { &last }, 800)));
        }
    }

    /// Attaches to a running browser. In one that is shared, it opens a tab of its own.
    pub async fn connect(remote: &Remote, guard: Guard) -> Result<Self> {
        let unreachable = |cause: String| {
            Error::new(
                ErrorKind::Connection,
                format!("cannot reach the browser at the CDP address: {cause}"),
            )
        };
        let connected = timeout(TIME_TO_START, Transport::socket(remote.address.expose())).await;
        let transport =
            connected.unwrap_or_else(|_| Err("it does not answer".into())).map_err(unreachable)?;
        let owner = if remote.is_shared { Owner::User } else { Owner::Vendor };
        let chromium =
            Self::new(transport, (owner, remote.is_here), Arc::new(guard), &Proxy::default());
        chromium.start().await.map_err(unreachable)?;
        let browser = chromium.browser.clone();
        tokio::spawn(async move {
            while browser.send(BROWSER, "Browser.getVersion", json!({})).done().await.is_ok() {
                tokio::time::sleep(KEEP_ALIVE).await;
            }
        });
        Ok(chromium)
    }

    fn new(
        transport: Transport,
        (owner, is_here): (Owner, bool),
        guard: Arc<Guard>,
        proxy: &Proxy,
    ) -> Self {
        let (connection, incoming) = Connection::new(transport);
        let browser = Arc::new(Browser {
            connection,
            owner,
            is_here,
            proxy_credentials: proxy.credentials.clone(),
            guard: Mutex::new(guard),
            state: Mutex::new(State::default()),
            changed: tokio::sync::Notify::new(),
        });
        tokio::spawn(events::listen(browser.clone(), incoming));
        Self { browser, documents: Documents::default(), process: None, profile: None }
    }

    /// Sets up the guard, and then finds or opens the first tab.
    async fn start(&self) -> Result<(), String> {
        let browser = &self.browser;
        let started = timeout(TIME_TO_START, async {
            if browser.owner != Owner::User {
                events::intercept_requests(browser, BROWSER).done().await?;
            }
            events::watch_targets(browser).done().await?;
            if browser.owner == Owner::Us {
                // Its own first tab may be a moment late.
                browser
                    .until(|state| (state.active.is_some() || state.is_disconnected).then_some(()))
                    .await;
            }
            if browser.state().active.is_none() {
                page::open_tab(browser).await?;
            }
            let mut state = browser.state();
            state.told = state.active;
            Ok(())
        });
        match started.await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(CallError::Rejected(cause))) => Err(cause),
            Ok(Err(_)) => Err("it ended at once".into()),
            Err(_) => Err("it does not answer".into()),
        }
    }

    /// Runs one command, at most once.
    pub async fn run(&mut self, request: Request) -> Result<Reply> {
        if let Some(guard) = request.policy.and_then(|policy| self.browser.guard().updated(&policy))
        {
            self.browser.set_guard(guard);
            let sessions: Vec<_> = self.browser.state().sessions.keys().cloned().collect();
            sessions.iter().for_each(|session| events::block_sockets(&self.browser, session));
        }
        self.browser.state().dialog_policy = request.dialogs;
        self.browser.state().logins = request.logins;
        page::run(&self.browser, &mut self.documents, request.command, request.timeout).await
    }

    /// What has been typed as a secret. Whoever prints a reply or an error must hide it.
    pub fn secrets(&self) -> Secrets {
        self.browser.state().secrets.clone()
    }

    /// Records the messages on its connection, once it is started.
    pub fn trace(&self) -> &Trace {
        &self.browser.connection.trace
    }

    /// The process that leads a launched browser's process group.
    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref()?.id()
    }

    /// Returns when the browser has ended, or its connection has.
    pub async fn disconnected(&self) {
        self.browser.until(|state| state.is_disconnected.then_some(())).await;
    }

    /// Ends a browser that we launched, and leaves any other. Gives a line for each download that
    /// the caller has not heard the end of.
    pub async fn close(&mut self) -> Vec<String> {
        let browser = &self.browser;
        let finished = |state: &mut State| {
            (!state.downloads.is_running() || state.is_disconnected).then_some(())
        };
        let _ = timeout(TIME_FOR_DOWNLOADS, browser.until(finished)).await;
        let (notes, dismissed) = {
            let state = &mut *browser.state();
            let news = std::mem::take(&mut state.news);
            let saved = news.downloads.iter().map(|path| format!("downloaded {}", path.display()));
            let failed = news.notes.into_iter().filter(|note| note.starts_with("the download"));
            let open = state.dialogs.pop_front();
            let dismissed =
                open.map(|open| browser.answer_dialog(state, open, &DialogAnswer::Dismiss));
            (saved.chain(failed).chain(state.downloads.cut_off()).collect(), dismissed)
        };
        if let Some(dismissed) = dismissed {
            let _ = timeout(Duration::from_secs(1), dismissed.done()).await;
        }
        if let Some(process) = self.process.take() {
            // Asking lets it save its profile.
            browser.send(BROWSER, "Browser.close", json!({}));
            process.finish().await;
        }
        browser.connection.close();
        if let Some(folder) = self.profile.take().filter(|_| !self.secrets().is_empty()) {
            profile::forget_typed_text(&folder);
        }
        notes
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.browser.connection.close();
    }
}

impl fmt::Debug for Chromium {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chromium").finish_non_exhaustive()
    }
}
