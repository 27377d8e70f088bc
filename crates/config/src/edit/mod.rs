//! Adding and removing servers, with every other byte of the file left as it is.

mod disk;
mod outline;
mod splice;

use std::path::Path;

use crate::draft::Draft;
use crate::error::unwritable;
use crate::format::Format;
use crate::node::{NULL, Node};
use crate::{Config, Error, ServerEntry, file, server, yaml};

/// What adding one server comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The name was free.
    Added,
    /// An entry of that name gave way.
    Replaced,
    /// The same entry is there already.
    Unchanged,
    /// Another entry has that name, and stays.
    Conflict,
}

impl Config {
    /// `draft` as it would be read once saved.
    pub fn preview(&self, draft: &Draft) -> ServerEntry {
        let section = self.section("mcp_servers");
        server::read_entry(draft.name(), &section.child(draft.name(), &draft.entry).apart())
    }

    /// Saves `drafts` to [the file](Self::path) as it is now, in one step, and says what became of
    /// each. An entry of the same name gives way only with `replace`. `self` does not change.
    pub fn add_servers(&self, drafts: &[Draft], replace: bool) -> Result<Vec<Change>, Error> {
        disk::change(self.path(), |text| Document { text, path: self.path() }.add(drafts, replace))
    }

    /// What [`add_servers`](Self::add_servers) would give. Nothing is written.
    pub fn plan_servers(&self, drafts: &[Draft], replace: bool) -> Result<Vec<Change>, Error> {
        let text = &mut file::read(self.path())?.unwrap_or_default().content;
        Document { text, path: self.path() }.add(drafts, replace)
    }

    /// Takes a server out of [the file](Self::path), and says whether it was there.
    pub fn remove_server(&self, name: &str) -> Result<bool, Error> {
        disk::change(self.path(), |text| Document { text, path: self.path() }.remove(name))
    }
}

struct Document<'a> {
    text: &'a mut String,
    path: &'a Path,
}

impl Document<'_> {
    fn add(&mut self, drafts: &[Draft], replace: bool) -> Result<Vec<Change>, Error> {
        let mut root = self.read()?;
        let mut keys = server::container(&root);
        // A new section in JSON is spelt as the programs that use JSON read it.
        if root.entry(&keys[0]).is_none()
            && matches!(Format::of(self.path, self.text), Format::Json)
        {
            keys = vec!["mcpServers".into()];
        }
        let mut changes = Vec::new();
        for draft in drafts {
            let servers = self.servers(&mut root, &keys)?;
            let change = match servers.iter().find(|(name, _)| name == draft.name()) {
                None => Change::Added,
                Some((_, entry)) if entry.means(&draft.entry) => Change::Unchanged,
                Some((_, entry)) if replace || entry.is_null() => Change::Replaced,
                Some(_) => Change::Conflict,
            };
            if matches!(change, Change::Added | Change::Replaced) {
                servers.retain(|(name, _)| name != draft.name());
                servers.push((draft.name().to_owned(), draft.entry.clone()));
                let done = splice::set(self.text, &keys, draft.name(), &draft.entry);
                done.ok_or_else(|| self.would_change_more())?;
            }
            changes.push(change);
        }
        self.verify(&root).map(|()| changes)
    }

    fn remove(&mut self, name: &str) -> Result<bool, Error> {
        let mut root = self.read()?;
        let mut projects = root.get("projects").into_iter().flat_map(Node::entries);
        if projects.any(|(_, project)| {
            project
                .get("mcpServers")
                .is_some_and(|servers| servers.entries().iter().any(|(other, _)| other == name))
        }) {
            return Err(unwritable(
                self.path,
                "a project in it has this server; remove it with Claude Code",
            ));
        }
        let keys = server::container(&root);
        let servers = self.servers(&mut root, &keys)?;
        if servers.extract_if(.., |(other, _)| other == name).count() == 0 {
            return Ok(false);
        }
        splice::remove(self.text, &keys, name).ok_or_else(|| self.would_change_more())?;
        self.verify(&root).map(|()| true)
    }

    fn read(&self) -> Result<Node, Error> {
        let (text, refusal) =
            (file::tidy(self.text), "only YAML and JSON without comments can be edited");
        // The edit finds its place with the YAML parser, which takes a JSON comment for part of a key.
        let as_yaml = yaml::parse(&text, self.path);
        match Format::of(self.path, &text) {
            Format::Yaml => as_yaml,
            Format::Json => {
                let root = Format::Json.parse(&text, self.path)?;
                as_yaml
                    .ok()
                    .filter(|same| same.means(&root))
                    .ok_or_else(|| unwritable(self.path, refusal))
            }
            Format::Toml => Err(unwritable(self.path, refusal)),
        }
    }

    /// The entries under `keys`, which are created if they are missing.
    fn servers<'n>(
        &self,
        node: &'n mut Node,
        keys: &[String],
    ) -> Result<&'n mut Vec<(String, Node)>, Error> {
        if node.is_blank() {
            *node = Node::Map(Vec::new());
        }
        let Node::Map(entries) = node else {
            return Err(unwritable(self.path, "its servers are not sections under their names"));
        };
        let Some((key, rest)) = keys.split_first() else { return Ok(entries) };
        let index = entries.iter().position(|(name, _)| name == key).unwrap_or(entries.len());
        if index == entries.len() {
            entries.push((key.clone(), NULL.clone()));
        }
        self.servers(&mut entries[index].1, rest)
    }

    /// The edit was made on the text; this checks it against the same edit on the meaning.
    fn verify(&self, expected: &Node) -> Result<(), Error> {
        match self.read() {
            Ok(root) if root.means(expected) => Ok(()),
            _ => Err(self.would_change_more()),
        }
    }

    fn would_change_more(&self) -> Error {
        unwritable(self.path, "other settings would change too, such as those sharing an anchor")
    }
}
