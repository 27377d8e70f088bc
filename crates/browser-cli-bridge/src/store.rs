//! What is kept on disk between commands, and the lock that makes them take turns.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hermes_os::{Lock, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::limit::Limit;
use crate::{Error, Settings};

const FORMAT: u32 = 1;
/// A session's record. Format 1 has all that is read of it.
const RECORD_FORMAT: u32 = 2;

/// A rented browser that is on the bill.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(crate) provider: String,
    pub(crate) id: String,
    pub(crate) live_view: Option<String>,
}

/// One whose release has failed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unreleased {
    pub(crate) lease: Lease,
    pub(crate) since: SystemTime,
    pub(crate) retry_at: SystemTime,
}

/// A session.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) backend: String,
    /// The backend that the settings selected, which a fallback may have overruled.
    pub(crate) chosen: String,
    /// Whether the browser is on another machine, where private addresses mean something else.
    pub(crate) is_remote: bool,
    pub(crate) persist: bool,
    /// Holds the session's socket and a throwaway profile.
    pub(crate) runtime: PathBuf,
    pub(crate) lease: Option<Lease>,
    pub(crate) started: SystemTime,
    /// Kept as the file's time of modification: most commands change nothing else, and setting a
    /// time is a millisecond cheaper than replacing a file.
    #[serde(skip, default = "SystemTime::now")]
    pub(crate) last_used: SystemTime,
    pub(crate) idle: Duration,
    pub(crate) phase: Phase,
    /// The session is dead when one of these is.
    pub(crate) pids: Vec<u32>,
    /// The name of its driver.
    #[serde(default)]
    pub(crate) driver: String,
}

#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub(crate) enum Phase {
    /// Whoever holds the lock is opening it. With the lock free, they died doing so.
    Opening,
    /// With the name of the protocol that its holder speaks.
    Open(String),
    /// With the cause. The record stays, so that the next command can say so.
    Lost(String),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// `None` for a file that is missing, or that this version cannot read.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    read_up_to(path, FORMAT)
}

fn read_up_to<T: DeserializeOwned>(path: &Path, format: u32) -> Option<T> {
    let file: Versioned<T> = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    (1..=format).contains(&file.version).then_some(file.data)
}

fn encode(path: &Path, version: u32, data: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&Versioned { version, data })
        .map_err(|cause| Error::file("write", path, cause))
}

pub(crate) fn write(path: &Path, data: &impl Serialize) -> Result<()> {
    write_bytes(path, &encode(path, FORMAT, data)?)
}

fn read_record(path: &Path) -> Option<Record> {
    let record = read_up_to(path, RECORD_FORMAT)?;
    Some(Record { last_used: path.metadata().ok()?.modified().ok()?, ..record })
}

fn write_record(path: &Path, record: &Record) -> Result<()> {
    let bytes = encode(path, RECORD_FORMAT, record)?;
    if !std::fs::read(path).is_ok_and(|stored| stored == bytes) {
        write_bytes(path, &bytes)?;
    }
    File::open(path)
        .and_then(|file| file.set_modified(record.last_used))
        .map_err(|cause| Error::file("write", path, cause))
}

/// Atomically, and for the user alone.
pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_atomically(path, bytes).map_err(|cause| Error::file("write", path, cause))
}

/// The paths in a folder, sorted; none if it is missing.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Stands for a secret, or for text of any length.
pub(crate) fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn random_hex() -> String {
    format!("{:032x}", fastrand::u128(..))
}

pub(crate) fn since(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

/// A folder of the browser's state.
pub(crate) fn folder(settings: &Settings, name: &str) -> PathBuf {
    settings.state_dir.join("browser").join(name)
}

/// Every session with its record, read without locks.
pub(crate) fn records(settings: &Settings) -> Vec<(String, Record)> {
    let named = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
        Some((name, read_record(&path)?))
    };
    list(&folder(settings, "sessions")).into_iter().filter_map(named).collect()
}

pub(crate) fn try_lock(path: &Path) -> Result<Option<Lock>> {
    Lock::try_take(path).map_err(|cause| Error::file("lock", path, cause))
}

/// The files of one session, and the right to change them.
pub(crate) struct LockedSession<'a> {
    pub(crate) settings: &'a Settings,
    name: String,
    _lock: Lock,
}

impl<'a> LockedSession<'a> {
    pub(crate) fn try_take(settings: &'a Settings, name: &str) -> Result<Option<Self>> {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
        if !(1..=64).contains(&name.len()) || name.starts_with('.') || !name.chars().all(is_plain) {
            return Err(Error::usage(format!("{name:?} cannot name a browser session"))
                .with_hint("use up to 64 letters, digits, hyphens and underscores"));
        }
        let lock = try_lock(&folder(settings, "sessions").join(format!("{name}.lock")))?;
        Ok(lock.map(|lock| Self { settings, name: name.into(), _lock: lock }))
    }

    pub(crate) async fn take(settings: &'a Settings, name: &str, limit: &Limit) -> Result<Self> {
        loop {
            if let Some(locked) = Self::try_take(settings, name)? {
                return Ok(locked);
            }
            limit.sleep(Duration::from_millis(10)).await.map_err(|error| {
                let message = format!("browser session '{name}' is busy with another command");
                Error::new(error.kind(), message).with_hint("wait for it, or use another session")
            })?;
        }
    }

    /// This session's file or folder with the given extension.
    pub(crate) fn path(&self, extension: &str) -> PathBuf {
        folder(self.settings, "sessions").join(format!("{}.{extension}", self.name))
    }

    /// Where this session's logins on `backend` are kept. It outlives the session.
    pub(crate) fn profile(&self, backend: &str) -> PathBuf {
        folder(self.settings, "profiles").join(&self.name).join(backend)
    }

    pub(crate) fn load(&self) -> Option<Record> {
        read_record(&self.path("json"))
    }

    pub(crate) fn save(&self, record: &Record) -> Result<()> {
        write_record(&self.path("json"), record)
    }

    pub(crate) fn forget(&self) {
        let _ = std::fs::remove_file(self.path("json"));
        self.settings.redactor.forget_owner(&self.secrets_owner());
    }

    /// Under which owner the redactor knows the browser's address, for as long as there is a record.
    pub(crate) fn secrets_owner(&self) -> String {
        self.path("json").display().to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn reopened<T: Serialize + DeserializeOwned>(data: &Value) -> Value {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, json!({"version": 1, "data": data}).to_string()).unwrap();
        json!(read::<T>(file.path()))
    }

    fn session(time: &Value, lease: &Value) -> Value {
        json!({
            "backend": "browserbase", "chosen": "browserbase", "is_remote": true, "persist": true,
            "runtime": "/tmp/hermes-tools-browser-a", "lease": lease, "started": time,
            "idle": {"secs": 300, "nanos": 0}, "phase": {"Open": "ab"}, "pids": [7],
            "watching": ["T", time], "tab": "t1", "blocked": false, "approved": "cd", "last_ref": 4,
        })
    }

    #[test]
    fn a_record_keeps_its_last_use_whether_or_not_the_rest_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("default.json");
        let mut record =
            Record::deserialize(session(&json!(SystemTime::now()), &Value::Null)).unwrap();
        for (seconds, pid) in [(1000, 1), (2000, 1), (3000, 2)] {
            record.last_used = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
            record.pids = vec![pid];
            write_record(&path, &record).unwrap();
            let stored = read_record(&path).unwrap();
            assert_eq!((stored.last_used, stored.pids), (record.last_used, vec![pid]));
        }
    }

    /// Users have such files, and a lease that cannot be read stays on the bill. Keep these as they are.
    #[test]
    fn records_of_format_1_open() {
        let time = json!({"secs_since_epoch": 1_800_000_000, "nanos_since_epoch": 5});
        let lease = json!({"provider": "browserbase", "id": "s1", "live_view": null});
        let session = session(&time, &lease);
        let record = reopened::<Record>(&session);
        for key in [
            "backend",
            "chosen",
            "is_remote",
            "persist",
            "runtime",
            "lease",
            "started",
            "idle",
            "phase",
            "pids",
        ] {
            assert_eq!(record[key], session[key], "{key}");
        }
        let unreleased = json!({"lease": lease, "since": time, "retry_at": time});
        assert_eq!(reopened::<Unreleased>(&unreleased), unreleased);
        assert_eq!(reopened::<String>(&json!("store-of-logins")), "store-of-logins");
    }
}
