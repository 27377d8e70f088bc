//! Signing in with a code that a person enters on any device (RFC 8628).

use std::time::Duration;

use serde_json::Value;

use crate::discovery::Discovered;
use crate::grants::Grant;
use crate::registration::{Flow, Identity};
use crate::store::{Record, Session, Tokens};
use crate::{Error, ErrorKind, OAuth, refused};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const SLOWER_BY: Duration = Duration::from_secs(5);

impl OAuth {
    /// Like [`login`](Self::login), with no browser and no callback. `show` is given an address and
    /// the code to enter there.
    pub async fn login_with_code(&self, show: impl FnOnce(&str, &str)) -> Result<(), Error> {
        self.sign_in(async |record| self.authorize_device(record, show).await).await
    }

    async fn authorize_device(
        &self,
        record: &Record,
        show: impl FnOnce(&str, &str),
    ) -> Result<Session, Error> {
        let found = self.discover(record.resource_metadata.as_deref()).await?;
        let endpoint = self.endpoint(&found.metadata, "device_authorization_endpoint");
        let endpoint = endpoint.map_err(|error| error.with_hint("sign in with --flow browser"))?;
        let scopes = self.login_scopes(record, &found);
        let mut form = self.extra_params(&[])?;
        let identity = match self.configured_identity(&found, record.issuer())? {
            Some(identity) => identity,
            None => self.register(&found, Flow::Device, &scopes).await?,
        };
        form.extend((!scopes.is_empty()).then(|| ("scope".into(), scopes.join(" "))));
        let reply = self.post_form(&endpoint, form, &found.authority, &identity).await?;
        let text = |keys: &[&str]| keys.iter().find_map(|key| reply[key].as_str());
        // Google calls it a URL.
        let page = text(&["verification_uri_complete", "verification_uri", "verification_url"]);
        let (Some(page), Some(code), Some(secret)) =
            (page, text(&["user_code"]), text(&["device_code"]))
        else {
            return Err(self.no_token(&found.authority, &reply));
        };
        self.redactor.add_secret(secret);
        show(self.address(page)?.as_str(), &self.quote(code));

        let limit =
            seconds(&reply["expires_in"]).unwrap_or(Duration::MAX).min(self.settings.timeout);
        let interval = seconds(&reply["interval"]).unwrap_or(DEFAULT_INTERVAL);
        let polling =
            self.poll(secret, interval.max(Duration::from_millis(100)), &found, &identity);
        let tokens = tokio::time::timeout(limit, polling).await.map_err(|_| {
            refused(format!("nobody entered the code within {} s", limit.as_secs_f64()))
                .with_hint("try again, or allow more time with oauth.timeout")
        })?;
        Ok(Session { authority: found.authority, identity, scopes, tokens: Some(tokens?) })
    }

    async fn poll(
        &self,
        code: &str,
        mut interval: Duration,
        found: &Discovered,
        identity: &Identity,
    ) -> Result<Tokens, Error> {
        let authority = &found.authority;
        loop {
            tokio::time::sleep(interval).await;
            let form = self.grant_form(&Grant::Device(code))?;
            match self.post_form(&authority.token_endpoint, form, authority, identity).await {
                Ok(reply) if reply["error"] == "authorization_pending" => {}
                Ok(reply) if reply["error"] != "slow_down" => {
                    return self.tokens_in(&reply, authority);
                }
                Err(error) if error.kind() != ErrorKind::Unreachable => return Err(error),
                _ => interval = interval.saturating_add(SLOWER_BY),
            }
        }
    }
}

/// Providers also quote their numbers.
pub(crate) fn seconds(value: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(value.as_f64().or_else(|| value.as_str()?.parse().ok())?).ok()
}
