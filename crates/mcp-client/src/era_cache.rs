//! Which era a server spoke last time.
//!
//! One small file a server, so that parallel runs need no lock. It is only a hint: a file that is
//! missing, damaged, old or wrong costs one probe.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::server::{Address, Settings};
use crate::{Era, Wire};

const FORMAT_VERSION: u64 = 1;
/// A legacy server that has learnt the modern era still answers `initialize`, so only time tells.
const TRUSTED_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    era: Era,
    transport: Wire,
}

pub(crate) fn recall(settings: &Settings) -> Option<(Era, Wire)> {
    let file = file(settings)?;
    file.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < TRUSTED_FOR)?;
    let record: Record = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    (record.version == FORMAT_VERSION).then_some((record.era, record.transport))
}

pub(crate) fn remember(settings: &Settings, era: Era, transport: Wire) -> io::Result<()> {
    let Some(file) = file(settings) else { return Ok(()) };
    let record = Record { version: FORMAT_VERSION, era, transport };
    hermes_os::files::write_atomically(&file, &serde_json::to_vec(&record)?)
}

fn file(settings: &Settings) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    match &settings.address {
        Address::Command(command) => {
            (&settings.name, command.program(), command.args()).hash(&mut hasher)
        }
        Address::Remote(remote) => remote.url().hash(&mut hasher),
        Address::Custom(_) => return None,
    }
    Some(settings.era_cache.as_ref()?.join(format!("{:016x}.json", hasher.finish())))
}
