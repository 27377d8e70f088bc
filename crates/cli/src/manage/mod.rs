//! The `mcp` commands that change which servers there are, and who we are to them.

mod add;
mod edit;
mod import;
mod login;

use hermes_tool_registry::{ErrorKind, ToolError};
use serde_json::json;

use crate::app::App;
use crate::output::Outcome;
use crate::server_words::{ServerWords, unknown_server};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Try a server and save it in the configuration
    Add(add::Add),
    /// Take a server out of the configuration
    #[command(after_help = "Example:\n  hermes-tools mcp remove files")]
    Remove {
        /// A configured name
        #[arg(id = "server", value_name = "NAME")]
        name: String,
    },
    /// Take over the servers of an editor or another agent
    Import(import::Import),
    /// Sign in to a remote server
    #[command(after_help = "Example:\n  hermes-tools mcp login https://mcp.example.com/mcp")]
    Login {
        /// A configured name or an http(s):// URL
        server: String,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
        /// With device, you enter a code in a browser on any machine
        #[arg(long, value_enum)]
        flow: Option<login::Flow>,
    },
    /// Forget the sign-in to a remote server
    #[command(after_help = "Example:\n  hermes-tools mcp logout tracker")]
    Logout {
        /// A configured name or an http(s):// URL
        server: String,
    },
}

impl Command {
    pub(crate) async fn run(self, app: &App) -> Outcome {
        match self {
            Self::Add(add) => add.run(app).await,
            Self::Remove { name } => remove(app, &name).await,
            Self::Import(import) => import.run(app).await,
            Self::Login { server, no_browser, flow } => {
                login::login(app, &ServerWords::named(&server), flow, !no_browser).await
            }
            Self::Logout { server } => login::logout(app, &ServerWords::named(&server)).await,
        }
    }
}

async fn remove(app: &App, name: &str) -> Outcome {
    let path = app.config.path().display().to_string();
    let owned_name = name.to_owned();
    if !edit::in_background(app, move |config| config.remove_server(&owned_name)).await? {
        return Err(match app.config.server(name) {
            Some(_) => ToolError::new(ErrorKind::Config, format!("'{name}' is not in {path}"))
                .with_hint("it comes from the administrator's config.yaml"),
            None => unknown_server(app, name),
        });
    }
    // No command could reach its tokens any more.
    if let Ok(oauth) = ServerWords::named(name).sign_in(app)
        && let Err(error) = oauth.logout().await
    {
        app.console.warn(&error.to_string());
    }
    app.print(json!({"success": true, "name": name, "path": path}), |_| {
        format!("Removed '{name}' from {path}")
    })
}
