//! `hermes-tools log`

use std::time::Duration;

use hermes_tool_registry::Cancellation;
use hermes_toolbox::{CallLog, LoggedCall};

use crate::app::Invocation;
use crate::flags::Flags;
use crate::hints::config_error;
use crate::output::{Exit, Outcome};

const POLL_EVERY: Duration = Duration::from_millis(200);

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hermes-tools log --follow")]
pub(crate) struct Command {
    /// Go on printing calls as they end; with --json, one object a line
    #[arg(short, long)]
    follow: bool,
}

impl Command {
    /// Needs no configuration, so that it works while that is broken.
    pub(crate) async fn run(
        self,
        flags: &Flags,
        invocation: &Invocation,
        cancellation: &Cancellation,
    ) -> Outcome {
        let home = invocation.loader(flags).home().map_err(|error| config_error(&error))?;
        let (console, mut log) = (&invocation.console, CallLog::open(&home)?);
        loop {
            let calls = std::iter::from_fn(|| log.read().transpose());
            let calls = calls.collect::<Result<Vec<_>, _>>()?;
            match (flags.json, self.follow) {
                (true, false) => console.print_json(&calls),
                (true, true) => calls.iter().for_each(|call| console.print_json(call)),
                (false, false) if calls.is_empty() => console.note("No call has been recorded"),
                (false, _) => calls.iter().for_each(|call| console.print(&line(call))),
            }
            if let skipped @ 1.. = log.take_skipped() {
                console.warn(&format!("lines that are damaged or of a later version: {skipped}"));
            }
            console.flush(flags.timeout, cancellation).await?;
            if !self.follow || console.is_unread() {
                return Ok(Exit::Success);
            }
            tokio::select! {
                () = cancellation.cancelled() => return Ok(Exit::Success),
                () = tokio::time::sleep(POLL_EVERY) => {}
            }
        }
    }
}

fn line(call: &LoggedCall) -> String {
    let LoggedCall { time, outcome, duration_ms, result_bytes, .. } = call;
    // A host chooses both names, and must not be able to fake a line or a column with them.
    let word = |name: &str| match name {
        "" => "-".to_owned(),
        _ => name.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_"),
    };
    let (host, tool) = (word(&call.host), word(&call.tool));
    let arguments = call.arguments.as_ref().map(|it| format!("  {it}")).unwrap_or_default();
    format!("{time}  {host}  {tool}  {outcome}  {duration_ms} ms  {result_bytes} B{arguments}")
}
