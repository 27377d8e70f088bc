//! The three ways in which a sign-in fails.

use url::Url;

use crate::{Error, ErrorKind};

pub(crate) fn refused(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unauthorized, message)
}

pub(crate) fn misconfigured(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

pub(crate) fn outage(url: &Url, status: u16) -> Error {
    Error::new(ErrorKind::Unreachable, format!("{url} answered HTTP {status}"))
        .with_hint("try again later")
}
