//! `hermes-tools setup`.

use hermes_browser_cli_bridge::{Backend, DriverKind, Installed};
use serde_json::json;

use crate::app::App;
use crate::output::{Outcome, table};

pub(crate) async fn setup(app: &App) -> Outcome {
    let browser = app.toolbox.browser_for_upkeep();
    let mut programs = Vec::new();
    if browser.driver() == DriverKind::AgentBrowser {
        programs
            .push(("agent-browser", app.unless_cancelled(browser.install_agent_browser()).await??));
    }
    let is_local =
        browser.backend().map_or(true, |choice| matches!(choice.backend, Backend::Local));
    // Other backends bring their own browser, so none is downloaded for them.
    let chromium = match is_local {
        true => Some(app.unless_cancelled(browser.install_chromium()).await??),
        false => browser.chromium().await.ok(),
    };
    programs.extend(chromium.map(|found| ("chromium", found)));

    let mut fields = json!({"success": true});
    for (name, Installed { path, version, .. }) in &programs {
        fields[name.replace('-', "_")] =
            json!({"path": path.to_string_lossy(), "version": version});
    }
    let row = |(name, found): &(&str, Installed)| {
        [(*name).to_owned(), found.version.clone(), found.path.display().to_string()]
    };
    app.print(fields, |_| match programs.is_empty() {
        true => "Nothing is needed for this backend".into(),
        false => table(programs.iter().map(row)),
    })
}
