//! The list of tools and toolsets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use crate::index::{Index, Toolsets};
use crate::{Entry, ErrorKind, Tool, ToolError};

/// Tools by name and toolset. Clones share one list, and no lock is held while a tool runs.
#[derive(Clone, Default)]
pub struct Registry {
    state: Arc<Mutex<State>>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    toolsets: Toolsets,
    /// Also holds aliases: an alias is a toolset that only includes another.
    includes: BTreeMap<String, BTreeSet<String>>,
    /// The toolsets that `all` leaves out.
    opt_in: BTreeSet<String>,
    /// Built on first use after a change, so that many changes in a row stay cheap.
    index: Option<Arc<Index>>,
}

impl State {
    fn index(&mut self) -> Arc<Index> {
        self.index.get_or_insert_with(|| Arc::new(Index::build(&self.toolsets))).clone()
    }

    /// `names` and every toolset that they include. Cycles are harmless.
    fn expand(&self, names: &[&str]) -> Result<BTreeSet<String>, ToolError> {
        let known = || {
            self.toolsets.keys().map(|name| &**name).chain(self.includes.keys().map(String::as_str))
        };
        let mut waiting = Vec::new();
        for &name in names {
            match name {
                "all" | "*" => waiting.extend(known().filter(|name| !self.opt_in.contains(*name))),
                _ if known().any(|known| known == name) => waiting.push(name),
                _ => return Err(not_found("toolset", name, known())),
            }
        }
        let mut reached = BTreeSet::new();
        while let Some(name) = waiting.pop() {
            if reached.insert(name.to_owned()) {
                waiting.extend(self.includes.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        Ok(reached)
    }
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `tool` to `toolset`, in place of any tool of the same name there. A namesake in another
    /// toolset stays, and both are then listed with a hash.
    pub fn register(&self, toolset: &str, tool: Arc<dyn Tool>) {
        let name = tool.spec().name().to_owned();
        self.change(|state| state.toolsets.entry(toolset.into()).or_default().insert(name, tool));
    }

    /// Removes the tool listed as `name`, and says whether there was one.
    pub fn deregister(&self, name: &str) -> bool {
        let Ok(entry) = self.get(name) else { return false };
        self.change(|state| state.toolsets.get_mut(entry.toolset())?.remove(entry.spec().name()))
            .is_some()
    }

    /// Makes `tools` the whole content of `toolset`, in one step.
    pub fn replace_toolset(&self, toolset: &str, tools: impl IntoIterator<Item = Arc<dyn Tool>>) {
        let tools = tools.into_iter().map(|tool| (tool.spec().name().to_owned(), tool)).collect();
        self.change(|state| state.toolsets.insert(toolset.into(), tools));
    }

    /// Makes `toolset` resolve to the tools of `included` as well as its own.
    pub fn include(&self, toolset: &str, included: &str) {
        self.state().includes.entry(toolset.into()).or_default().insert(included.into());
    }

    /// Accepts `alias` for `toolset`, unless it is already the name of a toolset.
    pub fn alias(&self, alias: &str, toolset: &str) {
        if !self.state().toolsets.contains_key(alias) {
            self.include(alias, toolset);
        }
    }

    /// Leaves `toolset` out of `all` and of [`list`](Self::list), so that only its name brings it.
    pub fn make_opt_in(&self, toolset: &str) {
        self.state().opt_in.insert(toolset.into());
    }

    /// Whether `toolset` is [opt-in](Self::make_opt_in).
    pub fn is_opt_in(&self, toolset: &str) -> bool {
        self.state().opt_in.contains(toolset)
    }

    /// Every tool that is not opt-in, sorted by name.
    pub fn list(&self) -> Vec<Entry> {
        let mut state = self.state();
        let mut entries = state.index().entries.clone();
        entries.retain(|entry| !state.opt_in.contains(entry.toolset()));
        entries
    }

    /// The names of the toolsets that hold tools of their own, or have held them.
    pub fn toolsets(&self) -> Vec<String> {
        self.state().toolsets.keys().map(ToString::to_string).collect()
    }

    /// The tools of `toolsets`, sorted by name. Each is a toolset, an alias, or `all`.
    pub fn resolve(&self, toolsets: &[&str]) -> Result<Vec<Entry>, ToolError> {
        let mut state = self.state();
        let wanted = state.expand(toolsets)?;
        Ok(state
            .index()
            .entries
            .iter()
            .filter(|entry| wanted.contains(entry.toolset()))
            .cloned()
            .collect())
    }

    /// The tool with this name or alias. The error suggests a similar name.
    pub fn get(&self, name: &str) -> Result<Entry, ToolError> {
        let index = self.index();
        index
            .get(name)
            .cloned()
            .ok_or_else(|| not_found("tool", name, index.entries.iter().map(Entry::name)))
    }

    /// The tools that match any word of `query`, best first.
    pub fn search(&self, query: &str) -> Vec<Entry> {
        crate::search::rank(&self.index().entries, query)
    }

    /// Follows changes to the list from now on.
    pub fn changes(&self) -> Changes {
        Changes(self.changes.subscribe())
    }

    fn index(&self) -> Arc<Index> {
        self.state().index()
    }

    /// What `edit` returns is dropped outside the lock, since dropping a tool runs its code.
    fn change<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        let result = edit(&mut state);
        let outdated = state.index.take();
        drop(state);
        drop(outdated);
        self.changes.send_replace(());
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("toolsets", &self.toolsets()).finish_non_exhaustive()
    }
}

/// Notice of changes to a [`Registry`]. Changes that come in a burst count as one.
#[derive(Debug)]
pub struct Changes(watch::Receiver<()>);

impl Changes {
    /// Waits for a change that has not been seen. Gives `false` once the registry is gone.
    pub async fn next(&mut self) -> bool {
        self.0.changed().await.is_ok()
    }
}

fn not_found<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> ToolError {
    ToolError::new(ErrorKind::NotFound, format!("unknown {what} '{name}'"))
        .with_suggestion(name, known)
}
