//! Tabs and their dialogs.

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::failure::{Failure, Step, unless_left};
use super::settle::Scene;
use crate::browser::Browser;
use crate::connection::{BROWSER, CallError};
use crate::state::{State, TabState};
use crate::{Data, DialogAnswer, Error, ErrorKind, Tab};

/// Opens an empty tab, makes it the active one, and gives its number.
pub(crate) async fn open_tab(browser: &Browser) -> Result<u32, CallError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        target_id: String,
    }
    let created = browser.send(BROWSER, "Target.createTarget", json!({"url": "about:blank"}));
    take_over(browser, &created.reply::<Created>().await?.target_id).await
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
    pub(super) async fn tabs(&mut self, wanted: Option<&str>) -> Step<Vec<Tab>> {
        if let Some(failure @ (Failure::Dialog | Failure::Lost(_))) =
            self.obstacle(&mut self.browser.state())
            && (wanted.is_none() || matches!(failure, Failure::Dialog))
        {
            return Err(failure);
        }
        if let Some(wanted) = wanted.map(|id| id.trim().trim_start_matches(['t', 'T'])) {
            let find = |state: &mut State| {
                state.tab(wanted.parse().ok()?).map(|tab| (tab.target.clone(), tab.url.clone()))
            };
            let Some((target, url)) = find(&mut self.browser.state()) else {
                let error = Error::new(ErrorKind::NotFound, format!("there is no tab t{wanted}"));
                return Err(error.with_hint("list them with `browser tabs`").into());
            };
            self.browser.guard().check_request(&url).await?;
            if ["chrome:", "devtools:", "chrome-extension:", "view-source:"]
                .iter()
                .any(|own| url.starts_with(own))
            {
                return Err(Error::usage(format!(
                    "refused to open tab t{wanted}: it is no web page"
                ))
                .into());
            }
            self.tab = take_over(self.browser, &target).await?;
            self.done(self.send("Page.bringToFront", json!({}))?).await?;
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
