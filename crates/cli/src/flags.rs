//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Flags {
    /// Print exactly one JSON value
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Read this file instead of the home's config.yaml
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Use this Hermes profile
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Bound each call or action, connecting included (30s, 2m)
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_time)]
    pub(crate) timeout: Option<Duration>,
    /// Redact all that looks like a credential in MCP results too
    #[arg(long, global = true, overrides_with = "no_redact")]
    pub(crate) redact: bool,
    /// Leave credentials in page text and in tools' results
    #[arg(long, global = true, overrides_with = "redact")]
    pub(crate) no_redact: bool,
    /// Run here even if the daemon is up
    #[arg(long, global = true)]
    pub(crate) no_daemon: bool,
    /// Print no warnings or progress
    #[arg(short, long, global = true, overrides_with = "verbose")]
    pub(crate) quiet: bool,
    /// Print the logs of servers
    #[arg(short, long, global = true, overrides_with = "quiet", action = clap::ArgAction::Count)]
    pub(crate) verbose: u8,
    /// Print each message to and from a server or browser, redacted
    #[arg(long, global = true)]
    pub(crate) trace: bool,
}

/// A time with a unit, or a bare number of seconds.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time =
        seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|time| !time.is_zero());
    time.map(|time| time.min(LONGEST))
        .ok_or_else(|| "expected a time above zero, such as 500ms, 30s or 2m".into())
}
