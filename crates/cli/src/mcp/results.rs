//! Printing what a server sent.

use hermes_tool_registry::JsonText;

use crate::app::App;

/// A successful result is data, and passes unchanged unless `--redact` is given.
pub(super) fn as_data(app: &App, mut result: serde_json::Value) -> serde_json::Value {
    if app.flags.redact {
        app.config.redactor().redact_json(&mut result);
    }
    result
}

/// Prints a result that may be large: as it is with `--json`, and else as `render` gives it.
pub(super) fn print_result(
    app: &App,
    mut result: JsonText,
    render: impl FnOnce(JsonText) -> String,
) {
    if app.flags.redact {
        result.edit_in_pieces(|piece| app.config.redactor().redact_json(piece));
    }
    match app.flags.json {
        true => app.console.print_json_text(&result),
        false => app.console.print_owned(render(result)),
    }
}
