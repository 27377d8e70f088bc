//! The file that is being imported.

use std::path::{Path, PathBuf};

use super::programs::{self, Program};
use crate::context::Context;
use crate::node::Node;

/// What the values in one file refer to.
pub(super) struct Source<'a> {
    pub(super) context: &'a Context,
    pub(super) program: Option<Program>,
    /// The project that the file belongs to, unless it is the user's own.
    pub(super) project: Option<PathBuf>,
}

impl<'a> Source<'a> {
    pub(super) fn new(
        context: &'a Context,
        path: &Path,
        root: &Node,
        program: Option<Program>,
    ) -> Self {
        let folder =
            path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let is_hidden = [".vscode", ".cursor", ".gemini", ".codex", ".zed"]
            .iter()
            .any(|name| folder.ends_with(name));
        let project = match is_hidden {
            true => folder.parent().map(Path::to_owned),
            false => [".mcp.json", "opencode.json", "opencode.jsonc"]
                .iter()
                .any(|name| path.ends_with(name))
                .then(|| folder.clone())
                .filter(|folder| !folder.ends_with("opencode")),
        };
        let home = context.vars.user_home().and_then(|home| Path::new(home).canonicalize().ok());
        Self {
            context,
            program: program.or_else(|| programs::author(path, root)),
            project: project.filter(|project| Some(project) != home.as_ref()),
        }
    }

    pub(super) fn workspace(&self) -> &Path {
        self.project.as_ref().unwrap_or(&self.context.vars.folder)
    }

    pub(super) fn is_workspace(&self, folder: &Path) -> bool {
        folder == self.workspace()
            || folder.canonicalize().is_ok_and(|real| real == self.workspace())
    }

    pub(super) fn is(&self, program: Program) -> bool {
        self.program == Some(program)
    }
}
