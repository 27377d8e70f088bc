//! Finished downloads, moved to where the next one of the same name cannot overwrite them.

use std::path::{Path, PathBuf};

use crate::store::{self, Slot};
use crate::unix;

pub(super) const UNDER_WAY: &str = "a download is under way; a later command gives its path";

fn is_partial(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".crdownload")
        || name.starts_with(".org.chromium.")
        || name.starts_with(".com.google.")
}

pub(super) fn is_under_way(slot: &Slot<'_>) -> bool {
    store::list(&slot.path("incoming")).iter().any(|path| is_partial(path))
}

/// The files that have finished since the last call, at their lasting paths.
pub(crate) fn collect_downloads(slot: &Slot<'_>) -> Vec<PathBuf> {
    let folder = store::folder(slot.settings, "downloads");
    let incoming = store::list(&slot.path("incoming"));
    // Chromium may hold the final name with an empty file while the partial one grows.
    let is_finished = |path: &&PathBuf| {
        !is_partial(path) && !incoming.contains(&path.with_added_extension("crdownload"))
    };
    incoming.iter().filter(is_finished).filter_map(|path| keep(path, &folder)).collect()
}

fn keep(path: &Path, folder: &Path) -> Option<PathBuf> {
    unix::create_private_dir(folder).ok()?;
    let name = path.file_name()?.to_string_lossy().replace(char::is_control, "_");
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let numbered = (2..10_000).map(|number| format!("{stem}-{number}{extension}"));
    // Taking the name first keeps another session from choosing it too.
    let mut places = std::iter::once(name.clone()).chain(numbered).map(|name| folder.join(name));
    let place = places.find(|place| std::fs::File::create_new(place).is_ok())?;
    std::fs::rename(path, &place).ok()?;
    unix::set_mode(&place, 0o600).ok()?;
    Some(place)
}
