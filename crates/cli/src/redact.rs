//! `redact`

use std::io::{self, Write};

use hermes_config::Config;
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::app::{App, Invocation};
use crate::console::Console;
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
    let mut output = app.config.redactor().writer(Stdout(&app.console));
    while !app.console.is_unread()
        && let Some(chunk) = app.unless_cancelled(input.chunk()).await??
    {
        output.write_all(&chunk).map_err(failed)?;
        app.flush().await?;
    }
    output.finish().map_err(failed)?;
    Ok(Exit::Success)
}

struct Stdout<'a>(&'a Console);

impl Write for Stdout<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.pass_through(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
