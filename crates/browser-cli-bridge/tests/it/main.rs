//! The guards, with a stand-in for agent-browser and for the resolver, so that nothing is sent.

mod fake;
mod guards;
#[cfg(feature = "tools")]
mod tools;
