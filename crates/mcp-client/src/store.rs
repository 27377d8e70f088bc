//! A server's catalogue on disk: one file for each definition and set of offered capabilities.
//!
//! It only saves a start. A file that is missing, damaged or of another format is fetched anew.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::Address;
use crate::server_requests::capabilities;
use crate::shared::Shared;
use crate::{Contents, JsonText, Server};

const FORMAT_VERSION: u64 = 1;
/// Files of definitions that nobody has used for this long are removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u64,
    /// Stands for the program and the sign-in that this came from.
    origin: String,
    /// Why the server gave no catalogue.
    pub(crate) failure: Option<String>,
    /// Whether secrets were taken out.
    pub(crate) has_markers: bool,
    pub(crate) tools: Vec<Value>,
    pub(crate) contents: Contents,
}

/// Changes when the server's code does.
pub(crate) fn code_mark(server: &Server) -> u64 {
    let (Address::Command(command), Some(_)) = (&server.settings.address, &server.settings.store)
    else {
        return 0;
    };
    let describe = |file: PathBuf| {
        let details = file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        (file, details)
    };
    hash(command.code_files().into_iter().map(describe).collect::<Vec<_>>())
}

/// The record with its age, if it is from the program of `code_mark` and from today's sign-in.
pub(crate) fn load(server: &Server, code_mark: u64) -> Option<(Record, Duration)> {
    let file = file(server)?;
    let record: Record = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
    let is_valid = record.version == FORMAT_VERSION && record.origin == origin(server, code_mark);
    is_valid.then(|| (record, age(&file).unwrap_or_default()))
}

/// Stores what is known of a server that has just answered. Its tools alone only renew a record.
pub(crate) fn save(shared: &Shared, code_mark: u64) {
    let server = &shared.server;
    let Some((file, catalog)) = file(server).zip(shared.catalog.borrow().clone()) else { return };
    let contents = shared.contents.borrow().as_deref().cloned();
    let base = contents.map(|contents| Record { contents, ..Record::default() });
    let Some(base) = base.or_else(|| Some(load(server, code_mark)?.0)) else { return };
    if base.failure.is_some() || catalog.gap.is_some() {
        let _ = fs::remove_file(file);
        return;
    }
    let tools = catalog.tools.iter().map(|tool| tool.as_json().clone()).collect();
    write(server, code_mark, Record { tools, ..base });
}

/// Notes why there is no catalogue. One that is there is worth more, and stays.
pub(crate) fn save_failure(server: &Server, cause: &str) {
    let code_mark = code_mark(server);
    if load(server, code_mark).is_none_or(|(record, _)| record.failure.is_some()) {
        write(server, code_mark, Record { failure: Some(cause.into()), ..Record::default() });
    }
}

/// A catalogue that cannot be written costs a start the next time, and nothing else.
fn write(server: &Server, code_mark: u64, record: Record) -> Option<()> {
    let file = file(server)?;
    let record = Record { version: FORMAT_VERSION, origin: origin(server, code_mark), ..record };
    let plain = JsonText::parse(&serde_json::to_string(&record).ok()?)?;
    let mut text = plain.clone();
    text.replace_text(|text| server.redactor.hide_known(text));
    if text != plain {
        text =
            text.as_slice().with(&[("has_markers", JsonText::from(Value::Bool(true)).as_slice())]);
    }
    if fs::read(&file).is_ok_and(|old| old == text.as_str().as_bytes()) {
        return File::open(&file).ok()?.set_modified(SystemTime::now()).ok();
    }
    hermes_os::files::write_atomically(&file, text.as_str().as_bytes()).ok()?;
    for other in fs::read_dir(file.parent()?).ok()?.flatten().map(|entry| entry.path()) {
        if age(&other).is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(other);
        }
    }
    Some(())
}

fn age(file: &std::path::Path) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn origin(server: &Server, code_mark: u64) -> String {
    let sign_in = server.authorizer.as_ref().and_then(|it| it.sign_in_mark());
    format!("{:016x}", hash((code_mark, sign_in)))
}

fn file(server: &Server) -> Option<PathBuf> {
    let (folder, definition) = server.settings.store.as_ref()?;
    let offered = Value::from(capabilities(server, false)).to_string();
    Some(folder.join(format!("{:016x}.json", hash((definition, offered)))))
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
