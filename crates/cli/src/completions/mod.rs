//! Shell completion. The scripts only pass the words on to `__complete`, which prints candidates.

mod cache;

use std::sync::Arc;

pub(crate) use cache::{remember, remember_listed, remember_new};
use clap::Arg;
use hermes_tool_registry::{Entry, ToolError, portable_name};
use serde_json::json;

use crate::app::{App, Invocation};
use crate::flags::Flags;
use crate::output::{Exit, Outcome};

pub(crate) const EXAMPLES: &str = "\
Examples:
  eval \"$(hermes-tools completions bash)\"    # in ~/.bashrc
  source <(hermes-tools completions zsh)     # in ~/.zshrc, after compinit
  hermes-tools completions fish > ~/.config/fish/completions/hermes-tools.fish";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub(crate) fn script(shell: Shell, flags: &Flags, caller: &Invocation) -> Outcome {
    let script = match shell {
        Shell::Bash => include_str!("bash.txt"),
        Shell::Zsh => include_str!("zsh.txt"),
        Shell::Fish => include_str!("fish.txt"),
    };
    match flags.json {
        true => caller.console.print_json(&json!({"script": script})),
        false => caller.console.print(script),
    }
    Ok(Exit::Success)
}

/// Prints what the last of `words` could become. With nothing printed, the shell offers files.
pub(crate) fn complete(
    mut root: clap::Command,
    words: &[String],
    mut flags: Flags,
    caller: &Invocation,
    load: impl FnOnce(Flags) -> Result<App, ToolError>,
) -> Outcome {
    let Some((current, before)) = words.split_last() else { return Ok(Exit::Success) };
    caller.console.set_quiet(true);
    root.build();
    let cursor = Cursor::after(&root, before);
    let home = caller.env.get("HOME").map_or("~", String::as_str);
    flags.profile = cursor.value("profile").map(Into::into);
    flags.config = cursor.value("config").map(|path| match path.strip_prefix("~/") {
        Some(rest) => format!("{home}/{rest}").into(),
        None => path.into(),
    });
    let mut names = cursor.candidates(current, || load(flags).ok().map(Arc::new));
    names.retain(|name| name.starts_with(current) && !name.contains(char::is_control));
    caller.console.print(&names.join("\n"));
    Ok(Exit::Success)
}

/// Where in a command the cursor is.
struct Cursor<'a> {
    command: &'a clap::Command,
    /// The option that still lacks its value.
    option: Option<&'a Arg>,
    positionals: usize,
    values: Vec<(&'a Arg, &'a str)>,
    is_data: bool,
}

impl<'a> Cursor<'a> {
    fn after(command: &'a clap::Command, words: &'a [String]) -> Self {
        let mut cursor =
            Self { command, option: None, positionals: 0, values: Vec::new(), is_data: false };
        for word in words.iter().map(|word| word.trim_matches(['\'', '"'])) {
            if let Some(option) = cursor.option.take() {
                cursor.values.push((option, word));
            } else if word == "--" {
                cursor.is_data = true;
            } else if word.starts_with('-') && !cursor.is_data {
                let (flag, value) =
                    word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
                let option = cursor.command.get_arguments().find(|arg| {
                    arg.get_action().takes_values() && spellings(arg).any(|name| name == flag)
                });
                cursor.values.extend(option.zip(value));
                cursor.option = option.filter(|_| value.is_none());
            } else if let Some(command) = cursor.command.find_subcommand(word) {
                cursor.command = command;
            } else {
                cursor.values.extend(cursor.positional().map(|arg| (arg, word)));
                cursor.positionals += 1;
            }
        }
        cursor
    }

    fn positional(&self) -> Option<&'a Arg> {
        self.command.get_positionals().nth(self.positionals)
    }

    fn value(&self, id: &str) -> Option<&'a str> {
        self.values.iter().rfind(|(arg, _)| arg.get_id() == id).map(|(_, value)| *value)
    }

    fn candidates(&self, current: &str, load: impl FnOnce() -> Option<Arc<App>>) -> Vec<String> {
        if self.option.is_none() && current.starts_with('-') && !self.is_data {
            let options = self.command.get_arguments().filter(|arg| !arg.is_hide_set());
            return options.filter_map(|arg| spellings(arg).next()).collect();
        }
        let Some(arg) = self.option.or_else(|| self.positional()) else {
            let commands = self.command.get_subcommands().filter(|command| !command.is_hide_set());
            return commands.map(|command| command.get_name().to_owned()).collect();
        };
        let names = match (self.command.get_name(), arg.get_id().as_str()) {
            (_, "server") => load().map(|app| {
                app.config.servers().iter().map(|entry| entry.name().to_owned()).collect()
            }),
            (_, "tool") => {
                load().and_then(|app| cache::read(&app, "server", self.value("server")?))
            }
            (_, "toolsets") => load().map(|app| app.toolbox.registry().toolsets()),
            ("call" | "show", "name") => load().map(|app| listed_names(&app)),
            _ => Some(
                arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
            ),
        };
        names.unwrap_or_default()
    }
}

fn spellings(arg: &Arg) -> impl Iterator<Item = String> {
    let long = arg.get_long().map(|long| format!("--{long}"));
    long.into_iter().chain(arg.get_short().map(|short| format!("-{short}")))
}

fn listed_names(app: &Arc<App>) -> Vec<String> {
    let built_in = app.toolbox.registry().list();
    let mut names: Vec<_> = built_in.iter().map(Entry::name).map(String::from).collect();
    for (entry, toolset) in app.toolbox.server_toolsets().filter(|(entry, _)| entry.enabled()) {
        names.extend(cache::read(app, "toolset", toolset).unwrap_or_else(|| {
            let own = cache::read(app, "server", entry.name()).unwrap_or_default();
            own.iter().map(|tool| portable_name(&format!("{toolset}_{tool}"))).collect()
        }));
    }
    names
}
