//! Tabs, frames in other processes, and workers. Each is held at its start until it is set up.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::network;
use crate::browser::{Browser, Owner};
use crate::connection::{BROWSER, Event, Pending};
use crate::requests::MAX_BODY_BYTES;
use crate::scripts;
use crate::state::{Attached, State, TabState};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    title: String,
    opener_id: Option<String>,
    /// Set for a page that is only being prerendered.
    subtype: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetEvent {
    target_info: Option<TargetInfo>,
    target_id: Option<String>,
    session_id: Option<String>,
    #[serde(default)]
    waiting_for_debugger: bool,
}

fn attach_automatically(browser: &Browser, session: &str) -> Pending {
    let params = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true});
    browser.send(session, "Target.setAutoAttach", params)
}

pub(crate) fn watch_targets(browser: &Browser) -> Pending {
    browser.send(BROWSER, "Target.setDiscoverTargets", json!({"discover": true}));
    attach_automatically(browser, BROWSER)
}

pub(crate) fn resize(browser: &Browser, session: &str, (width, height): (u32, u32)) -> Pending {
    let params = json!({"width": width, "height": height, "deviceScaleFactor": 0, "mobile": false});
    browser.send(session, "Emulation.setDeviceMetricsOverride", params)
}

pub(super) fn handle(browser: &Arc<Browser>, state: &mut State, event: &Event<'_>) -> Option<()> {
    let params: TargetEvent = event.params()?;
    match event.method {
        "Target.targetCreated" | "Target.targetInfoChanged" => {
            let info = params.target_info?;
            let tab = tab_for(state, &info)?;
            // For our own tabs the page's events are earlier, and know what failed to load.
            if tab.session.is_none() {
                tab.url = info.url;
            }
            let is_address =
                tab.url.trim_end_matches('/').ends_with(info.title.trim_end_matches('/'));
            tab.title = if is_address { String::new() } else { info.title };
        }
        "Target.attachedToTarget" => {
            let (info, session) = (params.target_info?, params.session_id?);
            attached(browser, state, (event.session, &session), &info, params.waiting_for_debugger);
        }
        "Target.detachedFromTarget" => detached(browser, state, &params.session_id?),
        "Target.targetDestroyed" => remove_tab(state, &params.target_id?),
        "Inspector.targetCrashed" => {
            let target = state.sessions.get(event.session)?.target.clone();
            browser.connection.abandon(event.session);
            forget_contexts(state, event.session);
            state.frames.entry(target.clone()).or_default().has_failed = true;
            state.tab_with_target(&target)?.is_crashed = true;
        }
        _ => {}
    }
    Some(())
}

/// The tab that `info` describes, which is added if it is new.
fn tab_for<'a>(state: &'a mut State, info: &TargetInfo) -> Option<&'a mut TabState> {
    if info.kind != "page" || info.subtype.is_some() {
        return None;
    }
    if state.tab_with_target(&info.target_id).is_none() {
        state.last_tab_number += 1;
        let (number, target) = (state.last_tab_number, info.target_id.clone());
        state.tabs.push(TabState { number, target, url: info.url.clone(), ..TabState::default() });
    }
    state.tab_with_target(&info.target_id)
}

fn attached(
    browser: &Arc<Browser>,
    state: &mut State,
    (parent, session): (&str, &str),
    info: &TargetInfo,
    is_new: bool,
) {
    let opener = (info.opener_id.as_ref())
        .and_then(|opener| state.tab_with_target(opener))
        .filter(|opener| opener.is_ours)
        .map(|opener| opener.number);
    let is_expected =
        is_new && state.expects_tab.is_some_and(|at| at.elapsed() < Duration::from_secs(2));
    let is_all_ours = browser.owner != Owner::User;
    let mut tab_number = state.sessions.get(parent).and_then(|outer| outer.tab);
    let is_ours = match tab_for(state, info) {
        Some(tab) if tab.session.is_some() => false,
        Some(tab) => {
            tab.is_ours |= is_all_ours || opener.is_some() || is_expected;
            let is_ours = tab.is_ours;
            if is_ours {
                (tab.session, tab.opener, tab_number) =
                    (Some(session.into()), opener, Some(tab.number));
            }
            if is_ours && (state.active.is_none() || opener.is_some() || is_expected) {
                (state.active, state.expects_tab) = (tab_number, None);
            }
            is_ours
        }
        None if !matches!(
            &*info.kind,
            "iframe" | "worker" | "shared_worker" | "service_worker"
        ) =>
        {
            false
        }
        None => {
            parent != BROWSER
                || (info.url.starts_with("http") && is_all_ours)
                || serves_us(state, info)
        }
    };
    if is_ours {
        let target = info.target_id.clone();
        state.sessions.insert(session.into(), Attached { target, tab: tab_number });
        set_up(browser, session, info);
        if let Some(window) = state.window.filter(|_| info.kind == "page") {
            resize(browser, session, window);
        }
    }
    browser.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
    if !is_ours {
        browser.send(parent, "Target.detachFromTarget", json!({"sessionId": session}));
    }
}

/// Whether a worker that tabs share comes from the site of one of our frames.
fn serves_us(state: &State, worker: &TargetInfo) -> bool {
    let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
    state.frames.values().any(|frame| origin(&frame.url) == origin(&worker.url))
}

fn set_up(browser: &Arc<Browser>, session: &str, info: &TargetInfo) {
    let send = |method: &str, params| browser.send(session, method, params);
    // A dedicated worker's requests pass through its page.
    if browser.owner == Owner::User && info.kind != "worker" {
        let (guarded, browser) = (network::intercept_requests(browser, session), browser.clone());
        let target = json!({"targetId": info.target_id});
        tokio::spawn(async move {
            if let Err(crate::connection::CallError::Rejected(_)) = guarded.done().await {
                browser.send(BROWSER, "Target.closeTarget", target);
            }
        });
    }
    send(
        "Network.enable",
        json!({"maxTotalBufferSize": 4 << 20, "maxResourceBufferSize": 1 << 20, "maxPostDataSize": MAX_BODY_BYTES}),
    );
    network::block_sockets(browser, session);
    attach_automatically(browser, session);
    send("Runtime.enable", json!({}));
    if !matches!(&*info.kind, "page" | "iframe") {
        return;
    }
    send("Page.enable", json!({}));
    send("Inspector.enable", json!({}));
    let add_script = "Page.addScriptToEvaluateOnNewDocument";
    send(add_script, json!({"source": *scripts::ISOLATED, "worldName": scripts::WORLD}));
    send(add_script, json!({"source": scripts::MAIN}));
    send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
}

fn detached(browser: &Browser, state: &mut State, session: &str) {
    browser.connection.abandon(session);
    forget_contexts(state, session);
    state.dialogs.retain(|open| open.session != session);
    let Some(Attached { target, .. }) = state.sessions.remove(session) else { return };
    if state.tab_with_target(&target).is_some_and(|tab| tab.session.as_deref() == Some(session)) {
        remove_tab(state, &target);
    }
}

pub(super) fn forget_contexts(state: &mut State, session: &str) {
    for frame in state.frames.values_mut() {
        frame.context.take_if(|context| context.session == session);
    }
}

fn remove_tab(state: &mut State, target: &str) {
    let Some(at) = state.tabs.iter().position(|tab| tab.target == target) else { return };
    let closed = state.tabs.remove(at);
    state.frames.remove(target);
    // A tab that was opened for a refused address may be closed before any command looks at it.
    if let Some(refusal) = closed.refusal {
        state.note(format!("blocked a new tab: {refusal}"));
    }
    if state.active == Some(closed.number) {
        let opener = closed.opener.filter(|&opener| state.tab(opener).is_some());
        state.active = opener.or(state.tabs.iter().rfind(|tab| tab.is_ours).map(|tab| tab.number));
    }
}
