//! Tabs and their dialogs.

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::failure::{Failure, Step, unless_left};
use super::settle::Scene;
use crate::browser::Browser;
use crate::connection::{BROWSER, CallError};
use crate::state::TabState;
use crate::{Data, DialogAnswer, Error, ErrorKind, Tab, TabChange, parse_url};

/// Opens an empty tab, makes it the active one, and gives its number.
pub(crate) async fn open_tab(browser: &Browser) -> Result<u32, CallError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        target_id: String,
    }
    let created = browser.send(BROWSER, "Target.createTarget", json!({"url": "about:blank"}));
    let number = take_over(browser, &created.reply::<Created>().await?.target_id).await?;
    // A tab that is sent elsewhere before its first document has answered may crash.
    let session = browser.state().tab(number).and_then(|tab| tab.session.clone());
    let probe = json!({"expression": "0"});
    browser.send(&session.ok_or(CallError::Detached)?, "Runtime.evaluate", probe).done().await?;
    Ok(number)
}

/// Makes a tab the active one, and one of ours if it was the user's.
async fn take_over(browser: &Browser, target: &str) -> Result<u32, CallError> {
    let is_attached = {
        let mut state = browser.state();
        let tab = state.tab_with_target(target).ok_or(CallError::Detached)?;
        tab.is_ours = true;
        tab.session.is_some()
    };
    if !is_attached {
        browser
            .send(BROWSER, "Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            .done()
            .await?;
    }
    let state = &mut *browser.state();
    let number = state.tab_with_target(target).ok_or(CallError::Detached)?.number;
    (state.active, state.told) = (Some(number), Some(number));
    Ok(number)
}

impl Page<'_> {
    /// The number, the id in the protocol and the address of the tab with this id.
    fn find_tab(&self, id: &str) -> Step<(u32, String, String)> {
        let number = id.trim().trim_start_matches(['t', 'T']);
        let state = &mut *self.browser.state();
        let tab = number.parse().ok().and_then(|number| state.tab(number));
        tab.map(|tab| (tab.number, tab.target.clone(), tab.url.clone())).ok_or_else(|| {
            let error = Error::new(ErrorKind::NotFound, format!("there is no tab t{number}"));
            error.with_hint("list them with `browser tabs`").into()
        })
    }

    async fn change_tabs(&mut self, change: &TabChange) -> Step<()> {
        match change {
            TabChange::Switch(id) => {
                let (number, target, url) = self.find_tab(id)?;
                self.browser.guard().check_request(&url).await?;
                let own = ["chrome:", "devtools:", "chrome-extension:", "view-source:"];
                if own.iter().any(|scheme| url.starts_with(scheme)) {
                    let message = format!("refused to open tab t{number}: it is no web page");
                    return Err(Error::usage(message).into());
                }
                self.tab = take_over(self.browser, &target).await?;
                self.done(self.send("Page.bringToFront", json!({}))?).await
            }
            TabChange::Open(url) => {
                let url = parse_url(url)?;
                self.browser.guard().check(&url).await?;
                self.tab = open_tab(self.browser).await?;
                self.navigate(url.as_str()).await
            }
            TabChange::Close(id) => {
                let (number, ..) = self.find_tab(id)?;
                let ours: Vec<_> = self
                    .browser
                    .state()
                    .tabs
                    .iter()
                    .filter(|tab| tab.is_ours)
                    .map(|tab| tab.number)
                    .collect();
                if !ours.contains(&number) {
                    return Err(Error::usage(format!(
                        "tab t{number} is the user's own, and stays open"
                    ))
                    .into());
                }
                // A browser ends with its last tab.
                if ours.len() == 1 {
                    open_tab(self.browser).await?;
                }
                self.close_tab(number).await?;
                self.tab = self.browser.state().active.unwrap_or_default();
                Ok(())
            }
        }
    }

    pub(super) async fn close_tab(&self, number: u32) -> Step<()> {
        let target = self.browser.state().tab(number).ok_or(Failure::Left)?.target.clone();
        self.browser
            .send(BROWSER, "Target.closeTarget", json!({"targetId": target}))
            .done()
            .await?;
        self.browser
            .until(|state| (state.tab(number).is_none() || state.is_disconnected).then_some(()))
            .await;
        Ok(())
    }

    pub(super) async fn tabs(&mut self, change: Option<&TabChange>) -> Step<Vec<Tab>> {
        // A tab that has crashed can still be left.
        if let Some(failure @ (Failure::Dialog | Failure::Lost(_))) =
            self.obstacle(&mut self.browser.state())
            && (change.is_none() || matches!(failure, Failure::Dialog))
        {
            return Err(failure);
        }
        if let Some(change) = change {
            self.change_tabs(change).await?;
        }
        self.ask_for_facts().await?;
        let state = &mut *self.browser.state();
        state.told = state.active;
        let listed = |tab: &TabState| Tab {
            id: format!("t{}", tab.number),
            url: tab.url.clone(),
            title: tab.title.clone(),
            active: state.active == Some(tab.number),
        };
        Ok(state.tabs.iter().map(listed).collect())
    }

    pub(super) async fn answer(&mut self, answer: &DialogAnswer) -> Step<Data> {
        let answered = {
            let state = &mut *self.browser.state();
            let Some(open) = state.dialogs.pop_front() else {
                return Err(self
                    .obstacle(state)
                    .unwrap_or(Error::failed("no dialog is open").into()));
            };
            if matches!(answer, DialogAnswer::Reply(_)) && open.dialog.kind != "prompt" {
                let error = Error::usage(format!("{} takes no text", open.dialog));
                state.dialogs.push_front(open);
                return Err(error.into());
            }
            self.browser.answer_dialog(state, open, answer)
        };
        let page = self.look(|tab| tab.page);
        self.begin_action();
        unless_left(self.done(answered).await)?;
        self.settle(None).await?;
        if page.ok() != self.look(|tab| tab.page).ok()
            || self.look(|tab| tab.navigation.is_some()).unwrap_or(true)
        {
            return Ok(Data::None);
        }
        let Some(document) = unless_left(self.top().await)? else { return Ok(Data::None) };
        if !self.documents.notes(&document).is_shown {
            return Ok(Data::None);
        }
        Ok(self
            .changes_in(&Scene { document, target: self.documents.last_target, was_calm: true })
            .await?
            .map_or(Data::None, Data::Acted))
    }
}
