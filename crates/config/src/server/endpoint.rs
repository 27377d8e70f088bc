use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::Secret;

/// How to reach a server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Endpoint {
    /// A program that we start.
    Stdio(StdioServer),
    /// A server at a URL.
    Remote(RemoteServer),
}

/// A server that runs as our child.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StdioServer {
    /// The program: a path, or a name to look up.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// The variables to set for it.
    pub env: Vec<(String, String)>,
    /// The folder to start it in.
    pub cwd: Option<PathBuf>,
    /// The names of further variables that it inherits.
    pub pass_env: Vec<String>,
}

impl StdioServer {
    /// A server that runs `command` with `args`.
    pub fn new(command: impl Into<String>, args: Vec<String>) -> Self {
        Self { command: command.into(), args, env: Vec::new(), cwd: None, pass_env: Vec::new() }
    }
}

impl fmt::Debug for StdioServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = self.command.split_whitespace().next().unwrap_or_default();
        f.debug_struct("StdioServer").field("command", &program).finish_non_exhaustive()
    }
}

/// A server that is reached over HTTP.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RemoteServer {
    /// An `http` or `https` URL.
    pub url: String,
    /// The headers to send with every request.
    pub headers: Vec<(String, String)>,
    /// Which HTTP transport it speaks.
    pub transport: HttpTransport,
    /// How to check its certificate.
    pub ssl_verify: SslVerify,
    /// A PEM file with our certificate, and with its key unless `client_key` is set.
    pub client_cert: Option<PathBuf>,
    /// A PEM file with the key of `client_cert`.
    pub client_key: Option<PathBuf>,
    /// How to sign in.
    pub auth: Auth,
    /// The details of signing in with OAuth.
    pub oauth: Box<OAuthConfig>,
}

impl RemoteServer {
    /// A server at `url`, which is not checked here.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            headers: Vec::new(),
            transport: HttpTransport::default(),
            ssl_verify: SslVerify::default(),
            client_cert: None,
            client_key: None,
            auth: Auth::default(),
            oauth: Box::default(),
        }
    }
}

impl fmt::Debug for RemoteServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = url::Url::parse(&self.url).map(|url| url.origin().ascii_serialization());
        f.debug_struct("RemoteServer")
            .field("origin", &origin.unwrap_or_default())
            .finish_non_exhaustive()
    }
}

/// The transport of a remote server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HttpTransport {
    /// Find out by trying.
    #[default]
    Auto,
    /// Streamable HTTP.
    Http,
    /// The older HTTP+SSE.
    Sse,
}

/// How to check a server's certificate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SslVerify {
    /// Against the system's authorities.
    #[default]
    System,
    /// Against the authorities in this PEM file.
    CaFile(PathBuf),
    /// Not at all.
    Off,
}

/// How to sign in to a remote server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Auth {
    /// As the server asks.
    #[default]
    Auto,
    /// With OAuth.
    OAuth,
    /// With the configured headers alone.
    None,
}

/// The `oauth` section of a server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OAuthConfig {
    /// The id of a client that is already registered.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<Secret>,
    /// A PEM file with that client's key, in place of a secret.
    pub private_key: Option<PathBuf>,
    /// Whether `grant_type` is `client_credentials`: the client signs in as itself.
    pub client_credentials: bool,
    /// Whether to sign in with a code that the user enters on any device.
    pub device_flow: bool,
    /// `none`, `client_secret_basic`, `client_secret_post` or `private_key_jwt`.
    pub token_endpoint_auth_method: Option<String>,
    /// Further parameters for the request that starts a sign-in.
    pub extra_params: Vec<(String, String)>,
    /// The address of a client metadata document.
    pub client_metadata_url: Option<String>,
    /// The only authorization server to accept.
    pub issuer: Option<String>,
    /// The name to register under.
    pub client_name: Option<String>,
    /// The scopes to ask for, separated by spaces.
    pub scope: Option<String>,
    /// The host in the callback address.
    pub redirect_host: Option<String>,
    /// The port to listen on for the callback.
    pub redirect_port: Option<u16>,
    /// The whole callback address.
    pub redirect_uri: Option<String>,
    /// How long to wait for the user.
    pub timeout: Option<Duration>,
}
