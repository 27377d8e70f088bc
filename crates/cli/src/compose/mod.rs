//! Where the crates meet: configuration becomes clients and a registry.

mod browser;
mod models;
mod sampling;
mod servers;
mod sign_in;
mod toolbox;

pub(crate) use browser::{browser, browser_and_flaws};
pub(crate) use servers::{
    SERVING, ServerWords, configured_client, configured_sign_in, is_url, parse_header,
    parse_variable, serving_mark, unknown_server, unsampled_client,
};
pub(crate) use sign_in::{login_command, sign_in_error};
pub(crate) use toolbox::Toolbox;
