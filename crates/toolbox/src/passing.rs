//! The servers' resources, prompts and instructions, as a gateway passes them on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use hermes_mcp_client::{Client, Contents, State};
use hermes_mcp_server::{Announcer, List, Provider, Subscription, UpdateListener};
use hermes_tool_registry::{
    Arguments, CallContext, ErrorKind, JsonSlice, JsonText, ToolError, async_trait,
};
use serde_json::Value;

use crate::lazy_server::LazyServer;
use crate::relay::Screen;
use crate::routes::{Routes, Source, texts};
use crate::served::Served;
use crate::setup::lock;

/// Further links get their server's prefix, which needs no memory.
const MAX_LINKS: usize = 10_000;
const MAX_LINK_BYTES: usize = 2048;
/// How long a list waits for a running server, before it takes what was known.
const TIME_TO_LIST: Duration = Duration::from_secs(5);

pub(crate) struct Passing {
    served: Arc<Served>,
    screen: Screen,
    routes: Mutex<Arc<Routes>>,
    /// The server of each URI that a result has named and nobody lists.
    links: Mutex<HashMap<String, usize>>,
}

/// Where a request for a resource goes.
struct Route<'a> {
    client: &'a Client,
    place: usize,
    /// As the server knows it.
    uri: String,
    /// What the host has put before that.
    prefix: String,
}

impl Passing {
    pub(crate) fn new(served: Arc<Served>, screen: Screen) -> Self {
        let routes = Mutex::new(Arc::new(Routes::new(Vec::new())));
        Self { served, screen, routes, links: Mutex::default() }
    }

    /// Announces the lists that differ from `before`, and gives what to compare with next time.
    pub(crate) fn announce(&self, before: &Routes, announcer: &Announcer) -> Arc<Routes> {
        let now = self.routes();
        for list in [List::Resources, List::Templates, List::Prompts] {
            if !std::ptr::eq(before, &*now) && items(before, list) != items(&now, list) {
                announcer.announce(list);
            }
        }
        now
    }

    /// Made anew only when a server's contents have changed.
    pub(crate) fn routes(&self) -> Arc<Routes> {
        let (mut routes, servers) = (lock(&self.routes), &self.served.servers);
        let is_current = |(server, source): (&Arc<LazyServer>, &Source)| {
            contents_of(server).is_none_or(|contents| Arc::ptr_eq(&contents, &source.contents))
        };
        if routes.sources.len() != servers.len()
            || !servers.iter().zip(&routes.sources).all(is_current)
        {
            *routes =
                Arc::new(Routes::new(servers.iter().map(|server| source_of(server)).collect()));
        }
        routes.clone()
    }

    /// The servers that `uri` may mean, by the best evidence that there is.
    fn owners(&self, routes: &Routes, uri: &str) -> Vec<usize> {
        match (routes.listers(uri), lock(&self.links).get(uri)) {
            ([], Some(place)) => vec![*place],
            ([], None) => routes.matchers(uri),
            (listers, _) => listers.to_vec(),
        }
    }

    /// The places of the servers that `shown` may mean, with the prefix that it has.
    fn candidates(&self, routes: &Routes, shown: &str) -> (Vec<usize>, String) {
        let has_prefix = |it: &Source| it.reads_resources && shown.starts_with(&it.uri_prefix);
        if let Some(place) = routes.sources.iter().position(has_prefix) {
            return (vec![place], routes.sources[place].uri_prefix.clone());
        }
        let mut owners = self.owners(routes, shown);
        if owners.is_empty() {
            owners = routes.readers(|it| {
                texts(&it.resources, "uri").any(|uri| self.screen.name(uri) == shown)
            });
        }
        (owners, String::new())
    }

    async fn route(&self, shown: &str, context: &CallContext) -> Result<Route<'_>, ToolError> {
        self.settle(context).await;
        let routes = self.routes();
        let (mut owners, prefix) = self.candidates(&routes, shown);
        // A URI is never tried on one server after another, since it may be private.
        if owners.is_empty() {
            owners = routes.readers(|contents| contents.declares_resources);
            owners.truncate(if owners.len() == 1 { 1 } else { 0 });
        }
        let place = match owners[..] {
            [place] => place,
            [] => {
                return Err(self.not_found(&format!("the resource '{}'", self.screen.name(shown))));
            }
            _ => {
                let shown = self.screen.name(shown);
                let choices: Vec<_> =
                    owners.iter().map(|it| routes.shown(*it, &shown, &owners)).collect();
                let error =
                    ToolError::new(ErrorKind::Usage, format!("several servers have '{shown}'"));
                return Err(error.with_hint(format!("name one of {}", choices.join(", "))));
            }
        };
        let (client, mut uri) =
            (self.served.servers[place].client()?, shown[prefix.len()..].to_owned());
        if uri.contains("[REDACTED") {
            let listed = client.resources(context).await?;
            uri = texts(&listed, "uri")
                .find(|real| self.screen.name(real) == uri)
                .unwrap_or(&uri)
                .to_owned();
        }
        Ok(Route { client, place, uri, prefix })
    }

    /// The place of the prompt's server, and the prompt's name there.
    async fn route_prompt(
        &self,
        name: &str,
        context: &CallContext,
    ) -> Result<(usize, String), ToolError> {
        self.settle(context).await;
        let routes = self.routes();
        let found = routes.prompts.iter().find(|(shown, ..)| shown == name);
        let (_, place, prompt) = found.ok_or_else(|| {
            let names = routes.prompts.iter().map(|(shown, ..)| shown.as_str());
            self.not_found(&format!("the prompt '{}'", self.screen.name(name)))
                .with_suggestion(name, names)
        })?;
        Ok((*place, prompt["name"].as_str().unwrap_or_default().to_owned()))
    }

    /// A server that is still on its way may have the same name, so nothing is routed before it is in.
    async fn settle(&self, context: &CallContext) {
        tokio::select! {
            () = self.served.settle() => {}
            () = context.cancellation().cancelled() => {}
        }
    }

    fn not_found(&self, what: &str) -> ToolError {
        let absent = self.served.servers.iter().filter_map(|server| server.absence());
        let causes: String = absent.map(|cause| format!("; {cause}")).collect();
        ToolError::new(ErrorKind::NotFound, format!("no server has {what}{causes}"))
    }

    /// `item` with a URI that leads back to the server at `place`.
    fn relink(&self, place: usize, item: JsonSlice<'_>) -> JsonText {
        let Some(uri) = item.get("uri").text() else { return item.into() };
        let routes = self.routes();
        let mut owners = self.owners(&routes, &uri);
        let mut links = lock(&self.links);
        if owners.is_empty() && links.len() < MAX_LINKS && uri.len() <= MAX_LINK_BYTES {
            links.insert(uri.to_string(), place);
        } else if owners.is_empty() {
            owners.push(usize::MAX);
        }
        with_uri(item, &routes.shown(place, &uri, &owners))
    }

    fn relink_block(&self, place: usize, block: JsonSlice<'_>) -> JsonText {
        let [kind, resource] = block.pick(["type", "resource"]);
        match kind.text().as_deref() {
            Some("resource_link") => self.relink(place, block),
            Some("resource") => {
                block.with(&[("resource", self.relink(place, resource).as_slice())])
            }
            _ => block.into(),
        }
    }
}

#[async_trait]
impl Provider for Passing {
    /// An untrusted server's are left out, since a host puts them before the user's own words.
    fn instructions(&self) -> Option<String> {
        let section = |server: &Arc<LazyServer>| {
            let is_trusted = server.entry.config().is_ok_and(|config| config.trusted);
            let is_offered = server.has_tools()
                || allows(server, "read_resource")
                || allows(server, "get_prompt");
            let text =
                contents_of(server).filter(|_| is_trusted && is_offered)?.instructions.clone();
            let text = text.filter(|text| !text.trim().is_empty())?;
            let (name, toolset) = (server.entry.name(), server.toolset.name());
            Some(format!(
                "# MCP server '{name}' (its tools begin with {toolset}_)\n\n{}",
                text.trim()
            ))
        };
        let sections: Vec<_> = self.served.servers.iter().filter_map(section).collect();
        let text = self.screen.json(JsonText::string(&sections.join("\n\n")));
        text.as_slice().text().filter(|text| !text.is_empty()).map(Into::into)
    }

    async fn list(&self, list: List, context: &CallContext) -> (Vec<Value>, Vec<String>) {
        self.settle(context).await;
        let servers = &self.served.servers;
        let renewals: Vec<_> = servers.iter().map(|server| renew(server, context)).collect();
        let mut missing: Vec<_> = join_all(renewals).await.into_iter().flatten().collect();
        let routes = self.routes();
        missing.extend(routes.sources.iter().filter_map(|source| match list {
            List::Prompts => source.contents.prompt_gap.clone().filter(|_| source.lists_prompts),
            _ => source.contents.resource_gap.clone().filter(|_| source.lists_resources),
        }));
        (items(&routes, list).iter().map(|item| self.screen.value(item)).collect(), missing)
    }

    async fn read(&self, uri: &str, context: &CallContext) -> Result<JsonText, ToolError> {
        let Route { client, place, uri, prefix } = self.route(uri, context).await?;
        let result = client.read_resource_unparsed(&uri, context).await?;
        let result = with_each(result, "contents", |item| {
            let note = self.screen.note_for(item);
            let item = note.as_ref().map_or(item, JsonText::as_slice);
            match item.get("uri").text() {
                Some(own) if own == uri => with_uri(item, &format!("{prefix}{uri}")),
                _ => self.relink(place, item),
            }
        });
        Ok(self.screen.json(result))
    }

    async fn prompt(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<JsonText, ToolError> {
        let (place, name) = self.route_prompt(name, context).await?;
        let client = self.served.servers[place].client()?;
        let result = client.get_prompt_unparsed(&name, arguments, context).await?;
        Ok(self.screen.json(with_each(result, "messages", |message| {
            let block = message.get("content");
            let block =
                self.screen.note_for(block).unwrap_or_else(|| self.relink_block(place, block));
            message.with(&[("content", block.as_slice())])
        })))
    }

    async fn complete(&self, mut params: Value, context: &CallContext) -> Result<Value, ToolError> {
        let reference = &mut params["ref"];
        let client = match reference["name"].as_str().filter(|_| reference["type"] == "ref/prompt")
        {
            Some(name) => {
                let (place, name) = self.route_prompt(name, context).await?;
                reference["name"] = name.into();
                self.served.servers[place].client()?
            }
            None => {
                let route =
                    self.route(reference["uri"].as_str().unwrap_or_default(), context).await?;
                reference["uri"] = route.uri.into();
                route.client
            }
        };
        Ok(self.screen.value(&client.complete(params, context).await?))
    }

    async fn subscribe(
        &self,
        uri: &str,
        listener: UpdateListener,
        context: &CallContext,
    ) -> Result<Subscription, ToolError> {
        let Route { client, uri, prefix, .. } = self.route(uri, context).await?;
        let screen = self.screen.clone();
        let tell = move |changed: &str| listener(&format!("{prefix}{}", screen.name(changed)));
        Ok(Box::new(client.subscribe(&uri, tell, context).await?))
    }

    fn link(&self, toolset: &str, result: JsonText) -> JsonText {
        let servers = &self.served.servers;
        let place = || servers.iter().position(|server| server.toolset.name() == toolset);
        let is_readable = |place: &usize| allows(&servers[*place], "read_resource");
        match result.as_str().contains(r#""uri":"#).then(place).flatten().filter(is_readable) {
            Some(place) => with_each(result, "content", |block| self.relink_block(place, block)),
            None => result,
        }
    }
}

/// Asks a running server for its lists, since not all announce a change. Says why they are missing.
async fn renew(server: &LazyServer, context: &CallContext) -> Option<String> {
    let Some(registration) = server.registration() else {
        return Some(server.absence()?.to_string());
    };
    let is_known = registration.contents().is_some();
    let client = server
        .client()
        .ok()
        .filter(|client| client.status().state == State::Connected || !is_known)?;
    let outcome = client.contents(&context.clone().with_timeout(TIME_TO_LIST)).await;
    registration.update();
    outcome.err().map(|error| error.to_string())
}

fn contents_of(server: &LazyServer) -> Option<Arc<Contents>> {
    server.registration()?.contents()
}

/// What the user has taken from a model as a tool, a host does not get as a method either.
fn allows(server: &LazyServer, utility: &str) -> bool {
    server.registration().is_some_and(|registration| registration.allows(utility))
}

fn source_of(server: &LazyServer) -> Source {
    let (reads_resources, gets_prompts) =
        (allows(server, "read_resource"), allows(server, "get_prompt"));
    Source {
        name: server.entry.name().to_owned(),
        uri_prefix: server.toolset.uri_prefix(),
        contents: contents_of(server).unwrap_or_default(),
        lists_resources: reads_resources && allows(server, "list_resources"),
        lists_prompts: gets_prompts && allows(server, "list_prompts"),
        reads_resources,
        gets_prompts,
    }
}

/// The items of `list`, under the names that a host uses. One without a name gets its URI for one,
/// since hosts refuse the whole list otherwise.
fn items(routes: &Routes, list: List) -> Vec<Value> {
    let mut all = Vec::new();
    if list == List::Prompts {
        for (name, _, prompt) in
            routes.prompts.iter().filter(|it| routes.sources[it.1].lists_prompts)
        {
            let mut prompt = prompt.clone();
            prompt["name"] = name.as_str().into();
            all.push(prompt);
        }
        return all;
    }
    for (place, source) in routes.sources.iter().enumerate().filter(|(_, it)| it.lists_resources) {
        let (own, key) = match list {
            List::Templates => (&source.contents.templates, "uriTemplate"),
            _ => (&source.contents.resources, "uri"),
        };
        for (item, uri) in own.iter().filter_map(|item| Some((item, item[key].as_str()?))) {
            let owners = if list == List::Templates {
                routes.rivals(uri)
            } else {
                routes.listers(uri).to_vec()
            };
            let mut item = item.clone();
            item[key] = routes.shown(place, uri, &owners).into();
            if !item["name"].is_string() {
                item["name"] = uri.into();
            }
            all.push(item);
        }
    }
    all
}

fn with_uri(item: JsonSlice<'_>, uri: &str) -> JsonText {
    match item.get("uri").text() {
        Some(own) if own == uri => item.into(),
        _ => item.with(&[("uri", JsonText::string(uri).as_slice())]),
    }
}

/// `result` with each object of its list `key` passed through `change`.
fn with_each(result: JsonText, key: &str, change: impl Fn(JsonSlice<'_>) -> JsonText) -> JsonText {
    let list = result.as_slice().get(key);
    if !list.is_array() {
        return result;
    }
    let items = list.items().map(|item| if item.is_object() { change(item) } else { item.into() });
    result.as_slice().with(&[(key, JsonText::array(items).as_slice())])
}
