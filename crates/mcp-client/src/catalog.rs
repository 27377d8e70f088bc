//! A server's tools, as of one fetch.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::MirroredHeaders;
use hermes_mcp_transport::protocol::Tool;
use hermes_tool_registry::Schema;
use serde_json::Value;
use tokio::time::Instant;

use crate::{Era, Server, ServerInfo};

/// A tool as its server describes it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct ToolDefinition {
    pub(crate) tool: Arc<Tool>,
    schema: Schema,
    pub(crate) output_schema: Option<Schema>,
    pub(crate) mirrors: MirroredHeaders,
}

impl ToolDefinition {
    /// The server's own name for the tool.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// The description, else the title, else nothing.
    pub fn description(&self) -> &str {
        self.tool.description()
    }

    /// The schema of the arguments.
    pub fn parameters(&self) -> &Schema {
        &self.schema
    }

    /// The definition as it was sent, unknown fields included.
    pub fn as_json(&self) -> &Value {
        self.tool.as_json()
    }
}

/// All pages of a list that could be had.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) items: Vec<Value>,
    /// Why there may be more.
    pub(crate) gap: Option<String>,
    /// The shortest `ttlMs` of any page.
    pub(crate) ttl: Option<Duration>,
}

impl Listing {
    pub(crate) fn with_gap(self, gap: String) -> Self {
        Self { gap: Some(gap), ..self }
    }
}

/// The tools of one fetch.
pub(crate) struct Catalog {
    pub(crate) tools: Vec<ToolDefinition>,
    positions: HashMap<String, usize>,
    pub(crate) warnings: Vec<String>,
    /// Whether a tool that is not here is known not to exist.
    pub(crate) is_whole: bool,
    /// Why there may be more tools.
    pub(crate) gap: Option<String>,
    /// The number of change notices before the fetch began.
    pub(crate) changes: u64,
    fetched: Instant,
    /// `None` in the legacy era, where only a notice outdates a list.
    ttl: Option<Duration>,
}

/// How new a list must be.
#[derive(Clone, Copy)]
pub(crate) enum Freshness {
    /// Unless the server has announced a change.
    Known,
    /// Also within its cache hint, or fetched after this moment.
    Hinted(Instant),
    /// Fetched after this moment.
    Since(Instant),
}

impl Catalog {
    pub(crate) fn get(&self, name: &str) -> Option<&ToolDefinition> {
        self.positions.get(name).map(|position| &self.tools[*position])
    }

    pub(crate) fn is(&self, freshness: Freshness) -> bool {
        match freshness {
            Freshness::Known => true,
            Freshness::Hinted(moment) => {
                self.fetched >= moment || self.ttl.is_none_or(|ttl| self.fetched.elapsed() < ttl)
            }
            Freshness::Since(moment) => self.fetched >= moment,
        }
    }

    /// A tool that cannot be used is left out with a warning, and the rest are kept.
    pub(crate) fn new(listing: Listing, changes: u64, server: &Server, info: &ServerInfo) -> Self {
        Self::of(listing, changes, server, Some(info).filter(|info| info.era == Era::Modern))
    }

    /// The tools that were stored. They are only shown: a call uses its connection's own list.
    pub(crate) fn recalled(items: Vec<Value>, server: &Server) -> Self {
        let listing = Listing { items, gap: None, ttl: Some(Duration::ZERO) };
        Self { warnings: Vec::new(), ..Self::of(listing, 0, server, None) }
    }

    fn of(listing: Listing, changes: u64, server: &Server, modern: Option<&ServerInfo>) -> Self {
        let gap = listing.gap.as_deref().map(|gap| server.warning(gap));
        let is_whole = listing.gap.is_none() && listing.ttl.is_some();
        let (mut problems, filter) = (Vec::from_iter(listing.gap), &server.settings.filter);
        let count = listing.items.len();
        let listed: Vec<_> = listing.items.into_iter().filter_map(Tool::from_json).collect();
        if is_whole {
            problems.extend(filter.unmatched(&listed.iter().map(Tool::name).collect::<Vec<_>>()));
        }
        let (nameless, mut repeated) = (count - listed.len(), 0);
        let (mut tools, mut positions) = (Vec::new(), HashMap::new());
        for tool in listed.into_iter().filter(|tool| filter.offers(tool.name())) {
            let name = tool.name();
            if positions.contains_key(name) {
                repeated += 1;
                continue;
            }
            let mirrors = match modern.is_some_and(|info| info.wire.has_headers()) {
                true => MirroredHeaders::of_schema(tool.input_schema()),
                false => Ok(MirroredHeaders::default()),
            };
            let mirrors = match mirrors {
                Ok(mirrors) => mirrors,
                Err(cause) => {
                    problems.push(format!("left out the tool '{name}': {cause}"));
                    continue;
                }
            };
            if !tool.input_schema().is_object() {
                problems.push(format!("the tool '{name}' has no usable schema"));
            }
            positions.insert(name.to_owned(), tools.len());
            tools.push(ToolDefinition {
                schema: Schema::new(tool.input_schema().clone()),
                output_schema: tool.output_schema().cloned().map(Schema::new),
                tool: Arc::new(tool),
                mirrors,
            });
        }
        for (count, flaw) in
            [(nameless, "without a name"), (repeated, "whose name was listed before")]
        {
            if count > 0 {
                problems.push(format!("left out {count} tool(s) {flaw}"));
            }
        }
        Self {
            tools,
            positions,
            warnings: problems.iter().map(|problem| server.warning(problem)).collect(),
            is_whole,
            gap,
            changes,
            fetched: Instant::now(),
            ttl: listing.ttl.filter(|_| modern.is_some()),
        }
    }

    pub(crate) fn kept_because(&self, cause: &str, changes: u64, server: &Server) -> Self {
        Self {
            tools: self.tools.clone(),
            positions: self.positions.clone(),
            warnings: vec![server.warning(&format!("kept the old list of tools: {cause}"))],
            is_whole: self.is_whole,
            gap: self.gap.clone(),
            changes,
            fetched: Instant::now(),
            // The next listing tries again.
            ttl: Some(Duration::ZERO),
        }
    }
}
