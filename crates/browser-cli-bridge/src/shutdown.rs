//! Telling that a session is dead, and ending one so that nothing is left.

use std::path::Path;
use std::time::Duration;

use hermes_os::{files, process};

use crate::caller::Caller;
use crate::error::Result;
use crate::holder::{self, Order, PROTOCOL};
use crate::limit::Limit;
use crate::store::{self, LockedSession, Phase, Record};
use crate::{Error, Settings, cloud};

pub(crate) const RUNTIME_PREFIX: &str = "hermes-tools-browser-";
const TIME_TO_CLOSE: Duration = Duration::from_secs(15);
const TIME_TO_EXIT: Duration = Duration::from_secs(3);
/// How long the record of a lost session waits for someone to tell.
const KEEP_LOST: Duration = Duration::from_secs(24 * 3600);

/// After a restart of the machine, anybody may have made a folder of that name.
fn is_our_runtime_dir(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(RUNTIME_PREFIX))
        && files::is_own_dir(path)
}

/// Why a session that nobody is using can no longer be used, as far as that shows without asking it.
pub(crate) fn cause_of_death(record: &Record) -> Option<String> {
    let is_gone = || {
        !is_our_runtime_dir(&record.runtime)
            || !record.pids.iter().all(|&pid| process::is_running(pid))
    };
    match &record.phase {
        Phase::Lost(cause) => Some(cause.clone()),
        Phase::Opening => Some("the command that was opening the browser was killed".into()),
        Phase::Open(protocol) if protocol != PROTOCOL => {
            Some("another version of hermes-tools opened it".into())
        }
        Phase::Open(_) if store::since(record.last_used) > record.idle => {
            Some(format!("the session expired after {} s without use", record.idle.as_secs()))
        }
        Phase::Open(_) => is_gone().then(|| "the browser crashed or was closed".into()),
    }
}

/// Ends the session, and leaves word of why. Fails only if a cloud browser stays on the bill.
pub(crate) async fn mark_lost(
    locked: &LockedSession<'_>,
    record: &mut Record,
    mut cause: String,
) -> Result<()> {
    let released = shut_down(locked, record, |note| cause += &format!("; {note}")).await;
    record.phase = Phase::Lost(cause);
    locked.save(record).and(released)
}

/// Ends the dead sessions that nobody holds, and tries failed releases again. Gives the failures.
pub(crate) async fn sweep(settings: &Settings) -> Vec<Error> {
    let is_due = |record: &Record| match record.phase {
        Phase::Lost(_) => store::since(record.last_used) > KEEP_LOST,
        _ => cause_of_death(record).is_some(),
    };
    let mut failures = cloud::release_overdue(settings).await;
    for (name, _) in store::records(settings).iter().filter(|(_, record)| is_due(record)) {
        let Ok(Some(locked)) = LockedSession::try_take(settings, name) else { continue };
        let Some(mut record) = locked.load().filter(is_due) else { continue };
        match (&record.phase, cause_of_death(&record)) {
            (Phase::Lost(_), _) | (_, None) => locked.forget(),
            (_, Some(cause)) => failures.extend(mark_lost(&locked, &mut record, cause).await.err()),
        }
    }
    failures
}

/// Like [`sweep`], with the failures as warnings.
pub(crate) async fn sweep_for(caller: &Caller) {
    for failure in sweep(&caller.settings).await {
        caller.warn(failure.to_string());
    }
}

/// Ends the processes, removes the files, and releases a cloud browser. The record stays. `tell` is
/// given a line for each download that the caller has not heard the end of.
pub(crate) async fn shut_down(
    locked: &LockedSession<'_>,
    record: &mut Record,
    mut tell: impl FnMut(String),
) -> Result<()> {
    let is_ours = is_our_runtime_dir(&record.runtime);
    // Asking first lets Chromium save its profile.
    if is_ours && record.phase == Phase::Open(PROTOCOL.into()) {
        let asked =
            Limit::after(TIME_TO_CLOSE).bound(holder::ask(&record.runtime, &Order::Close)).await;
        if let Ok(Ok(holder::Answer { result: Ok(reply), secrets, .. })) = asked {
            reply.outcome.notes.iter().for_each(|note| tell(secrets.hide_in_text(note).into()));
        }
    }
    end_processes(locked, record).await;

    let incoming = locked.path("incoming");
    crate::agent_browser::collect_downloads(
        &incoming,
        &store::folder(locked.settings, "downloads"),
    );
    // A session of format 1 kept its last snapshots beside its record.
    for extension in ["snapshot", "glimpse"] {
        let _ = std::fs::remove_file(locked.path(extension));
    }
    let limit = Limit::after(TIME_TO_EXIT);
    for folder in is_ours.then_some(&record.runtime).into_iter().chain([&incoming]) {
        // Chromium's helpers may write for a moment longer.
        while std::fs::remove_dir_all(folder).is_err()
            && folder.exists()
            && limit.sleep(Duration::from_millis(20)).await.is_ok()
        {}
    }
    match record.lease.take() {
        Some(lease) => cloud::release(locked.settings, lease).await,
        None => Ok(()),
    }
}

/// Finds them by their arguments and variables, since an id in an old record may be another's by now.
async fn end_processes(locked: &LockedSession<'_>, record: &Record) {
    let runtime = record.runtime.display();
    let mut marks = vec![
        holder::mark(&record.runtime),
        format!("AGENT_BROWSER_SOCKET_DIR={runtime} "),
        format!("--user-data-dir={runtime}/"),
    ];
    if record.persist {
        let profile = [format!("--user-data-dir={} ", locked.profile(&record.backend).display())];
        // A Chromium that is interrupted still writes its cookies. Its helpers follow it.
        let running = process::find(&profile);
        let leaders: Vec<_> = record.pids.iter().filter(|pid| running.contains(pid)).collect();
        leaders.iter().for_each(|&&pid| process::interrupt(pid));
        let limit = Limit::after(TIME_TO_EXIT);
        while leaders.iter().any(|&&pid| process::is_running(pid))
            && limit.sleep(Duration::from_millis(20)).await.is_ok()
        {}
        marks.extend(profile);
    }
    // Again and again, since one that was just starting may have started another.
    let limit = Limit::after(TIME_TO_EXIT);
    loop {
        let left = process::find(&marks);
        left.iter().for_each(|&pid| process::kill(pid));
        if left.is_empty() || limit.sleep(Duration::from_millis(10)).await.is_err() {
            break;
        }
    }
}
