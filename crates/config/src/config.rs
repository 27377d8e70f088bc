use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::browser::{self, BrowserConfig};
use crate::context::Context;
use crate::import::{self, Import, Program};
use crate::node::Node;
use crate::toolsets::Toolsets;
use crate::watch::Source;
use crate::{Error, Redactor, Section, ServerEntry, home, server};

/// A user's configuration, made by a [`Loader`](crate::Loader).
#[derive(Clone)]
pub struct Config {
    root: Node,
    pub(crate) context: Context,
    servers: Vec<ServerEntry>,
    toolsets: Toolsets,
    warnings: Vec<String>,
    pub(crate) source: Option<Source>,
}

impl Config {
    pub(crate) fn new(
        root: Node,
        context: Context,
        mut warnings: Vec<String>,
    ) -> Result<Self, Error> {
        for (name, value) in &context.vars.values {
            context.redactor.add_setting(name, value);
        }
        context.learn_secrets("", &root);
        let section = Section::root(&root, &context);
        let mut servers = server::read_all(&section, &mut warnings);
        let toolsets = Toolsets::read(&section)?;
        toolsets.switch_off(&mut servers);
        warnings.extend(toolsets.warnings(&servers));
        Ok(Self { root, context, servers, toolsets, warnings, source: None })
    }

    /// Adds what translating another program's file had to leave out.
    pub(crate) fn with_notes(mut self, import: Import) -> Self {
        self.warnings.extend(import.notes);
        let mut notes: BTreeMap<_, _> =
            import.servers.into_iter().map(|draft| (draft.name, draft.notes)).collect();
        for entry in &mut self.servers {
            let name = entry.name().to_owned();
            let own = notes.remove(&name).unwrap_or_default();
            entry.warnings.extend(own.iter().map(|note| format!("{name}: {note}")));
        }
        self
    }

    /// The home of the chosen profile.
    pub fn home(&self) -> &Path {
        &self.context.home
    }

    /// The home of the default profile, which is [`home`](Self::home) unless another is chosen.
    pub fn root_home(&self) -> &Path {
        home::root(self.home())
    }

    /// The folder for our own state. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.home().join("hermes-tools")
    }

    /// The configuration file. It may not exist.
    pub fn path(&self) -> &Path {
        &self.context.path
    }

    /// The [folder](crate::Loader::with_current_dir) that the user is in. Empty if none was given.
    pub fn current_dir(&self) -> &Path {
        &self.context.vars.folder
    }

    /// A variable from `.env`, or else from the environment.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.context.vars.get(name)
    }

    /// The environment with `.env` laid over it.
    pub fn vars(&self) -> &BTreeMap<String, String> {
        &self.context.vars.values
    }

    /// What is wrong with the files as a whole. Each server has [its own](ServerEntry::warnings).
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A redactor that knows the secrets of the configuration, `.env` and the environment.
    pub fn redactor(&self) -> &Redactor {
        &self.context.redactor
    }

    /// Every MCP server in the order of the file, disabled and broken ones too.
    pub fn servers(&self) -> &[ServerEntry] {
        &self.servers
    }

    /// The MCP server with exactly this name.
    pub fn server(&self, name: &str) -> Option<&ServerEntry> {
        self.servers.iter().find(|entry| entry.name() == name)
    }

    /// The browser's settings. This reads the blocklist's files.
    pub fn browser(&self) -> BrowserConfig {
        browser::read(&self.section("browser"), &self.section("security"))
    }

    /// The limits of a script.
    pub fn script(&self) -> Result<crate::ScriptConfig, Error> {
        crate::script::read(&self.root())
    }

    /// Whether the record of calls is to have their arguments: `log.arguments`.
    pub fn logs_arguments(&self) -> Result<bool, Error> {
        let root = self.root().apart();
        let flag = root.section("log").flag("arguments");
        root.problems().into_iter().next().map_or(Ok(flag.unwrap_or(false)), Err)
    }

    /// The setting that switches off a toolset that is no server's, such as `browser`, if one does.
    pub fn toolset_disabled_by(&self, toolset: &str) -> Option<&'static str> {
        self.toolsets.disabled_by(toolset)
    }

    /// `text` with its variables expanded, as in a setting. `key` names it in the error.
    pub fn expand(&self, key: &str, text: &str) -> Result<String, Error> {
        match self.context.vars.expand(text) {
            (text, None) => Ok(text),
            (_, Some(variable)) => Err(Error::UnsetVariable { key: key.to_owned(), variable }),
        }
    }

    /// `word` with the user's home folder for a leading `~/`, as in a server's `args`.
    pub fn expand_tilde(&self, word: &str) -> String {
        self.context.vars.expand_word(word)
    }

    /// Reads and translates the file at `path`. Without a `program`, its name and keys decide.
    pub fn import(&self, path: &Path, program: Option<Program>) -> Result<Import, Error> {
        import::read_file(&self.context, path, program)
    }

    /// A top-level section, such as `browser`. One that is missing reads as empty.
    pub fn section(&self, name: &str) -> Section<'_> {
        self.root().section(name)
    }

    pub(crate) fn root(&self) -> Section<'_> {
        Section::root(&self.root, &self.context)
    }
}

impl Program {
    /// Those of the user's own files for this program that exist. A project's are not among them.
    pub fn files(self, config: &Config) -> Vec<PathBuf> {
        self.user_files(&config.context.vars)
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("path", &self.path())
            .field("servers", &self.servers)
            .finish_non_exhaustive()
    }
}
