//! `mcp add`

use std::path::{Path, PathBuf};

use hermes_config::{Change, Draft};
use hermes_mcp_client::ToolDefinition;
use hermes_tool_registry::{ErrorKind, ToolError};
use serde_json::json;

use super::edit;
use crate::app::{App, usage};
use crate::hints::{self, config_error, login_command};
use crate::output::{Outcome, tool_count};
use crate::server_words::{is_url, parse_header, parse_variable};

const EXAMPLES: &str = "\
Examples:
  hermes-tools mcp add files -- npx -y @modelcontextprotocol/server-filesystem /tmp
  hermes-tools mcp add docs https://mcp.example.com/mcp --header 'X-Key: ${DOCS_KEY}'";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "hermes-tools mcp add [OPTIONS] <NAME> <URL | -- COMMAND...>")]
pub(crate) struct Add {
    /// What to call the server
    name: String,
    /// Its http(s):// URL
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,
    /// Or its command and arguments
    // Only after `--`, or a `-v` meant for the server would be taken as ours.
    #[arg(last = true)]
    command: Vec<String>,
    /// Set this variable for the command
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// Send this header to the URL
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Replace a server of the same name
    #[arg(long)]
    force: bool,
    /// Save without trying the server
    #[arg(long)]
    no_check: bool,
}

impl Add {
    pub(super) async fn run(self, app: &App) -> Outcome {
        let (name, mut draft) = (&self.name, self.draft(app)?);
        // Before anything is started, so that a taken name or an odd file costs no wait.
        let plan = app.config.plan_servers(std::slice::from_ref(&draft), self.force);
        self.accept(&plan.map_err(|error| config_error(&error))?)?;
        let (mut tools, mut needs_login) = (None, false);
        if !self.no_check {
            match list_tools(app, &draft).await {
                Ok(listed) => tools = Some(listed),
                Err(error) if error.kind() == ErrorKind::Auth && !self.brings_credentials() => {
                    (draft, needs_login) = (draft.with_oauth(), true);
                }
                Err(error) => {
                    let hint =
                        hints::hint(&error).map(|hint| format!("{hint}. ")).unwrap_or_default();
                    // A new error, so that no reason of the old one replaces this hint.
                    let error = ToolError::new(error.kind(), error.to_string());
                    return Err(error.with_hint(format!(
                        "{hint}Nothing is saved; --no-check saves it untried"
                    )));
                }
            }
        }
        let (drafts, force) = ([draft.clone()], self.force);
        let changes =
            edit::in_background(app, move |config| config.add_servers(&drafts, force)).await?;
        let change = self.accept(&changes)?;
        if needs_login && app.console.is_interactive() && !app.flags.json {
            let entry = app.config.preview(&draft);
            let (oauth, client) = (app.toolbox.sign_in(&entry)?, app.toolbox.client(&entry)?);
            app.console.note(&format!("'{name}' is saved, and needs a sign-in."));
            super::login::sign_in(app, &oauth, &client, super::login::Flow::Browser, true).await?;
            (tools, needs_login) = (Some(list_tools(app, &draft).await?), false);
        }
        let (path, count) =
            (app.config.path().display().to_string(), tools.map(|tools| tools.len()));
        let result = json!({"success": true, "name": name, "action": edit::action(change), "path": path, "tools": count, "needs_login": needs_login});
        app.print(result, |_| {
            let done = match change {
                Change::Added => format!("Added '{name}' to {path}"),
                Change::Replaced => format!("Replaced '{name}' in {path}"),
                _ => format!("'{name}' is in {path} already"),
            };
            match count {
                Some(count) => format!("{done}. It has {}", tool_count(count)),
                None if needs_login => {
                    format!(
                        "{done}. To sign in, run `{}`",
                        login_command(name, &app.flags, &app.config)
                    )
                }
                None => done,
            }
        })
    }

    /// Whether a 401 is more likely about a header that was given than about a missing sign-in.
    fn brings_credentials(&self) -> bool {
        let mut names =
            self.headers.iter().filter_map(|word| Some(parse_header(word).ok()?.0.to_lowercase()));
        names.any(|name| {
            ["auth", "key", "token", "secret", "cookie"].iter().any(|word| name.contains(word))
        })
    }

    fn accept(&self, changes: &[Change]) -> Result<Change, ToolError> {
        match *changes {
            [change] if change != Change::Conflict => Ok(change),
            _ => Err(usage(format!("there is a server called '{}' already", self.name))
                .with_hint("choose another name, or replace it with --force")),
        }
    }

    fn draft(&self, app: &App) -> Result<Draft, ToolError> {
        let name = &self.name;
        let is_odd = |letter: char| letter.is_control() || ":=".contains(letter);
        if name.trim().is_empty() || name.contains(is_odd) || name.starts_with('-') {
            return Err(usage("the first word must be a name, without ':' or '='")
                .with_hint("write `mcp add NAME URL` or `mcp add NAME -- COMMAND…`"));
        }
        let has_scheme = |word: &&String| {
            word.split_once("://")
                .is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic))
        };
        if self.url.iter().filter(has_scheme).any(|url| !is_url(url)) {
            return Err(usage("the URL must start with http:// or https://"));
        }
        let mut words: Vec<_> = self.url.iter().chain(&self.command).cloned().collect();
        if let [url] = &words[..]
            && is_url(url)
        {
            if !self.variables.is_empty() {
                return Err(usage("--env is for a command; a URL takes --header"));
            }
            let headers: Vec<_> =
                self.headers.iter().map(|word| parse_header(word)).collect::<Result<_, _>>()?;
            return checked(app, Draft::remote(name, url, &headers));
        }
        if !self.headers.is_empty() || words.first().is_some_and(|word| is_url(word)) {
            return Err(usage("give either a URL with --header, or a command with --env"));
        }
        // A whole command line in one word is what SERVER takes elsewhere.
        if let [line] = &words[..]
            && (line.starts_with("stdio:") || line.contains(' ') && !app.path(line).exists())
        {
            words = shell_words::split(line.strip_prefix("stdio:").unwrap_or(line))
                .map_err(|cause| usage(format!("cannot read the command: {cause}")))?;
        }
        let (command, args) = words.split_first().ok_or_else(|| usage("the command is empty"))?;
        // The server must start from any folder.
        let command = match command.contains('/') && !command.starts_with(['~', '$']) {
            true => app.path(command).components().collect::<PathBuf>().to_string_lossy().into(),
            false => command.clone(),
        };
        let is_local = |word: &&String| {
            word.contains(['.', '/']) && Path::new(word).is_relative() && app.path(word).exists()
        };
        if let Some(word) = args.iter().find(is_local) {
            app.console.warn(&format!(
                "'{word}' is found only from this folder; a full path works from any"
            ));
        }
        let env: Vec<_> =
            self.variables.iter().map(|word| parse_variable(word)).collect::<Result<_, _>>()?;
        checked(app, Draft::stdio(name, &command, args, &env))
    }
}

/// A variable may be set later, but nothing else that is wrong heals by itself.
fn checked(app: &App, draft: Draft) -> Result<Draft, ToolError> {
    match app.config.preview(&draft).config() {
        Ok(_) | Err(hermes_config::Error::UnsetVariable { .. }) => Ok(draft),
        Err(error) => Err(config_error(&error)),
    }
}

async fn list_tools(app: &App, draft: &Draft) -> Result<Vec<ToolDefinition>, ToolError> {
    let client = app.toolbox.client(&app.config.preview(draft))?;
    let tools = client.tools(&app.context()).await?;
    crate::completions::remember_new(app, draft.name(), &tools);
    Ok(tools.to_vec())
}
