//! What every part of a toolbox is made from.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use hermes_config::Config;
use hermes_mcp_client::{Client, Pool};
use hermes_tool_registry::{Cancellation, ErrorKind, Event, ToolError, hashed_name};
use serde_json::{Map, Value, json};

use crate::errors::disabled;
use crate::options::Options;
use crate::roster::Roster;
pub(crate) use crate::sync::lock;

/// A gateway's children get this variable, with a mark for each configuration that is being served
/// above them. A gateway that finds its own mark there would recurse.
pub(crate) const SERVING: &str = "HERMES_TOOLS_SERVING";

pub(crate) struct Setup {
    pub(crate) config: Arc<Config>,
    pub(crate) options: Options,
    pub(crate) pool: Arc<Pool>,
    pub(crate) roster: Arc<Roster>,
    /// The `serverInfo` of each gateway that offers this toolbox.
    pub(crate) gateways: Mutex<Vec<Value>>,
    /// The capabilities of the hosts that it is served to.
    pub(crate) hosts_offer: OnceLock<Map<String, Value>>,
    /// The roots of its one host, once they are known on a shared pool.
    pub(crate) hosts_roots: Option<Vec<String>>,
    /// Set when the shutdown begins.
    pub(crate) closed: Cancellation,
}

impl Setup {
    pub(crate) fn new(config: Arc<Config>, options: Options) -> Self {
        let pool = options.pool.clone().unwrap_or_default();
        let roster = options.roster.clone().unwrap_or_default();
        Self {
            roster,
            config,
            options,
            pool,
            gateways: Mutex::default(),
            hosts_offer: OnceLock::new(),
            hosts_roots: None,
            closed: Cancellation::new(),
        }
    }

    /// The setup that takes this one's place in a gateway, on the same servers.
    pub(crate) fn successor(&self, config: Arc<Config>, hosts_roots: Option<Vec<String>>) -> Self {
        Self {
            config,
            options: self.options.clone(),
            pool: self.pool.clone(),
            roster: self.roster.clone(),
            gateways: Mutex::new(lock(&self.gateways).clone()),
            hosts_offer: self.hosts_offer.clone(),
            hosts_roots,
            closed: self.closed.clone(),
        }
    }

    /// On a shared pool, what keeps a server for this gateway and its successors alone.
    pub(crate) fn own_tag(&self) -> Option<String> {
        self.options.roster.as_ref()?;
        lock(&self.gateways).first().map(Value::to_string)
    }

    /// To be called before `client` is used: says why, if that starts a second copy of its server.
    pub(crate) fn warn_of_second_copy(&self, client: &Client) {
        let roster = self.options.roster.as_ref();
        if let Some(why) =
            roster.and_then(|roster| roster.second_copy(client, &self.pool, self.is_served()))
        {
            self.warn(why);
        }
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        if let Some(listener) = &self.options.listener {
            listener(Event::Warning(message.into()));
        }
    }

    pub(crate) fn is_served(&self) -> bool {
        !lock(&self.gateways).is_empty()
    }

    /// What the hosts say of `capability`, if they have it.
    pub(crate) fn host_capability(&self, capability: &str) -> Option<&Value> {
        self.hosts_offer.get()?.get(capability).filter(|details| details.is_object())
    }

    /// This configuration's mark in [`SERVING`].
    pub(crate) fn serving_mark(&self) -> String {
        let path = self.config.path();
        hashed_name("config", &path.canonicalize().as_deref().unwrap_or(path).to_string_lossy())
    }

    pub(crate) fn sign_in_folder(&self) -> PathBuf {
        self.config.state_dir().join("oauth")
    }

    /// Refuses a built-in toolset that the configuration switches off.
    pub(crate) fn check_toolset(&self, toolset: &str) -> Result<(), ToolError> {
        match self.config.toolset_disabled_by(toolset) {
            Some(key) => Err(disabled(&format!("the toolset '{toolset}'"), key)),
            None => Ok(()),
        }
    }
}

/// What servers are offered on behalf of hosts that are not known yet.
pub(crate) fn any_hosts_offer() -> Map<String, Value> {
    Map::from_iter([("roots".into(), json!({})), ("sampling".into(), json!({"tools": {}}))])
}

/// Refuses to start anything once `closed` is set, since nobody would stop it.
pub(crate) fn check_open(closed: &Cancellation) -> Result<(), ToolError> {
    if closed.is_cancelled() { Err(shut_down()) } else { Ok(()) }
}

pub(crate) fn shut_down() -> ToolError {
    ToolError::new(ErrorKind::Connection, "the toolbox has been shut down")
}

/// Tells the pool one handler's settings from another's. A hash, since all secrets print alike.
pub(crate) fn tag(settings: impl Hash) -> String {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(settings).to_string()
}
