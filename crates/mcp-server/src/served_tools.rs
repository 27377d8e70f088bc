//! The part of a registry that is served.

use std::collections::HashSet;
use std::sync::Arc;

use hermes_tool_registry::{Arguments, Dialect, Entry, ErrorKind, ToolOutput};

use crate::read_only::Reading;
use crate::{CallContext, Host, Registry, ToolError};

#[derive(Clone)]
pub(crate) struct ServedTools {
    pub(crate) registry: Registry,
    pub(crate) toolsets: Vec<String>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) is_read_only: bool,
    pub(crate) reading: Reading,
    /// The tool that only calls others.
    pub(crate) script_tool: Option<String>,
    /// Why no tool may be called now.
    pub(crate) refusal: Option<ToolError>,
}

impl ServedTools {
    pub(crate) async fn list(&self) -> Vec<Entry> {
        self.host.before_list().await;
        let mut entries = self.entries();
        entries.retain(|entry| {
            !self.is_read_only || self.is_script(entry.name()) || self.reading.includes(entry)
        });
        entries
    }

    /// The served tools that match `query`, best first; all of them if it is blank.
    pub(crate) async fn search(&self, query: &str) -> Vec<Entry> {
        let served = self.list().await;
        if query.trim().is_empty() {
            return served;
        }
        let names: HashSet<_> = served.iter().map(Entry::name).collect();
        let mut found = self.registry.search(query);
        found.retain(|entry| names.contains(entry.name()));
        found
    }

    pub(crate) fn is_script(&self, name: &str) -> bool {
        self.script_tool.as_deref() == Some(name)
    }

    /// The script tool, if it is served.
    pub(crate) fn script(&self) -> Option<Entry> {
        self.get(self.script_tool.as_ref()?).ok()
    }

    /// The tool called `name`, if it is served.
    pub(crate) async fn find(&self, name: &str, context: &CallContext) -> Result<Entry, ToolError> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        self.host.before_call(name, context).await?;
        self.get(name)
    }

    /// Like `find`, but a tool that is listed needs nothing started.
    pub(crate) async fn find_listed(
        &self,
        name: &str,
        context: &CallContext,
    ) -> Result<Entry, ToolError> {
        match self.get(name) {
            Ok(entry) if self.refusal.is_none() => Ok(entry),
            _ => self.find(name, context).await,
        }
    }

    fn get(&self, name: &str) -> Result<Entry, ToolError> {
        let is_served = |entry: &Entry| {
            (self.toolsets.iter().any(|name| name == "all")
                && !self.registry.is_opt_in(entry.toolset()))
                || self.entries().iter().any(|served| served.name() == entry.name())
        };
        self.registry.get(name).ok().filter(is_served).ok_or_else(|| {
            ToolError::new(ErrorKind::NotFound, format!("unknown tool '{name}'"))
                .with_suggestion(name, self.entries().iter().map(Entry::name))
        })
    }

    pub(crate) async fn call(
        &self,
        entry: &Entry,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        if self.is_read_only && !self.is_script(entry.name()) {
            self.reading.check(entry, &arguments)?;
        }
        self.registry.call_checked(entry.name(), arguments, context).await
    }

    /// The MCP definition, with only the parameters that may be used.
    pub(crate) fn definition(&self, entry: &Entry) -> serde_json::Value {
        let mut definition = entry.definition(Dialect::Mcp);
        if self.is_read_only {
            self.reading.narrow(entry, &mut definition);
            if self.is_script(entry.name()) {
                definition["annotations"]["readOnlyHint"] = true.into();
            }
        }
        definition
    }

    /// A toolset that does not exist, or not yet, has no tools.
    fn entries(&self) -> Vec<Entry> {
        let resolve = |toolset: &String| self.registry.resolve(&[toolset]).unwrap_or_default();
        let mut entries: Vec<_> = self.toolsets.iter().flat_map(resolve).collect();
        entries.sort_by(|a, b| a.name().cmp(b.name()));
        entries.dedup_by(|a, b| a.name() == b.name());
        entries
    }
}
