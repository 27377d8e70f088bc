//! Opening a session on the backend that suits it.

use std::time::SystemTime;

use hermes_browser_cdp::{Guard, Launch};
use hermes_browser_providers::{self as providers, Backend, Choice};
use url::Url;

use crate::caller::Caller;
use crate::error::Result;
use crate::holder::{self, PROTOCOL};
use crate::limit::Limit;
use crate::plan::{Plan, Source};
use crate::shutdown::{RUNTIME_PREFIX, shut_down};
use crate::store::{self, LockedSession, Phase, Record};
use crate::{DriverKind, Error, ErrorKind, Settings, cloud, program};

/// What the browser inherits from the user. None of it is a key.
const INHERITED: [&str; 14] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "TZ",
    "CI",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "CHROME_DEVEL_SANDBOX",
    "PLAYWRIGHT_BROWSERS_PATH",
];
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/// Opens the session on the backend that suits `first_url`, which must pass the policy there.
pub(crate) async fn open(
    call: (&Caller, &Limit),
    locked: &LockedSession<'_>,
    first_url: Option<&Url>,
) -> Result<Record> {
    let ((caller, limit), settings) = (call, locked.settings);
    let Choice { mut backend, is_explicit, .. } = settings.backends.choose()?;
    let chosen = backend.name().to_owned();
    if let Some(url) = first_url {
        let guard = |backend: &Backend| Guard::new(settings.policy.clone(), is_remote(backend));
        let may_stay_local = matches!(backend, Backend::Cloud(_))
            && !is_explicit
            && settings.auto_local_for_private_urls
            && !settings.policy.allow_private_urls;
        if may_stay_local && limit.bound(guard(&backend).is_private(url)).await? {
            backend = Backend::Local;
        }
        limit.bound(guard(&backend).check(url)).await??;
    }
    if settings.driver() == DriverKind::AgentBrowser {
        crate::agent_browser::refuse_blocklist(&Guard::new(settings.policy.clone(), false))?;
        limit.bound(program::checked_version(settings)).await??;
    }
    match start(call, locked, &backend, &chosen).await {
        Err(error)
            if settings.fallback_to_local
                && matches!(backend, Backend::Cloud(_))
                && !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Timeout) =>
        {
            caller.warn(format!("using the local browser instead of {chosen}: {error}"));
            start(call, locked, &Backend::Local, &chosen).await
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
    call: (&Caller, &Limit),
    locked: &LockedSession<'_>,
    backend: &Backend,
    chosen: &str,
) -> Result<Record> {
    let runtime = hermes_os::files::create_runtime_dir(RUNTIME_PREFIX);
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
        idle: locked.settings.idle_timeout,
        phase: Phase::Opening,
        pids: Vec::new(),
        driver: locked.settings.driver().name().into(),
    };
    let Err(error) = launch(call, locked, backend, &mut record).await else { return Ok(record) };
    // While the browser's address is still known.
    let error = error.redacted(&locked.settings.redactor);
    if let Err(unreleased) = shut_down(locked, &mut record, drop).await {
        call.0.warn(unreleased.to_string());
    }
    locked.forget();
    Err(error)
}

async fn launch(
    call: (&Caller, &Limit),
    locked: &LockedSession<'_>,
    backend: &Backend,
    record: &mut Record,
) -> Result<()> {
    let (limit, settings) = (call.1, locked.settings);
    locked.save(record)?;
    let address = match backend {
        Backend::Cloud(provider) => Some(cloud::rent(&**provider, call, locked, record).await?),
        Backend::Cdp(address) => Some(address.clone()),
        _ => None,
    };
    let source = match address {
        Some(address) => {
            let socket = limit.bound(providers::resolve_cdp_url(&address)).await??;
            // Keeps the address, and each token in it, out of errors.
            let redactor = settings.redactor.owned_by(&locked.secrets_owner());
            redactor.add_secret(socket.expose());
            redactor.add_setting("cdp_url", socket.expose());
            let is_shared = matches!(backend, Backend::Cdp(_));
            Source::Running {
                address: socket.expose().into(),
                is_shared,
                is_here: !record.is_remote,
            }
        }
        None => Source::Local(local_launch(locked, record)?),
    };
    let agent_browser = match settings.driver() {
        DriverKind::AgentBrowser => {
            Some((program::agent_browser(settings)?, variables(settings, &INHERITED)))
        }
        DriverKind::Cdp => None,
    };
    let (runtime, policy) = (record.runtime.clone(), settings.policy.clone());
    let plan = Plan {
        runtime,
        idle: record.idle,
        owner: call.0.is_private.then(std::process::id),
        policy,
        is_remote: record.is_remote,
        source,
        agent_browser,
    };
    record.pids = limit.bound(holder::start(settings, plan)).await??;
    (record.phase, record.last_used) = (Phase::Open(PROTOCOL.into()), SystemTime::now());
    locked.save(record)
}

fn variables(settings: &Settings, names: &[&str]) -> Vec<(String, String)> {
    let wanted = settings.vars.iter().filter(|(name, value)| {
        !value.is_empty() && names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name))
    });
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn local_launch(locked: &LockedSession<'_>, record: &Record) -> Result<Launch> {
    let settings = locked.settings;
    // A runner brings its own browser, or none.
    let program =
        crate::chromium::find(settings).or(settings.runner.as_ref().map(|_| "chromium".into()));
    let downloads = store::folder(settings, "downloads");
    let mut launch = Launch::new(
        program.ok_or_else(program::no_chromium)?,
        record.runtime.join("chromium"),
        downloads,
    );
    launch.incoming = locked.path("incoming");
    launch.profile = record.persist.then(|| locked.profile(&record.backend));
    launch.headed = settings.headed;
    // One a line, or with commas between them. A comma within a value stays.
    let args = settings
        .var("AGENT_BROWSER_ARGS")
        .unwrap_or_default()
        .replace(",--", "\n--")
        .replace(", --", "\n--");
    launch.args =
        args.lines().map(str::trim).filter(|arg| !arg.is_empty()).map(String::from).collect();
    launch.env = [variables(settings, &INHERITED), variables(settings, &PROXY_VARIABLES)].concat();
    Ok(launch)
}
