//! The surroundings of a configuration file.

use std::path::{Path, PathBuf};

use hermes_redact::Redactor;

use crate::node::Node;
use crate::vars::Vars;

/// What a value needs in order to be understood.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) home: PathBuf,
    pub(crate) path: PathBuf,
    pub(crate) vars: Vars,
    pub(crate) redactor: Redactor,
}

impl Context {
    /// Expands `~`, and starts a relative path at the configuration's folder.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(self.vars.expand_tilde(path))
    }

    /// Tells the redactor of every secret in `node`, whether or not its section is ours.
    pub(crate) fn learn_secrets(&self, key: &str, node: &Node) {
        match node {
            Node::Scalar { text, .. } => self.redactor.add_setting(key, &self.vars.expand(text).0),
            Node::Map(entries) => {
                entries.iter().for_each(|(key, node)| self.learn_secrets(key, node))
            }
            Node::List(items) => items.iter().for_each(|item| self.learn_secrets("", item)),
        }
    }
}
