//! The browser's rows in `hermes-tools doctor`.

use hermes_browser_cli_bridge::{Backend, DriverKind, Installed};

use crate::app::App;
use crate::check::Check;

pub(crate) async fn checks(app: &App) -> Vec<Check> {
    let (browser, flaws) = (app.toolbox.browser_for_upkeep(), app.toolbox.browser_warnings());
    let choice = browser.backend();
    let is_local = choice.as_ref().is_ok_and(|choice| matches!(choice.backend, Backend::Local));
    let program = |name, found: Result<Installed, hermes_browser_cli_bridge::Error>| match found {
        Ok(Installed { version, path, .. }) => {
            let mut row = Check::ok(name, format!("{version}, {}", path.display()));
            row.version = Some(version);
            row
        }
        Err(_) if name == "chromium" && !is_local => Check::off(name, "not needed by this backend"),
        Err(_) if name == "agent-browser" && browser.driver() != DriverKind::AgentBrowser => {
            Check::off(name, "not needed by the default driver")
        }
        Err(error) => Check::problem(name, &error.into()),
    };
    let (driver, chromium) = tokio::join!(browser.agent_browser(), browser.chromium());
    let choice = choice.and_then(|choice| match &choice.backend {
        Backend::Cloud(provider) => provider.check().map(|()| choice.clone()).map_err(Into::into),
        _ => Ok(choice),
    });
    let backend = match choice {
        Ok(choice) => {
            Check::ok("backend", format!("{}, since {}", choice.backend.name(), choice.reason))
        }
        Err(error) => Check::problem("backend", &error.into()),
    };
    let mut rows = vec![program("agent-browser", driver), program("chromium", chromium), backend];
    rows.extend(browser.refusal().map(|error| Check::problem("browser", &error.clone().into())));
    [rows, Check::warnings(app, "browser", flaws)].concat()
}
