//! A server's lists: paging through them, and keeping the list of tools.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::{ErrorKind as WireKind, MirroredHeaders, RpcError};
use hermes_tool_registry::Schema;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::connection::{Connection, Extras};
use crate::fault::Fault;
use crate::{Era, Wire};

const PAGE_TIME: Duration = Duration::from_secs(15);

/// A tool as its server describes it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct ToolDefinition {
    json: Arc<Value>,
    schema: Schema,
    pub(crate) output_schema: Option<Schema>,
    pub(crate) mirrors: MirroredHeaders,
}

impl ToolDefinition {
    /// The server's own name for the tool.
    pub fn name(&self) -> &str {
        self.json["name"].as_str().unwrap_or_default()
    }

    /// The description, else the title, else nothing.
    pub fn description(&self) -> &str {
        self.json["description"].as_str().or(self.json["title"].as_str()).unwrap_or_default()
    }

    /// The schema of the arguments.
    pub fn parameters(&self) -> &Schema {
        &self.schema
    }

    /// The definition as it was sent, unknown fields included.
    pub fn as_json(&self) -> &Value {
        &self.json
    }
}

/// All pages of a list that could be had.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) items: Vec<Value>,
    /// Why there may be more.
    pub(crate) gap: Option<String>,
    /// The shortest `ttlMs` of any page.
    ttl: Option<Duration>,
}

/// Fails only if the first page does.
pub(crate) async fn list(
    connection: &Connection,
    method: &'static str,
    field: &str,
    extras: Extras<'_>,
) -> Result<Listing, Fault> {
    let settings = connection.peer.shared.settings();
    let (mut listing, mut cursors, mut params) = (Listing::default(), HashSet::new(), json!({}));
    let mut first_page = Value::Null;
    for number in 1..=settings.max_pages {
        let request = connection.request(method, &mut params, extras);
        // A later page gets half the time that is left, so that the earlier ones can still be used.
        let patience = extras
            .deadline
            .filter(|_| number > 1)
            .map(|end| Instant::from_std(end).duration_since(Instant::now()) / 2);
        let outcome = match patience {
            Some(patience) => timeout(patience.min(PAGE_TIME), request)
                .await
                .unwrap_or_else(|_| Err(Fault::wire(WireKind::Lost, "no answer came in time"))),
            None => request.await,
        };
        let mut page = match outcome {
            Ok(page) => page,
            Err(fault) if number > 1 => {
                listing.gap = Some(format!("page {number} of {method} failed: {}", fault.cause()));
                return Ok(listing);
            }
            Err(fault) if fault.code() == Some(RpcError::METHOD_NOT_FOUND) => return Ok(listing),
            Err(fault) => return Err(fault),
        };
        let ttl = Duration::from_millis(page["ttlMs"].as_u64().unwrap_or_default());
        listing.ttl = Some(listing.ttl.map_or(ttl, |shortest| shortest.min(ttl)));
        let cursor = page["nextCursor"].clone();
        // In the modern era an empty cursor is a cursor. Servers that mean the end by it start over.
        let is_empty_cursor = cursor == "" && connection.info.era == Era::Modern;
        if params["cursor"] == "" && page[field][0] == first_page {
            return Ok(listing);
        }
        if number == 1 {
            first_page = page[field][0].clone();
        }
        match if page.is_array() { Some(page) } else { page.get_mut(field).map(Value::take) } {
            Some(Value::Array(items)) => listing.items.extend(items),
            // Go writes an empty list as null.
            Some(Value::Null) => {}
            _ => listing.gap = Some(format!("page {number} of {method} holds no list")),
        }
        if cursor.is_null() || (cursor == "" && !is_empty_cursor) {
            return Ok(listing);
        }
        if !cursors.insert(cursor.to_string()) {
            listing.gap = Some(format!("the pages of {method} go round in a circle"));
            return Ok(listing);
        }
        params["cursor"] = cursor;
    }
    listing.gap =
        Some(format!("{method} has more than {} pages (limits.max_pages)", settings.max_pages));
    Ok(listing)
}

/// The tools of one fetch.
pub(crate) struct Catalog {
    pub(crate) tools: Vec<ToolDefinition>,
    positions: HashMap<String, usize>,
    pub(crate) warnings: Vec<String>,
    /// Whether a tool that is not here is known not to exist.
    pub(crate) is_whole: bool,
    /// The number of change notices before the fetch began.
    changes: u64,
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

    pub(crate) async fn of(
        connection: &Connection,
        freshness: Freshness,
        extras: Extras<'_>,
    ) -> Result<Arc<Self>, Fault> {
        let mut slot = connection.catalog.lock().await;
        let changes = *connection.peer.changes.borrow();
        if let Some(kept) =
            slot.as_ref().filter(|kept| kept.changes == changes && kept.is(freshness))
        {
            return Ok(kept.clone());
        }
        let shared = &connection.peer.shared;
        let listing = match connection.info.may_have("tools") {
            true => Box::pin(list(connection, "tools/list", "tools", extras)).await,
            false => Ok(Listing::default()),
        };
        let catalog = match (listing, slot.as_deref()) {
            (Err(fault), kept) if kept.is_none() || fault.needs_new_connection() => {
                return Err(fault);
            }
            (Ok(Listing { gap: Some(cause), .. }), Some(kept)) if kept.is_whole => {
                kept.kept_because(&cause, changes, connection)
            }
            (Err(fault), Some(kept)) => kept.kept_because(&fault.cause(), changes, connection),
            (listing, _) => Self::new(listing?, changes, connection),
        };
        let catalog = slot.insert(Arc::new(catalog)).clone();
        shared.catalog.send_replace(Some(catalog.clone()));
        Ok(catalog)
    }

    fn is(&self, freshness: Freshness) -> bool {
        match freshness {
            Freshness::Known => true,
            Freshness::Hinted(moment) => {
                self.fetched >= moment || self.ttl.is_none_or(|ttl| self.fetched.elapsed() < ttl)
            }
            Freshness::Since(moment) => self.fetched >= moment,
        }
    }

    fn new(listing: Listing, changes: u64, connection: &Connection) -> Self {
        let shared = &connection.peer.shared;
        let is_modern = connection.info.era == Era::Modern;
        let mut catalog = Self {
            tools: Vec::new(),
            positions: HashMap::new(),
            warnings: listing.gap.iter().map(|gap| shared.warning(gap)).collect(),
            is_whole: listing.gap.is_none() && listing.ttl.is_some(),
            changes,
            fetched: Instant::now(),
            ttl: listing.ttl.filter(|_| is_modern),
        };
        let filter = &shared.settings().filter;
        if catalog.is_whole {
            let names: Vec<_> =
                listing.items.iter().filter_map(|json| json["name"].as_str()).collect();
            catalog.warnings.extend(filter.unmatched(&names).iter().map(|it| shared.warning(it)));
        }
        let (mut nameless, mut repeated) = (0, 0);
        for json in listing.items {
            let Some(name) = json["name"].as_str().filter(|name| !name.is_empty()) else {
                nameless += 1;
                continue;
            };
            if catalog.positions.contains_key(name) {
                repeated += 1;
                continue;
            }
            let marked = if is_modern && connection.peer.wire != Wire::Stdio {
                MirroredHeaders::of_schema(&json["inputSchema"])
            } else {
                Ok(MirroredHeaders::default())
            };
            match marked {
                _ if !filter.offers(name) => {}
                Err(cause) => catalog
                    .warnings
                    .push(shared.warning(&format!("left out the tool '{name}': {cause}"))),
                Ok(mirrors) => {
                    if !json["inputSchema"].is_object() {
                        catalog.warnings.push(
                            shared.warning(&format!("the tool '{name}' has no usable schema")),
                        );
                    }
                    catalog.positions.insert(name.to_owned(), catalog.tools.len());
                    catalog.tools.push(ToolDefinition {
                        schema: Schema::new(json["inputSchema"].clone()),
                        output_schema: json
                            .get("outputSchema")
                            .filter(|it| it.is_object())
                            .cloned()
                            .map(Schema::new),
                        json: Arc::new(json),
                        mirrors,
                    });
                }
            }
        }
        for (count, flaw) in
            [(nameless, "without a name"), (repeated, "whose name was listed before")]
        {
            if count > 0 {
                catalog.warnings.push(shared.warning(&format!("left out {count} tool(s) {flaw}")));
            }
        }
        catalog
    }

    fn kept_because(&self, cause: &str, changes: u64, connection: &Connection) -> Self {
        Self {
            tools: self.tools.clone(),
            positions: self.positions.clone(),
            warnings: vec![
                connection.peer.shared.warning(&format!("kept the old list of tools: {cause}")),
            ],
            is_whole: self.is_whole,
            changes,
            fetched: Instant::now(),
            // The next listing tries again.
            ttl: Some(Duration::ZERO),
        }
    }
}
