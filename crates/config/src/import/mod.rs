//! Other programs' MCP servers, in our terms.

mod fields;
mod programs;
mod selection;
mod source;
mod switches;
mod translate;
mod variables;

use std::path::{Path, PathBuf};

pub use programs::Program;
use source::Source;
use switches::Switches;

use crate::context::Context;
use crate::file::Text;
use crate::format::Format;
use crate::node::Node;
use crate::toolsets::Toolsets;
use crate::{Draft, Error, Section, file, server};

/// The servers of another program's file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Import {
    /// Each server that could be translated, with its own notes.
    pub servers: Vec<Draft>,
    /// What was left out altogether.
    pub notes: Vec<String>,
    /// A file of that program's, such as a database, which may switch servers or tools off, and
    /// which we cannot read. The user then has to say which servers they want.
    pub unread_switches: Option<PathBuf>,
}

/// Reads and translates the file at `path`. Without a `program`, its name and keys decide.
pub(crate) fn read_file(
    context: &Context,
    path: &Path,
    program: Option<Program>,
) -> Result<Import, Error> {
    let path = context.vars.folder.join(path);
    let text = file::read(&path)?.ok_or_else(|| file::missing(&path))?;
    let format = Format::of(&path, &text.content);
    let root = text.parse(&path, |text| format.parse(text, &path))?;
    let source = Source::new(context, &path, &root, program);
    let mut import = read_servers(&source, &path, &root, format)?;
    import.unread_switches = programs::unread_switches(source.program, &path, &context.vars);
    for draft in &mut import.servers {
        context.learn_secrets("", &draft.entry);
        draft.notes.extend(translate::caveats(&draft.entry));
    }
    Ok(import)
}

/// The settings in `text`, and what had to be left out if they are another program's.
pub(crate) fn read_any(text: &Text, context: &Context) -> Result<(Node, Import), Error> {
    let format = Format::of(&context.path, &text.content);
    let root = text.parse(&context.path, |text| format.parse(text, &context.path))?;
    let is_foreign = match format {
        Format::Yaml => false,
        Format::Json => {
            let is_theirs = |key: &String| {
                ["mcpServers", "servers", "mcp", "projects", "context_servers"].contains(&&**key)
            };
            !is_ours(&root)
                && (root.entries().iter().any(|(key, _)| is_theirs(key))
                    || programs::has_servers_only(&root))
        }
        Format::Toml => true,
    };
    if !is_foreign {
        return Ok((root, Import::default()));
    }
    // Their other settings, such as `model`, mean other things than ours.
    let import = read_servers(
        &Source::new(context, &context.path, &root, None),
        &context.path,
        &root,
        format,
    )?;
    let servers = import.servers.iter().map(|draft| (draft.name.clone(), draft.entry.clone()));
    Ok((Node::section(vec![("mcp_servers", Node::Map(servers.collect()))]), import))
}

fn is_ours(root: &Node) -> bool {
    root.entries().iter().any(|(key, _)| key == "mcp_servers")
}

/// The section that holds the servers under their names.
fn servers_of(root: &Node) -> Option<&Node> {
    let standard = server::container(root).iter().try_fold(root, |node, key| node.get(key));
    let zed = || root.get("context_servers");
    // opencode keeps them right under `mcp`, and a plugin of Claude Code at the top.
    let bare =
        || root.get("mcp").into_iter().chain([root]).find(|node| programs::has_servers_only(node));
    standard.or_else(zed).or_else(bare)
}

fn read_servers(
    source: &Source<'_>,
    path: &Path,
    root: &Node,
    format: Format,
) -> Result<Import, Error> {
    let mut import = Import::default();
    let (section, switches) = (servers_of(root), Switches::read(source, path, root)?);
    let mut entries: Vec<_> = section.map(Node::entries).unwrap_or_default().iter().collect();
    // Claude Code keeps each project's servers in the user's file, and they win there.
    for (folder, project) in root.get("projects").map(Node::entries).unwrap_or_default() {
        let servers = project.get("mcpServers").map(Node::entries).unwrap_or_default();
        if Path::new(folder) == source.context.vars.folder {
            entries.retain(|(name, _)| servers.iter().all(|(other, _)| other != name));
            entries.extend(servers);
        } else if !servers.is_empty() {
            import
                .notes
                .push(format!("the servers of the project {folder} apply only in that folder"));
        }
    }
    let is_native = format != Format::Toml && is_ours(root);
    let names: Vec<_> = entries.iter().map(|(name, _)| name.as_str()).collect();
    let toolsets =
        is_native.then(|| Toolsets::read(&Section::root(root, source.context))).transpose()?;
    for (name, entry) in entries.into_iter().filter(|(name, _)| name != "$schema") {
        let draft = match &toolsets {
            Some(toolsets) => {
                let mut entry = entry.clone();
                if toolsets.server_disabled_by(name, &names).is_some() {
                    entry.overlay(Node::section(vec![("enabled", Node::bare(false))]));
                }
                Ok(Draft { name: name.clone(), entry, notes: Vec::new() })
            }
            None => translate::server(source, name, entry, switches.of(name, entry)),
        };
        match draft {
            Ok(draft) => import.servers.push(draft),
            Err(reason) => import.notes.push(format!("'{name}' is left out: {reason}")),
        }
    }
    Ok(import)
}
