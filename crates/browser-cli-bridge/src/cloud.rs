//! Renting a browser so that it is always given back.

use std::time::{Duration, SystemTime};

use hermes_browser_providers::{self as providers, BrowserProvider, SessionRequest};
use hermes_redact::Secret;

use crate::caller::Caller;
use crate::error::Result;
use crate::limit::Limit;
use crate::store::{self, Lease, LockedSession, Record, Unreleased};
use crate::{Error, ErrorKind, Settings};

/// How long a caller who has given up still waits to learn of a session that must be released.
pub(crate) const GRACE: Duration = Duration::from_secs(10);
/// No vendor's timeout is longer, so by then the session has ended.
const LONGEST_RENTAL: Duration = Duration::from_secs(6 * 3600);

/// Opens a session, records it at once, and gives its CDP address.
pub(crate) async fn rent(
    provider: &dyn BrowserProvider,
    (caller, limit): (&Caller, &Limit),
    locked: &LockedSession<'_>,
    record: &mut Record,
) -> Result<Secret> {
    let key_file = locked.path("key");
    let key = store::read(&key_file).unwrap_or_else(store::random_hex);
    let mut request = SessionRequest::new(&key);
    if record.persist {
        request = request.with_profile(limit.bound(profile(provider, locked)).await??);
    }
    limit.bound(async { store::write(&key_file, &key) }).await??;
    let overdue = async {
        let error = limit.reached().await;
        tokio::time::sleep(GRACE).await;
        error
    };
    let created = tokio::select! {
        created = provider.create_session(&request) => created,
        error = overdue => {
            return Err(Error::new(error.kind(), format!("{} did not answer", provider.name()))
                .with_hint("try again; a session that did open ends at its own timeout"));
        }
    };
    if !created.as_ref().is_err_and(|error| error.kind() == providers::ErrorKind::OutcomeUnknown) {
        let _ = std::fs::remove_file(key_file);
    }
    let created = created.map_err(|error| match error.hint() {
        Some(hint) if record.persist && error.kind() == providers::ErrorKind::Refused => {
            let file = locked.profile(provider.name()).display().to_string();
            let hint = format!("{hint}; if the vendor has dropped the saved logins, delete {file}");
            error.with_hint(hint)
        }
        _ => error,
    })?;
    let mut lease =
        Lease { provider: provider.name().into(), id: created.id, live_view: created.live_view };
    record.lease = Some(lease.clone());
    locked.save(record)?;

    created.warnings.into_iter().for_each(|warning| caller.warn(warning));
    let address = created.cdp_url.ok_or_else(|| {
        let message = format!("{} opened a session but gave no address for it", provider.name());
        Error::new(ErrorKind::Connection, message).with_hint("try again")
    })?;
    if lease.live_view.is_none() {
        lease.live_view = limit.bound(provider.live_view(&lease.id)).await?;
        record.lease = Some(lease);
    }
    Ok(address)
}

async fn profile(provider: &dyn BrowserProvider, locked: &LockedSession<'_>) -> Result<String> {
    let file = locked.profile(provider.name());
    if let Some(id) = store::read(&file) {
        return Ok(id);
    }
    let id = provider.create_profile().await?;
    store::write(&file, &id)?;
    Ok(id)
}

/// Gives the session back. If that fails, it is kept for [`release_overdue`].
pub(crate) async fn release(settings: &Settings, lease: Lease) -> Result<()> {
    let now = SystemTime::now();
    attempt(settings, Unreleased { lease, since: now, retry_at: now }).await
}

/// Tries again what could not be released, and gives the failures.
pub(crate) async fn release_overdue(settings: &Settings) -> Vec<Error> {
    let mut failures = Vec::new();
    for path in store::list(&store::folder(settings, "unreleased")) {
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let Ok(Some(_lock)) = store::try_lock(&path.with_extension("lock")) else { continue };
        match store::read::<Unreleased>(&path) {
            Some(entry) if store::since(entry.since) > LONGEST_RENTAL => {
                let _ = std::fs::remove_file(path);
            }
            Some(entry) if entry.retry_at <= SystemTime::now() => {
                failures.extend(attempt(settings, entry).await.err());
            }
            _ => {}
        }
    }
    failures
}

async fn attempt(settings: &Settings, mut entry: Unreleased) -> Result<()> {
    let Lease { provider: name, id, .. } = entry.lease.clone();
    let path =
        store::folder(settings, "unreleased").join(store::digest(&id)).with_extension("json");
    let start = SystemTime::now();
    let released = match settings.backends.provider(&name) {
        Some(provider) => provider.close_session(&id).await.map_err(Error::from),
        None => Err(Error::new(ErrorKind::Config, "that provider is not set up")),
    };
    let Err(cause) = released else {
        let _ = std::fs::remove_file(path);
        return Ok(());
    };
    // A vendor that hangs must not hold up every command.
    if store::since(start) > Duration::from_secs(2) {
        entry.retry_at = SystemTime::now() + Duration::from_secs(60);
    }
    store::write(&path, &entry)?;
    Err(Error::new(cause.kind(), format!("cannot release {name} session {id}: {cause}"))
        .with_hint("the next browser command tries again; it also ends at the vendor's timeout"))
}
