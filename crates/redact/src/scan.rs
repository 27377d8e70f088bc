//! One pass over the text that wakes a rule wherever its anchor stands.
//!
//! The index is built at compile time. An automaton would do the same job, but building one takes
//! longer than a short-lived command may spend in all.

use std::ops::Range;

use crate::context::TRIGGERS;
use crate::shapes::{SHAPES, Shape};
use crate::text::{byte, has, has_folded};

/// The place of a secret.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Where the rule that found it woke.
    pub(crate) anchor: usize,
    /// Whether it may go on in the next line.
    pub(crate) multiline: bool,
}

/// The secrets found so far.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) spans: Vec<Span>,
    anchor: usize,
    /// How far the rule that is awake has dealt with the text.
    resume: usize,
}

impl Found {
    pub(crate) fn add(&mut self, range: Range<usize>) {
        self.push(range, false);
    }

    pub(crate) fn add_multiline(&mut self, range: Range<usize>) {
        self.push(range, true);
    }

    fn push(&mut self, Range { start, end }: Range<usize>, multiline: bool) {
        if start < end {
            self.spans.push(Span { start, end, anchor: self.anchor.min(start), multiline });
            self.skip_to(end);
        }
    }

    /// A rule that has read far must say so, or the time would not be linear.
    pub(crate) fn skip_to(&mut self, at: usize) {
        self.resume = self.resume.max(at);
    }

    /// The spans in order, with those that touch made one.
    pub(crate) fn merged(mut self) -> Vec<Span> {
        self.spans.sort_by_key(|span| span.start);
        self.spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
                kept.anchor = kept.anchor.min(next.anchor);
                kept.multiline |= next.multiline;
            }
            touches
        });
        self.spans
    }
}

/// Looks at the text around an anchor, and adds the secrets there.
pub(crate) type Reader = fn(&[u8], usize, &mut Found);

#[derive(Clone, Copy)]
enum Rule {
    /// Its anchor is matched exactly.
    Shape(&'static Shape),
    /// Its anchor is matched in lower case, in upper case and capitalised.
    Context(Reader),
}

#[derive(Clone, Copy)]
struct Entry {
    anchor: &'static str,
    rule: Rule,
    next_in_bucket: u16,
}

const BLOCK: usize = 64;
const FILTER_BITS: u32 = 15;
const CAPACITY: usize = 400;
const BUCKETS: usize = 1024;
const END: u16 = u16::MAX;

struct Index {
    /// For each hash of three bytes, the classes of fourth byte with which they start an anchor.
    filter: [u8; 1 << FILTER_BITS],
    buckets: [u16; BUCKETS],
    entries: [Option<Entry>; CAPACITY],
    length: usize,
}

static INDEX: Index = Index::build();

/// Turns each of eight bytes into its class, `1 << (byte % 8)`. Case makes no difference.
const fn classes(eight: u64) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let (by_two, by_four) = ((eight >> 1 & ONES) * 0xff, (eight >> 2 & ONES) * 0xff);
    let class = ONES + (eight & ONES);
    let class = class & !by_two | class << 2 & by_two;
    class & !by_four | class << 4 & by_four
}

/// Hashes the first three of four bytes.
const fn filter_slot(four: u32) -> usize {
    (four.wrapping_mul(0x3779_B100) >> (32 - FILTER_BITS)) as usize
}

const fn bucket(a: u8, b: u8) -> usize {
    (a as usize % 32) * 32 + b as usize % 32
}

impl Index {
    const fn build() -> Self {
        let mut index = Self {
            filter: [0; 1 << FILTER_BITS],
            buckets: [END; BUCKETS],
            entries: [None; CAPACITY],
            length: 0,
        };
        let mut row = 0;
        while row < TRIGGERS.len() {
            let (anchor, reader) = TRIGGERS[row];
            let &[a, b, c, ..] = anchor.as_bytes() else { panic!("a trigger needs three bytes") };
            index.insert(anchor, Rule::Context(reader));
            index.allow([a.to_ascii_uppercase(), b, c], anchor);
            index.allow(
                [a.to_ascii_uppercase(), b.to_ascii_uppercase(), c.to_ascii_uppercase()],
                anchor,
            );
            row += 1;
        }
        row = 0;
        while row < SHAPES.len() {
            let mut column = 0;
            while column < SHAPES[row].anchors.len() {
                index.insert(SHAPES[row].anchors[column], Rule::Shape(&SHAPES[row]));
                column += 1;
            }
            row += 1;
        }
        index
    }

    const fn insert(&mut self, anchor: &'static str, rule: Rule) {
        let bytes = anchor.as_bytes();
        let (mut third, last) = if bytes.len() > 2 { (bytes[2], bytes[2]) } else { (b'0', b'z') };
        while third <= last {
            self.allow([bytes[0], bytes[1], third], anchor);
            third += 1;
        }
        let bucket = bucket(bytes[0], bytes[1]);
        self.entries[self.length] =
            Some(Entry { anchor, rule, next_in_bucket: self.buckets[bucket] });
        self.buckets[bucket] = self.length as u16;
        self.length += 1;
    }

    const fn allow(&mut self, [a, b, c]: [u8; 3], anchor: &str) {
        let classes = if anchor.len() > 3 { 1 << (anchor.as_bytes()[3] % 8) } else { u8::MAX };
        self.filter[filter_slot(u32::from_le_bytes([a, b, c, 0]))] |= classes;
    }

    /// A bit for each of the first `BLOCK` places where an anchor may start. It does not branch,
    /// since a wrong guess of the processor's costs more than the lookups.
    fn candidates(&self, block: &[u8; BLOCK + 3]) -> u64 {
        let mut bits = 0;
        for group in (0..BLOCK).step_by(8) {
            let mut slots = 0;
            for at in 0..8 {
                let mut four = [0; 4];
                four.copy_from_slice(&block[group + at..group + at + 4]);
                slots |= u64::from(self.filter[filter_slot(u32::from_le_bytes(four))]) << (at * 8);
            }
            let mut fourths = [0; 8];
            fourths.copy_from_slice(&block[group + 3..group + 11]);
            bits |= nonzero_bytes(slots & classes(u64::from_le_bytes(fourths))) << group;
        }
        bits
    }

    fn wake(&self, text: &[u8], at: usize, asleep: &mut Asleep, found: &mut Found) {
        (found.anchor, found.resume) = (at, 0);
        let mut place = self.buckets[bucket(text[at], byte(text, at + 1))];
        while let Some(Some(entry)) = self.entries.get(usize::from(place)) {
            let third = entry.anchor.as_bytes().get(2);
            match entry.rule {
                _ if third.is_some_and(|third| (third ^ byte(text, at + 2)) & !0x20 != 0) => {}
                Rule::Shape(shape) if at >= asleep.shapes && has(text, at, entry.anchor) => {
                    shape.read(text, at..at + entry.anchor.len(), found);
                    asleep.shapes = std::mem::take(&mut found.resume);
                }
                Rule::Context(read)
                    if at >= asleep.contexts && has_folded(text, at, entry.anchor) =>
                {
                    read(text, at, found);
                    asleep.contexts = std::mem::take(&mut found.resume);
                }
                _ => {}
            }
            place = entry.next_in_bucket;
        }
    }
}

/// Where each sort of rule wakes again. They are apart, since a token may stand within a label.
#[derive(Default)]
struct Asleep {
    shapes: usize,
    contexts: usize,
}

/// Bit `n` says whether byte `n` of `eight` is not zero.
fn nonzero_bytes(eight: u64) -> u64 {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let tops = (((eight & LOW) + LOW) | eight) & !LOW;
    (tops >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// Runs the built-in rules.
pub(crate) fn scan(text: &[u8]) -> Found {
    let mut found = Found::default();
    let mut asleep = Asleep::default();
    for start in (0..text.len()).step_by(BLOCK) {
        let rest = &text[start..];
        let mut candidates = if let Some(block) = rest.first_chunk() {
            INDEX.candidates(block)
        } else {
            let mut padded = [0; BLOCK + 3];
            padded[..rest.len()].copy_from_slice(rest);
            INDEX.candidates(&padded)
        };
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            if at < text.len() {
                INDEX.wake(text, at, &mut asleep, &mut found);
            }
        }
    }
    found.anchor = usize::MAX;
    found
}
