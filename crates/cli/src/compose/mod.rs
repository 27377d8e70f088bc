//! Where the crates meet: configuration becomes clients and a registry.

mod browser;
mod models;
mod sampling;
mod servers;
mod toolbox;

pub(crate) use browser::browser;
pub(crate) use servers::{SERVING, ServerWords, configured_client, serving_mark};
pub(crate) use toolbox::Toolbox;
