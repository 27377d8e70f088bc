//! The user's Nous login, as Hermes Agent stores it.
//!
//! It is only ever read. A refresh token works once, and a second use revokes the whole login.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hermes_redact::Secret;
use jiff::Timestamp;
use serde_json::Value;

use crate::{Error, ErrorKind};

pub(crate) const RENEW: &str =
    "start Hermes Agent (`hermes`), which renews its Nous login; or set BROWSER_USE_API_KEY";

pub(crate) struct Login {
    /// `TOOL_GATEWAY_USER_TOKEN`, which wins over the files.
    pub(crate) given_token: Option<Secret>,
    pub(crate) auth_files: Vec<PathBuf>,
}

struct Token {
    value: Secret,
    expires: Option<Timestamp>,
}

impl Token {
    /// `None` for a token that is not a JWT.
    fn claims(&self) -> Option<Value> {
        let payload = self.value.expose().split('.').nth(1)?.trim_end_matches('=');
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
    }

    fn has_expired(&self) -> bool {
        let claimed = || Timestamp::from_second(self.claims()?["exp"].as_i64()?).ok();
        self.expires.or_else(claimed).is_some_and(|expiry| expiry <= Timestamp::now())
    }
}

impl Login {
    /// The first token that is still good, or else the first.
    fn find(&self) -> Option<Token> {
        if let Some(value) = self.given_token.clone() {
            return Some(Token { value, expires: None });
        }
        let stored = self.auth_files.iter().filter_map(|path| {
            let text = std::fs::read_to_string(path).ok()?;
            let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
            let login = &file["providers"]["nous"];
            let value = login["access_token"].as_str().filter(|token| !token.is_empty())?;
            let expires = login["expires_at"].as_str().and_then(|time| {
                // A time without a zone is in UTC.
                time.parse().or_else(|_| format!("{time}Z").parse()).ok()
            });
            Some(Token { value: Secret::new(value), expires })
        });
        stored.min_by_key(Token::has_expired)
    }

    pub(crate) fn exists(&self) -> bool {
        self.find().is_some()
    }

    /// Whether the login includes the gateway's tools. A token that cannot say is given a try, but
    /// one that has expired is not: only Hermes Agent can renew it.
    pub(crate) fn is_entitled(&self) -> bool {
        self.find().filter(|token| !token.has_expired()).is_some_and(|token| {
            token.claims().is_none_or(|claims| {
                claims["paid_access"] == true || claims["tool_access"]["enabled"] == true
            })
        })
    }

    pub(crate) fn token(&self) -> Result<Secret, Error> {
        let problem = match self.find() {
            Some(token) if !token.has_expired() => return Ok(token.value),
            Some(_) => "the Nous login has expired",
            None => "there is no Nous login",
        };
        Err(Error::new(ErrorKind::Auth, problem).with_hint(RENEW))
    }
}
