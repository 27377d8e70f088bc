//! The first stage, which rules out nearly every position in a text with one lookup for two bytes.
//!
//! Anchors are sorted into eight groups. For each pair of bytes, a table says which groups refuse it
//! as the first, second, third and fourth pair of an eight-byte window. A position is worth a look only
//! if some group refuses none of the four. An anchor may start at either byte of the first pair, so
//! it is entered twice.

use crate::text::{has, has_folded};

/// The text at which a rule runs.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    /// In any case, with anything after it. It has three bytes or more.
    Word(&'static str),
    /// In this case only, with a token's characters after it. It has two bytes or more.
    Prefix(&'static str),
}

/// The groups that hold prefixes, for both starts.
const PREFIXES: u16 = 0x1f1f;

impl Anchor {
    pub(crate) const fn bytes(self) -> &'static [u8] {
        let (Self::Word(text) | Self::Prefix(text)) = self;
        text.as_bytes()
    }

    pub(crate) fn is_at(self, text: &[u8], at: usize) -> bool {
        match self {
            Self::Word(word) => has_folded(text, at, word),
            Self::Prefix(prefix) => has(text, at, prefix),
        }
    }

    /// Anchors of one length go together, since a short one lets much pass after its end.
    const fn group(self) -> usize {
        match (self, self.bytes().len()) {
            (Self::Prefix(_), length @ ..6) => length - 2,
            (Self::Prefix(_), _) => 4,
            (Self::Word(_), length @ ..5) => 5 + (length - 3),
            (Self::Word(_), _) => 7,
        }
    }

    /// The two ways to write its byte at `at`, in seven bits.
    const fn letter(self, at: usize) -> Option<[u8; 2]> {
        if at >= self.bytes().len() {
            return None;
        }
        let byte = self.bytes()[at] & 0x7f;
        Some(match self {
            Self::Word(_) => [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()],
            Self::Prefix(_) => [byte, byte],
        })
    }
}

/// Keeps the table small: the first byte of a pair loses its top bit, and the second its case too.
const PAIR_MASK: u16 = 0x5f7f;

const fn table_index(first: u8, second: u8) -> usize {
    (u16::from_le_bytes([first, second]) & PAIR_MASK) as usize
}

const fn may_be_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'$' | b'%' | b'+' | b'-'..=b'/' | b'=' | b'@' | b'\\' | b'_' | b'~')
}

/// How many words of eight bytes are checked in one go.
const BLOCK: usize = 64;
/// A window is checked at its last pair, this many bytes after its start.
const LAG: usize = 6;

struct Block {
    /// What is known against the three windows that have begun and not ended.
    begun: u64,
    /// For each position, `LAG` bytes late, the groups that allow an anchor there.
    allowed: [u64; BLOCK],
}

/// An entry has 16 bits for each pair of a window, the last pair lowest. Their low byte is for
/// anchors at the window's first byte, and their high byte for those at its second.
pub(crate) struct Prefilter([u64; PAIR_MASK as usize + 1]);

impl Prefilter {
    pub(crate) const fn new(anchors: &[Anchor]) -> Self {
        let mut prefilter = Self([!0; _]);
        let mut pair = 0;
        while pair < 4 {
            prefilter.allow(anchors, pair);
            pair += 1;
        }
        prefilter
    }

    /// Enters what `anchors` allow as the window's pair number `pair`.
    const fn allow(&mut self, anchors: &[Anchor], pair: usize) {
        let lane = 16 * (3 - pair);
        // Where an anchor covers only one byte of the pair, or neither.
        let (mut by_first, mut by_second, mut always) = ([0u16; 128], [0u16; 128], 0);
        let mut entry = 0;
        while entry < 2 * anchors.len() {
            let (anchor, start) = (anchors[entry / 2], entry % 2);
            let group: u16 = 1 << (8 * start + anchor.group());
            let at = 2 * pair + 1 - start;
            match (anchor.letter(at.wrapping_sub(1)), anchor.letter(at)) {
                (Some([lower, upper]), Some([second, _])) => {
                    self.0[table_index(lower, second)] &= !((group as u64) << lane);
                    self.0[table_index(upper, second)] &= !((group as u64) << lane);
                }
                (Some([lower, upper]), None) => {
                    by_first[lower as usize] |= group;
                    by_first[upper as usize] |= group;
                }
                (None, Some([second, _])) => by_second[second as usize] |= group,
                (None, None) => always |= group,
            }
            entry += 1;
        }
        let mut first = 0;
        while first < 128 {
            let (mut second, in_token) = (0, may_be_in_token(first));
            while second < 128 {
                let mut groups = by_first[first as usize] | by_second[second as usize] | always;
                if pair > 0 && !(in_token && may_be_in_token(second)) {
                    groups &= !PREFIXES;
                }
                self.0[table_index(first, second)] &= !((groups as u64) << lane);
                second += 1;
            }
            first += 1;
        }
    }

    /// Calls `visit`, in order, with each position where an anchor starts and a few where none does.
    pub(crate) fn candidates(&self, text: &[u8], mut visit: impl FnMut(usize)) {
        let (words, rest) = text.as_chunks();
        // The last windows reach past the end.
        let mut ending = [[0; 8]; 2];
        ending[0][..rest.len()].copy_from_slice(rest);
        // No window begins before the text.
        let mut block = Block { begun: !0 >> 16, allowed: [0; _] };
        let mut start = 0;
        for words in words.chunks(BLOCK).chain([&ending[..]]) {
            let mut passed = self.check_block(words, &mut block);
            while passed != 0 {
                let word = passed.trailing_zeros() as usize;
                passed &= passed - 1;
                let mut allowed = block.allowed[word];
                while allowed != 0 {
                    let byte = allowed.trailing_zeros() as usize / 8;
                    allowed &= !(0xff << (8 * byte));
                    let at = start + 8 * word + byte - LAG;
                    if at < text.len() {
                        visit(at);
                    }
                }
            }
            start += 8 * words.len();
        }
    }

    /// Checks the windows that end in `words`, and gives a bit for each word in which one passes.
    ///
    /// No branch depends on the text, since a wrong guess of the processor's costs more than the
    /// lookups. Inlined, the loop runs short of registers.
    #[inline(never)]
    fn check_block(&self, words: &[[u8; 8]], block: &mut Block) -> u64 {
        let (mut begun, mut passed) = (block.begun, 0u64);
        for (word, allowed) in words.iter().zip(&mut block.allowed) {
            let word = u64::from_le_bytes(*word);
            let [a, b, c, d] = [0, 16, 32, 48]
                .map(|shift| self.0[usize::from((word >> shift) as u16 & PAIR_MASK)]);
            *allowed = !(begun | a | b << 16 | c << 32 | d << 48);
            begun = b >> 48 | c >> 32 | d >> 16;
            passed = passed << 1 | u64::from(*allowed != 0);
        }
        block.begun = begun;
        passed.reverse_bits() >> (BLOCK - words.len())
    }
}
