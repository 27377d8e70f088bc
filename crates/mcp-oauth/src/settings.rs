//! What the user may say about signing in.

use std::path::PathBuf;
use std::time::Duration;

use crate::Secret;

/// How to sign in. With only a folder, the client registers itself and asks for what the server wants.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Settings {
    /// Where tokens are kept. It is created on first use, private to the user.
    pub folder: PathBuf,
    /// Keeps several sign-ins to one server apart.
    pub account: String,
    /// The id of a client that is already registered.
    pub client_id: Option<String>,
    /// That client's secret. It is never stored.
    pub client_secret: Option<Secret>,
    /// A PEM file with that client's P-256, P-384 or RSA key, used in place of a secret.
    pub private_key: Option<PathBuf>,
    /// Sign in as that client itself, with no person involved.
    pub client_credentials: bool,
    /// The `https` address of a client metadata document, for servers that accept one.
    pub client_metadata_url: Option<String>,
    /// The name to register under.
    pub client_name: String,
    /// The only authorization server to accept.
    pub issuer: Option<String>,
    /// The scopes to ask for, separated by spaces, instead of those that the server names.
    pub scope: Option<String>,
    /// The callback address. Port 0 stands for a free port.
    pub redirect_uri: String,
    /// The port to listen on, if it is not that of `redirect_uri`.
    pub listen_port: Option<u16>,
    /// How long to wait for the user.
    pub timeout: Duration,
    /// What a refused request tells the user to do.
    pub login_hint: String,
}

impl Settings {
    /// The defaults, with tokens kept in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            account: String::new(),
            client_id: None,
            client_secret: None,
            private_key: None,
            client_credentials: false,
            client_metadata_url: None,
            client_name: "hermes-tools".into(),
            issuer: None,
            scope: None,
            redirect_uri: "http://127.0.0.1:0/callback".into(),
            listen_port: None,
            timeout: Duration::from_secs(300),
            login_hint: "sign in first".into(),
        }
    }
}
