//! Ranking tools by the words of a query.

use crate::Entry;

/// What a match is worth in a tool's name, in its description, and in its parameters.
const WEIGHTS: [f64; 3] = [4.0, 2.0, 1.0];

pub(crate) fn rank(entries: &[Entry], query: &str) -> Vec<Entry> {
    let mut terms = words(query);
    terms.sort();
    terms.dedup();
    // One row a tool: how well it matches each term, and the length of its name in words.
    let rows: Vec<(Vec<f64>, usize)> = (entries.iter().map(fields))
        .map(|fields| (terms.iter().map(|term| strength(term, &fields)).collect(), fields[0].len()))
        .collect();
    // A word that most tools have says little.
    let rarity: Vec<f64> = (0..terms.len())
        .map(|term| rows.iter().filter(|(row, _)| row[term] > 0.0).count())
        .map(|holders| (1.0 + entries.len() as f64 / holders.max(1) as f64).ln())
        .collect();
    let mut scored: Vec<_> = (rows.iter().zip(entries))
        .map(|((row, name_length), entry)| {
            let sum: f64 =
                row.iter().zip(&rarity).map(|(strength, rarity)| strength * rarity).sum();
            let matched = row.iter().filter(|strength| **strength > 0.0).count();
            (sum * matched as f64, *name_length, entry)
        })
        .filter(|(score, ..)| *score > 0.0)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    scored.into_iter().map(|(.., entry)| entry.clone()).collect()
}

fn fields(entry: &Entry) -> [Vec<String>; 3] {
    let spec = entry.spec();
    let parameters = (spec.parameters().parameters().into_iter()).flat_map(|(name, schema)| {
        words(&format!("{name} {}", schema["description"].as_str().unwrap_or_default()))
    });
    [words(spec.name()), words(spec.description()), parameters.collect()]
}

fn strength(term: &str, fields: &[Vec<String>; 3]) -> f64 {
    let fit = |word: &String| {
        // Chinese and Japanese are written without spaces.
        let is_part = (term.len() >= 3 && word.starts_with(term))
            || (!term.is_ascii() && word.contains(term));
        if word == term {
            1.0
        } else if is_part {
            0.6
        } else if word.len() >= 4 && term.starts_with(word.as_str()) {
            0.4
        } else {
            0.0
        }
    };
    fields
        .iter()
        .zip(WEIGHTS)
        .map(|(words, weight)| weight * words.iter().map(fit).fold(0.0, f64::max))
        .sum()
}

/// Lower-case words, split at punctuation and camelCase humps, without a plural `s`.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut after_lower = false;
    for c in text.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    (spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()))
        .map(|word| {
            word.strip_suffix('s').filter(|stem| stem.len() >= 3).unwrap_or(word).to_owned()
        })
        .collect()
}
