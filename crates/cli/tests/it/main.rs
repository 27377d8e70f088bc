//! The built command, driven as a user drives it.

mod browser;
mod browser;
mod daemon;
mod process;
mod redaction;
mod redaction;
mod sampling;
mod sampling;
mod serve;
mod transcripts;
