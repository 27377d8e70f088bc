//! A gateway that follows edits of its configuration.

use std::convert::Infallible;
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
    /// Tools that the program has registered itself are not served after an edit.
    pub async fn follow_edits(&self, server: &Server, options: &GatewayOptions) -> Infallible {
        let (setup, mut watch) = (self.setup(), self.config().watch());
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            setup.roster.stop_outdated(&setup.pool);
            let Some(edited) = watch.poll() else { continue };
            let edited = edited.map_err(|error| crate::config_error(&error));
            match edited.and_then(|config| self.successor(config, options.clone())) {
                Ok(next) => server.replace_with(next),
                Err(error) => {
                    let message = format!("calls are refused until this is corrected: {error}");
                    let message = self.config().redactor().redact(&message);
                    setup.warn(&*message);
                    let refusal = ToolError::new(ErrorKind::Config, message);
                    server
                        .refuse_calls(error.hint().into_iter().fold(refusal, ToolError::with_hint));
                }
            }
        }
    }

    fn successor(&self, config: Config, mut offered: GatewayOptions) -> Result<Server, ToolError> {
        let setup = self.setup();
        // A secret that has left the files is still one, and the first redactor is still in use.
        config.redactor().add_secrets_of(self.config().redactor());
        self.config().redactor().add_secrets_of(config.redactor());
        let mut options = setup.options.clone();
        (options.pool, options.roster) = (Some(setup.pool.clone()), Some(setup.roster.clone()));
        let next = Self::with_options(config, options);
        lock(&next.setup().gateways).clone_from(&lock(&setup.gateways));
        if let Some(offer) = setup.hosts_offer.get() {
            let _ = next.setup().hosts_offer.set(offer.clone());
        }
        offered.refresh = false;
        // The edit may have removed a server that was asked for by name.
        offered.toolsets.retain(|name| next.registry().resolve(&[name]).is_ok());
        Ok(next.gateway(offered)?.start())
    }
}
