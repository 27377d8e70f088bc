//! Finding what no script can see: listeners, and closed shadow roots.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use super::documents::Document;
use super::failure::Step;
use crate::console::RemoteObject;

const CLICKS: [&str; 6] = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"];
/// A framework's root listens to dozens of events on behalf of all that is in it.
const MAX_OWN_LISTENERS: usize = 30;
/// Deeper answers would nest further than JSON readers allow.
const DEPTH: u32 = 25;
/// How many arguments one call takes.
const BATCH: usize = 5000;
const GROUP: &str = "discovery";

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    #[serde(rename = "type")]
    kind: String,
    backend_node_id: Option<i64>,
}

#[derive(Deserialize)]
struct Markup {
    #[serde(rename = "outerHTML")]
    html: String,
}

#[derive(Deserialize)]
struct Described {
    node: DomNode,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DomNode {
    backend_node_id: i64,
    child_node_count: usize,
    children: Vec<DomNode>,
    shadow_roots: Vec<DomNode>,
    shadow_root_type: String,
}

#[derive(Deserialize)]
struct Resolved {
    object: RemoteObject,
}

impl Page<'_> {
    /// Tells our code in the document of both. Unless `is_whole`, a large page is searched only
    /// where elements have been added.
    pub(super) async fn discover(&mut self, document: &Document, is_whole: bool) -> Step<()> {
        let scope = self.object(document, "searchScope", json!([{"value": is_whole}])).await?;
        let Some(scope) = scope.object_id else { return Ok(()) };
        let is_settled =
            self.object(document, "isWithoutNewRoots", json!([])).await?.value == Some(true.into());
        let has_none = is_settled && self.documents.notes(document).has_no_closed_roots;
        let send =
            |method: &str, params| self.browser.send(&document.context.session, method, params);
        // Asked through an object of our world, Chromium mixes up the two worlds' objects for the
        // nodes that it finds, and the page may crash.
        let node = self
            .reply::<Described>(send("DOM.describeNode", json!({"objectId": scope})))
            .await?
            .node;
        let params = json!({"backendNodeId": node.backend_node_id, "objectGroup": GROUP});
        let in_page =
            self.reply::<Resolved>(send("DOM.resolveNode", params)).await?.object.object_id;
        let params = json!({"objectId": in_page, "depth": -1, "pierce": true});
        let listeners = send("DOMDebugger.getEventListeners", params);
        // The markup is the cheapest way to count closed roots. Finding them takes far longer.
        let markup = (!has_none).then(|| {
            send("DOM.getOuterHTML", json!({"objectId": scope, "includeShadowDOM": true}))
        });
        let listeners = self.reply::<Listeners>(listeners).await?.listeners;
        let closed = match markup {
            Some(asked) => self
                .reply::<Markup>(asked)
                .await?
                .html
                .matches(r#"<template shadowrootmode="closed""#)
                .count(),
            None => 0,
        };
        self.documents.notes(document).has_no_closed_roots =
            has_none || (is_settled && is_whole && closed == 0);
        if closed > 0 {
            let known =
                self.object(document, "countClosedRoots", json!([{"objectId": scope}])).await?;
            if known.value.and_then(|count| count.as_u64()) != Some(closed as u64) {
                self.adopt_closed_roots(document, &scope).await?;
            }
        }
        self.adopt_listeners(document, &listeners, is_whole).await?;
        let send =
            |method: &str, params| self.browser.send(&document.context.session, method, params);
        send("Runtime.releaseObject", json!({"objectId": scope}));
        send("Runtime.releaseObjectGroup", json!({"objectGroup": GROUP}));
        Ok(())
    }

    async fn adopt_listeners(
        &mut self,
        document: &Document,
        listeners: &[Listener],
        is_whole: bool,
    ) -> Step<()> {
        let mut kinds = HashMap::<i64, HashSet<&str>>::new();
        for listener in listeners {
            kinds
                .entry(listener.backend_node_id.unwrap_or_default())
                .or_default()
                .insert(&listener.kind);
        }
        kinds.retain(|_, own| {
            own.len() <= MAX_OWN_LISTENERS && CLICKS.iter().any(|kind| own.contains(kind))
        });
        let known = &mut self.documents.notes(document).listening;
        let gone: Vec<_> = known.extract_if(|id| is_whole && !kinds.contains_key(id)).collect();
        let new: Vec<_> = kinds.into_keys().filter(|id| !known.contains(id)).collect();
        if !gone.is_empty() {
            self.object(document, "forgetListeners", json!([{"value": gone}])).await?;
        }
        for batch in new.chunks(BATCH) {
            let (ids, nodes): (Vec<_>, Vec<_>) =
                self.resolve_nodes(document, batch).await?.into_iter().unzip();
            let arguments = std::iter::once(json!({"value": ids})).chain(nodes).collect();
            self.object(document, "adoptListeners", arguments).await?;
            self.documents.notes(document).listening.extend(batch);
        }
        Ok(())
    }

    async fn adopt_closed_roots(&mut self, document: &Document, scope: &str) -> Step<()> {
        let (mut roots, mut unread) = (Vec::new(), vec![json!({"objectId": scope})]);
        while let Some(mut params) = unread.pop() {
            (params["depth"], params["pierce"]) = (DEPTH.into(), true.into());
            let asked = self.browser.send(&document.context.session, "DOM.describeNode", params);
            // A node may be gone by now.
            let Ok(Described { node }) = self.wait(asked.reply()).await? else { continue };
            let mut nodes = vec![node];
            while let Some(node) = nodes.pop() {
                roots.extend((node.shadow_root_type == "closed").then_some(node.backend_node_id));
                if node.child_node_count > 0 && node.children.is_empty() {
                    unread.push(json!({"backendNodeId": node.backend_node_id}));
                }
                nodes.extend(node.children);
                nodes.extend(
                    node.shadow_roots
                        .into_iter()
                        .filter(|root| root.shadow_root_type != "user-agent"),
                );
            }
        }
        for batch in roots.chunks(BATCH) {
            let nodes =
                self.resolve_nodes(document, batch).await?.into_iter().map(|(_, node)| node);
            self.object(document, "adoptClosedRoots", nodes.collect()).await?;
        }
        Ok(())
    }

    /// Each node that is still there, as an argument for our code.
    pub(super) async fn resolve_nodes(
        &self,
        document: &Document,
        ids: &[i64],
    ) -> Step<Vec<(i64, Value)>> {
        let resolve = |&id: &i64| {
            let params = json!({"backendNodeId": id, "executionContextId": document.context.id, "objectGroup": GROUP});
            (id, self.browser.send(&document.context.session, "DOM.resolveNode", params))
        };
        let mut nodes = Vec::new();
        for (id, pending) in ids.iter().map(resolve).collect::<Vec<_>>() {
            let object = self.wait(pending.reply::<Resolved>()).await?.ok();
            nodes.extend(
                object
                    .and_then(|found| found.object.object_id)
                    .map(|own| (id, json!({"objectId": own}))),
            );
        }
        Ok(nodes)
    }
}
