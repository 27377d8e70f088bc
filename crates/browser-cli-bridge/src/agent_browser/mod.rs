//! The second driver: agent-browser's documented commands, and the checks that stop a wrong action.

mod actions;
mod batch;
mod normalise;
mod parse;
mod reading;
mod refs;
mod start;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use hermes_browser_cdp::{
    Click, Command, Data, Dialog, DialogAnswer, DialogPolicy, Distance, Error, ErrorKind, Guard,
    Locator, Outcome, Reading, Reply, Request, Target, Trace, Typing, keep_download,
};
use hermes_browser_snapshot::Secrets;
use serde_json::Value;

use self::batch::{Batches, command, eval};
pub use self::normalise::Snapshot;
use self::refs::{Ref, Refs};
use crate::driver::Driver;

type Result<T> = std::result::Result<T, Error>;

const DOCUMENT: &str = "({document: String(performance.timeOrigin), status: performance.getEntriesByType('navigation')[0]?.responseStatus})";

pub(crate) struct AgentBrowser {
    batches: Batches,
    guard: Guard,
    dialogs: DialogPolicy,
    /// Its CDP address. agent-browser replaces a dead browser without a word, which changes this.
    identity: Value,
    process_ids: Vec<u32>,
    runtime: PathBuf,
    /// Where downloads grow, and where they go then.
    downloads: Option<(PathBuf, PathBuf)>,
    /// The active tab and its document, as last seen.
    tab: String,
    document: String,
    refs: Refs,
    secrets: Secrets,
    /// What the caller has not been told yet.
    outcome: Outcome,
}

/// The refusal of something that only the default driver does right.
fn unsupported(what: &str) -> Error {
    Error::usage(format!("the agent-browser driver cannot {what}")).with_hint(
        "the default driver can: remove browser.driver or set it to cdp, and run `browser close`",
    )
}

fn by_ref(target: &Target) -> Result<Ref> {
    match target.locator {
        Locator::Ref(reference) if target.offset.is_none() => {
            Ok(Ref { reference, force: target.force })
        }
        _ => Err(unsupported("find an element by anything but its ref")),
    }
}

/// agent-browser would check no redirect, frame or script.
pub(crate) fn refuse_blocklist(guard: &Guard) -> Result<()> {
    if guard.has_blocklist() {
        Err(unsupported("apply security.website_blocklist to each request"))
    } else {
        Ok(())
    }
}

/// Moves the downloads that agent-browser's Chromium has finished to their lasting paths.
pub(crate) fn collect_downloads(incoming: &Path, folder: &Path) -> Vec<PathBuf> {
    let files = crate::store::list(incoming);
    let keep = |path: &PathBuf| {
        let name = path.file_name()?.to_string_lossy();
        // Chromium may hold the final name with an empty file while the partial one grows.
        let is_partial = name.ends_with(".crdownload")
            || name.starts_with('.')
            || files.contains(&path.with_added_extension("crdownload"));
        if is_partial { None } else { keep_download(path, &name, folder).ok() }
    };
    files.iter().filter_map(keep).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

#[async_trait(?Send)]
impl Driver for AgentBrowser {
    async fn run(&mut self, request: Request) -> Result<Reply> {
        if let Some(guard) = request.policy.and_then(|policy| self.guard.updated(&policy)) {
            self.guard = guard;
        }
        self.dialogs = request.dialogs;
        refuse_blocklist(&self.guard)?;
        let performed = tokio::time::timeout(request.timeout, self.perform(request.command)).await;
        let data = performed.map_err(|_| Error::timeout())??;
        // These are shown without an outcome, so the news waits for a command that has one.
        if matches!(data, Data::Log(_) | Data::Images(_)) {
            return Ok(Reply::new(Outcome::default(), data));
        }
        self.collect_downloads();
        let outcome = std::mem::take(&mut self.outcome);
        (self.outcome.url, self.outcome.title) = (outcome.url.clone(), outcome.title.clone());
        Ok(Reply::new(outcome, data))
    }

    async fn close(&mut self) -> Vec<String> {
        self.collect_downloads();
        let is_cut_off = self.is_downloading();
        let _ = tokio::time::timeout(
            std::time::Duration::from_secs(5),
            self.batches.run([command(&["close"])]),
        )
        .await;
        let saved =
            self.outcome.downloads.iter().map(|path| format!("downloaded {}", path.display()));
        saved.chain(is_cut_off.then(|| "a download failed: closing cut it off".into())).collect()
    }

    async fn ended(&self) {
        std::future::pending().await
    }

    fn secrets(&self) -> Secrets {
        self.secrets.clone()
    }

    fn trace(&self) -> &Trace {
        &self.batches.trace
    }

    fn process_ids(&self) -> Vec<u32> {
        self.process_ids.clone()
    }
}

impl AgentBrowser {
    async fn perform(&mut self, order: Command) -> Result<Data> {
        match &order {
            Command::Navigate(url) => return self.navigate(url).await,
            Command::Answer(answer) => return self.answer(answer).await,
            Command::Hover(_) => return Err(unsupported("hover")),
            Command::Select(..) => return Err(unsupported("choose options")),
            Command::Upload(..) => return Err(unsupported("upload")),
            Command::Tabs(_) => return Err(unsupported("list or switch tabs")),
            _ => {}
        }
        self.look().await?;
        if let Some(dialog) = self.outcome.dialog.take() {
            return Err(dialog.refusal());
        }
        if let Some(tab) = self.outcome.new_tab.take_if(|_| order.is_action()) {
            let error =
                Error::failed(format!("nothing was done, since {tab} has become the active tab"));
            return Err(
                error.with_hint("take a snapshot, and repeat the command if it suits that tab")
            );
        }
        match order {
            Command::Back => self.back().await,
            Command::Read(Reading {
                is_unseen, within: None, urls: false, boxes: false, ..
            }) => Ok(Data::Page {
                tree: self.read(!is_unseen, None).await?,
                document: self.document.clone(),
            }),
            Command::Status => Ok(Data::None),
            Command::Click(target, click) if click == Click::default() => {
                self.click(by_ref(&target)?).await
            }
            Command::Type(
                target,
                Typing {
                    text,
                    is_secret,
                    hosts: None,
                    insert: false,
                    keys: false,
                    submit: false,
                    ..
                },
            ) => self.type_text(by_ref(&target)?, text.expose(), is_secret).await,
            Command::Press(chord) => {
                self.act(vec![command(&["press", &chord.to_string()])]).await.map(|_| Data::None)
            }
            Command::ScrollBy(None, Distance { right: 0, down }) => self.scroll_by(down).await,
            Command::ScrollTo(target) => self.scroll_to(by_ref(&target)?).await,
            Command::Evaluate(source, None) => self.evaluate(&source).await,
            Command::Console { clear } => self.console(clear).await,
            Command::Images => self.images().await,
            Command::Screenshot { full, annotate, within: None } => {
                self.screenshot(full, annotate).await
            }
            _ => Err(unsupported("do that, or not with those options")),
        }
    }

    /// Makes sure that this is still the same browser, and gives the dialog that is open.
    async fn open_dialog(&mut self) -> Result<Option<Value>> {
        let asked =
            self.batches.run([command(&["get", "cdp-url"]), command(&["dialog", "status"])]).await;
        match asked {
            Ok([address, status]) if address["cdpUrl"] == self.identity => {
                Ok(Some(status).filter(|own| own["hasDialog"] == true))
            }
            Err(error) if error.kind != ErrorKind::Connection => Err(error),
            _ => {
                // The session's record then shows it as dead.
                let _ = self.batches.run([command(&["close"])]).await;
                let _ = std::fs::remove_dir_all(&self.runtime);
                Err(Error::lost("the browser crashed or was closed"))
            }
        }
    }

    async fn send_answer(&mut self, open: &Value, answer: &DialogAnswer) -> Result<()> {
        // Without text, a prompt would return an empty string in place of its default.
        let reply = if let DialogAnswer::Reply(text) = answer {
            text.clone()
        } else {
            text(&open["defaultPrompt"])
        };
        let accepted = !matches!(answer, DialogAnswer::Dismiss);
        let mut words = command(&["dialog", if accepted { "accept" } else { "dismiss" }]);
        words.extend((accepted && !reply.is_empty()).then_some(reply));
        self.batches.run([words]).await?;
        self.outcome.closed_dialogs.push(describe(open, Some(accepted)));
        Ok(())
    }

    /// Finds out where the page is, unless a dialog stays open, and leaves one that is refused.
    async fn look(&mut self) -> Result<()> {
        self.outcome.dialog = None;
        while let Some(open) = self.open_dialog().await? {
            match self
                .dialogs
                .answer(&text(&open["type"]))
                .filter(|_| self.outcome.closed_dialogs.len() < 20)
            {
                Some(answer) => self.send_answer(&open, &answer).await?,
                None => {
                    self.outcome.dialog = Some(describe(&open, None));
                    return Ok(());
                }
            }
        }
        // The script comes first, since it waits for a navigation that is under way.
        let commands = [
            eval(DOCUMENT),
            command(&["get", "url"]),
            command(&["get", "title"]),
            command(&["tab", "list"]),
        ];
        let [state, url, title, tabs] = match self.batches.run(commands.clone()).await {
            Err(error) if error.kind == ErrorKind::Failed => self.batches.run(commands).await?,
            replies => replies?,
        };
        let active =
            tabs["tabs"].as_array().into_iter().flatten().find(|tab| tab["active"] == true);
        let tab = active.map(|tab| text(&tab["tabId"])).unwrap_or_default();
        if !self.tab.is_empty() && self.tab != tab {
            self.outcome.new_tab = Some(tab.clone());
        }
        self.tab = tab;
        let document = text(&state["result"]["document"]);
        if std::mem::replace(&mut self.document, document) != self.document {
            self.refs = Refs::default();
        }
        self.outcome.status = state["result"]["status"]
            .as_u64()
            .and_then(|status| status.try_into().ok())
            .filter(|status| *status > 0);
        (self.outcome.url, self.outcome.title) = (text(&url["url"]), text(&title["title"]));
        if let Err(refusal) = self.guard.check_request(&self.outcome.url).await {
            let clear = |log| command(&[log, "--clear"]);
            self.batches
                .run([command(&["open", "about:blank"]), clear("console"), clear("errors")])
                .await?;
            self.outcome.new_tab = None;
            return Err(Error::led_astray(refusal));
        }
        Ok(())
    }

    fn collect_downloads(&mut self) {
        if let Some((incoming, folder)) = &self.downloads {
            self.outcome.downloads.extend(collect_downloads(incoming, folder));
        }
    }

    fn is_downloading(&self) -> bool {
        self.downloads
            .as_ref()
            .is_some_and(|(incoming, _)| !crate::store::list(incoming).is_empty())
    }
}

fn describe(open: &Value, accepted: Option<bool>) -> Dialog {
    let mut dialog = Dialog::default();
    (dialog.kind, dialog.message, dialog.accepted) =
        (text(&open["type"]), text(&open["message"]), accepted);
    dialog
}
