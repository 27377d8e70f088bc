#![doc = include_str!("../README.md")]

mod client;
mod error;
mod proxies;
mod response;
mod tls;

pub use client::client;
pub use error::{SetupError, is_certificate_error, root_cause};
pub use proxies::{Proxies, is_loopback};
pub use response::{BodyError, header, read_body, retry_after};
pub use tls::{Tls, Trust};
