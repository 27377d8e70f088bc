//! Waiting until the page is in some state.

use std::fmt;
use std::time::{Duration, Instant};

use hermes_browser_cdp::{Command, Data, Outcome, Reading, Target};
use hermes_browser_snapshot::quote;
use wildmatch::WildMatchPattern;

use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::reading::{require_text, unsearched};

/// What to wait for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Condition {
    /// A search would find this text.
    Text(String),
    /// A search would no longer find it.
    Gone(String),
    /// The address holds this text. With a `*`, which stands for any text, all of it must match.
    Url(String),
    /// Something visible matches this target.
    Element(Target),
    /// The same, and it is not disabled.
    Enabled(Target),
    /// No request has been under way for half a second.
    Idle,
}

/// What holds once the wait is over.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "The page shows {}", quote(text)),
            Self::Gone(text) => write!(f, "The page does not show {}", quote(text)),
            Self::Url(pattern) => write!(f, "The address matches {pattern}"),
            Self::Element(target) => write!(f, "The page shows {target}"),
            Self::Enabled(target) => write!(f, "The page shows {target}, enabled"),
            Self::Idle => f.write_str("The page is idle"),
        }
    }
}

impl Condition {
    fn failure(&self) -> String {
        match self {
            Self::Text(text) => format!("the page did not show {} in time", quote(text)),
            Self::Gone(text) => format!("the page still shows {}", quote(text)),
            Self::Url(pattern) => format!("the address did not come to match {pattern} in time"),
            Self::Element(target) => format!("the page did not show {target} in time"),
            Self::Enabled(target) => format!("the page did not show {target} enabled in time"),
            Self::Idle => "the page did not become idle in time".into(),
        }
    }
}

impl Call<'_> {
    pub(crate) async fn holds(&mut self, condition: &Condition) -> Result<(bool, Outcome)> {
        let command = match condition {
            Condition::Text(text) | Condition::Gone(text) => {
                require_text(text)?;
                let mut reading = Reading::default();
                reading.is_unseen = true;
                let (tree, mut outcome) = self.read(reading).await?;
                let is_shown = tree.find(self.printer(), text).count > 0;
                outcome.notes.extend(unsearched(&tree).filter(|_| !is_shown));
                return Ok((is_shown == matches!(condition, Condition::Text(_)), outcome));
            }
            Condition::Url(pattern) => {
                require_text(pattern)?;
                let outcome = self.run(Command::Status).await?.outcome;
                // A question mark is common in addresses, so it stands for itself.
                let is_match = match pattern.contains('*') {
                    true => WildMatchPattern::<'*', '\0'>::new(pattern).matches(&self.address),
                    false => self.address.contains(pattern),
                };
                return Ok((is_match, outcome));
            }
            Condition::Element(target) => Command::Has(target.clone()),
            Condition::Enabled(target) => Command::HasEnabled(target.clone()),
            Condition::Idle => Command::Idle,
        };
        let reply = self.run(command).await?;
        Ok((!matches!(reply.data, Data::Found(false)), reply.outcome))
    }

    pub(crate) async fn wait_until(&mut self, condition: &Condition) -> Result<Outcome> {
        let mut news = Outcome::default();
        let polling = async {
            loop {
                let start = Instant::now();
                let (holds, mut outcome) = self.holds(condition).await?;
                outcome.prepend(std::mem::take(&mut news));
                if holds {
                    return Ok::<_, Error>(outcome);
                }
                news = outcome;
                // The page needs most of its time for itself.
                self.limit.sleep((start.elapsed() * 2).max(Duration::from_millis(80))).await?;
            }
        };
        polling.await.map_err(|error| match error.kind() {
            // The driver names the request that keeps the page busy.
            ErrorKind::Timeout if !matches!(condition, Condition::Idle) => {
                let heard = news.to_string();
                let skipped = usize::from(!matches!(condition, Condition::Url(_)));
                let heard = heard
                    .lines()
                    .skip(skipped)
                    .flat_map(|line| ["; ", line.trim_start_matches("-- ")]);
                Error::new(ErrorKind::Timeout, condition.failure() + &heard.collect::<String>())
                    .with_hint("take a snapshot to see what it shows, or allow more time")
            }
            _ => error,
        })
    }
}
