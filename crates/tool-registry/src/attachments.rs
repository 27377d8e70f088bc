//! Files for what does not fit in text.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Once};
use std::time::Duration;

use serde_json::{Value, json};

use crate::names::stable_hash;

const LONGEST_PREVIEW: usize = 1500;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A folder for images, blobs and oversized results. Files older than a week are removed.
#[derive(Debug, Clone)]
pub struct Attachments {
    folder: PathBuf,
    pruned: Arc<Once>,
}

impl Attachments {
    /// Uses `folder`, which must be ours alone. It is created when the first file is saved.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), pruned: Arc::new(Once::new()) }
    }

    /// Saves `text` as it is, so that it can be read and searched line by line.
    pub(crate) fn save_text(&self, text: &str, max_chars: usize) -> io::Result<Value> {
        let path = self.save(text.as_bytes(), "txt")?;
        let start: String = text.chars().take(LONGEST_PREVIEW.min(max_chars / 2)).collect();
        let (length, path) = (text.chars().count(), path.to_string_lossy());
        Ok(json!({"result": start, "truncated": true, "total_chars": length, "path": path}))
    }

    /// Writes `bytes` atomically to a private file named after them, and gives its absolute path.
    pub(crate) fn save(&self, bytes: &[u8], extension: &str) -> io::Result<PathBuf> {
        self.pruned.call_once(|| self.prune());
        let path = std::path::absolute(
            self.folder.join(format!("{:016x}.{extension}", stable_hash(bytes))),
        )?;
        hermes_os::files::write_atomically(&path, bytes)?;
        Ok(path)
    }

    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|data| data.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
