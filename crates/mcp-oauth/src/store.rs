//! One private file for each sign-in.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use hermes_os::Lock;
use serde::Deserialize;

use crate::errors::misconfigured;
use crate::record::{Record, Session};
use crate::{Error, ErrorKind, Redactor};

const FORMAT: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(90);

/// Tells `redactor` the secrets of every sign-in in `folder`, since any tool that reads files may
/// come across them.
pub fn learn_stored_secrets(folder: &Path, redactor: &Redactor) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "json")) {
        let owner = file.display().to_string();
        let record = Store { file }.load().unwrap_or_default();
        let Some(Session { identity, tokens, .. }) = record.session else { continue };
        identity
            .secret
            .iter()
            .for_each(|secret| redactor.add_named_secret("client_secret", secret));
        tokens.iter().for_each(|tokens| tokens.add_to(redactor, &owner));
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    file: PathBuf,
}

/// The right to change a record.
pub(crate) struct Locked<'a> {
    store: &'a Store,
    lock: Lock,
}

impl Store {
    /// A token is found only under the `key` that it was stored under.
    pub(crate) fn new(folder: &Path, key: [&str; 3]) -> Self {
        let digest = ring::digest::digest(&ring::digest::SHA256, key.join("\0").as_bytes());
        let name: String = digest.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { file: folder.join(name + ".json") }
    }

    /// A damaged file reads as empty: signing in again replaces it.
    pub(crate) fn load(&self) -> Result<Record, Error> {
        let bytes = match fs::read(&self.file) {
            Ok(bytes) => bytes,
            Err(cause) if is_absent(&cause) => return Ok(Record::default()),
            Err(cause) => return Err(self.failed("read", &cause)),
        };
        #[derive(Deserialize)]
        struct Stamp {
            version: u32,
        }
        if serde_json::from_slice(&bytes).is_ok_and(|Stamp { version }| version > FORMAT) {
            return Err(misconfigured(format!("{} is from a newer version", self.file.display()))
                .with_hint("upgrade, or sign out and in again"));
        }
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.exists()
    }

    pub(crate) async fn lock(&self) -> Result<Locked<'_>, Error> {
        match Lock::take(&self.file.with_extension("lock"), LOCK_TIMEOUT).await {
            Ok(Some(lock)) => Ok(Locked { store: self, lock }),
            Ok(None) => Err(Error::new(
                ErrorKind::Unreachable,
                "another process has not finished refreshing the token",
            )),
            Err(cause) => Err(self.failed("lock", &cause)),
        }
    }

    fn failed(&self, verb: &str, cause: &io::Error) -> Error {
        misconfigured(format!("cannot {verb} {}: {cause}", self.file.display()))
            .with_hint("check that its folder is yours, and that the disk is not full")
    }
}

impl Locked<'_> {
    /// Waits for the disk, since a refresh token that is lost in a crash cannot be had again.
    pub(crate) async fn save(self, record: &Record) -> Result<(), Error> {
        let Self { store, lock } = self;
        let (file, record) = (store.file.clone(), Record { version: FORMAT, ..record.clone() });
        let write = tokio::task::spawn_blocking(move || {
            let _lock = lock;
            hermes_os::files::write_durably(&file, &serde_json::to_vec(&record)?)
        });
        let outcome = write.await.unwrap_or_else(|stopped| Err(stopped.into()));
        outcome.map_err(|cause| store.failed("write", &cause))
    }

    pub(crate) fn delete(&self) -> Result<(), Error> {
        match fs::remove_file(&self.store.file) {
            Err(cause) if !is_absent(&cause) => Err(self.store.failed("delete", &cause)),
            _ => Ok(()),
        }
    }
}

fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users have such files. Keep the name and the text as they are.
    #[test]
    fn a_sign_in_of_format_1_opens() {
        let folder = tempfile::tempdir().unwrap();
        let text = r#"{"version":1,"resource_metadata":null,"wanted":["write"],"needs_more":true,"session":{
            "authority":{"issuer":"https://id.example","token_endpoint":"https://id.example/token","resource":"https://mcp.example"},
            "identity":{"id":"client","secret":"one","secret_in_body":true},"scopes":["read"],
            "tokens":{"access":"two","refresh":"three","stale_at":1800000000}}}"#;
        fs::write(folder.path().join("f2fda7a385e208c9506cf2fcd08a7e33.json"), text).unwrap();
        let record =
            Store::new(folder.path(), ["https://mcp.example/", "docs", ""]).load().unwrap();
        let written: serde_json::Value = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::json!(record), written);
    }
}
