//! Where the crates meet: configuration becomes clients and a registry.

mod browser;
mod models;
mod sampling;
mod servers;
mod sign_in;
mod toolbox;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

pub(crate) use browser::{browser, browser_and_flaws};
pub(crate) use servers::{
    SERVING, configured_client, configured_sign_in, serving_mark, unconfigured_client,
    unsampled_client,
};
pub(crate) use sign_in::{login_command, sign_in_error, sign_in_of};
pub(crate) use toolbox::{Toolbox, check_toolset};

/// Tells the pool one handler's settings from another's. A hash, since all secrets print alike.
fn tag(settings: impl Hash) -> String {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(settings).to_string()
}
