//! `redact`

use std::io::{self, Write};

use hermes_config::Config;
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::app::{App, Invocation};
use crate::flags::Flags;
use crate::hints::config_error;
use crate::output::{Exit, Outcome};

/// As much of the configuration as can be read. A filter that stops would lose the text in its pipe.
pub(crate) fn config(flags: &Flags, invocation: &Invocation) -> Result<Config, ToolError> {
    let (loader, console) = (invocation.loader(flags), &invocation.console);
    let config = loader.clone().load().or_else(|error| {
        let (config, missed) = match loader.clone().load_variables() {
            Ok(config) => (config, "the configuration"),
            Err(_) => (loader.parse("")?, "the configuration and .env"),
        };
        console.warn(&format!(
            "cannot load {missed}, so secrets that are named only there may show: {error}"
        ));
        Ok(config)
    });
    let config = config.map_err(|error| config_error(&error))?;
    config.warnings().iter().for_each(|warning| console.warn(warning));
    Ok(config)
}

pub(crate) async fn run(app: &App) -> Outcome {
    let failed = |error: io::Error| {
        ToolError::new(ErrorKind::Failed, format!("cannot write the result: {error}"))
    };
    let mut input = app.console.input();
    let mut output = app.config.redactor().writer(Vec::new());
    while !app.console.is_unread() {
        // One chunk is redacted while the one before it is still being written.
        let redacting = async {
            let Some(chunk) = app.unless_cancelled(input.chunk()).await?? else { return Ok(false) };
            output.write_all(&chunk).map(|()| true).map_err(failed)
        };
        if !tokio::try_join!(redacting, app.flush())?.0 {
            break;
        }
        app.console.pass_through(output.get_mut());
        output.get_mut().clear();
    }
    app.console.pass_through(&output.finish().map_err(failed)?);
    Ok(Exit::Success)
}
