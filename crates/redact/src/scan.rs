//! One pass over the text that runs a rule wherever its anchor stands.
//!
//! Each rule has anchors: a token's prefix such as `ghp_`, or a word such as `password`. The prefilter
//! picks the few positions where one may start, and the index tells which ones do. Their rules read
//! the text around them, add the spans of secrets, and say how far they have read, so that no rule of
//! their sort reads that part again and the time stays linear.
//!
//! The prefilter and the index are built at compile time. aho-corasick would do the same job, but
//! takes ten times as long on first use, and then reads at a fifth of the speed.

use std::ops::Range;

use crate::context::{SERVICES, TRIGGERS, read_label};
use crate::prefilter::{Anchor, Prefilter};
use crate::shapes::{SHAPES, Shape};
use crate::text::window;

/// Where a secret is.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Where the anchor of its rule stands.
    pub(crate) anchor: usize,
    /// Whether it may go on in the next line.
    pub(crate) multiline: bool,
}

/// The secrets found so far.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) spans: Vec<Span>,
    anchor: usize,
    /// How far the running rule has dealt with the text.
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

    /// Whether the running rule has found or read something beyond `at`.
    pub(crate) fn has_read(&self, at: usize) -> bool {
        self.resume > at
    }

    /// A rule that has read far must say so, or the time would not be linear.
    pub(crate) fn skip_to(&mut self, at: usize) {
        self.resume = self.resume.max(at);
    }
}

/// Puts `spans` in order, and makes one of those that touch.
pub(crate) fn merge(spans: &mut Vec<Span>) {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
            kept.anchor = kept.anchor.min(next.anchor);
            kept.multiline |= next.multiline;
        }
        touches
    });
}

/// Looks at the text around an anchor, and adds the secrets there.
pub(crate) type Reader = fn(&[u8], usize, &mut Found);

#[derive(Clone, Copy)]
enum Rule {
    Shape(&'static Shape),
    Context(Reader),
}

/// Room for the anchors. The build fails if there are more.
const CAPACITY: usize = 512;
const BUCKETS: usize = 4096;
const END: u16 = u16::MAX;

/// The anchors and their rules, chained by a hash of their first two bytes.
struct Index {
    anchors: [Anchor; CAPACITY],
    links: [Option<Link>; CAPACITY],
    buckets: [u16; BUCKETS],
    length: usize,
}

#[derive(Clone, Copy)]
struct Link {
    rule: Rule,
    /// The anchor's first four bytes, and which of their bits count.
    head: (u32, u32),
    next: u16,
}

static INDEX: Index = Index::build();
static PREFILTER: Prefilter = Prefilter::new(INDEX.anchors.split_at(INDEX.length).0);

const fn bucket(first: u8, second: u8) -> usize {
    (first as usize | 0x20) % 128 * 32 + second as usize % 32
}

impl Index {
    const fn build() -> Self {
        let mut index = Self {
            anchors: [Anchor::Word(""); CAPACITY],
            links: [None; CAPACITY],
            buckets: [END; BUCKETS],
            length: 0,
        };
        let mut row = 0;
        while row < TRIGGERS.len() {
            index.insert(Anchor::Word(TRIGGERS[row].0), Rule::Context(TRIGGERS[row].1));
            row += 1;
        }
        row = 0;
        while row < SERVICES.len() {
            index.insert(Anchor::Word(SERVICES[row]), Rule::Context(read_label));
            row += 1;
        }
        row = 0;
        while row < SHAPES.len() {
            let (shape, mut column) = (&SHAPES[row], 0);
            while column < shape.anchors.len() {
                index.insert(shape.anchor(column), Rule::Shape(shape));
                column += 1;
            }
            row += 1;
        }
        index
    }

    const fn insert(&mut self, anchor: Anchor, rule: Rule) {
        let bytes = anchor.bytes();
        let bucket = bucket(bytes[0], bytes[1]);
        let (mut head, mut mask, mut at) = ([0; 4], [0; 4], 0);
        while at < 4 && at < bytes.len() {
            mask[at] = if matches!(anchor, Anchor::Word(_)) { !0x20 } else { !0 };
            head[at] = bytes[at] & mask[at];
            at += 1;
        }
        let head = (u32::from_le_bytes(head), u32::from_le_bytes(mask));
        self.anchors[self.length] = anchor;
        self.links[self.length] = Some(Link { rule, head, next: self.buckets[bucket] });
        self.buckets[bucket] = self.length as u16;
        self.length += 1;
    }

    /// Runs the rules whose anchor stands at `at`.
    #[inline(never)]
    fn run_rules(&self, text: &[u8], at: usize, resume_at: &mut ResumeAt, found: &mut Found) {
        let four = text[at..].first_chunk().copied().unwrap_or_else(|| {
            let mut four = [0; 4];
            four[..text.len() - at].copy_from_slice(window(text, at, 4));
            four
        });
        let mut position = usize::from(self.buckets[bucket(four[0], four[1])]);
        while let Some(Some(link)) = self.links.get(position) {
            let anchor = self.anchors[position];
            if u32::from_le_bytes(four) & link.head.1 == link.head.0 && anchor.is_at(text, at) {
                (found.anchor, found.resume) = (at, 0);
                let end = at + anchor.bytes().len();
                match link.rule {
                    Rule::Shape(shape) if at >= resume_at.shapes => {
                        shape.read(text, at..end, found);
                        resume_at.shapes = found.resume;
                    }
                    // A secret may have taken the start of the next label with it.
                    Rule::Context(read) if end > resume_at.contexts => {
                        read(text, at, found);
                        resume_at.contexts = found.resume;
                    }
                    _ => {}
                }
            }
            position = usize::from(link.next);
        }
    }
}

/// Where each sort of rule runs again. They are apart, since a token may stand within a label.
#[derive(Default)]
struct ResumeAt {
    shapes: usize,
    contexts: usize,
}

/// Runs the built-in rules.
pub(crate) fn scan(text: &[u8]) -> Found {
    let (mut found, mut resume_at) = (Found::default(), ResumeAt::default());
    PREFILTER.candidates(text, |at| INDEX.run_rules(text, at, &mut resume_at, &mut found));
    found.anchor = usize::MAX;
    found
}

#[cfg(test)]
mod tests {
    use super::{Anchor, INDEX, PREFILTER};

    #[test]
    fn the_prefilter_passes_every_anchor_wherever_it_stands() {
        for anchor in &INDEX.anchors[..INDEX.length] {
            let spellings = match anchor {
                Anchor::Word(word) => [word.to_string(), format!("{}：", word.to_uppercase())],
                Anchor::Prefix(prefix) => [format!("{prefix}aZ09-_"), format!("{prefix}+/=%.~")],
            };
            for (spelling, filler) in spellings.iter().zip([b' ', 0xa5]) {
                for at in (0..16).chain(500..520) {
                    let (text, mut passed) =
                        ([&vec![filler; at], spelling.as_bytes()].concat(), false);
                    PREFILTER.candidates(&text, |position| passed |= position == at);
                    assert!(passed, "{spelling} at {at}");
                }
            }
        }
    }
}
