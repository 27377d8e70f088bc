//! Downloads: following them, and moving each to where the next of its name cannot overwrite it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use hermes_browser_snapshot::quote;
use hermes_os::files;

use crate::Outcome;

#[derive(Default)]
pub(crate) struct Downloads {
    /// Where files grow, and where they go then. `None` for a browser that is not ours.
    pub(crate) folders: Option<(PathBuf, PathBuf)>,
    /// The names of those under way, by their id.
    running: HashMap<String, String>,
    /// How many have begun.
    pub(crate) count: usize,
}

impl Downloads {
    pub(crate) fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub(crate) fn begin(&mut self, id: String, name: String) {
        self.count += usize::from(self.running.insert(id, name).is_none());
    }

    pub(crate) fn end(&mut self, id: &str, is_complete: bool, news: &mut Outcome) {
        let Some(name) = self.running.remove(id) else { return };
        let shown = quote(&name);
        match &self.folders {
            _ if !is_complete => news.notes.push(format!("the download of {shown} failed")),
            None => news
                .notes
                .push(format!("{shown} was downloaded; it stays where that browser saves it")),
            Some((incoming, folder)) => match keep_download(&incoming.join(id), &name, folder) {
                Ok(path) => news.downloads.push(path),
                Err(cause) => news.notes.push(format!("the download of {shown} failed: {cause}")),
            },
        }
    }

    /// Says what ending the browser now would lose.
    pub(crate) fn cut_off(&self) -> impl Iterator<Item = String> {
        let ours = self.running.values().filter(|_| self.folders.is_some());
        ours.map(|name| format!("the download of {} failed: closing cut it off", quote(name)))
    }
}

/// Moves `file` into `folder` under `name`, or under that with a number if it is taken.
pub fn keep_download(file: &Path, name: &str, folder: &Path) -> io::Result<PathBuf> {
    files::create_private_dir(folder)?;
    let name = name.trim_start_matches('.').replace(|c: char| c.is_control() || c == '/', "_");
    let name = if name.is_empty() { "download".into() } else { name };
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let numbered = (2..10_000).map(|number| format!("{stem}-{number}{extension}"));
    for place in std::iter::once(name.clone()).chain(numbered).map(|name| folder.join(name)) {
        // Taking the name first keeps another session from choosing it too.
        match std::fs::File::create_new(&place) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                created?;
                std::fs::rename(file, &place)?;
                return files::make_private(&place).map(|()| place);
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
