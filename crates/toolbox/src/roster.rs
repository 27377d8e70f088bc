//! The configurations that a pool's servers came from, so that an edit can stop them.

use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_config::{Config, Watch};
use hermes_mcp_client::{Client, Pool, Server, State};

use crate::sync::lock;

const POLL_EVERY: Duration = Duration::from_millis(200);

/// What a configuration makes of the server with this name, if that can be used.
pub(crate) type Define = fn(&Arc<Config>, &str) -> Option<Server>;

/// Remembers which configuration asked for each server of a [pool](crate::Options::pool).
/// Toolboxes that share the pool share this too.
#[derive(Default)]
pub struct Roster(Mutex<Vec<Group>>);

/// The servers that were first asked for under one configuration.
struct Group {
    config: Arc<Config>,
    watch: Watch,
    define: Define,
    servers: Vec<Server>,
}

impl Group {
    fn has(&self, server: &Server) -> bool {
        self.servers.iter().any(|own| own.is_same_as(server))
    }

    /// Takes up an edit, and gives the servers that it has changed, broken or removed. A file that
    /// cannot be read changes none: no call is made under it, and its repair may leave them as they are.
    fn take_outdated(&mut self) -> Vec<Server> {
        let Some(Ok(edited)) = self.watch.poll() else { return Vec::new() };
        let before = std::mem::replace(&mut self.config, Arc::new(edited));
        let is_outdated = |server: &mut Server| {
            let [old, new] = [&before, &self.config].map(|it| (self.define)(it, server.name()));
            !old.zip(new).is_some_and(|(old, new)| old.is_same_as(&new))
        };
        self.servers.extract_if(.., is_outdated).collect()
    }
}

impl Roster {
    /// For as long as it is polled, stops each server of `pool` whose entry is changed, broken or
    /// removed, once its calls in flight have ended.
    pub async fn follow_edits(&self, pool: &Pool) -> Infallible {
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            self.stop_outdated(pool);
        }
    }

    pub(crate) fn stop_outdated(&self, pool: &Pool) {
        let mut groups = lock(&self.0);
        let outdated: Vec<_> = groups.iter_mut().flat_map(Group::take_outdated).collect();
        // Another file may define the very same server.
        for server in outdated.iter().filter(|it| !groups.iter().any(|group| group.has(it))) {
            pool.retire(server);
        }
        groups.retain_mut(|group| {
            group.servers.retain(|server| pool.holds(server));
            !group.servers.is_empty()
        });
    }

    /// Notes that `config` has asked for `server`.
    pub(crate) fn add(&self, config: &Arc<Config>, server: Server, define: Define) {
        let mut groups = lock(&self.0);
        if groups.iter().any(|group| group.config.path() == config.path() && group.has(&server)) {
            return;
        }
        match groups.iter_mut().find(|group| Arc::ptr_eq(&group.config, config)) {
            Some(group) => group.servers.push(server),
            None => {
                let (config, watch) = (config.clone(), config.watch());
                groups.push(Group { config, watch, define, servers: vec![server] });
            }
        }
    }

    /// If `client` has not started while a namesake runs, says why it cannot use that one. For a
    /// gateway, a namesake that has only given its catalogue does not count: it is about to stop.
    pub(crate) fn second_copy(
        &self,
        client: &Client,
        pool: &Pool,
        is_served: bool,
    ) -> Option<String> {
        let name = client.name();
        let runs = |other: &Client| {
            let status = other.status();
            other.name() == name
                && status.state == State::Connected
                && (status.calls > 0 || !is_served)
        };
        // After an edit, the copy that runs is on its way out.
        let is_edited = |group: &Group| {
            group.servers.iter().any(|server| server.name() == name) && group.watch.is_behind()
        };
        let running = pool.clients().into_iter().find(runs)?;
        if client.status().state != State::Idle || lock(&self.0).iter().any(is_edited) {
            return None;
        }
        let difference = client.difference(&running)?;
        let mut message = format!(
            "MCP server '{name}' is running already, but not with the same {difference}, so this uses a second copy with a state of its own"
        );
        if let ("folder", Some(folder)) = (&*difference, running.status().folder) {
            message += &format!(
                "; the first runs in {}, and `cwd` in its entry gives all callers one",
                folder.display()
            );
        }
        Some(message)
    }
}

impl fmt::Debug for Roster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Roster").finish_non_exhaustive()
    }
}
