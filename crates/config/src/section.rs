use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Error;
use crate::context::Context;
use crate::node::{NULL, Node, same_key};

/// Longer waits are cut to this, so that adding one to the clock cannot overflow.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// A group of settings, read leniently.
///
/// Variables are expanded, and a key is found in any spelling (`cdp_url`, `cdpUrl`). A setting that
/// is missing, null or blank gives `None`. So does one that cannot be used, which
/// [`problems`](Self::problems) then lists.
#[derive(Clone)]
pub struct Section<'a> {
    pub(crate) node: &'a Node,
    pub(crate) context: &'a Context,
    name: String,
    problems: Arc<Mutex<Vec<Error>>>,
}

impl<'a> Section<'a> {
    /// The section under `key`. It shares its list of problems with this one.
    pub fn section(&self, key: &str) -> Section<'a> {
        self.child(key, self.node.get(key).unwrap_or(&NULL))
    }

    /// Text, trimmed. A number or a boolean reads as it was written.
    pub fn text(&self, key: &str) -> Option<String> {
        let node = self.node.get(key).filter(|node| !node.is_null())?;
        Some(self.scalar(key, node)?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// `true`, `yes`, `on` or `1`, or their opposites.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.parsed(key, "true or false", parse_flag)
    }

    /// A number, quoted or not.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.parsed(key, "a number", parse_number)
    }

    /// A number of seconds, or a time with a unit such as `500ms` or `2m`.
    pub fn seconds(&self, key: &str) -> Option<Duration> {
        self.parsed(key, "a number of seconds", parse_seconds)
    }

    /// A path, with `~` expanded. A relative one starts at the configuration's folder.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        match self.node.get(key)? {
            // YAML's null, but nobody who writes it for a path means that.
            Node::Scalar { text, .. } if text == "~" => Some(self.context.resolve(text)),
            _ => self.text(key).map(|text| self.context.resolve(&text)),
        }
    }

    /// A [list](Self::list) of [paths](Self::path).
    pub fn paths(&self, key: &str) -> Vec<PathBuf> {
        self.list(key).iter().flatten().map(|text| self.context.resolve(text)).collect()
    }

    /// A list of texts, or one text whose items are separated by commas.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        let items = match self.node.get(key)? {
            Node::List(_) => self.words(key)?,
            _ => {
                let text = self.text(key)?;
                // `hermes config set` saves a list as the text that was typed.
                serde_json::from_str(&text.replace('\'', "\""))
                    .unwrap_or_else(|_| text.split(',').map(str::to_owned).collect())
            }
        };
        Some(
            items
                .iter()
                .map(|item| item.trim())
                .filter(|item| !item.is_empty())
                .map(Into::into)
                .collect(),
        )
    }

    /// Whether `key` is written here, if only with a blank value.
    pub fn contains(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    /// A warning for each key that looks like a typo of one of `known`, which are separated by
    /// white space. Any other key may be another program's.
    pub fn misspelt_keys(&self, known: &str) -> Vec<String> {
        self.warn_of_unknown_keys(known)
            .filter_map(|(warning, is_close)| is_close.then_some(warning))
            .collect()
    }

    /// The settings read so far that could not be used.
    pub fn problems(&self) -> Vec<Error> {
        self.lock().clone()
    }

    pub(crate) fn root(node: &'a Node, context: &'a Context) -> Self {
        Self { node, context, name: String::new(), problems: Arc::default() }
    }

    pub(crate) fn child(&self, key: &str, node: &'a Node) -> Self {
        Self {
            node,
            context: self.context,
            name: self.name_of(key),
            problems: self.problems.clone(),
        }
    }

    /// This section with a list of problems of its own.
    pub(crate) fn apart(mut self) -> Self {
        self.problems = Arc::default();
        self
    }

    /// Like [`seconds`](Self::seconds), and zero is a problem.
    pub(crate) fn timeout(&self, key: &str) -> Option<Duration> {
        let positive = |text: &str| parse_seconds(text).filter(|time| !time.is_zero());
        self.parsed(key, "a number of seconds above 0", positive)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some_and(|node| !node.is_null())
    }

    /// The first of several names for one setting that has a value.
    pub(crate) fn spelling<'k>(&self, keys: &[&'k str]) -> &'k str {
        keys.iter().find(|key| self.has(key)).unwrap_or(&keys[0])
    }

    pub(crate) fn name_of(&self, key: &str) -> String {
        let dot = if self.name.is_empty() || key.is_empty() { "" } else { "." };
        format!("{}{dot}{key}", self.name)
    }

    pub(crate) fn report(&self, problem: Error) {
        self.lock().push(problem);
    }

    pub(crate) fn invalid(&self, key: &str, reason: impl Into<String>, hint: impl Into<String>) {
        self.report(Error::Invalid {
            key: self.name_of(key),
            reason: reason.into(),
            hint: hint.into(),
        });
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Error>> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn parsed<T>(
        &self,
        key: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.text(key)?;
        let value = parse(&text);
        if value.is_none() {
            let shown: String = self.context.redactor.redact(&text).chars().take(40).collect();
            self.invalid(
                key,
                format!("cannot be '{}'", shown.escape_debug()),
                format!("give {expected}"),
            );
        }
        value
    }

    /// The text of `node` exactly as written, with variables expanded.
    pub(crate) fn scalar(&self, key: &str, node: &Node) -> Option<String> {
        let Node::Scalar { text, .. } = node else {
            self.invalid(
                key,
                "holds a list or a section where text belongs",
                "write one value, in quotes if it holds ': ' or brackets",
            );
            return None;
        };
        let (text, unset) = self.context.vars.expand(text);
        if let Some(variable) = unset {
            self.report(Error::UnsetVariable { key: self.name_of(key), variable });
            return None;
        }
        Some(text)
    }

    /// A list exactly as written, or one text split as a shell would.
    pub(crate) fn words(&self, key: &str) -> Option<Vec<String>> {
        match self.node.get(key).filter(|node| !node.is_null())? {
            Node::List(items) => items.iter().map(|item| self.scalar(key, item)).collect(),
            // Split first, so that a variable with spaces stays one word.
            Node::Scalar { text, .. } => {
                let Ok(words) = shell_words::split(text) else {
                    self.invalid(key, "has a quote that is never closed", "write it as a list");
                    return None;
                };
                words
                    .into_iter()
                    .map(|text| self.scalar(key, &Node::Scalar { text, quoted: true }))
                    .collect()
            }
            Node::Map(entries) if entries.is_empty() => None,
            Node::Map(_) => {
                self.invalid(key, "is a section, not a list", "write it as [first, second]");
                None
            }
        }
    }

    /// Names with their values, from a section or from a list of `name{separator}value`.
    pub(crate) fn pairs(&self, key: &str, separator: char) -> Vec<(String, String)> {
        let section = self.section(key);
        let of_map = |node: &Node| -> Vec<(String, String)> {
            let pair =
                |(name, value): &(String, Node)| Some((name.clone(), section.scalar(name, value)?));
            node.entries().iter().filter_map(pair).collect()
        };
        let of_item = |node: &Node| match node {
            Node::Map(_) => of_map(node),
            _ if node.is_null() => Vec::new(),
            _ => {
                let text = self.scalar(key, node).unwrap_or_default();
                let pair = text.split_once(separator);
                if pair.is_none() && !text.is_empty() {
                    self.invalid(key, "holds a value without a name", "write it as {NAME: value}");
                }
                pair.map(|(name, value)| (name.trim().into(), value.into())).into_iter().collect()
            }
        };
        match section.node {
            Node::List(items) => items.iter().flat_map(of_item).collect(),
            node => of_item(node),
        }
    }

    /// A warning for each key that is not among `known`, which are separated by white space.
    pub(crate) fn unknown_keys(&self, known: &str) -> Vec<String> {
        self.warn_of_unknown_keys(known).map(|(warning, _)| warning).collect()
    }

    /// Each warning, and whether its key is close to a known one.
    fn warn_of_unknown_keys(&self, known: &str) -> impl Iterator<Item = (String, bool)> {
        let keys = self.node.entries().iter().map(|(key, _)| key);
        keys.filter(|key| !known.split_whitespace().any(|name| same_key(name, key))).map(|key| {
            let distance = |name: &&str| strsim::osa_distance(name, &key.to_lowercase());
            let nearest = known.split_whitespace().min_by_key(distance);
            let nearest = nearest.filter(|name| distance(name) <= name.len().div_ceil(3));
            let advice =
                nearest.map(|name| format!("; did you mean '{name}'?")).unwrap_or_default();
            let key = self.name_of(&self.context.redactor.redact(key));
            (format!("{key} is not a known setting{advice}"), nearest.is_some())
        })
    }
}

impl fmt::Debug for Section<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Section").field("name", &self.name).finish_non_exhaustive()
    }
}

pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

pub(crate) fn parse_seconds(text: &str) -> Option<Duration> {
    // YAML 1.1, which Hermes Agent reads, takes `1:30` for 90.
    let seconds = text.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + parse_number(part)?));
    match seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())).ok(),
        None => humantime::parse_duration(text).ok().map(|time| time.min(LONGEST_WAIT)),
    }
}
