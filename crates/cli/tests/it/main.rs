//! The built command, driven as a user drives it.

mod redaction;
mod sampling;
