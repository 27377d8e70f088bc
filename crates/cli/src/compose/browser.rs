//! The `browser` and `security` sections, as the bridge's settings.

use hermes_browser_cli_bridge::{
    Backends, Browser, DialogPolicy, DriverKind, Error, ErrorKind, Secret, Settings, UrlPolicy,
};
use hermes_config::{ModelTask, Section};

use crate::app::App;

/// Ours, and then those that only Hermes Agent acts on.
const KEYS: &str = "
    driver restrict_evaluate allow_unsafe_evaluate
    command headed fallback_to_local auto_local_for_private_urls upload_dirs inactivity_timeout
    command_timeout dialog_policy use_gateway cdp_url cloud_provider allow_file_urls allow_private_urls

    record_sessions engine dialog_timeout_s camofox";

/// Starts nothing, and warns of settings that cannot be used.
pub(crate) fn browser(app: &App) -> Browser {
    let (browser, flaws) = browser_and_flaws(app);
    flaws.iter().for_each(|flaw| app.console.warn(flaw));
    browser
}

pub(crate) fn browser_and_flaws(app: &App) -> (Browser, Vec<String>) {
    let mut flaws = Vec::new();
    let config = &app.config;
    let (section, security) = (config.section("browser"), config.section("security"));
    let mut settings = Settings::new(config.state_dir());
    settings.current_dir = app.folder.clone();
    settings.vars = config.vars().clone();
    settings.redactor = config.redactor().clone();
    settings.redact_pages = !app.flags.no_redact;
    settings.backends = backends(app, &section);
    settings.policy = policy(app, &section, &security);
    match driver(&section).and_then(|driver| Ok((driver, blocklist(&security, &mut flaws)?))) {
        Ok((driver, hosts)) => (settings.driver, settings.policy.blocklist) = (driver, hosts),
        Err(refusal) => settings.refusal = Some(refusal),
    }
    settings.holder =
        std::env::current_exe().ok().map(|own| (own, vec![crate::browser::HOLDER.into()]));
    // Anything that cannot be read as "no" restricts.
    settings.allow_scripts = !section.contains("restrict_evaluate")
        || section.flag("restrict_evaluate") == Some(false)
        || section.flag("allow_unsafe_evaluate") == Some(true);
    // A bare name is looked up on PATH.
    settings.command = section.text("command").and_then(|command| {
        if command.contains('/') { section.path("command") } else { Some(command.into()) }
    });
    if settings.command.is_some() && settings.driver != DriverKind::AgentBrowser {
        flaws.push("browser.command has no effect unless browser.driver is agent-browser".into());
    }
    settings.headed = section.flag("headed").unwrap_or_else(|| is_on(app, "AGENT_BROWSER_HEADED"));
    settings.fallback_to_local = section.flag("fallback_to_local") == Some(true);
    settings.auto_local_for_private_urls =
        section.flag("auto_local_for_private_urls") != Some(false);
    settings.upload_dirs = section.paths("upload_dirs");

    settings.summary_model = super::models::model(app, ModelTask::Summary);
    settings.vision_model = super::models::model(app, ModelTask::Vision);

    let idle_from_env = || crate::flags::parse_time(config.var("BROWSER_INACTIVITY_TIMEOUT")?).ok();
    let time = |key| section.seconds(key).filter(|time| !time.is_zero());
    settings.idle_timeout =
        time("inactivity_timeout").or_else(idle_from_env).unwrap_or(settings.idle_timeout);
    settings.command_timeout = time("command_timeout").unwrap_or(settings.command_timeout);
    settings.dialogs = match section
        .text("dialog_policy")
        .map(|name| name.to_lowercase().replace('-', "_"))
        .as_deref()
    {
        Some("auto_accept") => DialogPolicy::Accept,
        Some("auto_dismiss") => DialogPolicy::Dismiss,
        None | Some("must_respond") => DialogPolicy::Ask,
        Some(_) => {
            flaws.push(
                "browser.dialog_policy must be must_respond, auto_accept or auto_dismiss".into(),
            );
            DialogPolicy::Ask
        }
    };
    flaws.extend(section.misspelt_keys(KEYS));
    flaws.extend(section.problems().iter().chain(&security.problems()).map(ToString::to_string));
    (Browser::new(settings), flaws)
}

fn is_on(app: &App, variable: &str) -> bool {
    let value = app.config.var(variable).unwrap_or_default().trim().to_lowercase();
    matches!(value.as_str(), "1" | "true" | "yes" | "on")
}

fn backends(app: &App, section: &Section<'_>) -> Backends {
    let config = &app.config;
    let mut backends = Backends::from_vars(config.vars())
        .with_auth_file(config.home().join("auth.json"))
        .with_auth_file(config.root_home().join("auth.json"))
        .with_gateway_only(section.flag("use_gateway") == Some(true));
    // An address that cannot be read is refused later, where leaving it out might rent a browser.
    let problems = section.problems().len();
    let unreadable = || (section.problems().len() > problems).then(String::new);
    if let Some(address) = section.text("cdp_url").or_else(unreadable) {
        backends = backends.with_cdp_url(Secret::new(address));
    }
    match section.text("cloud_provider") {
        Some(name) => backends.with_cloud_provider(&name),
        // As in Hermes Agent. A blank must not start a bill.
        None if section.contains("cloud_provider") => backends.with_cloud_provider("local"),
        None => backends,
    }
}

fn driver(section: &Section<'_>) -> Result<DriverKind, Error> {
    let name = section.text("driver").unwrap_or_default().trim().to_lowercase().replace('_', "-");
    let known =
        [DriverKind::Cdp, DriverKind::AgentBrowser].into_iter().find(|kind| kind.name() == name);
    known.or(name.is_empty().then(DriverKind::default)).ok_or_else(|| {
        Error::new(ErrorKind::Config, format!("browser.driver is {name:?}, which is no driver"))
            .with_hint("set it to cdp or agent-browser, or remove it")
    })
}

fn policy(app: &App, section: &Section<'_>, security: &Section<'_>) -> UrlPolicy {
    let mut policy = UrlPolicy::default();
    policy.allow_file_urls = section.flag("allow_file_urls") == Some(true);
    policy.allow_private_urls = is_on(app, "HERMES_ALLOW_PRIVATE_URLS")
        || [section, security].iter().any(|place| place.flag("allow_private_urls") == Some(true));
    policy
}

/// The hosts to refuse. A list that cannot be read whole stops browsing.
fn blocklist(security: &Section<'_>, flaws: &mut Vec<String>) -> Result<Vec<String>, Error> {
    let unreadable = |what: String| {
        Error::new(
            ErrorKind::Config,
            format!("browsing is stopped, since the blocklist cannot be read: {what}"),
        )
        .with_hint("correct security.website_blocklist, or set its `enabled` to false")
    };
    let known_problems = security.problems().len();
    let list = security.section("website_blocklist");
    let enabled = list.flag("enabled");
    if enabled == Some(false) {
        return Ok(Vec::new());
    }
    let (mut hosts, files) = (list.list("domains").unwrap_or_default(), list.paths("shared_files"));
    if let Some(problem) = security.problems().get(known_problems) {
        return Err(unreadable(problem.to_string()));
    }
    flaws.extend(list.misspelt_keys("enabled domains shared_files"));
    if enabled.is_none() {
        if !hosts.is_empty() || !files.is_empty() {
            flaws.push("security.website_blocklist lists hosts, but blocks none until it has `enabled: true`".into());
        }
        return Ok(Vec::new());
    }
    for file in files {
        let text =
            std::fs::read(&file).map_err(|cause| cause.to_string()).and_then(crate::app::into_text);
        let text = text.map_err(|cause| unreadable(format!("{}: {cause}", file.display())))?;
        hosts.extend(text.split(['\n', '\r']).flat_map(hosts_on).map(String::from));
    }
    Ok(hosts)
}

/// The hosts on one line of a blocklist, which may be that of a hosts file.
fn hosts_on(line: &str) -> Vec<&str> {
    let content = line.split('#').next().unwrap_or_default();
    let words = content.split(|c: char| c.is_whitespace() || ",;\"'".contains(c));
    match &words.filter(|word| !word.is_empty() && *word != "-").collect::<Vec<_>>()[..] {
        ["0.0.0.0" | "127.0.0.1" | "::" | "::1", names @ ..] if !names.is_empty() => names.into(),
        words => words.into(),
    }
}
