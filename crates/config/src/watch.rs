//! Noticing that the files of a configuration have been edited.

use std::fs::Permissions;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::{Config, Error, Loader};

/// An editor may empty or remove a file before it writes it, and that state must not be taken up.
const AT_REST_AFTER: Duration = Duration::from_millis(500);

/// `None` if there is no such file.
type Stamp = Option<(u64, Option<SystemTime>, Permissions)>;

/// How a configuration was loaded, and the state of its files just before.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    loader: Loader,
    home: PathBuf,
    files: Vec<PathBuf>,
    stamps: Vec<Stamp>,
}

impl Source {
    /// `None` if one of the files is a pipe, which would read as empty the second time.
    pub(crate) fn new(loader: &Loader, home: &Path, files: Vec<PathBuf>) -> Option<Self> {
        let is_pipe =
            |file: &PathBuf| file.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let stamps = stamps(&files);
        let can_reload = !files.iter().any(is_pipe);
        can_reload.then(|| Self { loader: loader.clone(), home: home.into(), files, stamps })
    }
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |file: &PathBuf| {
        file.metadata().ok().map(|it| (it.len(), it.modified().ok(), it.permissions()))
    };
    files.iter().map(stamp).collect()
}

/// Follows the files of a [`Config`]. It has no thread; call [`poll`](Self::poll) now and then.
#[derive(Debug)]
pub struct Watch {
    source: Option<Source>,
    /// An edit that has not been loaded, and when it was first seen.
    pending: Option<(Vec<Stamp>, Instant)>,
}

impl Config {
    /// Follows edits of `config.yaml` and `.env` since they were read. The profile stays the same.
    pub fn watch(&self) -> Watch {
        Watch { source: self.source.clone(), pending: None }
    }
}

impl Watch {
    /// The configuration after an edit, or why it cannot be read. Each edit is given once, when the
    /// files have been at rest for half a second.
    pub fn poll(&mut self) -> Option<Result<Config, Error>> {
        self.poll_at(Instant::now())
    }

    /// Whether there is an edit that [`poll`](Self::poll) has not given yet.
    pub fn is_behind(&self) -> bool {
        self.source.as_ref().is_some_and(|source| stamps(&source.files) != source.stamps)
    }

    fn poll_at(&mut self, now: Instant) -> Option<Result<Config, Error>> {
        let source = self.source.as_mut()?;
        let found = stamps(&source.files);
        let since = self.pending.take().filter(|(seen, _)| *seen == found).map_or(now, |it| it.1);
        if found == source.stamps {
            return None;
        }
        if now.duration_since(since) < AT_REST_AFTER {
            self.pending = Some((found, since));
            return None;
        }
        let loaded = source.loader.clone().load_in(source.home.clone());
        // The next edit may have begun while we read.
        (stamps(&source.files) == found).then(|| {
            source.stamps = found;
            loaded
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_given_once_and_only_at_rest() {
        let home = tempfile::tempdir().unwrap();
        let write = |text: &str| std::fs::write(home.path().join("config.yaml"), text).unwrap();
        write("a: {b: first}");
        let config = Loader::new([("HERMES_HOME", home.path().to_str().unwrap())]).load().unwrap();
        let (mut watch, start) = (config.watch(), Instant::now());
        let mut poll = |ms| watch.poll_at(start + Duration::from_millis(ms));

        assert!(poll(0).is_none() && poll(1000).is_none());
        write("");
        assert!(poll(1100).is_none());
        write("a: {b: the second}");
        assert!(poll(1700).is_none() && poll(2100).is_none());
        assert_eq!(poll(2200).unwrap().unwrap().section("a").text("b").unwrap(), "the second");
        write("a: [");
        assert!(poll(3000).is_none() && poll(4000).unwrap().is_err());
        assert!(poll(5000).is_none() && poll(6000).is_none());
    }
}
