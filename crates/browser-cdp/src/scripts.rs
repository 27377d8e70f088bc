//! Our JavaScript, from the files under `js/`.

use std::sync::LazyLock;

/// The name of our isolated world in every frame.
pub(crate) const WORLD: &str = "hermes";

/// For the page's own world.
pub(crate) const MAIN: &str = concat!(
    include_str!("../js/main/timers.js"),
    include_str!("../js/main/editors.js"),
    include_str!("../js/main/roots.js")
);

macro_rules! modules {
    ($($name:literal)*) => { [$(include_str!(concat!("../js/isolated/", $name, ".js"))),*] };
}

/// For our own world. A module that uses another's constants as it loads comes after that one.
pub(crate) static ISOLATED: LazyLock<String> = LazyLock::new(|| {
    let modules = modules!(
        "dom" "item" "refusal" "roles" "text" "partial" "editors" "states" "icons" "names" "tables"
        "visibility" "sheets" "changes" "walk" "describe" "refs" "read" "target" "guard" "activity" "pointer"
        "fields" "typing" "forms" "scroll" "pictures" "discovery" "plain" "locate" "combobox"
        "extract" "fill" "storage" "api"
    );
    // In a block, a name that two modules declare is an error, where a function's body would allow it.
    format!("'use strict'; if (!globalThis.hermes) {{\n{}}}", modules.map(as_script).concat())
});

/// A module's code for a scope that it shares with the others. Each import must be on one line.
fn as_script(module: &str) -> String {
    let lines = module.lines().map(str::trim).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

/// An expression that runs a user's `source` as a console would. Its value is a promise of JSON text.
pub fn evaluation(source: &str) -> String {
    // JSON is a subset of JavaScript, so text stays text.
    let function = as_script(include_str!("../js/main/evaluate.js"));
    format!("({function})({})", serde_json::Value::from(source))
}
