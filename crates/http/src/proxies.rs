//! The proxy variables.

use std::collections::BTreeMap;
use std::fmt;

use url::{Host, Url};

const VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];

/// What `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` say. Collect it from variables: the
/// names may be in either case, and as in curl, lower case wins. The default has no proxy.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Proxies(BTreeMap<&'static str, String>);

impl Proxies {
    /// Each variable that is set, by its name in lower case. A value may hold a password.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// Loopback is always reached directly.
    pub(crate) fn for_url(&self, url: &Url) -> Option<&str> {
        let own = if url.scheme() == "https" { "https_proxy" } else { "http_proxy" };
        self.get(own).or(self.get("all_proxy")).filter(|_| !is_loopback(url))
    }

    pub(crate) fn exceptions(&self) -> Option<&str> {
        self.get("no_proxy")
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

impl<K: AsRef<str>, V: AsRef<str>> Extend<(K, V)> for Proxies {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, variables: I) {
        for (name, value) in variables {
            let (name, value) = (name.as_ref(), value.as_ref().trim());
            if let Some(known) = VARIABLES.into_iter().find(|it| it.eq_ignore_ascii_case(name))
                && !value.is_empty()
                && (name == known || !self.0.contains_key(known))
            {
                self.0.insert(known, value.into());
            }
        }
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Proxies {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let mut proxies = Self::default();
        proxies.extend(variables);
        proxies
    }
}

/// The values are left out, since they may hold a password.
impl fmt::Debug for Proxies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// Whether `url` names this machine. No name is resolved.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::Proxies;

    #[test]
    fn the_scheme_picks_the_proxy_and_lower_case_wins_in_any_order() {
        let mut variables = [
            ("HTTPS_PROXY", "upper"),
            ("https_proxy", " lower "),
            ("ALL_PROXY", "all"),
            ("http_proxy", ""),
        ];
        for _ in 0..2 {
            let proxies = Proxies::from_iter(variables);
            for (url, expected) in [
                ("https://a.example", Some("lower")),
                ("http://a.example", Some("all")),
                ("https://app.localhost", None),
                ("http://[::ffff:127.0.0.1]", None),
            ] {
                assert_eq!(proxies.for_url(&url.parse().unwrap()), expected, "{url}");
            }
            variables.reverse();
        }
    }
}
