//! The built command, driven as a user drives it.

mod bounds;
mod browser;
mod completions;
mod daemon;
mod guards;
mod identity_providers;
mod manage;
mod process;
mod redaction;
mod results;
mod sampling;
mod serve;
mod sign_in;
mod toolbox;
mod trace;
mod transcripts;
