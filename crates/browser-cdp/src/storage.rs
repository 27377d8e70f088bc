//! Cookies and local storage, in the format of Playwright's `storageState`.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// An address with this path is answered with an empty page, and never sent. That page reaches the
/// storage of its origin.
pub(crate) const EMPTY_PAGE_PATH: &str = "/.well-known/hermes-tools-storage";

/// What keeps a user signed in. Whoever has it can act as that user.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StorageState {
    pub(crate) cookies: Vec<Cookie>,
    #[serde(default)]
    pub(crate) origins: Vec<Origin>,
}

impl StorageState {
    /// How many cookies it has.
    pub fn cookie_count(&self) -> usize {
        self.cookies.len()
    }

    /// For how many origins it has local storage.
    pub fn origin_count(&self) -> usize {
        self.origins.len()
    }
}

impl fmt::Debug for StorageState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StorageState").finish_non_exhaustive()
    }
}

/// The protocol has the same fields, but for the partition.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// In seconds since 1970, or -1 for one that ends with the browser.
    #[serde(default = "never")]
    expires: f64,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(default = "lax")]
    same_site: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    partition_key: Option<Value>,
}

fn never() -> f64 {
    -1.0
}

fn lax() -> String {
    "Lax".into()
}

impl Cookie {
    pub(crate) fn for_file(self) -> Self {
        Self { partition_key: self.partition_key.map(|key| key["topLevelSite"].clone()), ..self }
    }

    pub(crate) fn for_browser(&self) -> Self {
        let key = |site| json!({"topLevelSite": site, "hasCrossSiteAncestor": true});
        Self { partition_key: self.partition_key.as_ref().map(key), ..self.clone() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Origin {
    pub(crate) origin: String,
    #[serde(default)]
    pub(crate) local_storage: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    name: String,
    value: String,
}
