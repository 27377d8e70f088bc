//! The listed name of every tool, derived from the toolsets as a whole so that it cannot depend on
//! the order of registration.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::names::{MAX_NAME_LENGTH, hashed_name, portable_name};
use crate::{Dialect, Tool, ToolSpec};

/// A tool as the registry lists it.
#[derive(Clone)]
pub struct Entry {
    name: Arc<str>,
    toolset: Arc<str>,
    tool: Arc<dyn Tool>,
}

impl Entry {
    /// The name to call. It is the portable form of the tool's own, with a hash at the end if that
    /// is over 64 characters or another tool wants it too.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The toolset that the tool was registered in.
    pub fn toolset(&self) -> &str {
        &self.toolset
    }

    /// The tool.
    pub fn tool(&self) -> &Arc<dyn Tool> {
        &self.tool
    }

    /// The tool's description and parameters.
    pub fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    /// The definition to send to a model.
    pub fn definition(&self, dialect: Dialect) -> Value {
        let spec = self.spec();
        let schema = spec.parameters().to_dialect(dialect);
        let mut definition = json!({"name": self.name(), "description": spec.description()});
        match dialect {
            Dialect::OpenAi => {
                definition["parameters"] = schema;
                let mut wrapper = json!({"type": "function"});
                wrapper["function"] = definition;
                return wrapper;
            }
            Dialect::Anthropic => definition["input_schema"] = schema,
            // Gemini refuses an object without properties.
            Dialect::Gemini if schema.get("properties").is_none() => {}
            Dialect::Gemini => definition["parameters"] = schema,
            Dialect::Mcp => {
                definition["inputSchema"] = schema;
                for (key, value) in spec.metadata() {
                    definition[key] = value.clone();
                }
            }
        }
        definition
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &self.name)
            .field("toolset", &self.toolset)
            .finish_non_exhaustive()
    }
}

/// Toolset name to its tools, by their own names.
pub(crate) type Toolsets = BTreeMap<Arc<str>, BTreeMap<String, Arc<dyn Tool>>>;

pub(crate) struct Index {
    /// Sorted by name.
    pub(crate) entries: Vec<Entry>,
    /// Further accepted names. `None` marks one that several tools claim.
    aliases: HashMap<String, Option<usize>>,
}

impl Index {
    pub(crate) fn build(toolsets: &Toolsets) -> Self {
        let all = || {
            toolsets
                .iter()
                .flat_map(|(set, tools)| tools.iter().map(move |(name, tool)| (set, name, tool)))
        };
        let hashed = |toolset: &str, name: &str| hashed_name(name, &format!("{toolset}\0{name}"));
        let mut claims = HashMap::<String, usize>::new();
        for (toolset, name, _) in all() {
            *claims.entry(portable_name(name)).or_default() += 1;
            *claims.entry(hashed(toolset, name)).or_default() += 1;
        }
        let mut entries: Vec<_> = all()
            .map(|(toolset, name, tool)| {
                let plain = portable_name(name);
                let fits = plain.len() <= MAX_NAME_LENGTH && claims[&plain] == 1;
                let name = if fits { plain } else { hashed(toolset, name) };
                Entry { name: name.into(), toolset: toolset.clone(), tool: tool.clone() }
            })
            .collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));

        let mut aliases = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            let spec = entry.spec();
            // The hashed name keeps working while the tool that it collided with is away.
            let own = [hashed(&entry.toolset, spec.name()), spec.name().to_owned()];
            for alias in own.into_iter().chain(spec.aliases().iter().cloned()) {
                let claim = aliases.entry(alias).or_insert(Some(position));
                *claim = claim.filter(|claimant| *claimant == position);
            }
        }
        Self { entries, aliases }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Entry> {
        let listed = self.entries.binary_search_by(|entry| entry.name().cmp(name)).ok();
        listed.or_else(|| *self.aliases.get(name)?).map(|position| &self.entries[position])
    }
}
