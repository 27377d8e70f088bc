//! `browser sessions` and `browser close`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hermes_browser_cli_bridge::{Browser, SessionInfo};
use serde_json::{Value, json};

use crate::app::App;
use crate::output::{Outcome, table};

pub(super) async fn list(app: &App, browser: &Browser) -> Outcome {
    for failure in app.unless_cancelled(browser.release_idle()).await? {
        app.console.warn(&failure.to_string());
    }
    let sessions = browser.sessions();
    let fields = |session: &SessionInfo| {
        json!({
            "name": session.name,
            "backend": session.backend,
            "age_seconds": session.age.as_secs(),
            "idle_seconds": session.idle.as_secs(),
            "persist": session.persist,
            "live_view": session.live_view,
        })
    };
    let row = |session: &SessionInfo| {
        let time = |time: Duration| humantime::format_duration(Duration::from_secs(time.as_secs()));
        [
            session.name.clone(),
            format!("{}{}", session.backend, if session.persist { ", persistent" } else { "" }),
            format!("age {}", time(session.age)),
            format!("idle {}", time(session.idle)),
            session.live_view.clone().unwrap_or_default(),
        ]
    };
    app.print(
        json!({"success": true, "sessions": sessions.iter().map(fields).collect::<Value>()}),
        |_| {
            if sessions.is_empty() {
                "No session is open".into()
            } else {
                table(sessions.iter().map(row))
            }
        },
    )
}

pub(super) async fn close(app: &App, browser: &Browser, name: &str) -> Outcome {
    let (warnings, cancellation) = (Warnings::default(), app.cancellation.clone());
    let mut session = (browser.session(name))
        .with_warnings(warnings.listener(app))
        .with_interrupt(async move { cancellation.cancelled().await });
    if let Some(deadline) = app.context().deadline() {
        session = session.with_deadline(deadline);
    }
    let closed = session.close().await?.then(|| name.to_owned());
    print_closed(app, closed.into_iter().collect(), &warnings)
}

pub(super) async fn close_all(app: &App, browser: &Browser) -> Outcome {
    let warnings = Warnings::default();
    let closed =
        app.unless_cancelled(browser.close_all_with_warnings(warnings.listener(app))).await??;
    print_closed(app, closed, &warnings)
}

/// What closing has to say, such as that it cut a download off. The JSON result has it too.
#[derive(Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    fn listener(&self, app: &App) -> impl Fn(String) + Clone + Send + Sync + 'static {
        let (console, heard) = (app.console.clone(), self.0.clone());
        move |warning| {
            console.warn(&warning);
            heard.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        }
    }
}

fn print_closed(app: &App, names: Vec<String>, warnings: &Warnings) -> Outcome {
    let mut fields = json!({"success": true, "closed": names});
    let warnings = warnings.0.lock().unwrap_or_else(PoisonError::into_inner);
    if !warnings.is_empty() {
        fields["warnings"] = json!(*warnings);
    }
    app.print(fields, |_| match &names[..] {
        [] => "Nothing to close".into(),
        names => format!("Closed {}", names.join(", ")),
    })
}
