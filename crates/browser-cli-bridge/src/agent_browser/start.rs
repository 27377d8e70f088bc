//! Starting agent-browser's daemon, and its browser.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hermes_browser_cdp::{Error, ErrorKind, Guard, Launch};
use hermes_os::files;

use super::batch::{Batches, CONFIG_FILE, command};
use super::{AgentBrowser, Result};
use crate::plan::{Plan, Source};
use crate::{Runner, store};

impl AgentBrowser {
    pub(crate) async fn start(
        plan: &Plan,
        (program, env): (PathBuf, Vec<(String, String)>),
        runner: Option<Arc<dyn Runner>>,
        guard: Guard,
    ) -> Result<Self> {
        let runtime = &plan.runtime;
        files::write_atomically(&runtime.join(CONFIG_FILE), b"{}").map_err(cannot_start)?;
        let (options, launch) = match &plan.source {
            Source::Local(launch) => (local_options(launch).map_err(cannot_start)?, Some(launch)),
            Source::Running { address, is_shared, .. } => {
                // A tab of its own, in place of whichever one the user is looking at.
                let own_tab = is_shared.then(|| ("AGENT_BROWSER_PIN_TAB".into(), "1".into()));
                (
                    own_tab
                        .into_iter()
                        .chain([("AGENT_BROWSER_CDP".into(), address.clone())])
                        .collect(),
                    None,
                )
            }
        };
        let batches = Batches::new((program, runner), runtime, plan.idle, env);
        // The daemon opens a port that streams the page to anyone on this machine.
        let first = [command(&["get", "cdp-url"]), command(&["stream", "disable"])];
        let [mut address, _] =
            batches.clone().with_launch_options(options).run(first).await.map_err(cannot_start)?;

        let daemon = std::fs::read_to_string(runtime.join("main.pid"))
            .ok()
            .and_then(|pid| pid.trim().parse().ok());
        let profiles =
            store::list(runtime).into_iter().chain(launch.and_then(|own| own.profile.clone()));
        Ok(Self {
            batches,
            guard,
            dialogs: Default::default(),
            identity: address["cdpUrl"].take(),
            process_ids: daemon
                .into_iter()
                .chain(profiles.filter_map(|profile| owner_of(&profile)))
                .collect(),
            runtime: runtime.clone(),
            downloads: launch.map(|own| (own.incoming.clone(), own.downloads.clone())),
            tab: String::new(),
            document: String::new(),
            refs: Default::default(),
            secrets: Default::default(),
            outcome: Default::default(),
        })
    }
}

fn local_options(launch: &Launch) -> std::io::Result<Vec<(String, String)>> {
    let path = |path: &Path| path.to_string_lossy().into_owned();
    files::create_private_dir(&launch.incoming)?;
    let mut options = vec![
        ("AGENT_BROWSER_EXECUTABLE_PATH", path(&launch.program)),
        ("AGENT_BROWSER_DOWNLOAD_PATH", path(&launch.incoming)),
        ("AGENT_BROWSER_NO_WEBMCP", "1".into()),
    ];
    // With the cache, a ref from the page before would click something on the new one.
    let mut args = vec!["--disable-back-forward-cache"];
    if let Some(profile) = &launch.profile {
        files::create_private_dir(profile)?;
        options.push(("AGENT_BROWSER_PROFILE", path(profile)));
        // A profile alone forgets the cookies that end with the browser, and most logins with them.
        args.push("--restore-last-session");
        // It would reopen the tabs too, and so repeat their requests.
        let _ = std::fs::remove_dir_all(profile.join("Default/Sessions"));
    }
    // The last keeps the first tab from loading Chromium's own start page.
    args.extend(launch.args.iter().map(String::as_str).chain(["about:blank"]));
    options.push(("AGENT_BROWSER_ARGS", args.join("\n")));
    options.extend(launch.headed.then(|| ("AGENT_BROWSER_HEADED", "1".into())));
    let proxies = launch
        .env
        .iter()
        .filter(|(name, _)| name.to_ascii_lowercase().ends_with("_proxy"))
        .cloned();
    Ok(options.into_iter().map(|(name, value)| (name.into(), value)).chain(proxies).collect())
}

/// Chromium marks its profile with a link to `host-pid`.
fn owner_of(profile: &Path) -> Option<u32> {
    std::fs::read_link(profile.join("SingletonLock"))
        .ok()?
        .to_str()?
        .rsplit('-')
        .next()?
        .parse()
        .ok()
}

fn cannot_start(cause: impl ToString) -> Error {
    let cause = cause.to_string().lines().take(4).collect::<Vec<_>>().join("; ");
    Error::new(ErrorKind::Connection, format!("cannot start the browser: {cause}"))
        .with_hint("run `hermes-tools doctor`")
}
