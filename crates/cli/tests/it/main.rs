//! The built command, driven as a user drives it.

mod browser;
mod daemon;
mod process;
mod redaction;
mod sampling;
mod serve;
mod transcripts;
