//! The browser's configuration, as the bridge's settings.

use hermes_browser_cli_bridge::{
    Backends, Browser, DialogPolicy, DriverKind, Error, ErrorKind, Settings, SiteSecret,
};
use hermes_config::{BrowserConfig, BrowserDriver, Config, Dialogs, ModelTask};

use crate::models::model;
use crate::options::Redaction;
use crate::setup::Setup;

/// Starts nothing. A setting that the user left out keeps the bridge's default.
pub(crate) fn browser(setup: &Setup, given: BrowserConfig) -> Browser {
    let config = &*setup.config;
    let mut settings = Settings::new(config.state_dir());
    settings.current_dir = config.current_dir().to_owned();
    settings.vars = config.vars().clone();
    settings.redactor = config.redactor().clone();
    settings.redact_pages = setup.options.redaction != Redaction::Off;
    if let Some(hint) = &setup.options.unredacted_hint {
        settings.unredacted_hint.clone_from(hint);
    }
    settings.holder = setup.options.session_holder.clone();
    settings.summary_model = model(config, ModelTask::Summary);
    settings.vision_model = model(config, ModelTask::Vision);
    settings.backends = backends(config, &given);

    match (given.driver, given.blocklist) {
        (Err(error), _) => {
            settings.refusal =
                Some(Error::new(ErrorKind::Config, error.to_string()).with_hint(error.hint()));
        }
        (_, Err(error)) => {
            let message =
                format!("browsing is stopped, since the blocklist cannot be read: {error}");
            let hint = "correct security.website_blocklist, or set its `enabled` to false";
            settings.refusal = Some(Error::new(ErrorKind::Config, message).with_hint(hint));
        }
        (Ok(driver), Ok(hosts)) => {
            set(&mut settings.driver, driver.map(driver_kind));
            settings.policy.blocklist = hosts;
        }
    }
    for secret in given.secrets {
        let mut converted = SiteSecret::new(secret.value, secret.hosts);
        converted.username = secret.username;
        settings.secrets.insert(secret.name, converted);
    }
    settings.command = given.command;
    settings.upload_dirs = given.upload_dirs;
    set(&mut settings.policy.allow_file_urls, given.allow_file_urls);
    set(&mut settings.policy.allow_private_urls, given.allow_private_urls);
    set(&mut settings.allow_scripts, given.allow_scripts);
    set(&mut settings.headed, given.headed);
    set(&mut settings.fallback_to_local, given.fallback_to_local);
    set(&mut settings.auto_local_for_private_urls, given.auto_local_for_private_urls);
    set(&mut settings.idle_timeout, given.idle_timeout);
    set(&mut settings.command_timeout, given.command_timeout);
    set(&mut settings.dialogs, given.dialogs.map(dialog_policy));
    Browser::new(settings)
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

fn driver_kind(driver: BrowserDriver) -> DriverKind {
    match driver {
        BrowserDriver::AgentBrowser => DriverKind::AgentBrowser,
        _ => DriverKind::Cdp,
    }
}

fn dialog_policy(dialogs: Dialogs) -> DialogPolicy {
    match dialogs {
        Dialogs::AutoAccept => DialogPolicy::Accept,
        Dialogs::AutoDismiss => DialogPolicy::Dismiss,
        _ => DialogPolicy::Ask,
    }
}

fn backends(config: &Config, given: &BrowserConfig) -> Backends {
    let mut backends = Backends::from_vars(config.vars())
        .with_auth_file(config.home().join("auth.json"))
        .with_auth_file(config.root_home().join("auth.json"));
    if let Some(gateway_only) = given.use_gateway {
        backends = backends.with_gateway_only(gateway_only);
    }
    if let Some(address) = &given.cdp_url {
        backends = backends.with_cdp_url(address.clone());
    }
    if let Some(name) = &given.cloud_provider {
        backends = backends.with_cloud_provider(name);
    }
    backends
}
