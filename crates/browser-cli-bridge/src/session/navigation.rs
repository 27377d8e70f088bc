//! Pages, tabs, and the logins that go with them.

use std::ops::RangeInclusive;

use hermes_browser_cdp::{Command, Data, Outcome, Reply, StorageState, Tab, TabChange, parse_url};

use super::handle::Session;
use crate::call::{Call, Start, unexpected};
use crate::error::{Error, ErrorKind, Result};

const WINDOW_SIDES: RangeInclusive<u32> = 100..=10_000;

impl Session {
    /// Opens `url`, and starts the browser if need be. An HTTP error is no failure: see
    /// [`Outcome::status`].
    pub async fn navigate(&self, url: &str) -> Result<Outcome, Error> {
        Ok(self.opening(url, Command::Navigate).await?.outcome)
    }

    /// Runs a command that needs no earlier page, in a new browser if the last one is lost.
    async fn opening(
        &self,
        url: &str,
        command: impl Fn(String) -> Command + Send + Sync,
    ) -> Result<Reply> {
        self.call(async {
            let url = parse_url(url)?;
            let attempt = async || {
                Call::begin(&self.caller, Start::For(&url))
                    .await?
                    .run(command(url.to_string()))
                    .await
            };
            match attempt().await {
                Err(error) if error.kind() == ErrorKind::Lost => attempt().await,
                reply => reply,
            }
        })
        .await
    }

    /// Goes back one page.
    pub async fn back(&self) -> Result<Outcome, Error> {
        self.act(Ok(Command::Back)).await
    }

    /// Goes forward one page.
    pub async fn forward(&self) -> Result<Outcome, Error> {
        self.act(Ok(Command::Forward)).await
    }

    /// Loads the page again. The answer to a form is refused without
    /// [`with_force`](Self::with_force), since the form would be sent again.
    pub async fn reload(&self) -> Result<Outcome, Error> {
        self.act(Ok(Command::Reload { force: self.force })).await
    }

    /// Sets the size of the window, in CSS pixels, for all tabs.
    pub async fn resize(&self, width: u32, height: u32) -> Result<Outcome, Error> {
        if !WINDOW_SIDES.contains(&width) || !WINDOW_SIDES.contains(&height) {
            let (least, most) = WINDOW_SIDES.into_inner();
            return Err(Error::usage(format!("a side of the window has {least} to {most} pixels")));
        }
        self.act(Ok(Command::Resize(width, height))).await
    }

    /// Lists the tabs, after making `switch_to` the active one.
    pub async fn tabs(&self, switch_to: Option<&str>) -> Result<Vec<Tab>, Error> {
        let change = switch_to.map(|id| TabChange::Switch(id.into()));
        self.listed(self.run(Ok(Command::Tabs(change))).await?)
    }

    /// Opens `url` in a new tab, makes that the active one, and lists the tabs.
    pub async fn open_tab(&self, url: &str) -> Result<Vec<Tab>, Error> {
        self.listed(self.opening(url, |url| Command::Tabs(Some(TabChange::Open(url)))).await?)
    }

    /// Closes a tab, and lists the others.
    pub async fn close_tab(&self, id: &str) -> Result<Vec<Tab>, Error> {
        self.listed(self.run(Ok(Command::Tabs(Some(TabChange::Close(id.into()))))).await?)
    }

    fn listed(&self, reply: Reply) -> Result<Vec<Tab>> {
        let Data::Tabs(mut tabs) = reply.data else { return Err(unexpected()) };
        self.caller.with_printer(|printer| {
            for tab in &mut tabs {
                (tab.url, tab.title) =
                    (printer.redact_address(&tab.url).into(), printer.redact(&tab.title).into());
            }
        });
        Ok(tabs)
    }

    /// All cookies, and the local storage of the origins that this session has opened. Nothing in
    /// it is redacted.
    pub async fn save_state(&self) -> Result<StorageState, Error> {
        match self.run(Ok(Command::SaveStorage)).await?.data {
            Data::Storage(state) => Ok(state),
            _ => Err(unexpected()),
        }
    }

    /// Adds cookies and local storage, and starts the browser if need be.
    pub async fn load_state(&self, state: &StorageState) -> Result<(), Error> {
        self.opening("about:blank", |_| Command::LoadStorage(state.clone())).await.map(drop)
    }
}
