//! Starting a session's browser, and ending it so that nothing is left.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hermes_browser_providers::{self as providers, Backend, Choice};
use hermes_redact::Secret;

use url::Url;

use crate::driver::{CONFIG_FILE, Channel, Driver, command};
use crate::error::Result;
use crate::limit::Limit;
use crate::store::{self, Phase, Record, Slot};
use crate::{Error, ErrorKind, Session, Settings, cloud, install, page, unix};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the record of a lost session waits for someone to tell.
const KEEP_LOST: Duration = Duration::from_secs(24 * 3600);
const PASSED_AT_LAUNCH: [&str; 9] = [
    "AGENT_BROWSER_EXECUTABLE_PATH",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
];

/// Opens the session on the backend that suits `first_url`, which must pass the policy there.
pub(crate) async fn open(
    call: (&Session, &Limit),
    slot: &Slot<'_>,
    first_url: Option<&Url>,
) -> Result<Record> {
    let ((session, limit), settings) = (call, slot.settings);
    let Choice { mut backend, is_explicit, .. } = settings.backends.choose()?;
    let chosen = backend.name().to_owned();
    if let Some(url) = first_url {
        let policy = &settings.policy;
        let may_stay_local = matches!(backend, Backend::Cloud(_))
            && !is_explicit
            && settings.auto_local_for_private_urls
            && !policy.allow_private_urls;
        if may_stay_local && limit.bound(policy.is_private(url)).await? {
            backend = Backend::Local;
        }
        limit.bound(policy.check(url, is_remote(&backend))).await??;
    }
    limit.bound(install::checked_version(settings)).await??;
    match start(call, slot, &backend, &chosen).await {
        Err(error)
            if settings.fallback_to_local
                && matches!(backend, Backend::Cloud(_))
                && !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Timeout) =>
        {
            session.warn(format!("using the local browser instead of {chosen}: {error}"));
            start(call, slot, &Backend::Local, &chosen).await
        }
        started => started,
    }
}

fn is_remote(backend: &Backend) -> bool {
    match backend {
        Backend::Local => false,
        Backend::Cdp(address) => !providers::is_loopback_cdp_url(address),
        _ => true,
    }
}

async fn start(
    call: (&Session, &Limit),
    slot: &Slot<'_>,
    backend: &Backend,
    chosen: &str,
) -> Result<Record> {
    let runtime = unix::create_runtime_dir();
    let mut record = Record {
        backend: backend.name().into(),
        chosen: chosen.into(),
        is_remote: is_remote(backend),
        persist: call.0.persist,
        runtime: runtime
            .map_err(|cause| Error::file("create a folder in", "/tmp".as_ref(), cause))?,
        lease: None,
        started: SystemTime::now(),
        last_used: SystemTime::now(),
        idle: slot.settings.idle_timeout,
        phase: Phase::Opening,
        pids: Vec::new(),
        watching: None,
        tab: None,
        blocked: false,
        approved: String::new(),
        last_ref: None,
    };
    let Err(error) = launch(call, slot, backend, &mut record).await else { return Ok(record) };
    if let Err(unreleased) = shut_down(slot, &mut record).await {
        call.0.warn(unreleased.to_string());
    }
    slot.forget();
    Err(error)
}

async fn launch(
    call: (&Session, &Limit),
    slot: &Slot<'_>,
    backend: &Backend,
    record: &mut Record,
) -> Result<()> {
    let (limit, settings) = (call.1, slot.settings);
    slot.save(record)?;
    store::write_bytes(&record.runtime.join(CONFIG_FILE), b"{}")?;
    let mut main = Driver::new(settings, record, Channel::Main);
    let address = match backend {
        Backend::Cloud(provider) => Some(cloud::rent(&**provider, call, slot, record).await?),
        Backend::Cdp(address) => {
            // A tab of its own, in place of whichever one the user is looking at.
            main = main.with_launch_option("AGENT_BROWSER_PIN_TAB", "1");
            Some(address.clone())
        }
        _ => None,
    };
    main = match address {
        Some(address) => {
            let socket = limit.bound(providers::resolve_cdp_url(&address)).await??;
            hide(settings, &socket);
            main.with_launch_option("AGENT_BROWSER_CDP", socket.expose())
        }
        None => with_local_options(main, slot, record)?,
    };

    // Each daemon opens a port that streams the page to anyone on this machine.
    let first = [command(&["get", "cdp-url"]), command(&["stream", "disable"])];
    let replies = limit.bound(main.run(&first)).await?.map_err(|error| cannot_start(&error))?;
    let Some(address) = replies.values.first().and_then(|value| value["cdpUrl"].as_str()) else {
        return Err(cannot_start(&replies.failure.unwrap_or(Error::failed("it has no address"))));
    };
    record.pids = Channel::Main.pid(&record.runtime).into_iter().collect();
    record.pids.extend(chromium_pids(slot, record));

    let watcher = Driver::new(settings, record, Channel::Watcher);
    let watcher = watcher.with_launch_option("AGENT_BROWSER_CDP", address);
    let attach = watcher.attempt(command(&["stream", "disable"]), Duration::from_secs(10));
    // Without one, a dialog that blocks is still reported, but only when agent-browser gives up.
    record.watching = limit.bound(attach).await?.map(|_| (String::new(), SystemTime::now()));
    if matches!(backend, Backend::Local) {
        limit.bound(close_spare_tabs(Driver::new(settings, record, Channel::Main))).await?;
    }
    record.phase = Phase::Open(store::digest(address));
    record.last_used = SystemTime::now();
    slot.save(record)
}

/// When Chromium is slow to open its first tab, agent-browser opens a second.
async fn close_spare_tabs(main: Driver<'_>) {
    let tabs = main.attempt(page::list_tabs(), CLOSE_TIMEOUT).await.unwrap_or_default();
    for tab in page::parse_tabs(&tabs).iter().filter(|tab| !tab.active) {
        main.attempt(command(&["tab", "close", &tab.id]), CLOSE_TIMEOUT).await;
    }
}

/// Keeps a CDP address, and each token in it, out of errors.
fn hide(settings: &Settings, address: &Secret) {
    settings.redactor.add_secret(address.expose());
    settings.redactor.add_setting("cdp_url", address.expose());
}

fn with_local_options<'a>(
    mut main: Driver<'a>,
    slot: &Slot<'_>,
    record: &Record,
) -> Result<Driver<'a>> {
    let settings = slot.settings;
    let mut set = |name: &str, value: &str| main = main.clone().with_launch_option(name, value);
    let mut folder = |name: &str, path: PathBuf| {
        set(name, &path.to_string_lossy());
        unix::create_private_dir(&path).map_err(|cause| Error::file("create", &path, cause))
    };
    // With the cache, a ref from the page before would click something on the new one.
    let mut args = vec!["--disable-back-forward-cache"];
    folder("AGENT_BROWSER_DOWNLOAD_PATH", slot.path("incoming"))?;
    if record.persist {
        folder("AGENT_BROWSER_PROFILE", slot.profile(&record.backend))?;
        // A profile alone forgets the cookies that end with the browser, and most logins with them.
        args.push("--restore-last-session");
        // It would reopen the tabs too, and so repeat their requests.
        let _ = std::fs::remove_dir_all(slot.profile(&record.backend).join("Default/Sessions"));
    }
    args.extend(settings.var("AGENT_BROWSER_ARGS"));
    // Or the first tab would load Chromium's own start page, which the policy refuses.
    args.push("about:blank");
    set("AGENT_BROWSER_ARGS", &args.join("\n"));
    set("AGENT_BROWSER_NO_WEBMCP", "1");
    if settings.headed {
        set("AGENT_BROWSER_HEADED", "1");
    }
    for name in PASSED_AT_LAUNCH {
        settings.var(name).into_iter().for_each(|value| set(name, value));
    }
    Ok(main)
}

fn cannot_start(cause: &Error) -> Error {
    let cause = cause.to_string();
    if cause.contains("Chrome not found") {
        return install::no_chromium();
    }
    let cause: String = cause.lines().take(4).collect::<Vec<_>>().join("; ");
    Error::new(ErrorKind::Connection, format!("cannot start the browser: {cause}"))
        .with_hint("run `hermes-tools doctor`")
}

/// Why a session that nobody holds can no longer be used, as far as that shows without asking it.
pub(crate) fn cause_of_death(record: &Record) -> Option<String> {
    let is_gone = || {
        !unix::is_our_runtime_dir(&record.runtime)
            || record.pids.iter().any(|&pid| !unix::is_running(pid))
    };
    match &record.phase {
        Phase::Lost(cause) => Some(cause.clone()),
        Phase::Opening => Some("the command that was opening the browser was killed".into()),
        Phase::Open(_) if store::since(record.last_used) > record.idle => {
            Some(format!("the session expired after {} s without use", record.idle.as_secs()))
        }
        Phase::Open(_) => is_gone().then(|| "the browser crashed or was closed".into()),
    }
}

/// Ends the session, and leaves word of why. Fails only if a cloud browser stays on the bill.
pub(crate) async fn bury(slot: &Slot<'_>, record: &mut Record, cause: String) -> Result<()> {
    let released = shut_down(slot, record).await;
    record.phase = Phase::Lost(cause);
    slot.save(record).and(released)
}

/// Ends the dead sessions that nobody holds, and tries failed releases again. Gives the failures.
pub(crate) async fn sweep(settings: &Settings) -> Vec<Error> {
    let is_due = |record: &Record| match record.phase {
        Phase::Lost(_) => store::since(record.last_used) > KEEP_LOST,
        _ => cause_of_death(record).is_some(),
    };
    let mut failures = cloud::release_overdue(settings).await;
    for (name, _) in store::records(settings).iter().filter(|(_, record)| is_due(record)) {
        let Ok(Some(slot)) = Slot::try_take(settings, name) else { continue };
        let Some(mut record) = slot.load().filter(is_due) else { continue };
        match (&record.phase, cause_of_death(&record)) {
            (Phase::Lost(_), _) | (_, None) => slot.forget(),
            (_, Some(cause)) => failures.extend(bury(&slot, &mut record, cause).await.err()),
        }
    }
    failures
}

/// Ends the processes, removes the files, and releases a cloud browser. The record stays.
pub(crate) async fn shut_down(slot: &Slot<'_>, record: &mut Record) -> Result<()> {
    let runtime = record.runtime.clone();
    let is_ours = unix::is_our_runtime_dir(&runtime);
    let mut marks = vec![
        format!("AGENT_BROWSER_SOCKET_DIR={} ", runtime.display()),
        format!("--user-data-dir={}/", runtime.display()),
    ];
    marks.extend(
        record
            .persist
            .then(|| format!("--user-data-dir={} ", slot.profile(&record.backend).display())),
    );
    // Asking first lets Chromium save its profile, and reap its children.
    if is_ours && matches!(record.phase, Phase::Open(_)) {
        if record.blocked {
            let watcher = Driver::new(slot.settings, record, Channel::Watcher);
            watcher.attempt(command(&["dialog", "dismiss"]), CLOSE_TIMEOUT).await;
        }
        for channel in Channel::ALL {
            if channel.pid(&runtime).is_some_and(unix::is_running) {
                let driver = Driver::new(slot.settings, record, channel);
                driver.attempt(command(&["close"]), CLOSE_TIMEOUT).await;
            }
        }
    }
    // Again and again, since one that was just starting may have started another.
    let patience = Limit::after(Duration::from_secs(3));
    loop {
        let left = unix::find_processes(&marks);
        left.iter().for_each(|&pid| unix::kill(pid));
        if left.is_empty() || patience.sleep(Duration::from_millis(10)).await.is_err() {
            break;
        }
    }

    page::collect_downloads(slot);
    page::forget_snapshots(slot);
    for folder in is_ours.then_some(runtime).into_iter().chain([slot.path("incoming")]) {
        // Chromium's helpers may write for a moment longer.
        while std::fs::remove_dir_all(&folder).is_err()
            && folder.exists()
            && patience.sleep(Duration::from_millis(20)).await.is_ok()
        {}
    }
    match record.lease.take() {
        Some(lease) => cloud::release(slot.settings, lease).await,
        None => Ok(()),
    }
}

/// Chromium marks its profile with a link to `host-pid`.
fn chromium_pids(slot: &Slot<'_>, record: &Record) -> Vec<u32> {
    let owner = |profile: &Path| {
        let target = std::fs::read_link(profile.join("SingletonLock")).ok()?;
        target.to_str()?.rsplit('-').next()?.parse().ok()
    };
    let mut profiles = store::list(&record.runtime);
    profiles.extend(record.persist.then(|| slot.profile(&record.backend)));
    profiles.iter().filter_map(|profile| owner(profile)).collect()
}
