//! A gateway that follows edits of its configuration and, on a shared pool, its host's roots.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_config::Config;
use hermes_mcp_server::Server;
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::gateway::GatewayOptions;
use crate::setup::lock;
use crate::toolbox::Toolbox;

const POLL_EVERY: Duration = Duration::from_millis(200);

impl Toolbox {
    /// For as long as it is polled, makes each edit of `config.yaml` or `.env` take effect in
    /// `server`, which a [`gateway`](Self::gateway) with these `options` has started. Servers that
    /// are unchanged keep running. While the files cannot be read, calls are refused.
    ///
    /// With a [roster](crate::Options::roster), it also moves a host that has roots from servers of
    /// its own to those of the hosts with the same roots.
    ///
    /// Tools that the program has registered itself are not served after either change.
    pub async fn follow_edits(&self, server: &Server, options: &GatewayOptions) -> Infallible {
        let (setup, mut watch) = (self.setup(), self.config().watch());
        let (first, config) = (self.clone(), Ok(setup.config.clone()));
        let plan =
            Arc::new(Mutex::new(Plan { first, options: options.clone(), config, roots: None }));
        if setup.options.roster.is_some() && options.has_one_host {
            let plan = plan.clone();
            server.on_roots(move |server, roots| {
                let mut plan = lock(&plan);
                if plan.roots != roots {
                    plan.roots = roots;
                    plan.apply(server);
                }
            });
        }
        let _own_servers = RetireOwnServers(self);
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            setup.roster.stop_outdated(&setup.pool);
            if let Some(edited) = watch.poll() {
                let mut plan = lock(&plan);
                plan.config = edited.map(Arc::new).map_err(|error| crate::config_error(&error));
                plan.apply(server);
            }
        }
    }
}

/// What is to be served now.
struct Plan {
    first: Toolbox,
    options: GatewayOptions,
    config: Result<Arc<Config>, ToolError>,
    roots: Option<Vec<String>>,
}

impl Plan {
    fn apply(&self, server: &Server) {
        match self.config.clone().and_then(|config| self.successor(config)) {
            Ok(next) => server.replace_with(next),
            Err(error) => {
                let message = format!("calls are refused until this is corrected: {error}");
                let message = self.first.config().redactor().redact(&message);
                self.first.setup().warn(&*message);
                let refusal = ToolError::new(ErrorKind::Config, message);
                server.refuse_calls(error.hint().into_iter().fold(refusal, ToolError::with_hint));
            }
        }
    }

    fn successor(&self, config: Arc<Config>) -> Result<Server, ToolError> {
        let setup = self.first.setup();
        // A secret that has left the files is still one, and the first redactor is still in use.
        if !Arc::ptr_eq(&config, &setup.config) {
            config.redactor().add_secrets_of(setup.config.redactor());
            setup.config.redactor().add_secrets_of(config.redactor());
        }
        let next = Toolbox::of(setup.successor(config, self.roots.clone()));
        let mut offered = GatewayOptions { refresh: false, ..self.options.clone() };
        // The edit may have removed a server that was asked for by name.
        offered.toolsets.retain(|name| next.registry().resolve(&[name]).is_ok());
        Ok(next.gateway(offered)?.start())
    }
}

/// When dropped, stops the servers of a shared pool that no other gateway can use.
struct RetireOwnServers<'a>(&'a Toolbox);

impl Drop for RetireOwnServers<'_> {
    fn drop(&mut self) {
        let setup = self.0.setup();
        if let Some(tag) = setup.own_tag().filter(|_| tokio::runtime::Handle::try_current().is_ok())
        {
            setup.pool.retire_tagged(&tag);
        }
    }
}
