//! Handing a command to the daemon.

use hermes_tool_registry::{Cancellation, ErrorKind, ToolError};

use super::identity::{build, locate};
use super::protocol::{Caller, Finished, Greeting, Request, encode};
use crate::app::Invocation;
use crate::flags::Flags;
use crate::output::report;

/// Runs the command in the daemon and gives its exit code, or `None` if it is to run here.
pub(crate) async fn forward(
    flags: &Flags,
    invocation: &Invocation,
    cancellation: &Cancellation,
) -> Option<u8> {
    let console = &invocation.console;
    let without = |reason: &str| {
        console.warn(&format!("running without the daemon: {reason}"));
        None
    };
    let connection = match locate(flags, invocation).ok()?.connect().await {
        Ok(connection) => connection?,
        Err(error) => return without(&error.to_string()),
    };
    if !Greeting::of(&connection).is_ok_and(|greeting| greeting.build == build()) {
        return without(
            "it is another build of hermes-tools; `hermes-tools daemon start` replaces it",
        );
    }
    let words: Option<Vec<_>> =
        invocation.words.iter().map(|word| word.to_str().map(String::from)).collect();
    let Some((words, folder)) = words.zip(invocation.folder.to_str()) else {
        return without("a path is not valid UTF-8");
    };
    if words.iter().any(|word| hermes_os::stdio::is_beyond_other_processes(word)) {
        return without("on this system it cannot open a file that only this process has");
    }
    let request = Request::Run(Caller {
        words,
        env: invocation.env.clone(),
        other_env: invocation.other_env.clone(),
        folder: folder.to_owned(),
        pid: std::process::id(),
    });
    let reply =
        connection.call(console.streams(), &encode(&request), cancellation.cancelled()).await;
    let code = reply.ok().and_then(|reply| serde_json::from_slice::<Finished>(&reply).ok()?.code);
    if code.is_some() {
        return code;
    }
    let error =
        ToolError::new(ErrorKind::OutcomeUnknown, "the daemon ended before the command did")
            .with_hint("a call may have run, so check before you repeat it");
    console.start_queueing();
    let code = report(&error, flags.json, console);
    console.close(flags.timeout, cancellation).await;
    Some(code)
}
