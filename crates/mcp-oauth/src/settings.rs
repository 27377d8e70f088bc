//! What the user may say about signing in.

use std::path::PathBuf;
use std::time::Duration;

use crate::Secret;

/// How a client proves who it is at the token endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AuthMethod {
    /// It does not: a public client.
    None,
    /// With its secret in the `Authorization` header.
    Basic,
    /// With its secret in the body.
    Post,
    /// With a JWT that its key has signed.
    PrivateKey,
}

impl AuthMethod {
    /// The method with this name in OAuth's metadata, such as `client_secret_post`.
    pub fn named(name: &str) -> Option<Self> {
        [Self::None, Self::Basic, Self::Post, Self::PrivateKey]
            .into_iter()
            .find(|it| it.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Basic => "client_secret_basic",
            Self::Post => "client_secret_post",
            Self::PrivateKey => "private_key_jwt",
        }
    }
}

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
    /// How the client proves who it is, instead of what the provider's metadata suggests.
    pub auth_method: Option<AuthMethod>,
    /// Further parameters for the request that starts a sign-in, such as `audience`. `resource`
    /// with an empty value leaves the resource indicator out of every request.
    pub extra_params: Vec<(String, String)>,
    /// The `https` address of a client metadata document, for servers that accept one.
    pub client_metadata_url: Option<String>,
    /// The name to register under.
    pub client_name: String,
    /// The only authorization server to accept. Its metadata may then come from another address.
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
            auth_method: None,
            extra_params: Vec::new(),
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
