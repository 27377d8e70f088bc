//! The `browser` section, and what `security` says about browsing.

use std::path::PathBuf;
use std::time::Duration;

use hermes_redact::Secret;

use crate::blocklist;
use crate::error::Error;
use crate::node::Node;
use crate::section::{Section, parse_flag, parse_seconds};

/// Ours, and then those that only Hermes Agent acts on.
const KEYS: &str = "
    driver secrets restrict_evaluate allow_unsafe_evaluate
    command headed fallback_to_local auto_local_for_private_urls upload_dirs inactivity_timeout
    command_timeout dialog_policy use_gateway cdp_url cloud_provider allow_file_urls allow_private_urls

    record_sessions engine dialog_timeout_s camofox";

/// The browser's settings. `None` leaves the browser's own default. `Debug` shows no secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BrowserConfig {
    /// What drives the browser. After an error nothing may.
    pub driver: Result<Option<BrowserDriver>, Error>,
    /// The hosts to refuse, those of `shared_files` included. After an error no page may be opened.
    pub blocklist: Result<Vec<String>, Error>,
    /// agent-browser's name or path.
    pub command: Option<PathBuf>,
    /// Whether a local browser shows its window.
    pub headed: Option<bool>,
    /// A session that is not used for this long is closed.
    pub idle_timeout: Option<Duration>,
    /// The time that one action may take.
    pub command_timeout: Option<Duration>,
    /// Who answers dialogs.
    pub dialogs: Option<Dialogs>,
    /// Whether a caller's script may run in the page.
    pub allow_scripts: Option<bool>,
    /// Whether `file:` URLs may be opened.
    pub allow_file_urls: Option<bool>,
    /// Whether a remote browser may open private addresses.
    pub allow_private_urls: Option<bool>,
    /// The only folders from which a remote caller may upload.
    pub upload_dirs: Vec<PathBuf>,
    /// The address of a running browser. One that cannot be read is empty, and must be refused:
    /// leaving it out might rent a browser.
    pub cdp_url: Option<Secret>,
    /// The provider of cloud browsers, or `local`.
    pub cloud_provider: Option<String>,
    /// Whether cloud browsers come only through the Nous gateway.
    pub use_gateway: Option<bool>,
    /// Whether a local browser stands in when a cloud session cannot be opened.
    pub fallback_to_local: Option<bool>,
    /// Whether a session whose first URL is private opens locally.
    pub auto_local_for_private_urls: Option<bool>,
    /// The usable entries of `browser.secrets`.
    pub secrets: Vec<BrowserSecret>,
    /// Settings that are misspelt, cannot be used, or have no effect.
    pub warnings: Vec<String>,
}

/// A secret that the browser types or sends for the user, to some hosts only.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BrowserSecret {
    /// What a caller asks for.
    pub name: String,
    /// The secret.
    pub value: Secret,
    /// Where it may go. Never empty.
    pub hosts: Vec<String>,
    /// The user whose password it is, for a Basic challenge.
    pub username: Option<String>,
}

/// The values of `browser.driver`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrowserDriver {
    /// `cdp`
    Cdp,
    /// `agent-browser`
    AgentBrowser,
}

/// The values of `browser.dialog_policy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialogs {
    /// The caller answers.
    MustRespond,
    /// Each is accepted.
    AutoAccept,
    /// Each is dismissed.
    AutoDismiss,
}

pub(crate) fn read(browser: &Section<'_>, security: &Section<'_>) -> BrowserConfig {
    let var = |name| browser.context.vars.filled(name).map(str::trim);
    let flag_var = |name| var(name).and_then(parse_flag);
    let is_positive = |time: &Duration| !time.is_zero();
    let time = |key| browser.seconds(key).filter(is_positive);
    let private_switches = [
        flag_var("HERMES_ALLOW_PRIVATE_URLS"),
        browser.flag("allow_private_urls"),
        security.flag("allow_private_urls"),
    ];
    let mut warnings = Vec::new();
    let mut config = BrowserConfig {
        driver: driver(browser),
        blocklist: blocklist::read(security, &mut warnings),
        // A bare name is looked up on PATH.
        command: browser.text("command").and_then(|command| {
            if command.contains('/') { browser.path("command") } else { Some(command.into()) }
        }),
        headed: browser.flag("headed").or_else(|| flag_var("AGENT_BROWSER_HEADED")),
        idle_timeout: time("inactivity_timeout")
            .or_else(|| parse_seconds(var("BROWSER_INACTIVITY_TIMEOUT")?).filter(is_positive)),
        command_timeout: time("command_timeout"),
        dialogs: dialogs(browser, &mut warnings),
        // Anything that cannot be read as "no" restricts.
        allow_scripts: browser.contains("restrict_evaluate").then(|| {
            browser.flag("restrict_evaluate") == Some(false)
                || browser.flag("allow_unsafe_evaluate") == Some(true)
        }),
        allow_file_urls: browser.flag("allow_file_urls"),
        allow_private_urls: private_switches.into_iter().flatten().reduce(|a, b| a || b),
        upload_dirs: browser.paths("upload_dirs"),
        cdp_url: cdp_url(browser),
        // A blank is `local`, as in Hermes Agent: it must not start a bill.
        cloud_provider: (browser.text("cloud_provider"))
            .or_else(|| browser.contains("cloud_provider").then(|| "local".into())),
        use_gateway: browser.flag("use_gateway"),
        fallback_to_local: browser.flag("fallback_to_local"),
        auto_local_for_private_urls: browser.flag("auto_local_for_private_urls"),
        secrets: secrets(&browser.section("secrets"), &mut warnings),
        warnings: Vec::new(),
    };
    if config.command.is_some() && config.driver != Ok(Some(BrowserDriver::AgentBrowser)) {
        warnings
            .push("browser.command has no effect unless browser.driver is agent-browser".into());
    }
    warnings.extend(browser.misspelt_keys(KEYS));
    warnings.extend(browser.problems().iter().chain(&security.problems()).map(Error::to_string));
    config.warnings = warnings;
    config
}

/// An entry that is not whole is left out, so that it goes nowhere.
fn secrets(all: &Section<'_>, warnings: &mut Vec<String>) -> Vec<BrowserSecret> {
    if !all.node.is_null() && all.node.entries().is_empty() && !matches!(all.node, Node::Map(_)) {
        warnings.push("browser.secrets must map each name to its value and hosts".into());
    }
    let read = |(name, node): &(String, Node)| {
        let entry = all.child(name, node);
        warnings.extend(entry.unknown_keys("value hosts username"));
        let value = node.get("value").and_then(|value| entry.scalar("value", value));
        let hosts = entry.list("hosts").filter(|hosts| !hosts.is_empty());
        let Some((value, hosts)) = value.filter(|value| !value.is_empty()).zip(hosts) else {
            warnings.push(format!("{} is left out: it needs a value and hosts", all.name_of(name)));
            return None;
        };
        // An ordinary word would vanish from every page.
        if value.len() > 10 || !value.bytes().all(|byte| byte.is_ascii_lowercase()) {
            all.context.redactor.add_named_secret(name, &value);
        }
        let (name, username) = (name.clone(), entry.text("username"));
        Some(BrowserSecret { name, value: Secret::new(value), hosts, username })
    };
    all.node.entries().iter().filter_map(read).collect()
}

fn driver(browser: &Section<'_>) -> Result<Option<BrowserDriver>, Error> {
    let Some(name) = browser.text("driver") else { return Ok(None) };
    match name.to_lowercase().replace('_', "-").as_str() {
        "cdp" => Ok(Some(BrowserDriver::Cdp)),
        "agent-browser" => Ok(Some(BrowserDriver::AgentBrowser)),
        name => Err(Error::Invalid {
            key: browser.name_of("driver"),
            reason: format!("is {:?}, which is no driver", browser.context.redactor.redact(name)),
            hint: "set it to cdp or agent-browser, or remove it".into(),
        }),
    }
}

fn dialogs(browser: &Section<'_>, warnings: &mut Vec<String>) -> Option<Dialogs> {
    match browser.text("dialog_policy")?.to_lowercase().replace('-', "_").as_str() {
        "must_respond" => Some(Dialogs::MustRespond),
        "auto_accept" => Some(Dialogs::AutoAccept),
        "auto_dismiss" => Some(Dialogs::AutoDismiss),
        _ => {
            let warning = "browser.dialog_policy must be must_respond, auto_accept or auto_dismiss";
            warnings.push(warning.into());
            None
        }
    }
}

fn cdp_url(browser: &Section<'_>) -> Option<Secret> {
    let known_problems = browser.problems().len();
    let address = browser.text("cdp_url");
    let is_unreadable = browser.problems().len() > known_problems;
    address.or(is_unreadable.then(String::new)).map(Secret::new)
}
