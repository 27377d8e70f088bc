//! Finding Chromium, on Linux and on macOS.

use std::path::{Path, PathBuf};

use hermes_os::files::is_executable;

use crate::Settings;
use crate::program::on_path;

pub(crate) const INSTALL_HINT: &str = if cfg!(target_os = "macos") {
    "install Chrome, with Homebrew by `brew install --cask google-chrome`"
} else {
    "install Chromium, on Debian with `sudo apt-get install chromium`"
};

const COMMANDS: [&str; 5] =
    ["google-chrome", "google-chrome-stable", "chromium-browser", "chromium", "brave-browser"];
const APPS: [&str; 4] = ["Google Chrome", "Google Chrome Canary", "Chromium", "Brave Browser"];
const DOWNLOADED_APPS: [&str; 2] = ["Google Chrome for Testing", "Chromium"];
/// Where a download has the program, within the folder of its version.
const PLATFORMS: [&str; 6] =
    ["", "chrome-linux64", "chrome-linux", "chrome-mac-arm64", "chrome-mac-x64", "chrome-mac"];

/// The browser to start: the chosen one, what `setup` downloaded, an installed one, or another
/// tool's download.
pub(crate) fn find(settings: &Settings) -> Option<PathBuf> {
    if let Some(chosen) = settings.var("AGENT_BROWSER_EXECUTABLE_PATH") {
        return Some(chosen.into());
    }
    let in_home = |folder: &str| Some(Path::new(settings.var("HOME")?).join(folder));
    let other_downloads = [
        in_home(".cache/puppeteer/chrome"),
        settings.var("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from),
        in_home(".cache/ms-playwright"),
        in_home("Library/Caches/ms-playwright"),
    ];
    let applications = [Some("/Applications".into()), in_home("Applications")];
    (in_home(".agent-browser/browsers").and_then(|cache| newest_download(&cache)))
        .or_else(|| COMMANDS.iter().find_map(|name| on_path(settings, name.as_ref())))
        .or_else(|| applications.iter().flatten().find_map(|folder| app_in(folder, &APPS)))
        .or_else(|| other_downloads.iter().flatten().find_map(|cache| newest_download(cache)))
}

/// The program inside the first of these macOS applications that `folder` has.
fn app_in(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    let program = |name| folder.join(format!("{name}.app/Contents/MacOS/{name}"));
    names.iter().map(program).find(|path| is_executable(path))
}

fn newest_download(cache: &Path) -> Option<PathBuf> {
    let program_in = |folder: PathBuf| {
        Some(folder.join("chrome"))
            .filter(|path| is_executable(path))
            .or_else(|| app_in(&folder, &DOWNLOADED_APPS))
    };
    let downloads = std::fs::read_dir(cache).ok()?.flatten().filter_map(|download| {
        let name = download.file_name().into_string().ok()?;
        let numbers = name.split(|c: char| !c.is_ascii_digit());
        let version: Vec<u64> = numbers.filter_map(|number| number.parse().ok()).collect();
        Some((version, PLATFORMS.iter().find_map(|it| program_in(download.path().join(it)))?))
    });
    downloads.max().map(|(_, program)| program)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOR_TESTING: &str =
        "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";

    /// What is found in a home that has only these programs.
    fn found_among(programs: &[&str]) -> Option<String> {
        let home = tempfile::tempdir().unwrap();
        for program in programs.iter().map(|program| home.path().join(program)) {
            hermes_os::files::write_atomically(&program, b"").unwrap();
            hermes_os::files::make_executable(&program).unwrap();
        }
        let mut settings = Settings::new(home.path());
        settings.vars.insert("HOME".into(), home.path().display().to_string());
        Some(find(&settings)?.strip_prefix(home.path()).ok()?.display().to_string())
    }

    #[test]
    fn what_setup_downloads_is_found_on_each_platform() {
        for inside in [
            "chrome",
            "chrome-linux64/chrome",
            FOR_TESTING,
            &format!("chrome-mac-arm64/{FOR_TESTING}"),
            &format!("chrome-mac-x64/{FOR_TESTING}"),
        ] {
            let [old, new] = ["99.0.1.2", "156.0.1.2"]
                .map(|version| format!(".agent-browser/browsers/chrome-{version}/{inside}"));
            assert_eq!(found_among(&[&old, &new]), Some(new));
        }
    }

    #[test]
    #[cfg_attr(target_os = "macos", ignore = "the browser in /Applications comes first")]
    fn the_applications_and_caches_of_macos_are_searched() {
        assert_eq!(found_among(&[]), None);
        for program in [
            "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            "Applications/Google Chrome Canary.app/Contents/MacOS/Google Chrome Canary",
            "Applications/Chromium.app/Contents/MacOS/Chromium",
            "Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
            "Library/Caches/ms-playwright/chromium-1140/chrome-mac/Chromium.app/Contents/MacOS/Chromium",
            &format!(".cache/puppeteer/chrome/mac_arm-156.0.1.2/chrome-mac-arm64/{FOR_TESTING}"),
        ] {
            assert_eq!(found_among(&[program]).as_deref(), Some(program));
        }
    }
}
