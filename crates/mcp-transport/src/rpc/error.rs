//! Why one of our requests has no result.

use crate::{Error, ErrorKind, RpcError};

/// Why a request has no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RequestError {
    /// The other side answered with an error. It is not redacted.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// No answer came.
    #[error(transparent)]
    Transport(#[from] Error),
}

impl RequestError {
    /// A failure of the wire.
    pub fn transport(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::Transport(Error::new(kind, message))
    }

    /// The other side's own error, whether it came as a reply or inside an HTTP failure.
    pub fn rpc(&self) -> Option<&RpcError> {
        match self {
            Self::Rpc(error) => Some(error),
            Self::Transport(error) => error.rpc(),
        }
    }

    /// The code of that error.
    pub fn code(&self) -> Option<i64> {
        self.rpc().map(|error| error.code)
    }

    /// The failure of the wire, if it is one.
    pub fn as_transport(&self) -> Option<&Error> {
        match self {
            Self::Rpc(_) => None,
            Self::Transport(error) => Some(error),
        }
    }

    /// What became of the request, if no reply came.
    pub fn kind(&self) -> Option<ErrorKind> {
        self.as_transport().map(Error::kind)
    }

    /// The HTTP status that caused this.
    pub fn status(&self) -> Option<u16> {
        self.as_transport()?.status()
    }

    /// Whether the request provably did not run, and a new connection might take it.
    pub fn needs_new_connection(&self) -> bool {
        matches!(self.kind(), Some(ErrorKind::Unreachable | ErrorKind::SessionExpired))
    }
}
