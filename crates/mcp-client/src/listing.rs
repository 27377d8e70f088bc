//! Fetching a server's lists, page by page.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::protocol::{Page, read};
use hermes_mcp_transport::rpc::RequestError;
use hermes_mcp_transport::{ErrorKind as WireKind, RpcError};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::catalog::{Catalog, Freshness, Listing};
use crate::connection::{Connection, Extras};
use crate::status::Feature;
use crate::{Contents, Era, store};

const PAGE_TIMEOUT: Duration = Duration::from_secs(15);
/// For each list besides the tools, which wait for it when a catalogue is made.
const CONTENTS_TIMEOUT: Duration = Duration::from_secs(10);

/// One of the lists that a server may have.
#[derive(Clone, Copy)]
pub(crate) struct List {
    pub(crate) feature: Feature,
    pub(crate) method: &'static str,
    /// The member of a page that holds its items.
    member: &'static str,
}

impl List {
    pub(crate) const TOOLS: Self =
        Self { feature: Feature::Tools, method: "tools/list", member: "tools" };
    pub(crate) const PROMPTS: Self =
        Self { feature: Feature::Prompts, method: "prompts/list", member: "prompts" };
    pub(crate) const RESOURCES: Self =
        Self { feature: Feature::Resources, method: "resources/list", member: "resources" };
    pub(crate) const TEMPLATES: Self = Self {
        feature: Feature::Resources,
        method: "resources/templates/list",
        member: "resourceTemplates",
    };

    /// All pages that can be had. Fails only if the first page does.
    pub(crate) async fn fetch(
        self,
        connection: &Connection,
        extras: Extras<'_>,
    ) -> Result<Listing, RequestError> {
        let (method, max_pages) = (self.method, connection.server().settings.max_pages);
        let mut listing = Listing::default();
        if !connection.info.may_have(self.feature) {
            return Ok(listing);
        }
        let (mut cursor, mut seen) = (Value::Null, HashSet::new());
        for number in 1..=max_pages {
            let json = match self.request_page(connection, &cursor, extras).await {
                Ok(json) => json,
                Err(error) if number > 1 => {
                    return Ok(
                        listing.with_gap(format!("page {number} of {method} failed: {error}"))
                    );
                }
                Err(error) if error.code() == Some(RpcError::METHOD_NOT_FOUND) => {
                    return Ok(listing);
                }
                Err(error) => return Err(error),
            };
            let (page, items): (Page, _) = (read(&json), self.items_of(json));
            let ttl = Duration::from_millis(page.ttl_ms);
            listing.ttl = Some(listing.ttl.map_or(ttl, |shortest| shortest.min(ttl)));
            // In the modern era an empty cursor is a cursor. Servers that mean the end by it start over.
            if cursor == "" && items.iter().flatten().next() == listing.items.first() {
                return Ok(listing);
            }
            match items {
                Some(items) => listing.items.extend(items),
                None => listing.gap = Some(format!("page {number} of {method} holds no list")),
            }
            cursor = page.next_cursor;
            if cursor.is_null() || (cursor == "" && connection.info.era == Era::Legacy) {
                return Ok(listing);
            }
            if !seen.insert(cursor.to_string()) {
                return Ok(listing.with_gap(format!("the pages of {method} go round in a circle")));
            }
        }
        Ok(listing.with_gap(format!("{method} has more than {max_pages} pages (limits.max_pages)")))
    }

    async fn request_page(
        self,
        connection: &Connection,
        cursor: &Value,
        extras: Extras<'_>,
    ) -> Result<Value, RequestError> {
        let params = if cursor.is_null() { json!({}) } else { json!({"cursor": cursor}) };
        let request = connection.request(self.method, &params, extras);
        let Some(deadline) = extras.deadline.filter(|_| !cursor.is_null()) else {
            return request.await;
        };
        // A later page gets half the time that is left, so that the earlier ones can still be used.
        let limit = Instant::from_std(deadline).duration_since(Instant::now()) / 2;
        let late = |_| Err(RequestError::transport(WireKind::Lost, "no answer came in time"));
        timeout(limit.min(PAGE_TIMEOUT), request).await.unwrap_or_else(late)
    }

    fn items_of(self, mut page: Value) -> Option<Vec<Value>> {
        match if page.is_array() { page } else { page.get_mut(self.member)?.take() } {
            Value::Array(items) => Some(items),
            // Go writes an empty list as null.
            Value::Null => Some(Vec::new()),
            _ => None,
        }
    }
}

/// The tools: those that are kept, if they are new enough. A whole list outlives a failed refresh.
pub(crate) async fn catalog(
    connection: &Connection,
    freshness: Freshness,
    extras: Extras<'_>,
) -> Result<Arc<Catalog>, RequestError> {
    let mut kept = connection.catalog.lock().await;
    let changes = *connection.inbound.changes.borrow();
    if let Some(kept) = kept.as_ref().filter(|kept| kept.changes == changes && kept.is(freshness)) {
        return Ok(kept.clone());
    }
    let server = connection.server();
    let catalog = match (Box::pin(List::TOOLS.fetch(connection, extras)).await, kept.as_deref()) {
        (Err(error), Some(old)) if !error.needs_new_connection() => {
            old.kept_because(&error.to_string(), changes, server)
        }
        (Ok(Listing { gap: Some(cause), .. }), Some(old)) if old.is_whole => {
            old.kept_because(&cause, changes, server)
        }
        (listing, _) => Catalog::new(listing?, changes, server, &connection.info),
    };
    let catalog = kept.insert(Arc::new(catalog)).clone();
    connection.shared.catalog.send_replace(Some(catalog.clone()));
    save(connection);
    Ok(catalog)
}

/// The resources, templates and prompts. Of a list that fails, the items that were known stay.
pub(crate) async fn contents(
    connection: &Connection,
    freshness: Freshness,
) -> Result<Arc<Contents>, RequestError> {
    let (shared, mut fetched) = (&connection.shared, connection.contents_fetched.lock().await);
    let changes = *connection.inbound.content_changes.borrow();
    let old = shared.contents.borrow().clone().unwrap_or_default();
    let is_new_enough = |at| !matches!(freshness, Freshness::Since(moment) if at < moment);
    if fetched.is_some_and(|(seen, at)| seen == changes && is_new_enough(at)) {
        return Ok(old);
    }
    let ((resources, gap), (templates, template_gap), (prompts, prompt_gap)) = tokio::join!(
        items(connection, List::RESOURCES, &old.resources),
        items(connection, List::TEMPLATES, &old.templates),
        items(connection, List::PROMPTS, &old.prompts),
    );
    let contents = Arc::new(Contents {
        instructions: connection.info.instructions.clone(),
        declares_resources: connection.info.declares(Feature::Resources),
        resource_gap: gap.or(template_gap),
        resources,
        templates,
        prompts,
        prompt_gap,
    });
    if connection.peer.is_closed() {
        return Err(RequestError::transport(
            WireKind::Lost,
            connection.peer.closed().await.to_string(),
        ));
    }
    *fetched = Some((changes, Instant::now()));
    shared.contents.send_replace(Some(contents.clone()));
    save(connection);
    Ok(contents)
}

/// The items of `list`, and why there may be more.
async fn items(connection: &Connection, list: List, old: &[Value]) -> (Vec<Value>, Option<String>) {
    if !connection.info.declares(list.feature) {
        return (Vec::new(), None);
    }
    let (method, fetch) = (list.method, list.fetch(connection, Extras::default()));
    let (mut items, gap) = match timeout(CONTENTS_TIMEOUT, fetch).await {
        Ok(Ok(listing)) => (listing.items, listing.gap),
        Ok(Err(error)) => (old.to_vec(), Some(format!("{method} failed: {error}"))),
        Err(_) => (old.to_vec(), Some(format!("{method} gave no answer in time"))),
    };
    items.retain(Value::is_object);
    (items, gap.map(|gap| connection.server().warning(&gap)))
}

/// A gateway of ours keeps catalogues itself, and what it lists depends on who has started it.
fn save(connection: &Connection) {
    if connection.info.implementation["name"] != "hermes-tools" {
        store::save(&connection.shared, connection.code_mark);
    }
}
