//! What the browser tells by itself, also between commands. Handlers never wait, so events and
//! replies are taken in the order in which they came.

mod log;
mod network;
mod pages;
mod targets;

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;

pub(crate) use self::log::fetch_body;
pub(crate) use self::network::{block_sockets, intercept_requests};
pub(crate) use self::targets::{resize, watch_targets};
use crate::browser::Browser;

/// Runs until the connection ends.
pub(crate) async fn listen(browser: Arc<Browser>, mut incoming: BoxStream<'static, Vec<u8>>) {
    while let Some(message) = incoming.next().await {
        browser.connection.receive(message, |event| {
            let state = &mut *browser.state();
            match event.method.split('.').next() {
                Some("Target" | "Inspector") => targets::handle(&browser, state, &event),
                Some("Fetch" | "Network") => {
                    log::handle(&browser, state, &event);
                    network::handle(&browser, state, &event)
                }
                _ => pages::handle(&browser, state, &event),
            };
        });
        browser.changed.notify_waiters();
    }
    browser.state().is_disconnected = true;
    browser.connection.close();
    browser.changed.notify_waiters();
}
