use std::path::{Path, PathBuf};

/// Why the configuration, or one part of it, cannot be used. No message holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: String,
    },
    /// A file cannot be edited, and is as it was.
    #[error("cannot change {}: {reason}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// Why not.
        reason: String,
    },
    /// A file is not valid YAML, JSON or TOML.
    #[error("{}, line {line}: {reason}", path.display())]
    #[non_exhaustive]
    Syntax {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
    /// A value holds bytes that are not text in the file's encoding.
    #[error("{}, line {line}: this cannot be decoded as UTF-8", path.display())]
    #[non_exhaustive]
    Encoding {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
    },
    /// Nothing says where the home is.
    #[error("cannot find the Hermes home: neither HERMES_HOME nor HOME is set")]
    NoHome,
    /// The chosen profile does not exist.
    #[error("there is no profile '{name}' in {}", folder.display())]
    #[non_exhaustive]
    UnknownProfile {
        /// The name that was asked for.
        name: String,
        /// The folder that holds the profiles.
        folder: PathBuf,
        /// The profiles that exist, `default` included.
        known: Vec<String>,
    },
    /// A setting names a variable that is not set.
    #[error("{key} needs the variable {variable}, which is not set")]
    #[non_exhaustive]
    UnsetVariable {
        /// The setting, such as `mcp_servers.docs.url`.
        key: String,
        /// The variable.
        variable: String,
    },
    /// A setting is missing, or has a value that cannot be used.
    #[error("{key} {reason}")]
    #[non_exhaustive]
    Invalid {
        /// The setting, such as `mcp_servers.docs.url`.
        key: String,
        /// What is wrong with it.
        reason: String,
        /// What to write instead.
        hint: String,
    },
}

impl Error {
    /// The way out, in one line.
    pub fn hint(&self) -> String {
        match self {
            Self::Read { .. } => "check the path, and that it is a text file you may read".into(),
            Self::Write { .. } => "the file is as it was; make the change in an editor".into(),
            Self::Syntax { path, .. }
                if path.extension().is_some_and(|end| end != "yaml" && end != "yml") =>
            {
                "look for a missing quote, comma or bracket on or before that line".into()
            }
            Self::Syntax { .. } => {
                "indent with spaces, and quote values that hold ': ' or ${...} or start with @ or *"
                    .into()
            }
            Self::Encoding { .. } => "save the file as UTF-8".into(),
            Self::NoHome => "set HERMES_HOME to the folder that holds config.yaml".into(),
            Self::UnknownProfile { known, .. } => {
                format!("choose one of: {}", known.join(", "))
            }
            Self::UnsetVariable { variable, .. } => format!(
                "set {variable} in the environment or in .env, or write ${{{variable}:-default}}"
            ),
            Self::Invalid { hint, .. } => hint.clone(),
        }
    }
}

pub(crate) fn unwritable(path: &Path, reason: impl ToString) -> Error {
    Error::Write { path: path.to_owned(), reason: reason.to_string() }
}
