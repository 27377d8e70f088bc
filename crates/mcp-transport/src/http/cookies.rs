//! The cookies of one connection, by which a load balancer finds the node that has the session.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cookie_store::CookieStore;
use reqwest::Response;
use reqwest::header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE};
use url::Url;

const MAX_COOKIES: usize = 64;
const MAX_COOKIE_BYTES: usize = 4096;

/// Kept in memory only. A connection never leaves its origin, so neither does a cookie.
#[derive(Default)]
pub(super) struct Cookies(Mutex<CookieStore>);

impl Cookies {
    pub(super) fn take_from(&self, response: &Response) {
        let headers = response.headers().get_all(SET_COOKIE).iter();
        for text in headers.filter_map(|value| value.to_str().ok()) {
            let mut store = self.store();
            if store.iter_any().count() >= MAX_COOKIES {
                // A balancer sets its cookie again when it is missing.
                store.clear();
            }
            if text.len() <= MAX_COOKIE_BYTES {
                let _ = store.parse(text, response.url());
            }
        }
    }

    /// Joins the cookies for `url` to any that the user has configured, which win.
    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let configured =
            headers.get(COOKIE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let mut pairs: Vec<_> = configured
            .split(';')
            .map(str::trim)
            .filter(|pair| !pair.is_empty())
            .map(String::from)
            .collect();
        let own = pairs.len();
        for (name, value) in self.store().get_request_values(url) {
            if pairs[..own].iter().all(|pair| pair.split('=').next() != Some(name)) {
                pairs.push(format!("{name}={value}"));
            }
        }
        if pairs.len() > own
            && let Ok(mut value) = HeaderValue::try_from(pairs.join("; "))
        {
            value.set_sensitive(true);
            headers.insert(COOKIE, value);
        }
    }

    fn store(&self) -> MutexGuard<'_, CookieStore> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
