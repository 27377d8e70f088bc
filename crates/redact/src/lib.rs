#![doc = include_str!("../README.md")]

mod classify;
mod context;
mod json;
mod known;
mod prefilter;
mod private_key;
mod redactor;
mod replace;
mod scan;
mod secret;
mod shapes;
mod text;
mod writer;

pub use redactor::{PatternError, Redactor};
pub use secret::Secret;
pub use writer::Writer;

/// What stands in the place of a secret.
pub const REDACTED: &str = "[REDACTED]";
