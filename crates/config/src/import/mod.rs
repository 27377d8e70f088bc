//! Other programs' MCP servers, in our terms.

mod fields;
mod formats;
mod programs;
mod translate;
mod variables;

use std::path::{Path, PathBuf};

pub(crate) use formats::Format;
pub use programs::Program;

use crate::config::Context;
use crate::node::Node;
use crate::{Config, Draft, Error, file, server};

/// The servers of another program's file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Import {
    /// Each server that could be translated, with its own notes.
    pub servers: Vec<Draft>,
    /// What was left out altogether.
    pub notes: Vec<String>,
}

impl Config {
    /// Reads and translates the file at `path`. Without a `program`, its name and keys decide.
    pub fn import(&self, path: &Path, program: Option<Program>) -> Result<Import, Error> {
        let path = self.context.folder.join(path);
        let missing = || Error::Read { path: path.clone(), reason: "there is no such file".into() };
        let text = file::read(&path)?.ok_or_else(missing)?;
        let format = Format::of(&path, &text);
        let root = format.parse(&text, &path)?;
        let mut import = Source::new(&self.context, &path, &root, program).read(&root, format);
        for draft in &mut import.servers {
            self.context.learn_secrets("", &draft.entry);
            draft.notes.extend(translate::caveats(&draft.entry));
        }
        Ok(import)
    }
}

/// The settings in `text`, and what had to be left out if they are another program's.
pub(crate) fn read_any(text: &str, context: &Context) -> Result<(Node, Import), Error> {
    let format = Format::of(&context.path, text);
    let root = format.parse(text, &context.path)?;
    let is_foreign = match format {
        Format::Yaml => false,
        Format::Json => {
            let is_theirs =
                |key: &String| ["mcpServers", "servers", "mcp", "projects"].contains(&&**key);
            !is_ours(&root) && root.entries().iter().any(|(key, _)| is_theirs(key))
        }
        Format::Toml => true,
    };
    if !is_foreign {
        return Ok((root, Import::default()));
    }
    // Their other settings, such as `model`, mean other things than ours.
    let import = Source::new(context, &context.path, &root, None).read(&root, format);
    let servers = import.servers.iter().map(|draft| (draft.name.clone(), draft.entry.clone()));
    Ok((Node::section(vec![("mcp_servers", Node::Map(servers.collect()))]), import))
}

fn is_ours(root: &Node) -> bool {
    root.entries().iter().any(|(key, _)| key == "mcp_servers")
}

/// Gemini CLI switches servers off in lists beside them.
fn is_switched_off(root: &Node, server: &str) -> bool {
    let lists = |key| match root.get("mcp")?.get(key)? {
        Node::List(names) => Some(names.iter().any(|name| name.as_text() == Some(server))),
        _ => None,
    };
    lists("excluded") == Some(true) || lists("allowed") == Some(false)
}

/// What the values in one file refer to.
struct Source<'a> {
    context: &'a Context,
    is_gemini: bool,
    /// The project that the file belongs to, unless it is the user's own.
    project: Option<PathBuf>,
}

impl<'a> Source<'a> {
    fn new(context: &'a Context, path: &Path, root: &Node, program: Option<Program>) -> Self {
        let folder =
            path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let is_hidden =
            [".vscode", ".cursor", ".gemini", ".codex"].iter().any(|name| folder.ends_with(name));
        let project = match is_hidden {
            true => folder.parent().map(Path::to_owned),
            false => path.ends_with(".mcp.json").then_some(folder),
        };
        let home = context.vars.user_home().and_then(|home| Path::new(home).canonicalize().ok());
        let is_gemini = program
            .map_or_else(|| programs::looks_like_gemini(path, root), |it| it == Program::Gemini);
        Self {
            context,
            is_gemini,
            project: project.filter(|project| Some(project) != home.as_ref()),
        }
    }

    fn workspace(&self) -> &Path {
        self.project.as_ref().unwrap_or(&self.context.folder)
    }

    fn read(&self, root: &Node, format: Format) -> Import {
        let mut import = Import::default();
        let section = server::container(root).iter().try_fold(root, |node, key| node.get(key));
        let mut entries: Vec<_> = section.map(Node::entries).unwrap_or_default().iter().collect();
        // Claude Code keeps each project's servers in the user's file, and they win there.
        for (folder, project) in root.get("projects").map(Node::entries).unwrap_or_default() {
            let servers = project.get("mcpServers").map(Node::entries).unwrap_or_default();
            if Path::new(folder) == self.context.folder {
                entries.retain(|(name, _)| servers.iter().all(|(other, _)| other != name));
                entries.extend(servers);
            } else if !servers.is_empty() {
                import
                    .notes
                    .push(format!("the servers of the project {folder} apply only in that folder"));
            }
        }
        let is_native = format != Format::Toml && is_ours(root);
        for (name, entry) in entries {
            let draft = match is_native {
                true => Ok(Draft { name: name.clone(), entry: entry.clone(), notes: Vec::new() }),
                false => translate::server(self, name, entry, is_switched_off(root, name)),
            };
            match draft {
                Ok(draft) => import.servers.push(draft),
                Err(reason) => import.notes.push(format!("'{name}' is left out: {reason}")),
            }
        }
        import
    }
}
