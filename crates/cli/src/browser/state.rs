//! `browser state`: cookies and storage, to and from a file of the user's. No tool offers this.

use std::path::PathBuf;

use hermes_browser_cli_bridge::{Session, StorageState};
use hermes_tool_registry::{ErrorKind, ToolError};
use serde::Serialize;

use crate::app::{App, usage};
use crate::output::{Exit, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Transfer {
    Save,
    Load,
}

#[derive(Serialize)]
struct Transferred {
    success: bool,
    cookies: usize,
    origins: usize,
}

pub(super) async fn run(app: &App, session: Session, transfer: Transfer, file: PathBuf) -> Outcome {
    let (name, path) = (file.display().to_string(), app.path(&file));
    let state = match transfer {
        Transfer::Save => {
            let state = session.save_state().await?;
            let written = serde_json::to_vec_pretty(&state).map_err(std::io::Error::from);
            written.and_then(|json| hermes_os::files::write_durably(&path, &json)).map_err(
                |cause| ToolError::new(ErrorKind::Failed, format!("cannot write {name}: {cause}")),
            )?;
            state
        }
        Transfer::Load => {
            let text = crate::arguments::read_file(app, &file.to_string_lossy()).await?;
            // serde's message may quote a cookie.
            let state: StorageState = serde_json::from_str(&text).map_err(|cause| {
                usage(format!("{name} is no storage state: line {}, column {}", cause.line(), cause.column()))
                    .with_hint("it is JSON with `cookies` and `origins`, as `browser state save` and Playwright write it")
            })?;
            session.load_state(&state).await?;
            state
        }
    };
    let (cookies, origins) = (state.cookie_count(), state.origin_count());
    if app.flags.json {
        app.console.print_json(&Transferred { success: true, cookies, origins });
    } else {
        let done = if transfer == Transfer::Save { "Saved to" } else { "Loaded from" };
        app.console
            .print(&format!("{done} {name}: cookies {cookies}, origins with storage {origins}"));
    }
    Ok(Exit::Success)
}
