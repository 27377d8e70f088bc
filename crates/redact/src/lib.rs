#![doc = include_str!("../README.md")]

mod context;
mod json;
mod judge;
mod known;
mod private_key;
mod redactor;
mod replace;
mod scan;
mod secret;
mod shapes;
mod sieve;
mod text;
mod writer;

pub use redactor::{PatternError, Redactor};
pub use secret::Secret;
pub use writer::Writer;

/// What stands in the place of a secret.
pub const REDACTED: &str = "[REDACTED]";
