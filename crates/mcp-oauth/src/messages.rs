//! What servers and providers send. A member of the wrong type counts as absent.

use std::time::Duration;

use hermes_mcp_transport::protocol::good_items;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// An MCP server's metadata (RFC 9728).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ResourceMetadata {
    pub(crate) resource: Option<String>,
    #[serde(deserialize_with = "good_items")]
    pub(crate) authorization_servers: Vec<String>,
    #[serde(deserialize_with = "good_items")]
    pub(crate) scopes_supported: Vec<String>,
}

/// An authorization server's metadata (RFC 8414).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct IssuerMetadata {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Option<String>,
    pub(crate) token_endpoint: Option<String>,
    pub(crate) registration_endpoint: Option<String>,
    pub(crate) device_authorization_endpoint: Option<String>,
    pub(crate) scopes_supported: Names,
    pub(crate) code_challenge_methods_supported: Names,
    pub(crate) token_endpoint_auth_methods_supported: Names,
    pub(crate) client_id_metadata_document_supported: bool,
    pub(crate) authorization_response_iss_parameter_supported: bool,
}

#[derive(Default, Deserialize)]
pub(crate) struct Names(#[serde(deserialize_with = "good_items")] pub(crate) Vec<String>);

impl Names {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|listed| listed == name)
    }
}

/// A provider's refusal (RFC 6749, section 5.2).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Refusal {
    pub(crate) error: Option<String>,
    pub(crate) error_description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TokenReply {
    pub(crate) access_token: String,
    pub(crate) refresh_token: String,
    #[serde(deserialize_with = "seconds")]
    pub(crate) expires_in: Option<Duration>,
}

/// The start of the device flow (RFC 8628).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct DeviceReply {
    pub(crate) device_code: Option<String>,
    pub(crate) user_code: Option<String>,
    pub(crate) verification_uri_complete: Option<String>,
    pub(crate) verification_uri: Option<String>,
    /// Google's name for it.
    pub(crate) verification_url: Option<String>,
    #[serde(deserialize_with = "seconds")]
    pub(crate) expires_in: Option<Duration>,
    #[serde(deserialize_with = "seconds")]
    pub(crate) interval: Option<Duration>,
}

/// A newly registered client (RFC 7591).
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct RegistrationReply {
    pub(crate) client_id: Option<String>,
    pub(crate) client_secret: Option<String>,
    pub(crate) token_endpoint_auth_method: Option<String>,
}

/// Providers also quote their numbers.
fn seconds<'de, D: Deserializer<'de>>(member: D) -> Result<Option<Duration>, D::Error> {
    let value = Value::deserialize(member)?;
    let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    Ok(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
}
