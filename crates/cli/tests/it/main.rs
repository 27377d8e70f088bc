//! The built command, driven as a user drives it.

mod redaction;
mod sampling;
//! Tests through the built binary.

mod daemon;
mod process;
mod serve;
mod transcripts;
