//! Ranking tools by the words of a query.
//!
//! This is BM25F: a word counts by the field that it stands in, for less in a long field, and for less
//! the more tools have it. A synonym or the start of a word counts for a share of the word itself.

mod synonyms;
mod words;

use self::words::terms;
use crate::index::Entry;

/// For a tool's name, its description and its parameters: what a match is worth, and how much the
/// field's length lessens that.
const FIELDS: [(f64, f64); 3] = [(3.0, 0.5), (1.0, 0.75), (0.3, 0.75)];
/// How quickly further matches of one word stop adding to its score.
const SATURATION: f64 = 1.2;
const SYNONYM: f64 = 0.6;
const PREFIX: f64 = 0.4;

/// Whether a word matches.
type Test<'a> = &'a dyn Fn(&String) -> bool;

pub(crate) fn rank(entries: &[Entry], query: &str) -> Vec<Entry> {
    let tools: Vec<_> = entries.iter().map(fields).collect();
    let count = tools.len() as f64;
    let mean_length =
        |field: usize| tools.iter().map(|own| own[field].len()).sum::<usize>() as f64 / count;
    let means = [0, 1, 2].map(|field| mean_length(field).max(1.0));
    let mut wanted = terms(query);
    wanted.sort();
    wanted.dedup();

    let mut scores = vec![0.0; tools.len()];
    for term in &wanted {
        let synonyms = synonyms::of(term);
        let forms: [(f64, Test<'_>); 3] = [
            // Chinese and Japanese are written without spaces.
            (1.0, &|word| word == term || (!term.is_ascii() && word.contains(term))),
            (SYNONYM, &|word| word == term || synonyms.contains(&word.as_str())),
            (PREFIX, &|word| term.len() >= 3 && word.starts_with(term)),
        ];
        let mut best = vec![0.0_f64; tools.len()];
        for (share, is_match) in forms {
            let frequency = |tool: &[Vec<String>; 3]| -> f64 {
                let in_field = |(field, (weight, lessening)): (usize, (f64, f64))| {
                    let length =
                        1.0 - lessening + lessening * tool[field].len() as f64 / means[field];
                    weight * tool[field].iter().filter(|word| is_match(word)).count() as f64
                        / length
                };
                FIELDS.into_iter().enumerate().map(in_field).sum()
            };
            let frequencies: Vec<_> = tools.iter().map(frequency).collect();
            let holders = frequencies.iter().filter(|own| **own > 0.0).count() as f64;
            let rarity = (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln();
            for (best, frequency) in best.iter_mut().zip(frequencies) {
                *best = best.max(share * rarity * frequency / (frequency + SATURATION));
            }
        }
        scores.iter_mut().zip(best).for_each(|(score, best)| *score += best);
    }
    let mut ranked: Vec<_> =
        scores.into_iter().zip(entries).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, entry)| entry.clone()).collect()
}

fn fields(entry: &Entry) -> [Vec<String>; 3] {
    let spec = entry.spec();
    let parameters = (spec.parameters().parameters().into_iter()).flat_map(|(name, schema)| {
        terms(&format!("{name} {}", schema["description"].as_str().unwrap_or_default()))
    });
    // Every server's tools begin with this, so it tells none apart.
    let name = spec.name().strip_prefix("mcp_").unwrap_or(spec.name());
    [terms(name), terms(spec.description()), parameters.collect()]
}
