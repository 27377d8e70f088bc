//! A tool as one type: its fields are the parameters, and its comments what a model reads.

use std::sync::Arc;

use async_trait::async_trait;
use hermes_browser_snapshot::excerpt;
use hermes_tool_registry::{Arguments, CallContext, ToolSpec};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::report::Report;
use crate::error::{Error, Result};
use crate::session::Session;

#[async_trait]
pub(super) trait Verb: DeserializeOwned + JsonSchema + Send + 'static {
    /// What follows `browser_`.
    const NAME: &str;
    const ONLY_READS: bool = false;

    async fn run(self, session: &Session, context: &CallContext) -> Result<Report>;
}

/// A [`Verb`] of any type.
#[async_trait]
pub(super) trait AnyVerb: Send + Sync {
    /// `secrets` are the names that a model may ask for.
    fn spec(&self, secrets: &[&str]) -> ToolSpec;
    async fn run(
        &self,
        arguments: Arguments,
        session: &Session,
        context: &CallContext,
    ) -> Result<Report>;
}

struct Erased<V>(std::marker::PhantomData<fn() -> V>);

pub(super) fn erased<V: Verb>() -> Arc<dyn AnyVerb> {
    Arc::new(Erased::<V>(Default::default()))
}

#[async_trait]
impl<V: Verb> AnyVerb for Erased<V> {
    fn spec(&self, secrets: &[&str]) -> ToolSpec {
        let settings = SchemaSettings::draft07()
            .with(|own| (own.inline_subschemas, own.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<V>().to_value();
        shorten(&mut schema);
        if let Some(Value::String(text)) = schema.pointer_mut("/properties/secret/description")
            && !secrets.is_empty()
        {
            *text += &format!(": {}", excerpt(&secrets.join(", "), 300));
        }
        let description = schema.as_object_mut().and_then(|fields| {
            fields.entry("properties").or_insert(json!({}));
            fields.remove("description")
        });
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default();
        ToolSpec::new(format!("browser_{}", V::NAME), description, schema).with_metadata(
            "annotations",
            json!({"readOnlyHint": V::ONLY_READS, "openWorldHint": true}),
        )
    }

    async fn run(
        &self,
        mut arguments: Arguments,
        session: &Session,
        context: &CallContext,
    ) -> Result<Report> {
        // Models fill in parameters that they do not need with null or blank text.
        arguments.retain(|name, value| {
            !value.is_null()
                && (name == "text"
                    || name == "key"
                    || value.as_str().is_none_or(|text| !text.trim().is_empty()))
        });
        let session =
            session.clone().with_force(arguments.get("force") == Some(&Value::Bool(true)));
        let verb: V = serde_json::from_value(Value::Object(arguments)).map_err(|cause| {
            Error::usage(format!("wrong arguments for browser_{}: {cause}", V::NAME))
        })?;
        verb.run(&session, context).await
    }
}

/// Removes what costs a model tokens and tells it nothing, and what some vendors refuse.
fn shorten(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    fields.retain(|key, _| !matches!(key.as_str(), "title" | "default" | "format"));
    for (key, value) in fields {
        match (key.as_str(), &mut *value) {
            ("type", Value::Array(kinds)) => *value = kinds[0].take(),
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("description", Value::String(text)) => {
                *text = text.replace('\n', " ").replace('`', "")
            }
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(shorten),
            ("items", items) => shorten(items),
            _ => {}
        }
    }
}

// Only declared: every tool's `force` goes to the session before the tool runs.
#[derive(serde::Deserialize, JsonSchema)]
pub(super) struct Force {
    /// Act even if the element's text has changed
    #[serde(default)]
    #[expect(dead_code)]
    force: bool,
}
