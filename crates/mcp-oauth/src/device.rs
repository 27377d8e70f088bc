//! Signing in with a code that a person enters on any device (RFC 8628).

use std::time::Duration;

use crate::client::Client;
use crate::discovery::Discovered;
use crate::errors::refused;
use crate::grants::Grant;
use crate::messages::{DeviceReply, Refusal};
use crate::record::{Identity, Record, Session, Tokens};
use crate::registration::Flow;
use crate::{Error, ErrorKind, Reason};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const SLOWER_BY: Duration = Duration::from_secs(5);

impl Client {
    pub(crate) async fn authorize_device(
        &self,
        record: &Record,
        show: impl FnOnce(&str, &str),
    ) -> Result<Session, Error> {
        let found = self.discover(record.resource_metadata.as_deref()).await?;
        let endpoint = self.endpoint(
            found.metadata.device_authorization_endpoint.as_deref(),
            "device_authorization_endpoint",
        );
        let endpoint = endpoint.map_err(|error| {
            error.with_reason(Reason::NoDeviceFlow).with_hint("sign in with a browser")
        })?;
        let scopes = self.login_scopes(record, &found);
        let mut form = self.extra_params(&[])?;
        let identity = match self.configured_identity(&found, record.issuer())? {
            Some(identity) => identity,
            None => self.register(&found, Flow::Device, &scopes).await?,
        };
        form.extend((!scopes.is_empty()).then(|| ("scope".into(), scopes.join(" "))));
        let reply = self.post_form(&endpoint, form, &found.authority, &identity).await?;
        let reply: DeviceReply =
            reply.map_err(|refusal| self.no_token(&found.authority, &refusal))?;
        let page =
            reply.verification_uri_complete.or(reply.verification_uri).or(reply.verification_url);
        let (Some(page), Some(code), Some(secret)) = (&page, &reply.user_code, &reply.device_code)
        else {
            return Err(self.no_token(&found.authority, &Refusal::default()));
        };
        self.redactor.add_secret(secret);
        show(self.address(page)?.as_str(), &self.quote(code));

        let limit = reply.expires_in.unwrap_or(Duration::MAX).min(self.settings.timeout);
        let interval = reply.interval.unwrap_or(DEFAULT_INTERVAL);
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
                Ok(Ok(reply)) => return self.tokens_in(reply, authority),
                Ok(Err(refusal)) => match refusal.error.as_deref() {
                    Some("authorization_pending") => {}
                    Some("slow_down") => interval = interval.saturating_add(SLOWER_BY),
                    _ => return Err(self.no_token(authority, &refusal)),
                },
                Err(error) if error.kind() != ErrorKind::Unreachable => return Err(error),
                Err(_) => interval = interval.saturating_add(SLOWER_BY),
            }
        }
    }
}
