//! `browser sessions` and `browser close`.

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
    let (console, cancellation) = (app.console.clone(), app.cancellation.clone());
    let mut session = (browser.session(name))
        .with_warnings(move |warning| console.warn(&warning))
        .with_interrupt(async move { cancellation.cancelled().await });
    if let Some(deadline) = app.context().deadline() {
        session = session.with_deadline(deadline);
    }
    print_closed(app, session.close().await?.then(|| name.to_owned()).into_iter().collect())
}

pub(super) async fn close_all(app: &App, browser: &Browser) -> Outcome {
    print_closed(app, app.unless_cancelled(browser.close_all()).await??)
}

fn print_closed(app: &App, names: Vec<String>) -> Outcome {
    app.print(json!({"success": true, "closed": names}), |_| match &names[..] {
        [] => "Nothing to close".into(),
        names => format!("Closed {}", names.join(", ")),
    })
}
