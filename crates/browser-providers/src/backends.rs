//! The choice of where a browser runs.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_redact::Secret;

use crate::browser_use::{self, BrowserUse};
use crate::browserbase::{self, Browserbase};
use crate::nous::Login;
use crate::vars::Vars;
use crate::{BrowserProvider, Error, ErrorKind, cdp};

/// Where a browser runs.
#[derive(Clone)]
#[non_exhaustive]
pub enum Backend {
    /// A Chromium started on this machine.
    Local,
    /// A browser that already runs, at the address that the user gave.
    Cdp(Secret),
    /// A rented browser.
    Cloud(Arc<dyn BrowserProvider>),
}

impl Backend {
    /// `local`, `cdp`, or the provider's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Local => "local",
            Self::Cdp(_) => "cdp",
            Self::Cloud(provider) => provider.name(),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The backend that the settings select.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Choice {
    /// Where the browser runs.
    pub backend: Backend,
    /// The setting that decided, as a clause: `BROWSERBASE_API_KEY is set`.
    pub reason: &'static str,
    /// Whether the user named this backend, and did not merely have its credentials.
    pub is_explicit: bool,
}

/// The backends that a user has set up. The default has only the local browser.
#[derive(Clone, Default)]
pub struct Backends {
    vars: Vars,
    cdp_url: Option<Secret>,
    cloud_provider: Option<String>,
    auth_files: Vec<PathBuf>,
    gateway_only: bool,
    custom: Vec<Arc<dyn BrowserProvider>>,
}

impl Backends {
    /// Reads `BROWSER_CDP_URL`, the vendors' variables and the proxy variables from the environment.
    pub fn from_env() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::from_vars(std::env::vars_os().filter_map(text))
    }

    /// Like [`from_env`](Self::from_env), with the variables given.
    pub fn from_vars<K: AsRef<str>, V: AsRef<str>>(vars: impl IntoIterator<Item = (K, V)>) -> Self {
        Self { vars: Vars::new(vars), ..Self::default() }
    }

    /// Attaches to a running browser, unless `BROWSER_CDP_URL` names another.
    #[must_use]
    pub fn with_cdp_url(mut self, address: Secret) -> Self {
        self.cdp_url = Some(address);
        self
    }

    /// Names the provider: `local`, `browserbase`, `browser-use`, `nous`, or one that was added.
    #[must_use]
    pub fn with_cloud_provider(mut self, name: &str) -> Self {
        self.cloud_provider = Some(name.trim().to_lowercase().replace('_', "-"));
        self
    }

    /// Adds an `auth.json` of Hermes Agent in which to look for a Nous login.
    #[must_use]
    pub fn with_auth_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.auth_files.push(path.into());
        self
    }

    /// Reaches Browser Use through the Nous gateway even when there is a key.
    #[must_use]
    pub fn with_gateway_only(mut self, gateway_only: bool) -> Self {
        self.gateway_only = gateway_only;
        self
    }

    /// Adds a provider of your own, which is used when it is named.
    #[must_use]
    pub fn with_provider(mut self, provider: Arc<dyn BrowserProvider>) -> Self {
        self.custom.push(provider);
        self
    }

    /// The provider with this [name](BrowserProvider::name), chosen or not, configured or not.
    pub fn provider(&self, name: &str) -> Option<Arc<dyn BrowserProvider>> {
        let vars = self.vars.clone();
        match name {
            browserbase::NAME => Some(Arc::new(Browserbase(vars))),
            browser_use::NAME => Some(Arc::new(BrowserUse { vars, gateway: None })),
            browser_use::GATEWAY_NAME => {
                Some(Arc::new(BrowserUse { vars, gateway: Some(self.login()) }))
            }
            _ => self.custom.iter().find(|provider| provider.name() == name).cloned(),
        }
    }

    /// Picks the backend for a new session. Asks no server.
    pub fn choose(&self) -> Result<Choice, Error> {
        let explicit = |backend, reason| Ok(Choice { backend, reason, is_explicit: true });
        for (address, reason) in [
            (self.vars.get("BROWSER_CDP_URL").map(Secret::new), "BROWSER_CDP_URL is set"),
            (self.cdp_url.clone(), "browser.cdp_url is set"),
        ] {
            if let Some(address) = address {
                cdp::parse(&address)?;
                return explicit(Backend::Cdp(address), reason);
            }
        }
        if let Some(name) = &self.cloud_provider {
            return explicit(self.named(name)?, "browser.cloud_provider names it");
        }
        // Camofox is a browser of the user's own, so they do not mean to rent one.
        if self.vars.get("CAMOFOX_URL").is_some() {
            return explicit(Backend::Local, "CAMOFOX_URL is set");
        }
        let candidates = [
            (browser_use::NAME, "BROWSER_USE_API_KEY is set"),
            (browser_use::GATEWAY_NAME, "the Nous login includes it"),
            (browserbase::NAME, "BROWSERBASE_API_KEY is set"),
        ];
        let (backend, reason) = (candidates.into_iter())
            .filter(|(name, _)| !(self.gateway_only && *name == browser_use::NAME))
            .find_map(|(name, reason)| Some((self.configured(name)?, reason)))
            .unwrap_or((Backend::Local, "no cloud provider is set up"));
        Ok(Choice { backend, reason, is_explicit: false })
    }

    fn configured(&self, name: &str) -> Option<Backend> {
        self.provider(name).filter(|provider| provider.is_configured()).map(Backend::Cloud)
    }

    fn named(&self, name: &str) -> Result<Backend, Error> {
        // Whoever names the provider gets the gateway's own verdict on their login.
        let gateway = || {
            let provider = self.provider(browser_use::GATEWAY_NAME);
            provider.filter(|_| self.login().exists()).map(Backend::Cloud)
        };
        let (backend, missing) = match name {
            "local" | "camofox" | "" => return Ok(Backend::Local),
            "firecrawl" if self.provider(name).is_none() => {
                let message = "browser.cloud_provider is firecrawl, whose browsers only Hermes Agent can rent";
                return Err(Error::new(ErrorKind::Config, message).with_hint(
                    "leave the setting to Hermes Agent, and use another profile here, or set BROWSER_CDP_URL",
                ));
            }
            browserbase::NAME => (self.configured(name), browserbase::MISSING),
            browser_use::NAME if !self.gateway_only => (
                self.configured(name).or_else(gateway),
                "BROWSER_USE_API_KEY is not set and there is no Nous login",
            ),
            browser_use::NAME | browser_use::GATEWAY_NAME | "nous" => {
                (gateway(), "there is no Nous login for the gateway")
            }
            _ if self.provider(name).is_some() => (self.configured(name), "it is not set up"),
            _ => {
                let message = format!("browser.cloud_provider names an unknown provider, '{name}'");
                return Err(Error::new(ErrorKind::Config, message)
                    .with_hint("use local, browserbase, browser-use or nous"));
            }
        };
        backend.ok_or_else(|| {
            Error::new(
                ErrorKind::Config,
                format!("browser.cloud_provider is {name}, but {missing}"),
            )
            .with_hint("set what is missing, or set browser.cloud_provider to local")
        })
    }

    fn login(&self) -> Login {
        Login {
            given_token: self.vars.get("TOOL_GATEWAY_USER_TOKEN").map(Secret::new),
            auth_files: self.auth_files.clone(),
        }
    }
}

impl fmt::Debug for Backends {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backends")
            .field("cloud_provider", &self.cloud_provider)
            .finish_non_exhaustive()
    }
}
