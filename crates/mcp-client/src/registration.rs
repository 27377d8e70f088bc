//! A server's tools in a registry.

use std::fmt;
use std::sync::{Arc, Mutex};

use hermes_tool_registry::{Tool, ToolSpec, async_trait, hashed_name, portable_name};
use tokio_util::task::AbortOnDropHandle;

use crate::catalog::Catalog;
use crate::secrets::Secrets;
use crate::status::Feature;
use crate::sync::lock;
use crate::utility::Utility;
use crate::utility_tool::UtilityTool;
use crate::{
    Arguments, CallContext, Client, Contents, Registry, ToolDefinition, ToolError, ToolOutput,
};

/// What a server's tools are called in a registry, and which utility tools join them.
#[derive(Debug, Clone)]
pub struct Toolset {
    server: String,
    name: String,
    resources: bool,
    prompts: bool,
    hides_secrets: bool,
}

impl Toolset {
    /// The toolset `mcp_{server}`, with tools named `mcp_{server}_{tool}`. `others` are the names of
    /// all servers that may share the registry: if one is spelt the same here, as `a-b` and `a.b`
    /// are, each toolset gets a hash and `mcp_{server}` includes them all.
    pub fn new<'a>(server: &str, others: impl IntoIterator<Item = &'a str>) -> Self {
        let plain = format!("mcp_{}", portable_name(server));
        let collides = others.into_iter().any(|other| {
            other != server
                && other.chars().count() == plain.len() - 4
                && portable_name(other) == plain[4..]
        });
        let name = if collides { hashed_name(&plain, server) } else { plain };
        Self {
            server: server.to_owned(),
            name,
            resources: true,
            prompts: true,
            hides_secrets: true,
        }
    }

    /// Whether a server with resources gets `list_resources` and `read_resource`, as it does by default.
    #[must_use]
    pub fn with_resource_tools(mut self, is_offered: bool) -> Self {
        self.resources = is_offered;
        self
    }

    /// Whether a server with prompts gets `list_prompts` and `get_prompt`, as it does by default.
    #[must_use]
    pub fn with_prompt_tools(mut self, is_offered: bool) -> Self {
        self.prompts = is_offered;
        self
    }

    /// Leaves the user's secrets in results and definitions. By default each one that the server's
    /// [redactor](crate::Server::with_redactor) knows becomes `[REDACTED:NAME]`.
    #[must_use]
    pub fn with_secrets_shown(mut self) -> Self {
        self.hides_secrets = false;
        self
    }

    /// The toolset's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a gateway puts before a URI of this server's that is another's too. The tool
    /// `read_resource` takes a URI with or without it.
    pub fn uri_prefix(&self) -> String {
        format!("hermes://{}/", self.name)
    }

    /// Whether `name` is this toolset's, in any of the accepted spellings.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.aliases().iter().any(|alias| alias == name)
    }

    /// Whether a tool called `name` could be in this toolset, going by its prefix.
    pub fn may_hold(&self, name: &str) -> bool {
        let server = portable_name(&self.server);
        let prefix = format!("mcp_{server}_");
        let name = portable_name(name);
        // A long name is cut to make room for its hash.
        let is_cut_prefix = name.len() == 64 && prefix.starts_with(&name[..55]);
        name.starts_with(&prefix) || name.starts_with(&format!("mcp__{server}__")) || is_cut_prefix
    }

    /// Makes the toolset and its aliases known to `registry`, without any tools.
    pub fn declare(&self, registry: &Registry) {
        registry.replace_toolset(&self.name, []);
        for alias in self.aliases() {
            registry.alias(&alias, &self.name);
        }
    }

    fn aliases(&self) -> [String; 3] {
        [
            format!("mcp_{}", portable_name(&self.server)),
            format!("mcp-{}", self.server),
            self.server.clone(),
        ]
    }

    /// The name holds the server's and the tool's own spelling, which tells colliding tools apart.
    fn spec(
        &self,
        tool: &str,
        description: &str,
        parameters: impl Into<hermes_tool_registry::Schema>,
    ) -> ToolSpec {
        ToolSpec::new(format!("mcp_{}_{tool}", self.server), description, parameters)
            .with_alias(portable_name(&format!("mcp__{}__{tool}", self.server)))
            .with_alias(format!("mcp__{}__{tool}", self.server))
    }

    /// Whether the user lets a model do what `utility` does, which is called `name`.
    fn allows(&self, client: &Client, utility: Utility, name: &str) -> bool {
        let is_wanted =
            if utility.feature() == Feature::Prompts { self.prompts } else { self.resources };
        is_wanted && client.server().settings.filter.offers_utility(name)
    }

    fn tools(&self, client: &Client, known: &Known) -> Vec<Arc<dyn Tool>> {
        let definitions = known.tools();
        let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
        let secrets = Secrets(self.hides_secrets.then(|| client.server().redactor.clone()));
        for definition in definitions {
            let stock = format!("The tool {} of the MCP server {}", definition.name(), self.server);
            let description =
                Some(definition.description()).filter(|text| !text.is_empty()).unwrap_or(&stock);
            let parameters = secrets.hide_in_json(definition.parameters().as_json());
            let mut spec = self.spec(definition.name(), &secrets.hide(description), parameters);
            // Not `execution`: a task is followed here, so to our callers it is a plain call.
            for key in ["title", "annotations", "outputSchema", "icons", "_meta"] {
                if let Some(value) = definition.as_json().get(key).filter(|value| !value.is_null())
                {
                    spec = spec.with_metadata(key, secrets.hide_in_json(value));
                }
            }
            tools.push(Arc::new(ServerTool {
                spec,
                name: definition.name().to_owned(),
                client: client.clone(),
                secrets: secrets.clone(),
            }));
        }
        for utility in Utility::ALL {
            if known.features.contains(&utility.feature()) {
                // The server's own tool of that name keeps it.
                let is_taken = definitions
                    .iter()
                    .any(|definition| portable_name(definition.name()) == utility.name());
                let name = if is_taken {
                    hashed_name(utility.name(), "utility")
                } else {
                    utility.name().to_owned()
                };
                if !self.allows(client, utility, &name) {
                    continue;
                }
                let spec =
                    self.spec(&name, &utility.description(&self.server), utility.parameters());
                let spec =
                    spec.with_metadata("annotations", serde_json::json!({"readOnlyHint": true}));
                tools.push(Arc::new(UtilityTool {
                    spec,
                    utility,
                    uri_prefix: self.uri_prefix(),
                    client: client.clone(),
                    secrets: secrets.clone(),
                }));
            }
        }
        tools
    }
}

/// What is known of a server at one moment.
struct Known {
    catalog: Option<Arc<Catalog>>,
    contents: Option<Arc<Contents>>,
    /// Those that get utility tools.
    features: Vec<Feature>,
}

impl Known {
    fn of(client: &Client) -> Self {
        let contents = client.shared().contents.borrow().clone();
        let has = |feature: &Feature| match &contents {
            Some(contents) => contents.has_some(*feature),
            None => client.declares(*feature),
        };
        let features = [Feature::Resources, Feature::Prompts].into_iter().filter(has).collect();
        Self { catalog: client.shared().catalog.borrow().clone(), contents, features }
    }

    fn tools(&self) -> &[ToolDefinition] {
        self.catalog.as_ref().map_or(&[], |catalog| &catalog.tools)
    }

    fn has_tools_of(&self, other: &Self) -> bool {
        let (own, others) = (self.tools(), other.tools());
        let definition = ToolDefinition::as_json;
        self.features == other.features
            && (std::ptr::eq(own, others)
                || own.iter().map(definition).eq(others.iter().map(definition)))
    }
}

struct Follower {
    client: Client,
    registry: Registry,
    toolset: Toolset,
    shown: Mutex<Known>,
    contents_changed: Box<dyn Fn() + Send + Sync>,
}

impl Follower {
    fn update(&self) {
        let mut shown = lock(&self.shown);
        let known = Known::of(&self.client);
        if !known.has_tools_of(&shown) {
            let tools = self.toolset.tools(&self.client, &known);
            self.registry.replace_toolset(&self.toolset.name, tools);
        }
        let is_same =
            known.contents.as_ref().map(Arc::as_ptr) == shown.contents.as_ref().map(Arc::as_ptr);
        *shown = known;
        drop(shown);
        if !is_same {
            (self.contents_changed)();
        }
    }
}

/// Keeps a toolset in step with its server until it is dropped. The tools stay registered.
#[must_use = "the toolset follows the server's changes only while this is kept"]
pub struct Registration {
    follower: Arc<Follower>,
    _task: AbortOnDropHandle<()>,
}

impl Registration {
    /// Takes the server's last lists into the registry now, and not a moment later.
    pub fn update(&self) {
        self.follower.update();
    }

    /// Why the server may have more tools than are registered.
    pub fn gap(&self) -> Option<String> {
        lock(&self.follower.shown).catalog.as_ref()?.gap.clone()
    }

    /// The server's contents, once they are known. No guard has been applied to them.
    pub fn contents(&self) -> Option<Arc<Contents>> {
        lock(&self.follower.shown).contents.clone()
    }

    /// Whether the toolset and the server's filter allow what the utility tool of this name does:
    /// `list_resources`, `read_resource`, `list_prompts` or `get_prompt`.
    pub fn allows(&self, utility: &str) -> bool {
        let Follower { toolset, client, .. } = &*self.follower;
        Utility::ALL
            .into_iter()
            .any(|it| it.name() == utility && toolset.allows(client, it, utility))
    }
}

impl fmt::Debug for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registration").field(&self.follower.toolset.name).finish()
    }
}

impl Client {
    /// Connects, and makes the server's tools the content of `toolset`. Each later list, after a
    /// change or a reconnection, replaces it in one step.
    pub async fn register(
        &self,
        registry: &Registry,
        toolset: &Toolset,
        context: &CallContext,
    ) -> Result<Registration, ToolError> {
        self.tools(context).await?;
        Ok(self.follow(registry, toolset, || {}))
    }

    /// Like [`register`](Self::register), but starts nothing, and begins with the tools that were
    /// listed or [recalled](Self::recall) before. `contents_changed` is called when the resources
    /// or prompts may have changed. Needs a tokio runtime.
    pub fn follow(
        &self,
        registry: &Registry,
        toolset: &Toolset,
        contents_changed: impl Fn() + Send + Sync + 'static,
    ) -> Registration {
        let (mut tools, mut contents) =
            (self.shared().catalog.subscribe(), self.shared().contents.subscribe());
        let known = Known::of(self);
        registry.replace_toolset(&toolset.name, toolset.tools(self, &known));
        for alias in toolset.aliases() {
            registry.alias(&alias, &toolset.name);
        }
        let follower = Arc::new(Follower {
            client: self.clone(),
            registry: registry.clone(),
            toolset: toolset.clone(),
            shown: Mutex::new(known),
            contents_changed: Box::new(contents_changed),
        });
        let following = follower.clone();
        let task = tokio::spawn(async move {
            loop {
                // Neither can fail: the client holds the senders.
                tokio::select! {
                    _ = tools.changed() => {}
                    _ = contents.changed() => {}
                }
                following.update();
            }
        });
        Registration { follower, _task: AbortOnDropHandle::new(task) }
    }
}

struct ServerTool {
    spec: ToolSpec,
    name: String,
    client: Client,
    secrets: Secrets,
}

#[async_trait]
impl Tool for ServerTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let result = self.client.call_tool_unparsed(&self.name, arguments, context).await?;
        Ok(self.secrets.hide_in_output(result.into_output()))
    }

    fn availability(&self) -> Result<(), ToolError> {
        self.client.availability()
    }
}
