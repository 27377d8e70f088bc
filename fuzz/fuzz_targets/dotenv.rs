//! Any bytes in `.env` give variables that a child process can be given, or an error.

#![no_main]

use std::sync::LazyLock;

use hermes_config::Loader;
use tempfile::TempDir;

static HOME: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(HOME.path().join(".env"), bytes).expect("the file is written");
    if let Ok(config) = Loader::new([("HERMES_HOME", HOME.path().to_string_lossy())]).load() {
        for (name, value) in config.vars() {
            assert!(!name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'));
        }
    }
});
