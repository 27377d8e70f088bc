//! The built command, driven as a user drives it.

mod bounds;
mod browser;
mod catalogues;
mod checking;
mod completions;
mod daemon;
mod guards;
mod identity_providers;
mod log;
mod manage;
mod passing;
mod policy;
mod process;
mod redaction;
mod relaying;
mod reload;
mod results;
mod sampling;
mod scripts;
mod serve;
mod sharing;
mod sign_in;
mod toolbox;
mod trace;
mod transcripts;
