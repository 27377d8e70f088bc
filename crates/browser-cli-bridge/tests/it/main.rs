//! The library by itself. The guards are tested with a stand-in for the driver and for the resolver,
//! so that nothing is sent.

mod agent_browser_text;
mod fake;
mod guards;
#[cfg(feature = "tools")]
mod tools;
