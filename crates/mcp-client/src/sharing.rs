//! When two definitions can share a running server, and replacing one that runs.

use std::time::Duration;

use crate::server::{Address, Settings};
use crate::{Client, Server};

/// Time for those who hold a retired client to move on, so that no call of theirs meets it closed.
const GRACE: Duration = Duration::from_millis(500);
const RECHECK_TIME: Duration = Duration::from_millis(50);

impl Server {
    /// Whether one running server can stand for both definitions.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name() == other.name() && self.difference(other).is_none()
    }

    /// What keeps the two apart, such as `folder`, if anything does. It never holds a value.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (own, others) = (&self.settings, &other.settings);
        let address = match (&own.address, &others.address) {
            (Address::Command(own), Address::Command(others)) => own.difference(others),
            (own, others) => (own != others).then(|| "address or headers".into()),
        };
        let handlers = |server: &Self| (server.sampling.is_some(), server.authorizer.is_some());
        address
            .or_else(|| {
                let are_relayed = own.relays_roots() && others.relays_roots();
                let differ =
                    own.roots != others.roots || own.relays_roots() != others.relays_roots();
                (differ || (are_relayed && own.tags != others.tags)).then(|| "roots".into())
            })
            .or_else(|| (own.relayed != others.relayed).then(|| "capabilities of the host".into()))
            .or_else(|| {
                let mut moved: Settings = own.clone();
                moved.address = others.address.clone();
                (moved != *others || handlers(self) != handlers(other)).then(|| "settings".into())
            })
    }
}

impl Client {
    /// What keeps this client's server and `other`'s apart; see [`Server::difference`].
    pub fn difference(&self, other: &Self) -> Option<String> {
        self.server().difference(other.server())
    }

    /// Like [`shutdown`](Self::shutdown), once the calls in flight have ended.
    pub(crate) async fn retire(self) {
        tokio::time::sleep(GRACE).await;
        while !self.shared().callers.if_none(|| {}) {
            tokio::time::sleep(RECHECK_TIME).await;
        }
        self.shutdown().await;
    }
}
