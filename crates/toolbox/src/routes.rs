//! Which server a URI or a prompt's name belongs to. Each stays as it is unless it collides.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hermes_mcp_client::Contents;
use hermes_tool_registry::{hashed_name, portable_name};
use serde_json::Value;

/// How every [prefix](hermes_mcp_client::Toolset::uri_prefix) of a gateway begins.
const OUR_SCHEME: &str = "hermes://";

/// One server's part, less what the user has switched off.
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) uri_prefix: String,
    pub(crate) contents: Arc<Contents>,
    pub(crate) lists_resources: bool,
    pub(crate) reads_resources: bool,
    pub(crate) lists_prompts: bool,
    pub(crate) gets_prompts: bool,
}

/// Servers are known by their place among the sources.
pub(crate) struct Routes {
    pub(crate) sources: Vec<Source>,
    /// Who lists each URI or template.
    listers: HashMap<String, Vec<usize>>,
    /// The name that each prompt is listed under, with its server and its definition there.
    pub(crate) prompts: Vec<(String, usize, Value)>,
}

impl Routes {
    pub(crate) fn new(sources: Vec<Source>) -> Self {
        let (mut listers, mut prompts) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let (mut counts, mut seen) = (HashMap::<_, usize>::new(), HashSet::new());
        for (place, source) in sources.iter().enumerate() {
            let Contents { resources, templates, .. } = &*source.contents;
            let uris = texts(resources, "uri").chain(texts(templates, "uriTemplate"));
            for uri in uris.filter(|_| source.reads_resources) {
                let places = listers.entry(uri.to_owned()).or_default();
                places.extend((places.last() != Some(&place)).then_some(place));
            }
            for prompt in source.contents.prompts.iter().filter(|_| source.gets_prompts) {
                if let Some(name) =
                    prompt["name"].as_str().filter(|name| seen.insert((place, *name)))
                {
                    *counts.entry(name.to_owned()).or_default() += 1;
                    prompts.push((name.to_owned(), place, prompt.clone()));
                }
            }
        }
        let mut taken: HashSet<_> = counts.keys().cloned().collect();
        for (name, place, _) in prompts.iter_mut().filter(|(name, ..)| counts[name] > 1) {
            let source = &sources[*place];
            *name = format!("{}_{name}", portable_name(&source.name));
            if !taken.insert(name.clone()) {
                *name = hashed_name(name, &format!("{}{name}", source.uri_prefix));
            }
        }
        Self { sources, listers, prompts }
    }

    /// The servers that list `uri`.
    pub(crate) fn listers(&self, uri: &str) -> &[usize] {
        self.listers.get(uri).map_or(&[], Vec::as_slice)
    }

    /// The servers with a template that `uri` may come from.
    pub(crate) fn matchers(&self, uri: &str) -> Vec<usize> {
        self.readers(|contents| {
            texts(&contents.templates, "uriTemplate").any(|it| matches(it, uri))
        })
    }

    /// The servers that may be read, and whose contents pass `test`.
    pub(crate) fn readers(&self, test: impl Fn(&Contents) -> bool) -> Vec<usize> {
        let places = 0..self.sources.len();
        places
            .filter(|it| self.sources[*it].reads_resources && test(&self.sources[*it].contents))
            .collect()
    }

    /// `uri` of the server at `place`, with its prefix unless `owners` are that server alone.
    pub(crate) fn shown(&self, place: usize, uri: &str, owners: &[usize]) -> String {
        // A gateway behind us has prefixes too, which must not pass for ours.
        match owners.iter().all(|owner| *owner == place) && !uri.starts_with(OUR_SCHEME) {
            true => uri.to_owned(),
            false => format!("{}{uri}", self.sources[place].uri_prefix),
        }
    }

    /// The servers that the URIs of `template` may belong to.
    pub(crate) fn rivals(&self, template: &str) -> Vec<usize> {
        let overlaps = |other: &str| matches(other, template) || matches(template, other);
        self.readers(|contents| texts(&contents.templates, "uriTemplate").any(overlaps))
    }
}

pub(crate) fn texts<'a>(items: &'a [Value], key: &'a str) -> impl Iterator<Item = &'a str> {
    items.iter().filter_map(move |item| item[key].as_str())
}

/// Whether `uri` has the literal parts of `template`. Servers differ in what a variable may hold, so
/// here it holds anything.
fn matches(template: &str, uri: &str) -> bool {
    let mut parts = template.split('{');
    let Some(mut rest) = uri.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let mut literals = parts.map(|part| part.split_once('}').map_or(part, |(_, literal)| literal));
    let Some(last) = literals.next_back() else { return rest.is_empty() };
    for literal in literals {
        let Some((_, after)) = rest.split_once(literal) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_template_matches_its_own_expansions_and_no_other_shape() {
        let values = ["", "a", "a/b", "é", "/data", "?q=1", "}{"];
        for (first, second) in values.iter().flat_map(|a| values.map(|b| (a, b))) {
            let uri = format!("x://{first}/data/{second}.json");
            assert!(matches("x://{one}/data/{+two}.json", &uri), "{uri}");
            assert!(matches("x://{+all}{?query}", &uri), "{uri}");
            for other in [
                "y://{one}",
                "x://{one}.txt",
                "x://{one}/none/{two}",
                "x://",
                "x:{/one}.json{a}.json",
            ] {
                assert!(!matches(other, &uri), "{other} {uri}");
            }
        }
    }
}
