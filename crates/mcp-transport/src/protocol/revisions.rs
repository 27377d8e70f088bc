//! The revisions that we speak.

/// The revision in which every request stands alone.
pub const MODERN: &str = "2026-07-28";
/// The revisions with a handshake, newest first.
pub const LEGACY: [&str; 4] = [NEWEST_LEGACY, "2025-06-18", "2025-03-26", OLDEST_LEGACY];
/// What a handshake asks for first.
pub const NEWEST_LEGACY: &str = "2025-11-25";
/// The first revision of all.
pub const OLDEST_LEGACY: &str = "2024-11-05";

/// All that we speak, newest first.
pub fn revisions() -> impl Iterator<Item = &'static str> {
    [MODERN].into_iter().chain(LEGACY)
}

/// The newest that we speak among those `offered`.
pub fn newest_of(offered: &[String]) -> Option<&'static str> {
    revisions().find(|ours| offered.iter().any(|theirs| theirs == ours))
}
