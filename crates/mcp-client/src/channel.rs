//! An open transport to a server whose era is not known yet.

use std::sync::Arc;

use hermes_mcp_transport::rpc::{Options, Peer};
use hermes_mcp_transport::{Authorizer, Connector, Error, Inbox, Remote, Transport, async_trait};

use crate::Wire;
use crate::check::Audited;
use crate::inbound::Inbound;
use crate::server::Address;
use crate::shared::Shared;

pub(crate) struct Channel {
    pub(crate) shared: Arc<Shared>,
    pub(crate) peer: Arc<Peer>,
    pub(crate) inbound: Arc<Inbound>,
    pub(crate) wire: Wire,
}

impl Channel {
    pub(crate) async fn open(shared: &Arc<Shared>, wire: Wire) -> Result<Self, Error> {
        let server = &shared.server;
        let connector: &dyn Connector = match &server.settings.address {
            Address::Command(command) => command,
            Address::Remote(remote) => {
                &Http { remote, wire, authorizer: server.authorizer.clone() }
            }
            Address::Custom(custom) => &*custom.0,
        };
        let options = Options {
            name: server.name(),
            limits: server.settings.limits,
            redactor: server.redactor.clone(),
        };
        let inbound = Arc::new(Inbound::new(shared.clone()));
        let peer = Peer::open(&Audited(connector, server.audit.as_ref()), options, inbound.clone())
            .await?;
        Ok(Self { shared: shared.clone(), peer, inbound, wire })
    }
}

struct Http<'a> {
    remote: &'a Remote,
    wire: Wire,
    authorizer: Option<Arc<dyn Authorizer>>,
}

#[async_trait]
impl Connector for Http<'_> {
    async fn connect(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error> {
        match self.wire {
            Wire::Sse => self.remote.event_stream(inbox, self.authorizer.clone()).await,
            _ => self.remote.streamable(inbox, self.authorizer.clone()),
        }
    }
}
