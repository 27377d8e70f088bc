//! Documents coming and going, and what they open: dialogs, choosers, downloads and logs.

use std::time::Instant;

use hermes_browser_snapshot::excerpt;
use serde::Deserialize;

use super::targets::forget_contexts;
use crate::browser::Browser;
use crate::connection::Event;
use crate::console::{self, Exception, RemoteObject};
use crate::state::{Chooser, Context, OpenDialog, State};
use crate::{Dialog, scripts};

/// Past this many unreported ones, dialogs are left open, so that a loop of alerts ends.
const MAX_ANSWERED: usize = 20;
const MAX_ORIGINS: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageEvent {
    frame: FrameInfo,
    frame_id: String,
    url: String,
    disposition: String,
    reason: String,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_prompt: String,
    backend_node_id: Option<i64>,
    data: Option<serde_json::Value>,
    guid: String,
    suggested_filename: String,
    state: String,
    context: ContextInfo,
    execution_context_unique_id: String,
    args: Vec<RemoteObject>,
    exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameInfo {
    id: String,
    parent_id: Option<String>,
    loader_id: String,
    url: String,
    url_fragment: String,
    /// On Chromium's error page, the address that failed.
    unreachable_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContextInfo {
    id: i64,
    unique_id: String,
    name: String,
    aux_data: FrameOfContext,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameOfContext {
    is_default: bool,
    frame_id: String,
}

pub(super) fn handle(browser: &Browser, state: &mut State, event: &Event<'_>) -> Option<()> {
    let (session, params): (_, PageEvent) = (event.session, event.params()?);
    match event.method {
        "Runtime.executionContextCreated" => {
            let ContextInfo { id, unique_id, aux_data, name } = params.context;
            if name == scripts::WORLD || aux_data.is_default {
                let frame = state.frames.entry(aux_data.frame_id).or_default();
                let world =
                    if aux_data.is_default { &mut frame.main_context } else { &mut frame.context };
                *world = Some(Context { session: session.into(), id, unique_id });
            }
        }
        "Input.dragIntercepted" => state.drag = params.data,
        "Runtime.executionContextDestroyed" => {
            for frame in state.frames.values_mut() {
                frame.context.take_if(|own| own.unique_id == params.execution_context_unique_id);
            }
        }
        "Runtime.executionContextsCleared" => forget_contexts(state, session),
        "Runtime.consoleAPICalled" => {
            let page = state.tab_of(session)?.page;
            state.console.log(page, &params.kind, &console::format(&params.args));
        }
        "Runtime.exceptionThrown" => {
            let page = state.tab_of(session)?.page;
            state.console.uncaught(page, &params.exception_details?.describe());
        }
        "Page.frameNavigated" => navigated(state, params.frame)?,
        "Page.frameDetached" if params.reason != "swap" => {
            drop(state.frames.remove(&params.frame_id))
        }
        "Page.navigatedWithinDocument" => {
            let tab = state.tab_with_target(&params.frame_id)?;
            (tab.url, tab.moves, tab.leaving_since) = (params.url, tab.moves + 1, None);
        }
        "Page.windowOpen" => state.expects_tab = Some(Instant::now()),
        "Page.frameRequestedNavigation" if params.disposition.starts_with("new") => {
            state.expects_tab = Some(Instant::now());
        }
        "Page.frameRequestedNavigation" | "Page.frameStartedNavigating" => {
            state.tab_with_target(&params.frame_id)?.leaving_since = Some(Instant::now());
        }
        "Page.javascriptDialogOpening" => {
            let answer = state.dialog_policy.answer(&params.kind);
            let message = excerpt(&params.message, 2000).into();
            let dialog = Dialog { kind: params.kind, message, accepted: None };
            let open =
                OpenDialog { session: session.into(), dialog, default_text: params.default_prompt };
            match answer.filter(|_| state.news.closed_dialogs.len() < MAX_ANSWERED) {
                Some(answer) => drop(browser.answer_dialog(state, open, &answer)),
                None => state.dialogs.push_back(open),
            }
        }
        "Page.javascriptDialogClosed" => state.dialogs.retain(|open| open.session != session),
        "Page.fileChooserOpened" => {
            state.chooser = Some(Chooser { frame: params.frame_id, input: params.backend_node_id });
        }
        "Browser.downloadWillBegin" | "Page.downloadWillBegin" => {
            let name = state.secrets.hide_in_text(&params.suggested_filename).into_owned();
            state.downloads.begin(params.guid, name);
            state.tab_with_target(&params.frame_id)?.leaving_since = None;
        }
        // For a browser of our own, only the browser's event says that the file is in place.
        "Page.downloadProgress" if state.downloads.folders.is_some() => {}
        "Browser.downloadProgress" | "Page.downloadProgress" if params.state != "inProgress" => {
            state.downloads.end(&params.guid, params.state == "completed", &mut state.news);
        }
        _ => {}
    }
    Some(())
}

fn navigated(state: &mut State, info: FrameInfo) -> Option<()> {
    let frame = state.frames.entry(info.id.clone()).or_default();
    frame.has_failed = info.unreachable_url.is_some();
    frame.url = info.unreachable_url.unwrap_or(info.url + &info.url_fragment);
    let (url, has_failed) = (frame.url.clone(), frame.has_failed);
    let origin =
        url::Url::parse(&url).ok().filter(|_| !has_failed && state.origins.len() < MAX_ORIGINS);
    let origin =
        origin.map(|url| url.origin()).filter(|own| own.is_tuple() && info.parent_id.is_none());
    state.origins.extend(origin.map(|own| own.ascii_serialization()));
    state.last_page_number += 1;
    let page = state.last_page_number;
    let tab = state.tab_with_target(&info.id)?;
    let navigation = tab.navigation.take().filter(|(id, _)| *id == info.loader_id);
    tab.status = navigation.and_then(|(_, status)| status).filter(|status| *status > 0);
    tab.load_error = has_failed.then(|| tab.load_error.take().unwrap_or_default());
    tab.requests.retain(|id, _| *id == info.loader_id);
    tab.title.clear();
    tab.aborted_at = None;
    (tab.url, tab.page, tab.moves, tab.loaded_at) =
        (url, page, tab.moves + 1, Some(Instant::now()));
    (tab.leaving_since, tab.has_socket, tab.is_crashed) = (None, false, false);
    Some(())
}
