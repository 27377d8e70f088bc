//! Rewrites other programs' variables as those that both we and Hermes Agent know.

use std::path::MAIN_SEPARATOR_STR;

use super::programs::Program;
use super::source::Source;
use crate::file;

impl Source<'_> {
    pub(super) fn rewrite(&self, text: &str, notes: &mut Vec<String>) -> String {
        let with_dollars = match self.is(Program::Opencode) {
            true => text
                .replace("${env:", "{env:")
                .replace("{env:", "${env:")
                .replace("{file:", "${file:"),
            false => text.to_owned(),
        };
        let (mut text, mut out) = (with_dollars.as_str(), String::new());
        while let Some((before, rest)) = text.split_once('$') {
            out.push_str(before);
            let word = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
            let (name, after) = rest.split_at(word.unwrap_or(rest.len()));
            text = if let Some(braced) = rest.strip_prefix('{') {
                let Some((inside, after)) = braced.split_once('}') else { return out + "$" + rest };
                out += &self.value_of(inside, notes).unwrap_or_else(|| format!("${{{inside}}}"));
                after
            } else if self.is(Program::Gemini) && crate::vars::is_name(name) {
                out += &self.reference(name);
                after
            } else {
                out.push('$');
                rest
            };
        }
        out + text
    }

    /// Gemini CLI and opencode start a server although a variable is not set.
    fn reference(&self, name: &str) -> String {
        let is_optional = self.is(Program::Gemini) || self.is(Program::Opencode);
        if is_optional { format!("${{{name}:-}}") } else { format!("${{{name}}}") }
    }

    /// `None` for a variable that stays as it is.
    fn value_of(&self, variable: &str, notes: &mut Vec<String>) -> Option<String> {
        let mut workspace = || {
            if self.project.is_none() {
                notes.push(format!("${{{variable}}} is taken to be the current folder"));
            }
            self.workspace()
        };
        match variable.split_once(':').unwrap_or((variable, "")) {
            ("userHome", "") => self.context.vars.user_home().map(String::from),
            ("pathSeparator" | "/", "") => Some(MAIN_SEPARATOR_STR.into()),
            ("workspaceFolder" | "workspaceRoot", _) => Some(workspace().to_string_lossy().into()),
            ("workspaceFolderBasename", "") => {
                Some(workspace().file_name()?.to_string_lossy().into())
            }
            ("env", name) if !name.is_empty() => Some(self.reference(name)),
            ("input", id) if !id.is_empty() => {
                let name = variable_name(id);
                notes.push(format!("nobody is asked for the input '{id}'; set {name} in .env"));
                Some(format!("${{{name}}}"))
            }
            ("file", path) if !path.is_empty() => {
                let content =
                    file::read_value(&self.context.vars.expand_tilde(path)).ok().flatten();
                let Some(content) = content else {
                    let name = variable_name(path.rsplit('/').next().unwrap_or(path));
                    notes.push(format!("{path} cannot be read; set {name} in .env instead"));
                    return Some(format!("${{{name}}}"));
                };
                self.context.redactor.add_secret(content.trim());
                notes.push(format!("what {path} holds now is copied in"));
                Some(content.trim().to_owned())
            }
            ("command" | "config", name) if !name.is_empty() => {
                notes.push(format!("${{{variable}}} has no meaning outside the editor"));
                None
            }
            (name, "") if self.is(Program::Gemini) && crate::vars::is_name(name) => {
                Some(self.reference(name))
            }
            _ => None,
        }
    }
}

fn variable_name(id: &str) -> String {
    let name = id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_").to_uppercase();
    if crate::vars::is_name(&name) { name } else { format!("INPUT_{name}") }
}
