//! Hosts to refuse.

use std::collections::HashMap;

use url::{Host, Url};
use wildmatch::WildMatch;

/// Chromium matches each request against each pattern in turn.
const MAX_PATTERNS: usize = 5000;

/// A rule may be written as a URL, with `www.`, in any case and in any script.
#[derive(Debug, Default)]
pub(crate) struct Blocklist {
    /// Each host, with its rule as the user wrote it. It stands for its subdomains too.
    hosts: HashMap<String, String>,
    wildcards: Vec<(WildMatch, String)>,
}

impl Blocklist {
    pub(crate) fn new(rules: &[String]) -> Self {
        let mut list = Self::default();
        for rule in rules.iter().map(|rule| rule.trim()) {
            let scheme = if rule.contains("://") { "" } else { "http://" };
            let url = Url::parse(&format!("{scheme}{rule}"));
            let host = url.as_ref().ok().and_then(Url::host_str).unwrap_or(rule).to_lowercase();
            let host = host.trim_start_matches("www.").trim_matches('.');
            if host.contains('*') {
                list.wildcards.push((WildMatch::new(host), rule.into()));
            } else if !host.is_empty() {
                list.hosts.insert(host.into(), rule.into());
            }
        }
        list
    }

    pub(crate) fn len(&self) -> usize {
        self.hosts.len() + self.wildcards.len()
    }

    /// The rule that lists the host `name`.
    pub(crate) fn rule_for(&self, name: &str) -> Option<&str> {
        let mut domains = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
        let wildcard = || self.wildcards.iter().find(|(pattern, _)| pattern.matches(name));
        let rule = domains.find_map(|domain| self.hosts.get(domain));
        rule.or_else(|| wildcard().map(|(_, rule)| rule)).map(String::as_str)
    }

    /// Why the rules cannot be applied to WebSockets, if they cannot.
    pub(crate) fn obstacle_to_patterns(&self) -> Option<String> {
        if self.len() > MAX_PATTERNS {
            return Some(format!("a blocklist of over {MAX_PATTERNS} hosts"));
        }
        // Chromium reads each piece between two wildcards as a host, so `10.` becomes `0.0.0.10`.
        let keeps_spelling = |piece: &str| {
            let bare = piece.trim_matches('.');
            bare.is_empty() || matches!(Host::parse(bare), Ok(Host::Domain(same)) if same == bare)
        };
        let mut rules = self.wildcards.iter();
        let found = rules.find(|(pattern, _)| !pattern.to_string().split('*').all(keeps_spelling));
        found.map(|(_, rule)| format!("the rule '{rule}' in the blocklist"))
    }

    /// The same hosts in the syntax of URL patterns. A rule that can match no host has none.
    pub(crate) fn host_patterns(&self) -> Vec<String> {
        let is_name =
            |host: &str| host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*".contains(c));
        let hosts = self.hosts.keys().filter_map(|host| match Host::parse(host).ok()? {
            Host::Domain(_) => is_name(host).then(|| format!("{{*.}}?{host}{{.}}?")),
            _ => Some(host.replace(':', r"\:")),
        });
        let wildcards = (self.wildcards.iter().map(|(pattern, _)| pattern.to_string()))
            .filter(|pattern| is_name(pattern))
            .map(|pattern| format!("{pattern}{{.}}?"));
        hosts.chain(wildcards).collect()
    }
}
