//! Names that every model vendor accepts.

pub(crate) const MAX_NAME_LENGTH: usize = 64;
const HASH_LENGTH: usize = 8;

/// `name` with each character outside `[A-Za-z0-9_]` turned into `_`.
pub fn portable_name(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// The portable form of `name`, cut so that it ends in a hash of `identity` within 64 characters.
/// The hash is the same in every release.
pub fn hashed_name(name: &str, identity: &str) -> String {
    let mut name = portable_name(name);
    name.truncate(MAX_NAME_LENGTH - HASH_LENGTH - 1);
    let hash = stable_hash(identity.as_bytes());
    format!("{name}_{:08x}", (hash ^ (hash >> 32)) as u32)
}

/// FNV-1a. Scripts keep the names that contain it, so it must never change.
pub(crate) fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// The candidate that a mistyped `name` most likely meant.
pub fn closest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let fold = |name: &str| portable_name(name).to_ascii_lowercase();
    let typed = fold(name);
    let allowed = (typed.len() / 3).clamp(1, 4);
    let distance = |candidate: &str| {
        let candidate = fold(candidate);
        let edits = (candidate.len().abs_diff(typed.len()) <= allowed)
            .then(|| strsim::osa_distance(&typed, &candidate));
        let is_part = typed.len() >= 3 && candidate.contains(&typed);
        edits.filter(|edits| *edits <= allowed).or(is_part.then(|| allowed + candidate.len()))
    };
    let near =
        candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate)));
    // Of equals, the one whose case and punctuation agree the longest.
    let agreement =
        |candidate: &str| name.bytes().zip(candidate.bytes()).take_while(|(a, b)| a == b).count();
    near.min_by_key(|(edits, candidate)| {
        (*edits, std::cmp::Reverse(agreement(candidate)), *candidate)
    })
    .map(|(_, name)| name)
}
