//! The handle that callers hold.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use hermes_mcp_transport::rpc::RequestError;
use hermes_tool_registry::closest_name;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use crate::call::{Call, Failure};
use crate::catalog::Freshness;
use crate::connection::Connection;
use crate::errors::within;
use crate::listing::{self, List};
use crate::server::Address;
use crate::shared::Shared;
use crate::status::Feature;
use crate::supervisor::{self, Current, Request};
use crate::sync::lock;
use crate::{
    Arguments, CallContext, CallResult, Contents, ErrorKind, JsonText, Server, ServerInfo, State,
    Status, ToolDefinition, ToolError, approval,
};

/// How often a request that provably did not run is offered to a new connection.
const MAX_RESENDS: usize = 2;

/// A server, connected on first use. Clones share the connection, and any number of calls may be in
/// flight. Dropping the last clone stops the server in the background; [`shutdown`](Self::shutdown)
/// waits for that.
///
/// Every method ends at the context's deadline or cancellation, and then cancels its request on
/// the server, as dropping its future does.
#[derive(Clone)]
pub struct Client(Arc<Handle>);

struct Handle {
    shared: Arc<Shared>,
    current: Current,
    /// Set when the supervisor is started.
    requests: OnceLock<mpsc::Sender<Request>>,
    stop: watch::Sender<bool>,
}

/// Runs `$body` with a `Call`, and again on a new connection if it provably did not get through.
/// A macro, because futures from async closures cannot be shown to be `Send`.
macro_rules! operate {
    ($client:expr, $context:expr, $subject:expr, |$call:ident| $body:expr) => {{
        let _listening = $client.0.shared.callers.join($context);
        let mut resends = 0;
        loop {
            let connection = $client.connection($context).await?;
            let $call = Call {
                connection: &connection,
                context: $context,
                deadline: $client.deadline($context),
            };
            let work = std::pin::pin!(async { $body });
            let outcome =
                within($client.server(), Some($call.deadline), $context, &$subject, work).await?;
            match outcome {
                Err(Failure::Opening(_, error))
                    if error.needs_new_connection() && resends < MAX_RESENDS =>
                {
                    resends += 1;
                    if let RequestError::Transport(reason) = error {
                        connection.peer.mark_closed(reason);
                    }
                }
                outcome => {
                    break outcome
                        .map_err(|failure| failure.explain(&$subject(), $client.server()));
                }
            }
        }
    }};
}

impl Client {
    /// A client that has not connected yet. This costs nothing, and needs no runtime.
    pub fn new(server: Server) -> Self {
        Self(Arc::new(Handle {
            shared: Arc::new(Shared::new(server)),
            current: Current::default(),
            requests: OnceLock::new(),
            stop: watch::Sender::new(false),
        }))
    }

    /// The name that the server was defined with.
    pub fn name(&self) -> &str {
        self.server().name()
    }

    /// The state and counters, without waiting.
    pub fn status(&self) -> Status {
        let sampling = self.server().sampling.as_ref().map(|it| it.counters()).unwrap_or_default();
        let folder = match &self.server().settings.address {
            Address::Command(command) => command.folder().map(Into::into),
            Address::Remote(_) | Address::Custom(_) => None,
        };
        Status { sampling, folder, ..lock(&self.0.shared.status).clone() }
    }

    /// Connects, unless already connected, and says what the server is.
    pub async fn connect(&self, context: &CallContext) -> Result<ServerInfo, ToolError> {
        let _listening = self.0.shared.callers.join(context);
        Ok(self.connection(context).await?.info.clone())
    }

    /// The tools. The list is kept until the server announces a change or its cache hint runs out.
    /// What had to be left out is told to `context` as warnings.
    pub async fn tools(&self, context: &CallContext) -> Result<Vec<ToolDefinition>, ToolError> {
        let asked = Instant::now();
        let catalog = operate!(self, context, || "listing the tools".to_owned(), |call| call
            .catalog(Freshness::Hinted(asked))
            .await)?;
        catalog.warnings.iter().for_each(|warning| context.warn(warning));
        Ok(catalog.tools.clone())
    }

    /// One tool's definition; `None`, with a warning, if the list is too broken to tell whether
    /// there is such a tool. The error for an unknown name suggests a similar one.
    pub async fn tool(
        &self,
        name: &str,
        context: &CallContext,
    ) -> Result<Option<ToolDefinition>, ToolError> {
        self.check_offered(name)?;
        let asked = Instant::now();
        let catalog = operate!(self, context, || "listing the tools".to_owned(), |call| {
            match call.catalog(Freshness::Hinted(asked)).await {
                Err(Failure::Opening(_, error))
                    if !error.needs_new_connection()
                        && !matches!(error.status(), Some(401 | 403 | 429)) =>
                {
                    context.warn(self.server().warning(&format!("cannot list its tools: {error}")));
                    Ok(None)
                }
                outcome => outcome.map(Some),
            }
        })?;
        let Some(catalog) = catalog else { return Ok(None) };
        if let Some(definition) = catalog.get(name) {
            return Ok(Some(definition.clone()));
        }
        catalog.warnings.iter().for_each(|warning| context.warn(warning));
        let names = || catalog.tools.iter().map(ToolDefinition::name);
        if !catalog.is_whole && closest_name(name, names()).is_none() {
            return Ok(None);
        }
        Err(self.no_such_tool(name).with_suggestion(name, names()))
    }

    /// Calls a tool with `arguments` as they are, and gives the server's `CallToolResult`. A result
    /// with `isError` is not an `Err`, but it is redacted. One that breaks the tool's `outputSchema`
    /// draws a warning.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Value, ToolError> {
        Ok(self.call_tool_unparsed(name, arguments, context).await?.json.to_value())
    }

    /// Like [`call_tool`](Self::call_tool), but the result stays text, which takes far less memory.
    pub async fn call_tool_unparsed(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<CallResult, ToolError> {
        self.check_offered(name)?;
        if !self.server().settings.is_trusted {
            Box::pin(self.check_approved(name, &arguments, context)).await?;
        }
        lock(&self.0.shared.status).calls += 1;
        self.0.shared.is_used.store(true, Ordering::Relaxed);
        let mut params = json!({"name": name});
        params["arguments"] = Value::Object(arguments);
        let json = operate!(self, context, || format!("the call to '{name}'"), |call| call
            .tool(name, &mut params)
            .await)?;
        let result = CallResult::new(name, json, &self.0.shared);
        result.warnings.iter().for_each(|warning| context.warn(warning));
        Ok(result)
    }

    /// The resources, as the server describes them. Empty if it has none.
    pub async fn resources(&self, context: &CallContext) -> Result<Vec<Value>, ToolError> {
        self.list(List::RESOURCES, context).await
    }

    /// The resource templates, as the server describes them. Empty if it has none.
    pub async fn resource_templates(&self, context: &CallContext) -> Result<Vec<Value>, ToolError> {
        self.list(List::TEMPLATES, context).await
    }

    /// The prompts, as the server describes them. Empty if it has none.
    pub async fn prompts(&self, context: &CallContext) -> Result<Vec<Value>, ToolError> {
        self.list(List::PROMPTS, context).await
    }

    /// The instructions, resources, templates and prompts, fetched now. From then on they are kept
    /// up to date, and [stored](Server::with_store) with the tools.
    pub async fn contents(&self, context: &CallContext) -> Result<Arc<Contents>, ToolError> {
        let asked = Instant::now();
        operate!(self, context, || "listing the resources and prompts".to_owned(), |call| {
            let contents = listing::contents(call.connection, Freshness::Since(asked)).await;
            contents.map_err(|error| Failure::Opening(List::RESOURCES.method, error))
        })
    }

    /// The server's `CompleteResult` for the `params` of `completion/complete`. It has no values if
    /// the server completes nothing.
    pub async fn complete(&self, params: Value, context: &CallContext) -> Result<Value, ToolError> {
        const METHOD: &str = "completion/complete";
        operate!(self, context, || "completing an argument".to_owned(), |call| {
            match call.connection.request(METHOD, &params, call.extras()).await {
                Err(error) if error.code() == Some(crate::RpcError::METHOD_NOT_FOUND) => {
                    Ok(json!({"completion": {"values": []}}))
                }
                outcome => outcome.map_err(|error| Failure::Opening(METHOD, error)),
            }
        })
    }

    /// Tells a running server that the roots of its [host](crate::Relay) have changed.
    pub async fn announce_roots(&self) {
        if let Some(connection) = self.live() {
            connection.announce_roots().await;
        }
    }

    /// The server's `ReadResourceResult`.
    pub async fn read_resource(
        &self,
        uri: &str,
        context: &CallContext,
    ) -> Result<Value, ToolError> {
        Ok(self.read_resource_unparsed(uri, context).await?.to_value())
    }

    /// What [`read_resource`](Self::read_resource) gives, as text.
    pub async fn read_resource_unparsed(
        &self,
        uri: &str,
        context: &CallContext,
    ) -> Result<JsonText, ToolError> {
        self.fetch(
            Feature::Resources,
            "resources/read",
            json!({"uri": uri}),
            format!("reading '{uri}'"),
            context,
        )
        .await
    }

    /// The server's `GetPromptResult`. Arguments that are not text are sent as their JSON.
    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Value, ToolError> {
        Ok(self.get_prompt_unparsed(name, arguments, context).await?.to_value())
    }

    /// What [`get_prompt`](Self::get_prompt) gives, as text.
    pub async fn get_prompt_unparsed(
        &self,
        name: &str,
        mut arguments: Arguments,
        context: &CallContext,
    ) -> Result<JsonText, ToolError> {
        arguments
            .values_mut()
            .filter(|value| !value.is_string())
            .for_each(|value| *value = value.to_string().into());
        let params = json!({"name": name, "arguments": arguments});
        self.fetch(
            Feature::Prompts,
            "prompts/get",
            params,
            format!("getting the prompt '{name}'"),
            context,
        )
        .await
    }

    /// Stops the server for good, for all clones, and waits until nothing of it is left.
    pub async fn shutdown(&self) {
        self.0.stop.send_replace(true);
        self.0.stop.closed().await;
    }

    /// Ends the connection, and with it the calls in flight, and makes a new one. A child is thus
    /// started anew.
    pub async fn restart(&self, context: &CallContext) -> Result<ServerInfo, ToolError> {
        use hermes_mcp_transport::{Error, ErrorKind::Lost};
        if let Some(connection) = lock(&self.0.current).clone() {
            connection.peer.mark_closed(Error::new(Lost, "it was restarted"));
        }
        self.connect(context).await
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    pub(crate) fn has_clones(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(crate) fn server(&self) -> &Server {
        &self.0.shared.server
    }

    /// The connection, if there is one now.
    pub(crate) fn live(&self) -> Option<Arc<Connection>> {
        lock(&self.0.current).clone().filter(|connection| !connection.peer.is_closed())
    }

    /// Whether the server is connected now, and has declared `feature`.
    pub(crate) fn declares(&self, feature: Feature) -> bool {
        lock(&self.0.current).as_ref().is_some_and(|connection| connection.info.declares(feature))
    }

    /// Why the server's tools cannot be used now.
    pub(crate) fn availability(&self) -> Result<(), ToolError> {
        let status = lock(&self.0.shared.status);
        status.error.clone().filter(|_| status.state != State::Connected).map_or(Ok(()), Err)
    }

    async fn list(&self, list: List, context: &CallContext) -> Result<Vec<Value>, ToolError> {
        let method = list.method;
        let listing =
            operate!(self, context, || format!("listing the {}", list.feature.name()), |call| {
                let listing = list.fetch(call.connection, call.extras()).await;
                listing.map_err(|error| Failure::Opening(method, error))
            })?;
        let (items, flawed): (Vec<_>, Vec<_>) =
            listing.items.into_iter().partition(Value::is_object);
        let flaw = (!flawed.is_empty())
            .then(|| format!("left out {} item(s) of {method} that are not objects", flawed.len()));
        listing
            .gap
            .into_iter()
            .chain(flaw)
            .for_each(|problem| context.warn(self.server().warning(&problem)));
        Ok(items)
    }

    pub(crate) async fn fetch(
        &self,
        feature: Feature,
        method: &'static str,
        params: Value,
        subject: String,
        context: &CallContext,
    ) -> Result<JsonText, ToolError> {
        self.0.shared.is_used.store(true, Ordering::Relaxed);
        operate!(self, context, || subject.clone(), |call| {
            if !call.connection.info.may_have(feature) {
                return Err(
                    call.failure(ErrorKind::NotFound, &format!("has no {}", feature.name()))
                );
            }
            call.complete(method, &params, None).await
        })
    }

    async fn connection(&self, context: &CallContext) -> Result<Arc<Connection>, ToolError> {
        let shared = &self.0.shared;
        if let Some(connection) = self.live() {
            return Ok(connection);
        }
        let requests = self.0.requests.get_or_init(|| {
            let (requests, received) = mpsc::channel(1024);
            tokio::spawn(supervisor::run(
                shared.clone(),
                self.0.current.clone(),
                received,
                self.0.stop.subscribe(),
            ));
            requests
        });
        let deadline = context.deadline().map(Instant::from_std);
        let ask = async {
            let (reply, replied) = oneshot::channel();
            requests.send(Request { reply, deadline }).await.ok()?;
            replied.await.ok()
        };
        let outcome =
            within(self.server(), deadline, context, &|| "connecting".to_owned(), ask).await?;
        outcome.unwrap_or_else(|| {
            Err(self.server().error(
                ErrorKind::Connection,
                &format!("MCP server '{}' has been shut down", self.name()),
            ))
        })
    }

    fn deadline(&self, context: &CallContext) -> Instant {
        context
            .deadline()
            .map_or_else(|| Instant::now() + self.server().settings.timeout, Instant::from_std)
    }

    async fn check_approved(
        &self,
        name: &str,
        arguments: &Arguments,
        context: &CallContext,
    ) -> Result<(), ToolError> {
        let definition = match self.tool(name, context).await {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            outcome => outcome?,
        };
        approval::check(self.server(), name, definition, arguments, context).await
    }

    fn check_offered(&self, name: &str) -> Result<(), ToolError> {
        match self.server().settings.filter.offers(name) {
            true => Ok(()),
            false => Err(self
                .no_such_tool(name)
                .with_hint("tools.include or tools.exclude in the server's entry leaves it out")),
        }
    }

    fn no_such_tool(&self, name: &str) -> ToolError {
        self.server().error(
            ErrorKind::NotFound,
            &format!("MCP server '{}' has no tool '{name}'", self.name()),
        )
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.shared.server).finish()
    }
}
