//! Signing in against a mock provider on loopback.

mod flows;
mod provider;
mod renewal;

use hermes_mcp_oauth::{
    Authorizer, Challenge, Error, ErrorKind, OAuth, Reason, Remote, Secret, Settings,
};
use serde_json::json;

use provider::{Provider, issued};

async fn token_of(oauth: &OAuth) -> Option<String> {
    oauth.token().await.unwrap().map(|token| token.expose().to_owned())
}

#[track_caller]
fn assert_refused(outcome: Result<impl std::fmt::Debug, Error>, cause: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unauthorized && error.to_string().contains(cause),
        "{error:?}"
    );
    error
}
