use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::context::Context;
use crate::file::Text;
use crate::vars::Vars;
use crate::watch::Source;
use crate::{Error, Redactor, dotenv, file, home, import, yaml};

/// Says which configuration to read, and reads it.
#[derive(Clone)]
pub struct Loader {
    env: Vars,
    /// The variables that are not UTF-8, which can still name the home.
    not_unicode: BTreeMap<OsString, OsString>,
    profile: Option<String>,
    file: Option<PathBuf>,
}

impl Loader {
    /// A loader that sees `env` as the whole environment.
    pub fn new(env: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let values = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let env = Vars { values, folder: PathBuf::new() };
        Self { env, not_unicode: BTreeMap::new(), profile: None, file: None }
    }

    /// A loader with this process's environment and current folder.
    pub fn from_env() -> Self {
        let loader = Self::new(BTreeMap::<String, String>::new()).with_os_vars(std::env::vars_os());
        loader.with_current_dir(std::env::current_dir().unwrap_or_default())
    }

    /// Adds variables as the system gives them. One that is not UTF-8 can only name the home.
    #[must_use]
    pub fn with_os_vars(mut self, vars: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        for (name, value) in vars {
            match name.to_str().zip(value.to_str()) {
                Some((name, value)) => drop(self.env.values.insert(name.into(), value.into())),
                None => drop(self.not_unicode.insert(name, value)),
            }
        }
        self
    }

    /// The folder from which a relative [file](Self::with_file) or `HERMES_HOME` starts.
    #[must_use]
    pub fn with_current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.env.folder = folder.into();
        self
    }

    /// Reads this profile instead of the active one.
    #[must_use]
    pub fn with_profile(mut self, name: impl Into<String>) -> Self {
        self.profile = Some(name.into());
        self
    }

    /// Reads this file, which must exist, instead of the home's `config.yaml`. It may be the JSON
    /// or TOML file of another [`Program`](crate::Program).
    #[must_use]
    pub fn with_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.file = Some(path.into());
        self
    }

    /// The home of the chosen profile, without reading its configuration.
    pub fn home(&self) -> Result<PathBuf, Error> {
        home::find(&self.env, &self.not_unicode, self.profile.as_deref())
    }

    /// Reads `config.yaml` and `.env`. Neither has to exist.
    ///
    /// Only what spoils a whole file is an error here. A bad server entry fails in
    /// [`ServerEntry::config`](crate::ServerEntry::config).
    pub fn load(self) -> Result<Config, Error> {
        let home = self.home()?;
        self.load_in(home)
    }

    /// Reads only `.env`, as far as it can, for cleaning up while `config.yaml` is broken. The
    /// result has none of the user's restrictions, so run no tool under it.
    pub fn load_variables(mut self) -> Result<Config, Error> {
        let (home, redactor, mut warnings) = (self.home()?, Redactor::new(), Vec::new());
        for path in [home.join(".env"), self.managed().join(".env")] {
            let text = read_or_warn(&path, &mut warnings).unwrap_or_default();
            if let Err(error) = dotenv::apply(&text, &path, &mut self.env, &redactor, &mut warnings)
            {
                warnings.push(error.to_string());
            }
        }
        let path = self.path_in(&home);
        let root = yaml::parse("", &path)?;
        Config::new(root, Context { home, path, vars: self.env, redactor }, warnings)
    }

    pub(crate) fn load_in(self, home: PathBuf) -> Result<Config, Error> {
        let (path, managed) = (self.path_in(&home), self.managed());
        let managed_path = managed.join("config.yaml");
        let env_files = [home.join(".env"), managed.join(".env")];
        let files = [&path, &managed_path].into_iter().chain(&env_files).cloned().collect();
        let source = Source::new(&self, &home, files);
        let text = match file::read(&path)? {
            Some(text) => text,
            None if self.file.is_none() => Text::default(),
            None => return Err(file::missing(&path)),
        };
        let (mut vars, mut warnings) = (self.env, Vec::new());
        let managed_text = read_or_warn(&managed_path, &mut warnings);
        let redactor = Redactor::new();
        for path in env_files {
            let text = read_or_warn(&path, &mut warnings).unwrap_or_default();
            dotenv::apply(&text, &path, &mut vars, &redactor, &mut warnings)?;
        }
        // As in Hermes Agent the last block wins, which hides the first from whoever pasted one in.
        let blocks =
            text.content.lines().enumerate().filter(|(_, line)| line.starts_with("mcp_servers:"));
        warnings.extend(blocks.skip(1).map(|(index, _)| {
            format!(
                "{}, line {}: this mcp_servers replaces the one above; join the two",
                path.display(),
                index + 1
            )
        }));
        let context = Context { home, path, vars, redactor };
        let (mut root, left_out) = import::read_any(&text, &context)?;
        if let Some(text) = managed_text {
            root.overlay(text.parse(&managed_path, |text| yaml::parse(text, &managed_path))?);
        }
        let mut config = Config::new(root, context, warnings)?.with_notes(left_out);
        config.source = source;
        Ok(config)
    }

    /// Takes `yaml` as the text of `config.yaml`, with no `.env`. Needs no home.
    pub fn parse(self, yaml: &str) -> Result<Config, Error> {
        let home = self.home().unwrap_or_default();
        let path = self.path_in(&home);
        let root = yaml::parse(yaml, &path)?;
        let context = Context { home, path, vars: self.env, redactor: Redactor::new() };
        Config::new(root, context, Vec::new())
    }

    /// The folder of an administrator's files, which win over the user's.
    fn managed(&self) -> PathBuf {
        self.env.filled("HERMES_MANAGED_DIR").unwrap_or("/etc/hermes").into()
    }

    fn path_in(&self, home: &Path) -> PathBuf {
        self.file
            .as_ref()
            .map_or_else(|| home.join("config.yaml"), |file| self.env.folder.join(file))
    }
}

fn read_or_warn(path: &Path, warnings: &mut Vec<String>) -> Option<Text> {
    file::read(path).map_err(|error| warnings.push(error.to_string())).ok().flatten()
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("profile", &self.profile)
            .field("file", &self.file)
            .finish_non_exhaustive()
    }
}
