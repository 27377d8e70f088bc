//! Files for what does not fit in text.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::ToolOutput;
use crate::names::stable_hash;

const LONGEST_PREVIEW: usize = 1500;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A folder for images, blobs and oversized results. Files older than a week are removed.
#[derive(Debug)]
pub struct Attachments {
    folder: PathBuf,
    pruned: std::sync::Once,
}

impl Attachments {
    /// Uses `folder`, which must be ours alone. It is created when the first file is saved.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), pruned: std::sync::Once::new() }
    }

    /// If `result`, from [`ToolOutput::to_json`](crate::ToolOutput::to_json), has more than
    /// `max_chars` characters, saves it and leaves `{"result", "truncated", "total_chars", "path"}`
    /// with its start. After an error it is as it was.
    pub fn spill(&self, result: &mut Value, max_chars: usize) -> io::Result<()> {
        if result.to_string().chars().count() <= max_chars {
            return Ok(());
        }
        let output = match result["result"].as_str() {
            Some(text) => {
                json!({"content": text, "structuredContent": result["structuredContent"]})
            }
            None => json!({"structuredContent": result}),
        };
        let mut short = self.save_text(&ToolOutput::from_mcp(output).to_text(self), max_chars)?;
        for key in ["success", "warnings"] {
            if let Some(value) = result.get(key) {
                short[key] = value.clone();
            }
        }
        *result = short;
        Ok(())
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
        create_private_folder(&self.folder)?;
        self.pruned.call_once(|| self.prune());
        let path = std::path::absolute(
            self.folder.join(format!("{:016x}.{extension}", stable_hash(bytes))),
        )?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(&path)?;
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

fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
