//! The variables that configure the vendors.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use hermes_http::Proxies;
use url::Url;

use crate::{Error, ErrorKind};

/// Only the variables that concern us, trimmed, without the blank ones.
#[derive(Clone, Default)]
pub(crate) struct Vars(BTreeMap<String, String>);

impl Vars {
    pub(crate) fn new<K: AsRef<str>, V: AsRef<str>>(all: impl IntoIterator<Item = (K, V)>) -> Self {
        let ours = |name: &str| {
            name.starts_with("BROWSER")
                || name == "CAMOFOX_URL"
                || name.starts_with("TOOL_GATEWAY_")
                || name.to_ascii_lowercase().ends_with("_proxy")
        };
        let kept = (all.into_iter())
            .filter(|(name, value)| ours(name.as_ref()) && !value.as_ref().trim().is_empty())
            .map(|(name, value)| (name.as_ref().to_owned(), value.as_ref().trim().to_owned()));
        Self(kept.collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn proxies(&self) -> Proxies {
        self.0.iter().collect()
    }

    pub(crate) fn address(&self, name: &str, usual: &str) -> Result<Url, Error> {
        let url = Url::parse(self.get(name).unwrap_or(usual)).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::new(ErrorKind::Config, format!("{name} is not an http(s) URL"))
                .with_hint("correct it, or unset it for the vendor's own address")
        })
    }

    pub(crate) fn flag(&self, name: &str, default: bool, warnings: &mut Vec<String>) -> bool {
        match self.get(name).map(str::to_ascii_lowercase).as_deref() {
            None => default,
            Some("true" | "yes" | "on" | "1") => true,
            Some("false" | "no" | "off" | "0") => false,
            Some(_) => {
                warnings.push(format!("{name} is neither true nor false; using {default}"));
                default
            }
        }
    }

    /// A session's lifetime in seconds, brought into the vendor's range.
    pub(crate) fn lifetime(
        &self,
        name: &str,
        default: u64,
        range: RangeInclusive<u64>,
        warnings: &mut Vec<String>,
    ) -> u64 {
        let Some(text) = self.get(name) else { return default };
        let (least, most) = (*range.start(), *range.end());
        let seconds = match text.parse::<u64>() {
            Ok(seconds) if range.contains(&seconds) => return seconds,
            // Hermes Agent shares the variable, and calls it milliseconds. Clamped, ten minutes
            // would become hours of rent.
            Ok(millis) if millis % 1000 == 0 && range.contains(&(millis / 1000)) => millis / 1000,
            Ok(seconds) if seconds > 0 => seconds.clamp(least, most),
            _ => default,
        };
        warnings.push(format!("{name} must be {least} to {most} seconds; using {seconds}"));
        seconds
    }
}
