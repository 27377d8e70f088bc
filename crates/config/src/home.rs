//! Finds the Hermes home, by the same rules as Hermes Agent.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::vars::Vars;
use crate::{Error, file};

/// The folder of the chosen profile.
pub(crate) fn find(
    env: &Vars,
    not_unicode: &BTreeMap<OsString, OsString>,
    profile: Option<&str>,
) -> Result<PathBuf, Error> {
    let path = |name: &str| {
        let text = env.filled(name).map(|text| env.expand_tilde(text));
        text.or_else(|| not_unicode.get(OsStr::new(name)).map(PathBuf::from))
    };
    let home = match (
        path("HERMES_HOME"),
        path("LOCALAPPDATA"),
        path("HOME").or_else(|| path("USERPROFILE")),
    ) {
        (Some(home), ..) => env.folder.join(home),
        (_, Some(data), _) if cfg!(windows) => data.join("hermes"),
        (.., Some(user)) => user.join(".hermes"),
        _ => return Err(Error::NoHome),
    };
    let root = root(&home);
    match profile {
        Some(name) => profile_home(root, name),
        None if root != home => Ok(home),
        None => match file::read_value(&root.join("active_profile"))? {
            Some(name) if !name.trim().is_empty() => profile_home(root, &name),
            _ => Ok(home),
        },
    }
}

/// The home of the default profile, given that of any.
pub(crate) fn root(home: &Path) -> &Path {
    home.parent()
        .filter(|parent| parent.ends_with("profiles"))
        .and_then(Path::parent)
        .unwrap_or(home)
}

fn profile_home(root: &Path, name: &str) -> Result<PathBuf, Error> {
    let name = name.trim().to_ascii_lowercase();
    if name == "default" {
        return Ok(root.to_owned());
    }
    let folder = root.join("profiles");
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if plain && !name.is_empty() && folder.join(&name).is_dir() {
        return Ok(folder.join(name));
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut known: Vec<String> = entries
        .filter(|entry| entry.path().is_dir())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    known.sort();
    known.insert(0, "default".into());
    Err(Error::UnknownProfile { name, folder, known })
}
