//! Which era a server spoke last time.
//!
//! One small file a server, so that parallel runs need no lock. It is only a hint: a file that is
//! missing, damaged, old or wrong costs one probe.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::{Address, Settings};
use crate::{Era, Wire};

const FORMAT_VERSION: u64 = 1;
/// A legacy server that has learnt the modern era still answers `initialize`, so only time tells.
const TRUSTED_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub(crate) fn recall(settings: &Settings) -> Option<(Era, Wire)> {
    let file = file(settings)?;
    file.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < TRUSTED_FOR)?;
    let record: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    let era = [Era::Legacy, Era::Modern].into_iter().find(|era| record["era"] == era.name())?;
    let wire = [Wire::Stdio, Wire::Http, Wire::Sse]
        .into_iter()
        .find(|wire| record["transport"] == wire.name())?;
    (record["version"] == FORMAT_VERSION).then_some((era, wire))
}

pub(crate) fn remember(settings: &Settings, era: Era, wire: Wire) -> io::Result<()> {
    let (Some(folder), Some(path)) = (&settings.memory, file(settings)) else { return Ok(()) };
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    let record = json!({"version": FORMAT_VERSION, "era": era.name(), "transport": wire.name()});
    file.write_all(record.to_string().as_bytes())?;
    file.persist(path)?;
    Ok(())
}

fn file(settings: &Settings) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    match &settings.address {
        Address::Command(command) => {
            (&settings.name, command.program(), command.args()).hash(&mut hasher)
        }
        Address::Remote(remote) => remote.url().hash(&mut hasher),
    }
    Some(settings.memory.as_ref()?.join(format!("{:016x}.json", hasher.finish())))
}
