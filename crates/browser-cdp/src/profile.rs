//! The folder in which Chromium keeps cookies and settings.

use std::io;
use std::path::Path;

use hermes_os::files;
use serde_json::{Value, json};

/// Sets the preferences that have no argument, and leaves the others as they are.
pub(crate) fn prepare(profile: &Path) -> io::Result<()> {
    // Restoring the last session would reopen its tabs, and so repeat their requests.
    let _ = std::fs::remove_dir_all(profile.join("Default/Sessions"));
    let file = profile.join("Default/Preferences");
    let stored = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut preferences = stored.unwrap_or(Value::Null);
    for (path, value) in [
        // A PDF is then a download.
        ("plugins.always_open_pdf_externally", json!(true)),
        // Connections made ahead of time would pass no guard.
        ("net.network_prediction_options", json!(2)),
        ("history.saving_disabled", json!(true)),
        ("credentials_enable_service", json!(false)),
        ("autofill.profile_enabled", json!(false)),
        ("autofill.credit_card_enabled", json!(false)),
    ] {
        let place = path.split('.').fold(&mut preferences, |outer, key| {
            if !outer.is_object() {
                *outer = json!({});
            }
            &mut outer[key]
        });
        *place = value;
    }
    files::write_atomically(&file, preferences.to_string().as_bytes())
}

/// Removes the places where Chromium notes addresses and what was typed. Logins stay.
pub(crate) fn forget_typed_text(profile: &Path) {
    let notes = ["Sessions", "History", "Favicons", "Top Sites", "Shortcuts", "Web Data", "Cache"];
    let _ = std::fs::remove_dir_all(profile.join("segmentation_platform"));
    for entry in std::fs::read_dir(profile.join("Default")).into_iter().flatten().flatten() {
        if notes.iter().any(|name| entry.file_name().to_string_lossy().starts_with(name)) {
            let _ = std::fs::remove_file(entry.path())
                .or_else(|_| std::fs::remove_dir_all(entry.path()));
        }
    }
}
