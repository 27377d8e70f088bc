//! The section `script`: the limits of a script.

use std::time::Duration;

use crate::section::{parse_number, parse_seconds};
use crate::{Error, Section};

const KEYS: &str = "timeout max_memory_mb max_stack_mb max_calls max_parallel_calls max_output_mb";

/// The limits that the user has set. Sizes are in bytes.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ScriptConfig {
    /// `timeout`
    pub timeout: Option<Duration>,
    /// `max_memory_mb`
    pub max_memory: Option<usize>,
    /// `max_stack_mb`
    pub max_stack: Option<usize>,
    /// `max_calls`
    pub max_calls: Option<usize>,
    /// `max_parallel_calls`
    pub max_parallel_calls: Option<usize>,
    /// `max_output_mb`
    pub max_output: Option<usize>,
    /// About keys that look mistyped.
    pub warnings: Vec<String>,
}

/// A limit that cannot be read is an error, since the default may be wider than what was meant.
pub(crate) fn read(root: &Section<'_>) -> Result<ScriptConfig, Error> {
    let script = root.clone().apart().section("script");
    let number = |key| {
        script.parsed(key, "a number above zero", |text| parse_number(text).filter(|it| *it > 0.0))
    };
    let size = |key| number(key).map(|megabytes| (megabytes * f64::from(1 << 20)) as usize);
    let count = |key| number(key).map(|count| count.ceil() as usize);
    let config = ScriptConfig {
        timeout: script.parsed("timeout", "a time above zero", |text| {
            parse_seconds(text).filter(|it| !it.is_zero())
        }),
        max_memory: size("max_memory_mb"),
        max_stack: size("max_stack_mb"),
        max_calls: count("max_calls"),
        max_parallel_calls: count("max_parallel_calls"),
        max_output: size("max_output_mb"),
        warnings: script.misspelt_keys(KEYS),
    };
    script.problems().into_iter().next().map_or(Ok(config), Err)
}
