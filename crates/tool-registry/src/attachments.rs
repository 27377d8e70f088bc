//! Files for what does not fit in text.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::names::stable_hash;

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

    /// Writes `bytes` atomically to a private file named after them, and gives its absolute path.
    pub fn save(&self, bytes: &[u8], extension: &str) -> io::Result<PathBuf> {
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
