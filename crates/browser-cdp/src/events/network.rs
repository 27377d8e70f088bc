//! Requests: holding each one against the policy before it is sent, and following its progress.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hermes_browser_snapshot::excerpt;
use serde::Deserialize;
use serde_json::json;

use crate::browser::{Browser, Owner};
use crate::connection::{CallError, Event, Pending};
use crate::policy::is_metadata;
use crate::state::{NetworkRequest, State};
use crate::storage::EMPTY_PAGE_PATH;
use crate::{Error, ErrorKind};

const MAX_TRACKED: usize = 2000;
const MAX_CHALLENGES: usize = 100;
/// Without an icon of its own, the browser would ask the server for one.
const EMPTY_PAGE: &str = "<link rel=icon href=data:,>";

/// On the browser's own session, this covers every tab, frame and worker.
pub(crate) fn intercept_requests(browser: &Browser, session: &str) -> Pending {
    let params = json!({"patterns": [{"urlPattern": "*"}], "handleAuthRequests": true});
    browser.send(session, "Fetch.enable", params)
}

/// A WebSocket cannot be held up, so the refused ones are put offline beforehand.
pub(crate) fn block_sockets(browser: &Arc<Browser>, session: &str) {
    let guard = browser.guard();
    let offline = |pattern: &String| json!({"urlPattern": pattern, "offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1});
    let rules: Vec<_> = guard.socket_patterns().iter().map(offline).collect();
    let params = json!({"offline": true, "matchedNetworkConditions": rules});
    let blocked = browser.send(session, "Network.emulateNetworkConditionsByRule", params);
    if !guard.has_blocklist() || browser.owner != Owner::Us {
        return;
    }
    let (browser, session) = (browser.clone(), session.to_owned());
    tokio::spawn(async move {
        let Err(CallError::Rejected(cause)) = blocked.done().await else { return };
        let mut state = browser.state();
        if state.tabs.iter().any(|tab| tab.session.as_ref() == Some(&session)) {
            let message =
                format!("this Chromium cannot apply the blocklist to WebSockets: {cause}");
            let hint = "update Chromium, and run `browser close`";
            state.unguarded = Some(Error::new(ErrorKind::Config, message).with_hint(hint));
        }
    });
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NetworkEvent {
    request_id: String,
    frame_id: String,
    request: Option<HttpRequest>,
    response: Option<HttpResponse>,
    #[serde(alias = "type")]
    resource_type: String,
    /// A WebSocket's.
    url: String,
    error_text: String,
    canceled: bool,
    auth_challenge: Option<Challenge>,
}

#[derive(Deserialize)]
struct HttpRequest {
    url: String,
    method: String,
}

#[derive(Deserialize)]
struct HttpResponse {
    status: u16,
    #[serde(default, rename = "remoteIPAddress")]
    address: String,
}

#[derive(Deserialize)]
struct Challenge {
    source: Option<String>,
}

pub(super) fn handle(browser: &Arc<Browser>, state: &mut State, event: &Event<'_>) -> Option<()> {
    match event.method {
        "Fetch.requestPaused" => check(browser.clone(), event.session.into(), event.params()?),
        "Fetch.authRequired" => authenticate(browser, state, event.session, event.params()?),
        "Network.requestWillBeSent" => started(state, event.session, event.params()?)?,
        "Network.responseReceived" | "Network.dataReceived" | "Network.loadingFinished" => {
            answered(state, event.session, &event.params()?)?;
        }
        "Network.loadingFailed" => failed(state, event.session, &event.params()?)?,
        "Network.webSocketCreated" => {
            let NetworkEvent { request_id, url, .. } = event.params()?;
            if state.opening_sockets.len() < MAX_TRACKED {
                state.opening_sockets.insert(request_id, url);
            }
            state.tab_of(event.session)?.has_socket = true;
        }
        "Network.webSocketWillSendHandshakeRequest" | "Network.webSocketClosed" => {
            let url = state.opening_sockets.remove(&event.params::<NetworkEvent>()?.request_id)?;
            report_socket(browser.clone(), url, event.method == "Network.webSocketClosed");
        }
        _ => {}
    }
    Some(())
}

/// The patterns do not cover every rule, such as those for what a name resolves to.
fn report_socket(browser: Arc<Browser>, url: String, was_stopped: bool) {
    tokio::spawn(async move {
        if let Err(refusal) = browser.guard().check_request(&url).await {
            let what = if was_stopped { "blocked a request" } else { "could not stop a WebSocket" };
            browser.state().note(format!("{what}: {refusal}"));
        }
    });
}

fn check(browser: Arc<Browser>, session: String, paused: NetworkEvent) {
    tokio::spawn(async move {
        let url = paused.request.map(|request| request.url).unwrap_or_else(|| "http".into());
        let mut params = json!({"requestId": paused.request_id});
        if url.ends_with(EMPTY_PAGE_PATH) {
            params["responseCode"] = 200.into();
            params["responseHeaders"] = json!([{"name": "Content-Type", "value": "text/html"}]);
            params["body"] = STANDARD.encode(EMPTY_PAGE).into();
            browser.send(&session, "Fetch.fulfillRequest", params);
            return;
        }
        let Err(refusal) = browser.guard().check_request(&url).await else {
            browser.send(&session, "Fetch.continueRequest", params);
            return;
        };
        let mut state = browser.state();
        let tab =
            state.tab_with_target(&paused.frame_id).filter(|_| paused.resource_type == "Document");
        params["errorReason"] = if tab.is_some() { "Aborted" } else { "BlockedByClient" }.into();
        match tab {
            Some(tab) => tab.refusal = Some(refusal),
            None => state.note(format!("blocked a request: {refusal}")),
        }
        browser.send(&session, "Fetch.failRequest", params);
        browser.changed.notify_waiters();
    });
}

/// Without an answer the request would wait for a person. Cancelled, it shows the site's 401 page.
fn authenticate(browser: &Browser, state: &mut State, session: &str, event: NetworkEvent) {
    let is_proxy =
        event.auth_challenge.is_some_and(|asked| asked.source.as_deref() == Some("Proxy"));
    // Asked again for the same request, the other side has turned a password down.
    let asker = format!("{} {is_proxy}", event.request_id);
    let tries = state.challenges.iter().filter(|earlier| **earlier == asker).count();
    state.challenges.push_front(asker);
    state.challenges.truncate(MAX_CHALLENGES);
    let url = event.request.map(|request| request.url).unwrap_or_default();
    let login = match &browser.proxy_credentials {
        _ if !is_proxy => state.logins.iter().filter_map(|own| own.login_for(&url)).nth(tries),
        Some((user, password)) if tries == 0 => Some((&**user, &**password)),
        _ => None,
    };
    let answer = match login {
        Some((user, password)) => {
            state.secrets.add(password);
            state.secrets.add(&format!("{user}:{password}"));
            json!({"response": "ProvideCredentials", "username": user, "password": password})
        }
        None => json!({"response": "CancelAuth"}),
    };
    let params = json!({"requestId": event.request_id, "authChallengeResponse": answer});
    browser.send(session, "Fetch.continueWithAuth", params);
}

fn started(state: &mut State, session: &str, event: NetworkEvent) -> Option<()> {
    let (tab, request) = (state.tab_of(session)?, event.request?);
    if event.resource_type == "Document" && event.frame_id == tab.target {
        (tab.navigation, tab.leaving_since) = (Some((event.request_id.clone(), None)), None);
        tab.is_posted = request.method == "POST";
    }
    if tab.requests.len() >= MAX_TRACKED {
        tab.requests.retain(|_, own| {
            own.answered.is_none() && own.started.elapsed() < Duration::from_secs(5)
        });
    }
    let is_own_icon = event.resource_type == "Other" && request.url.ends_with("/favicon.ico");
    if tab.requests.len() < MAX_TRACKED && !is_own_icon {
        let is_awaited =
            matches!(&*event.resource_type, "Document" | "Fetch" | "XHR" | "Script" | "Stylesheet");
        let line = format!("{} {}", request.method, excerpt(&request.url, 2000));
        let tracked = NetworkRequest { line, is_awaited, started: Instant::now(), answered: None };
        tab.requests.insert(event.request_id, tracked);
    }
    Some(())
}

/// A host's own DNS server can give the browser another address than it gave the guard.
fn stop_if_rebound(state: &mut State, response: &HttpResponse) {
    if response.address.trim_matches(['[', ']']).parse().is_ok_and(is_metadata) {
        let message = "a host's name has led the browser to a cloud metadata address, so nothing more is read from this session";
        state.unguarded =
            Some(Error::new(ErrorKind::Usage, message).with_hint("run `browser close`"));
    }
}

fn answered(state: &mut State, session: &str, event: &NetworkEvent) -> Option<()> {
    event.response.iter().for_each(|response| stop_if_rebound(state, response));
    let (tab, status) = (state.tab_of(session)?, event.response.as_ref().map(|own| own.status));
    let navigation = tab.navigation.as_mut().filter(|(id, _)| *id == event.request_id);
    let is_navigation = navigation.map(|(_, known)| *known = status.or(*known)).is_some();
    let request = tab.requests.get_mut(&event.request_id)?;
    request.answered = Some(Instant::now());
    // A page's own status is in the outcome.
    let status = status.filter(|status| *status >= 400 && !is_navigation)?;
    let (line, page) = (format!("{} failed: HTTP {status}", request.line), tab.page);
    state.console.log(page, "network", &line);
    Some(())
}

fn failed(state: &mut State, session: &str, event: &NetworkEvent) -> Option<()> {
    let tab = state.tab_of(session)?;
    if tab.navigation.as_ref().is_some_and(|(id, _)| *id == event.request_id) {
        tab.load_error = Some(event.error_text.clone());
        // After any other failure, an error page is still to come.
        if event.canceled {
            (tab.navigation, tab.aborted_at) = (None, Some(Instant::now()));
        }
    }
    let request = tab.requests.get_mut(&event.request_id)?;
    if request.answered.replace(Instant::now()).is_none() && !event.canceled {
        let (line, page) = (format!("{} failed: {}", request.line, event.error_text), tab.page);
        state.console.log(page, "network", &line);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_from_a_metadata_address_stops_the_session() {
        for (address, is_stopped) in [
            ("127.0.0.1", false),
            ("", false),
            ("169.254.169.254", true),
            ("[fd00:ec2::254]", true),
        ] {
            let (mut state, event) = (
                State::default(),
                json!({"response": {"status": 200, "remoteIPAddress": address}}),
            );
            answered(&mut state, "", &serde_json::from_value(event).unwrap());
            assert_eq!(state.unguarded.is_some(), is_stopped, "{address}");
        }
    }
}
