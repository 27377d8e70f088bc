//! `redact`

use std::io::{self, Write};

use hermes_tool_registry::{ErrorKind, ToolError};

use crate::app::App;
use crate::console::Console;
use crate::output::{Exit, Outcome};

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
