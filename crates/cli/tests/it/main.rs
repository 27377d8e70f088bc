//! The built command, driven as a user drives it.

mod browser;
mod completions;
mod daemon;
mod manage;
mod process;
mod redaction;
mod sampling;
mod serve;
mod sign_in;
mod transcripts;
