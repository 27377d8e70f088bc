//! One private file for each sign-in.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::discovery::Authority;
use crate::registration::Identity;
use crate::{Error, ErrorKind, Redactor, misconfigured};

const FORMAT: u32 = 1;
const LOCK_PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    /// Where the server's last refusal said its metadata is.
    pub(crate) resource_metadata: Option<String>,
    /// The scopes that its refusals have named since the last sign-in.
    pub(crate) wanted: Vec<String>,
    /// Whether it has refused a token for lack of those.
    pub(crate) needs_more: bool,
    pub(crate) session: Option<Session>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    pub(crate) authority: Authority,
    pub(crate) identity: Identity,
    pub(crate) scopes: Vec<String>,
    /// `None` once they are of no more use.
    pub(crate) tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(crate) access: String,
    pub(crate) refresh: Option<String>,
    pub(crate) stale_at: Option<u64>,
}

impl Tokens {
    pub(crate) fn teach(&self, redactor: &Redactor) {
        redactor.add_named_secret("access_token", &self.access);
        self.refresh.iter().for_each(|token| redactor.add_named_secret("refresh_token", token));
    }
}

/// Tells `redactor` the secrets of every sign-in in `folder`, since any tool that reads files may
/// come across them.
pub fn learn_stored_secrets(folder: &Path, redactor: &Redactor) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "json")) {
        let record = Store { folder: folder.to_owned(), file }.load().unwrap_or_default();
        let Some(Session { identity, tokens, .. }) = record.session else { continue };
        identity
            .secret
            .iter()
            .for_each(|secret| redactor.add_named_secret("client_secret", secret));
        tokens.iter().for_each(|tokens| tokens.teach(redactor));
    }
}

impl Record {
    pub(crate) fn tokens(&self) -> Option<&Tokens> {
        self.session.as_ref()?.tokens.as_ref()
    }

    pub(crate) fn issuer(&self) -> Option<&str> {
        Some(&self.session.as_ref()?.authority.issuer)
    }

    pub(crate) fn begin(&mut self, session: Session) {
        (self.session, self.wanted, self.needs_more) = (Some(session), Vec::new(), false);
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    folder: PathBuf,
    file: PathBuf,
}

/// The right to change a record.
pub(crate) struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    /// A token is found only under the `key` that it was stored under.
    pub(crate) fn new(folder: &Path, key: [&str; 3]) -> Self {
        let digest = ring::digest::digest(&ring::digest::SHA256, key.join("\0").as_bytes());
        let name: String = digest.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { folder: folder.to_owned(), file: folder.join(name + ".json") }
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
        let file = self.open_lock().map_err(|cause| self.failed("lock", &cause))?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Locked { store: self, _lock: file }),
                Err(TryLockError::Error(cause)) => return Err(self.failed("lock", &cause)),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                    let message = "another process has not finished refreshing the token";
                    return Err(Error::new(ErrorKind::Unreachable, message));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }

    fn open_lock(&self) -> io::Result<File> {
        let (mut folder, mut file) = (fs::DirBuilder::new(), File::options());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        folder.recursive(true).create(&self.folder)?;
        file.create(true).append(true).open(self.file.with_extension("lock"))
    }

    fn failed(&self, verb: &str, cause: &io::Error) -> Error {
        misconfigured(format!("cannot {verb} {}: {cause}", self.file.display()))
            .with_hint("check that its folder is yours, and that the disk is not full")
    }
}

impl Locked<'_> {
    pub(crate) fn save(&self, record: &Record) -> Result<(), Error> {
        let write = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.store.folder)?;
            file.write_all(&serde_json::to_vec(&Record { version: FORMAT, ..record.clone() })?)?;
            // A refresh token that is lost in a crash cannot be had again.
            file.as_file().sync_all()?;
            file.persist(&self.store.file)?;
            Ok(())
        };
        write().map_err(|cause| self.store.failed("write", &cause))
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
