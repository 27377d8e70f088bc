//! The bound on requests in flight, shared out so that a server that hangs holds up no other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::request::{Method, Request};
use crate::sync::lock;
use crate::{Server, lazy};

/// A lane may hold no more than stay free: half of these for the first that fills up, a quarter for
/// the second, and so on. Some are thus always left for the others.
const MAX_RUNNING: usize = 512;

/// What a request may have to wait for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Lane {
    Toolset(String),
    /// A tool that is not registered, as when its server is still starting.
    UnknownTool,
    /// A resource or a prompt, which a server behind us provides.
    Provider,
    /// A stream of notifications, which has no end.
    Stream,
    /// What we answer ourselves.
    Own,
}

impl Server {
    /// The tool that a `tools/call` is about, which in a lazy list is among its arguments.
    pub(crate) fn target_of<'a>(&self, request: &'a Request) -> Option<&'a str> {
        if self.is_lazy {
            request.params["arguments"]["name"].as_str()
        } else {
            request.tool_name()
        }
    }

    pub(crate) fn lane_of(&self, request: &Request) -> Lane {
        match request.method {
            Method::Listen => return Lane::Stream,
            Method::ReadResource | Method::GetPrompt | Method::Complete | Method::Subscribe => {
                return Lane::Provider;
            }
            Method::CallTool if !self.is_lazy || request.tool_name() != Some(lazy::SEARCH) => {}
            _ => return Lane::Own,
        }
        let entry =
            self.target_of(request).and_then(|name| self.current().tools.registry.get(name).ok());
        entry.map_or(Lane::UnknownTool, |entry| Lane::Toolset(entry.toolset().to_owned()))
    }
}

/// How many requests each lane holds.
#[derive(Clone, Default)]
pub(crate) struct Lanes(Arc<Mutex<HashMap<Lane, usize>>>);

impl Lanes {
    /// `None` if `lane` has had its share.
    pub(crate) fn enter(&self, lane: Lane) -> Option<Permit> {
        let mut counts = lock(&self.0);
        let free = MAX_RUNNING - counts.values().sum::<usize>();
        let held = counts.entry(lane.clone()).or_default();
        if *held >= free {
            return None;
        }
        *held += 1;
        Some(Permit { lanes: self.clone(), lane })
    }
}

/// A place in a lane, until it is dropped.
pub(crate) struct Permit {
    lanes: Lanes,
    lane: Lane,
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(held) = lock(&self.lanes.0).get_mut(&self.lane) {
            *held -= 1;
        }
    }
}
