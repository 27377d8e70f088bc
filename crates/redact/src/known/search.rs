//! Finds many strings in a long text, most of which it never reads.
//!
//! Four bytes are sampled at each stride, which is so short that a sample falls near the start of
//! any occurrence. The automaton runs only around a sample that one of the strings has there.

use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::MIN_LENGTH;

const SAMPLE: usize = MIN_LENGTH;
/// A longer stride would save little, and fill the filter.
const MAX_STRIDE: usize = 24;
const FILTER_WORDS: usize = 1 << 11;

pub(super) struct Search {
    automaton: AhoCorasick,
    stride: usize,
    /// A Bloom filter of the samples that start within a string's first stride.
    filter: Box<[u64; FILTER_WORDS]>,
}

/// The word of the filter for `sample`, and its two bits there.
fn probe(sample: &[u8; SAMPLE]) -> (usize, u64) {
    let hash = u64::from(u32::from_le_bytes(*sample)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 53) as usize, 1 << (hash >> 47 & 63) | 1 << (hash >> 41 & 63))
}

impl Search {
    /// No string may be shorter than `MIN_LENGTH`.
    pub(super) fn new<'a>(strings: impl Iterator<Item = &'a [u8]> + Clone) -> Option<Self> {
        let automaton = AhoCorasick::new(strings.clone()).ok()?;
        let stride = MAX_STRIDE.min(automaton.min_pattern_len() - SAMPLE + 1);
        let mut filter = Box::new([0; FILTER_WORDS]);
        for (word, bits) in strings.flat_map(|text| text.array_windows().take(stride)).map(probe) {
            filter[word] |= bits;
        }
        Some(Self { automaton, stride, filter })
    }

    /// Calls `hit` with the start of each occurrence, and the number of its string.
    pub(super) fn find(&self, text: &[u8], mut hit: impl FnMut(usize, usize)) {
        let mut read = |stretch: Range<usize>| {
            for found in self.automaton.find_overlapping_iter(&text[stretch.clone()]) {
                hit(stretch.start + found.start(), found.pattern().as_usize());
            }
        };
        let (mut stretch, mut at) = (0..0, 0);
        while let Some(sample) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let (word, bits) = probe(sample);
            if self.filter[word] & bits == bits {
                // Stretches that overlap are joined, so that no byte is read twice.
                let start = at.saturating_sub(self.stride);
                if start > stretch.end {
                    read(std::mem::replace(&mut stretch, start..start));
                }
                stretch.end = text.len().min(at + self.automaton.max_pattern_len());
            }
            at += self.stride;
        }
        read(stretch);
    }
}
