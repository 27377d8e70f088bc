//! Starting a holder: as a process that is given its plan on stdin, or as a thread.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use hermes_browser_cdp as cdp;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;

use super::server::Holder;
use crate::error::Result;
use crate::plan::Plan;
use crate::{Error, ErrorKind, Runner, Settings};

/// What the process needs for itself: to find certificates for a browser on another machine.
const INHERITED: [&str; 3] = ["HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// The session's process ids, or why it did not start.
type Started = Result<Vec<u32>, cdp::Error>;

/// Holds one session until it ends. The program that [`Settings::holder`] names calls this, outside
/// any async runtime, and ignores its last argument. It reads stdin and writes stdout.
pub fn hold_session() -> io::Result<()> {
    let plan = serde_json::from_reader(io::stdin().lock())?;
    hold(plan, None, |started| {
        let mut stdout = io::stdout().lock();
        serde_json::to_writer(&mut stdout, &started).is_ok() && writeln!(stdout).is_ok()
    })
}

/// `report` says whether anybody heard it.
fn hold(
    plan: Plan,
    runner: Option<Arc<dyn Runner>>,
    report: impl FnOnce(Started) -> bool,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        match Holder::start(plan, runner).await {
            Ok(mut holder) => match report(Ok(holder.process_ids())) {
                true => holder.serve().await,
                false => drop(holder.end().await),
            },
            Err(error) => drop(report(Err(error))),
        }
    });
    // A name lookup may still hold a thread, which nothing waits for.
    runtime.shutdown_background();
    Ok(())
}

/// The argument by which a holder's process can be found.
pub(crate) fn mark(runtime: &Path) -> String {
    format!("--runtime={}/", runtime.display())
}

/// Gives the session's process ids once its browser is ready.
pub(crate) async fn start(settings: &Settings, plan: Plan) -> Result<Vec<u32>> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Connection, format!("cannot start the session's holder: {cause}"))
    };
    // Neither of these can be handed to another process.
    let must_stay = settings.runner.is_some() || plan.policy.resolver.is_some();
    let started = match settings.holder.as_ref().filter(|_| !must_stay) {
        Some((program, args)) => in_process(settings, (program, args), &plan).await,
        None => in_thread(plan, settings.runner.clone()).await,
    };
    Ok(started.map_err(|cause| failed(&cause))??)
}

async fn in_process(
    settings: &Settings,
    (program, args): (&Path, &[String]),
    plan: &Plan,
) -> io::Result<Started> {
    let mut command = tokio::process::Command::new(program);
    command.args(args).arg(mark(&plan.runtime)).current_dir("/").env_clear();
    command.envs(INHERITED.into_iter().filter_map(|name| Some((name, settings.var(name)?))));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    hermes_os::process::detach(&mut command);
    let mut child = command.spawn()?;
    let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(io::Error::other("it has no pipes"));
    };
    stdin.write_all(&serde_json::to_vec(plan)?).await?;
    drop(stdin);
    let mut line = String::new();
    BufReader::new(stdout).read_line(&mut line).await?;
    serde_json::from_str(&line).map_err(|_| io::Error::other("it ended at once"))
}

/// A thread of its own, since pages wait for the holder also while the caller's runtime is at rest.
async fn in_thread(plan: Plan, runner: Option<Arc<dyn Runner>>) -> io::Result<Started> {
    let (report, started) = oneshot::channel();
    let thread = std::thread::Builder::new().name("browser-session".into());
    thread.spawn(move || hold(plan, runner, |started| report.send(started).is_ok()))?;
    started.await.map_err(|_| io::Error::other("it ended at once"))
}
