//! The built command, driven as a user drives it.

mod daemon;
mod process;
mod redaction;
mod sampling;
mod serve;
mod transcripts;
mod browser;
mod browser;
mod redaction;
mod sampling;
