//! Where the crates meet: configuration becomes clients and a registry.

mod browser;
mod servers;
mod toolbox;

pub(crate) use browser::browser;
pub(crate) use servers::{ServerWords, configured_client};
pub(crate) use toolbox::Toolbox;
