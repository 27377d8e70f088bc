//! Variables, and their expansion in values.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

const MAX_NESTING: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Vars {
    pub(crate) values: BTreeMap<String, String>,
    /// The current folder, which is `${workspaceFolder}`.
    pub(crate) folder: PathBuf,
}

impl Vars {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The trimmed value, unless it is blank.
    pub(crate) fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub(crate) fn user_home(&self) -> Option<&str> {
        self.filled("HOME").or_else(|| self.filled("USERPROFILE"))
    }

    /// A word of a command. A lone `~` stays, since there it need not be a path.
    pub(crate) fn expand_word(&self, word: &str) -> String {
        match (word.strip_prefix("~/"), self.user_home()) {
            (Some(rest), Some(home)) => format!("{}/{rest}", home.trim_end_matches('/')),
            _ => word.to_owned(),
        }
    }

    pub(crate) fn expand_tilde(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), self.user_home()) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            (None, Some(home)) if path == "~" => home.into(),
            _ => path.into(),
        }
    }

    /// Replaces `${VAR}`, `${env:VAR}` and `${VAR:-default}`. Also gives the first name not set,
    /// whose place is left empty. A variable's value is never expanded again.
    pub(crate) fn expand(&self, text: &str) -> (String, Option<String>) {
        let (mut out, mut unset) = (String::new(), None);
        self.expand_into(text, 0, &mut out, &mut unset);
        (out, unset)
    }

    fn expand_into(
        &self,
        mut text: &str,
        depth: usize,
        out: &mut String,
        unset: &mut Option<String>,
    ) {
        while depth < MAX_NESTING
            && let Some((before, rest)) = text.split_once("${")
            && let Some(end) = closing_brace(rest)
        {
            out.push_str(before);
            let inside = &rest[..end];
            text = &rest[end + 1..];
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
            let name = name.trim();
            let name = name.strip_prefix("env:").unwrap_or(name).trim();
            match (self.get(name).or_else(|| self.editor_variable(name)), default) {
                (None | Some(""), Some(default)) => {
                    self.expand_into(default, depth + 1, out, unset)
                }
                (Some(value), _) => out.push_str(value),
                (None, None) if is_name(name) || name.starts_with("input:") => {
                    unset.get_or_insert_with(|| name.to_owned());
                }
                // Such as `${1}` or `${file%.txt}` in a script for `sh -c`.
                (None, None) => out.extend(["${", inside, "}"]),
            }
        }
        out.push_str(text);
    }

    fn editor_variable(&self, name: &str) -> Option<&str> {
        match name {
            "userHome" => self.user_home(),
            "workspaceFolder" => self.folder.to_str().filter(|folder| !folder.is_empty()),
            "workspaceFolderBasename" => self.folder.file_name()?.to_str(),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR),
            _ => None,
        }
    }
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1;
    text.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        open == 0
    })
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter))
}
