//! From the user's choice of provider to an address and the key that belongs to it.

use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use super::providers::{CUSTOM, PROVIDERS, Provider, UNSUPPORTED};
use super::settings::{ModelConfig, chosen, extra_body};
use crate::node::{Node, same_key};
use crate::section::parse_flag;
use crate::vars::Vars;
use crate::{Error, Secret, Section, file, home, yaml};

/// What one section says about a model.
#[derive(Default)]
pub(super) struct Choice {
    /// The section's name, for errors.
    section_name: String,
    provider: Option<String>,
    base_url: Option<String>,
    api_key: Option<String>,
    api_mode: Option<String>,
    pub(super) model: Option<String>,
    headers: Vec<(String, String)>,
    extra_body: Map<String, Value>,
    reasoning_effort: Option<String>,
}

impl Choice {
    fn read(section: &Section<'_>, url_keys: &[&str], model_keys: &[&str]) -> Self {
        let variable_key = section.spelling(&["key_env", "api_key_env"]);
        let from_variable = || {
            let variable = section.text(variable_key)?;
            let key = section.context.vars.filled(&variable).map(String::from);
            if key.is_none() {
                let variable = section.context.redactor.redact(&variable).into_owned();
                section
                    .report(Error::UnsetVariable { key: section.name_of(variable_key), variable });
            }
            key
        };
        Self {
            section_name: section.name_of(""),
            provider: chosen(section, "provider").map(|name| name.to_lowercase()),
            base_url: url_keys.iter().find_map(|key| section.text(key)),
            api_key: section.text("api_key").or_else(from_variable),
            api_mode: chosen(section, section.spelling(&["api_mode", "transport"])),
            model: model_keys.iter().find_map(|key| chosen(section, key)),
            headers: ["default_headers", "extra_headers"]
                .map(|key| section.pairs(key, ':'))
                .concat(),
            extra_body: extra_body(section),
            reasoning_effort: chosen(section, "reasoning_effort"),
        }
    }

    fn of_main(root: &Section<'_>) -> Self {
        let section = root.section("model");
        let variable = |name| root.context.vars.filled(name).map(String::from);
        let mut main =
            Self::read(&section, &["base_url", "api_base"], &["default", "model", "name"]);
        if matches!(section.node, Node::Scalar { .. }) {
            main.model = chosen(root, "model");
        }
        main.model = main.model.or_else(|| variable("HERMES_MODEL"));
        main.api_key = main.api_key.or_else(|| section.text("api"));
        main.base_url =
            main.base_url.or_else(|| root.text(root.spelling(&["base_url", "api_base"])));
        let fallback =
            || chosen(root, "provider").or_else(|| variable("HERMES_INFERENCE_PROVIDER"));
        main.provider = main
            .provider
            .or_else(|| fallback().map(|name| name.to_lowercase()).filter(|name| name != "auto"));
        if main.provider.as_deref().is_none_or(|name| CUSTOM.contains(&name)) {
            main.base_url = variable("CUSTOM_BASE_URL").or(main.base_url);
        }
        main
    }

    /// The task's own settings, with those of `model` where both mean the same endpoint.
    pub(super) fn of_task(root: &Section<'_>, block: &Section<'_>) -> Self {
        let own = Self::read(block, &["base_url"], &["model"]);
        // A fault in `model` must not spoil a task that does not use it.
        let main = Self::of_main(&root.clone().apart());
        let is_same = match (&own.base_url, &own.provider) {
            (Some(url), _) => main.base_url.as_ref().is_some_and(|other| same_origin(url, other)),
            (None, Some(name)) if name == "custom" && main.provider.is_none() => {
                main.base_url.is_some()
            }
            (None, Some(name)) => main.provider.as_ref() == Some(name),
            (None, None) => true,
        };
        if is_same {
            return own.over(Self::of_main(root));
        }
        // One vendor's model is unknown to another, but a server of the user's own may have it.
        let is_custom = own.provider.as_deref().is_none_or(|name| CUSTOM.contains(&name));
        let inherited = main.model.filter(|_| is_custom || main.provider.is_none());
        Self { model: own.model.or(inherited), ..own }
    }

    fn over(self, mut base: Self) -> Self {
        base.extra_body.extend(self.extra_body);
        base.headers.extend(self.headers);
        Self {
            section_name: if self.provider.is_some() || self.base_url.is_some() {
                self.section_name
            } else {
                base.section_name
            },
            provider: self.provider.or(base.provider),
            base_url: self.base_url.or(base.base_url),
            api_key: self.api_key.or(base.api_key),
            api_mode: self.api_mode.or(base.api_mode),
            model: self.model.or(base.model),
            reasoning_effort: self.reasoning_effort.or(base.reasoning_effort),
            ..base
        }
    }

    /// Fills in what the user's entry under `providers` or `custom_providers` says.
    fn with_named_provider(self, root: &Section<'_>) -> Self {
        let Some(name) = self.provider.as_deref().map(|name| name.trim_start_matches("custom:"))
        else {
            return self;
        };
        let list = root.section("custom_providers");
        let items = if let Node::List(items) = list.node { items.as_slice() } else { &[] };
        let listed = items
            .iter()
            .map(|item| list.child(name, item))
            .find(|item| item.text("name").is_some_and(|other| same_key(&other, name)));
        let section =
            Some(root.section("providers").section(name)).filter(|section| !section.node.is_null());
        let Some(section) = section.or(listed) else { return self };
        let mut named =
            Self::read(&section, &["api", "url", "base_url"], &["default_model", "model"]);
        if let (Some(ours), Some(theirs)) = (&self.base_url, &named.base_url)
            && !same_origin(ours, theirs)
        {
            (named.api_key, named.headers) = (None, Vec::new());
        }
        self.over(named)
    }

    fn invalid(&self, key: &str, reason: impl Into<String>, hint: impl Into<String>) -> Error {
        Error::Invalid {
            key: format!("{}.{key}", self.section_name),
            reason: reason.into(),
            hint: hint.into(),
        }
    }

    pub(super) fn resolve(
        self,
        root: &Section<'_>,
        timeout: Duration,
    ) -> Result<Option<ModelConfig>, Error> {
        let mut choice = self.with_named_provider(root);
        let vars = &root.context.vars;
        let Some(model) = choice.model.take() else {
            let error = choice.invalid(
                if choice.section_name == "model" { "default" } else { "model" },
                "is not set",
                "name the model to use",
            );
            return if choice.provider.is_some() || choice.base_url.is_some() {
                Err(error)
            } else {
                Ok(None)
            };
        };
        let known = choice.known_provider(vars)?;
        let mut base_url = choice.base_url(known, vars)?;
        let owns = |provider: &&Provider| provider.is_at(&base_url, vars);
        let owner = known.filter(owns).or_else(|| PROVIDERS.iter().find(owns));
        let api_key = choice.api_key.take().or_else(|| owner?.key(vars).map(String::from));
        let api_key = api_key.or_else(|| {
            owner.filter(|owner| owner.names[0] == "nous").and_then(|_| nous_key(root))
        });
        if let Some(owner) = owner.filter(|owner| {
            api_key.is_none() && owner.url.starts_with("https") && same_origin(owner.url, &base_url)
        }) {
            return Err(choice.invalid(
                "provider",
                format!("'{}' has no API key", owner.names[0]),
                format!("set {} in .env", owner.key_variables[0]),
            ));
        }
        if let Some(mode) =
            choice.api_mode.as_ref().filter(|mode| known.is_none() && !mode.contains("chat"))
        {
            return Err(choice.invalid(
                "api_mode",
                format!("'{mode}' is not supported"),
                OTHER_PROVIDER,
            ));
        }
        if let Some(owner) = owner {
            if !owner.serves_as_chat(&model) {
                let reason =
                    format!("'{}' does not serve '{model}' as chat completions", owner.names[0]);
                return Err(choice.invalid(
                    "provider",
                    reason,
                    "choose another of its models, or another provider",
                ));
            }
            if let Some(url) = api_key
                .as_deref()
                .and_then(|key| owner.url_for_key(key))
                .filter(|_| base_url == owner.url)
            {
                base_url = url.to_owned();
            }
        }
        if let Some(effort) = choice.reasoning_effort.take().map(|word| word.to_ascii_lowercase()) {
            let effort = if parse_flag(&effort) == Some(false) { "none" } else { &effort };
            choice.extra_body.entry("reasoning_effort").or_insert(effort.into());
        }
        root.context.redactor.add_setting("api_key", api_key.as_deref().unwrap_or_default());
        Ok(Some(ModelConfig {
            provider: known
                .map(|known| known.names[0].to_owned())
                .or(choice.provider)
                .unwrap_or_else(|| "custom".into()),
            base_url,
            model,
            api_key: api_key.map(Secret::new),
            headers: choice.headers,
            extra_body: choice.extra_body,
            timeout,
        }))
    }

    fn known_provider(&self, vars: &Vars) -> Result<Option<&'static Provider>, Error> {
        match self.provider.as_deref() {
            Some(name) if UNSUPPORTED.contains(&name) => Err(self.invalid(
                "provider",
                format!("'{name}' is not supported: it has a sign-in or a wire format of its own"),
                OTHER_PROVIDER,
            )),
            Some(name) => Ok(PROVIDERS.iter().find(|provider| provider.names.contains(&name))),
            None if self.base_url.is_some() || self.api_key.is_some() => Ok(None),
            None => Ok(PROVIDERS[..2].iter().find(|provider| provider.key(vars).is_some())),
        }
    }

    fn base_url(&self, known: Option<&Provider>, vars: &Vars) -> Result<String, Error> {
        let url = match (known, self.base_url.as_deref(), self.provider.as_deref()) {
            (Some(known), url, _) => known.chat_url(url.or(vars.filled(known.url_variable)).unwrap_or(known.url)),
            (None, Some(url), _) => url.to_owned(),
            (None, None, Some(name)) if !CUSTOM.contains(&name) => {
                return Err(self.invalid("provider", format!("'{name}' is not known"), "give its base_url and api_key"));
            }
            (None, None, _) => vars.filled("OPENAI_BASE_URL").map(String::from).ok_or_else(|| {
                self.invalid("base_url", "is not set, and no provider is chosen", "set provider or base_url, or put OPENROUTER_API_KEY or OPENAI_API_KEY in .env")
            })?,
        };
        match Url::parse(&url) {
            Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => Ok(url),
            _ => Err(self.invalid(
                "base_url",
                "is not an http or https URL",
                "write it as https://host/v1",
            )),
        }
    }
}

const OTHER_PROVIDER: &str =
    "name a provider with a chat-completions endpoint under auxiliary.mcp, .vision or .web_extract";

impl Provider {
    fn key<'a>(&self, vars: &'a Vars) -> Option<&'a str> {
        self.key_variables.iter().find_map(|name| vars.filled(name))
    }

    /// Whether the provider's key may be sent to `url`.
    fn is_at(&self, url: &str, vars: &Vars) -> bool {
        same_origin(self.url, url)
            || self
                .key(vars)
                .and_then(|key| self.url_for_key(key))
                .is_some_and(|own| same_origin(own, url))
            || vars.filled(self.url_variable).is_some_and(|moved| same_origin(moved, url))
    }
}

fn same_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}

/// The key that Hermes Agent's sign-in has left. Refreshing it would end that sign-in.
fn nous_key(root: &Section<'_>) -> Option<String> {
    let home = root.context.home.as_path();
    [home, home::root(home)].into_iter().find_map(|folder| {
        let path = folder.join("auth.json");
        let document = yaml::parse(&file::read_value(&path).ok()??, &path).ok()?;
        let nous = Section::root(&document, root.context).section("providers").section("nous");
        nous.text("agent_key").or_else(|| nous.text("access_token"))
    })
}
