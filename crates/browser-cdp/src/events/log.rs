//! Keeping the log of requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use crate::browser::Browser;
use crate::connection::Event;
use crate::requests::{Exchange, Payload, is_data};
use crate::state::State;
use crate::storage::EMPTY_PAGE_PATH;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Progress {
    request_id: String,
    timestamp: f64,
    #[serde(rename = "type")]
    kind: String,
    request: Head,
    #[serde(alias = "redirectResponse")]
    response: Option<Head>,
    error_text: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    url: String,
    method: String,
    status: u16,
    headers: BTreeMap<String, String>,
    has_post_data: bool,
    post_data: Option<String>,
}

pub(super) fn handle(browser: &Arc<Browser>, state: &mut State, event: &Event<'_>) -> Option<()> {
    let step = event.method.strip_prefix("Network.")?;
    if !matches!(
        step,
        "requestWillBeSent" | "responseReceived" | "loadingFinished" | "loadingFailed"
    ) {
        return None;
    }
    let Progress { request_id, timestamp, kind, request, response, error_text } = event.params()?;
    if let Some(logged) = state.requests.with_key(&request_id) {
        if let Some(Head { status, headers, .. }) = response {
            (logged.exchange.status, logged.exchange.response) =
                (Some(status), Some(Payload::new(headers)));
        }
        if step != "responseReceived" {
            logged.finish(timestamp);
        }
        match step {
            "requestWillBeSent" => logged.key = None,
            // A page may drop the rest of an answer that it has no use for.
            "loadingFailed"
                if logged.exchange.status.is_some() && error_text == "net::ERR_ABORTED" => {}
            "loadingFailed" => logged.exchange.error = Some(error_text),
            // Chromium forgets bodies when the page is left.
            "loadingFinished"
                if is_data(&logged.exchange)
                    && (logged.exchange.kind != "document" || logged.exchange.has_failed()) =>
            {
                tokio::spawn(fetch_body(browser.clone(), logged.exchange.id));
            }
            _ => {}
        }
    }
    let is_ours = request.url.ends_with(EMPTY_PAGE_PATH)
        || (kind == "Other" && request.url.ends_with("/favicon.ico"));
    if step == "requestWillBeSent" && !is_ours && !request.url.starts_with("data:") {
        let mut sent = Payload::new(request.headers);
        match request.post_data {
            Some(body) => sent.set_body(&body),
            None if request.has_post_data => {
                sent.note = Some("the body is large, or a file".into())
            }
            None => {}
        }
        let mut exchange =
            Exchange { method: request.method, url: request.url, ..Exchange::default() };
        (exchange.kind, exchange.request) = (kind.to_lowercase(), Some(sent));
        state.requests.add(exchange, (event.session.into(), request_id), timestamp);
    }
    Some(())
}

/// Puts the body of the answer into the log, or says there why it is missing.
pub(crate) async fn fetch_body(browser: Arc<Browser>, id: u32) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        body: String,
        base64_encoded: bool,
    }
    let (session, request_id) = browser.state().requests.with_id(id)?.key.clone()?;
    let asked = browser.send(&session, "Network.getResponseBody", json!({"requestId": request_id}));
    let body = asked.reply::<Body>().await;
    let mut state = browser.state();
    let response =
        state.requests.with_id(id)?.exchange.response.as_mut().filter(|own| own.body.is_none())?;
    match body {
        Ok(Body { body, base64_encoded }) if !base64_encoded || body.is_empty() => {
            response.set_body(&body)
        }
        Ok(_) => response.note = Some("the body is not text".into()),
        Err(_) => response.note = Some("the browser does not have the body".into()),
    }
    Some(())
}
