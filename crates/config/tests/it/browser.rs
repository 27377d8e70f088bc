//! The browser's settings.

use std::time::Duration;

use hermes_config::{BrowserConfig, BrowserDriver, Dialogs, Loader};

fn read(env: &[(&str, &str)], yaml: &str) -> BrowserConfig {
    Loader::new(env.iter().copied()).parse(yaml).unwrap().browser()
}

#[test]
fn what_is_left_out_has_no_value_here() {
    let browser = read(&[], "browser: {}");
    assert_eq!((browser.driver, browser.blocklist), (Ok(None), Ok(Vec::new())));
    assert_eq!([browser.idle_timeout, browser.command_timeout], [None; 2]);
    assert_eq!([browser.headed, browser.allow_scripts, browser.allow_private_urls], [None; 3]);
    assert!(browser.warnings.is_empty() && browser.cloud_provider.is_none());
}

#[test]
fn a_setting_wins_over_its_variable() {
    let env = [("AGENT_BROWSER_HEADED", "1"), ("BROWSER_INACTIVITY_TIMEOUT", "2m")];
    let browser = read(&env, "browser: {driver: Agent_Browser, dialog_policy: auto-accept}");
    assert_eq!(browser.driver, Ok(Some(BrowserDriver::AgentBrowser)));
    assert_eq!(browser.dialogs, Some(Dialogs::AutoAccept));
    assert_eq!(
        (browser.headed, browser.idle_timeout),
        (Some(true), Some(Duration::from_secs(120)))
    );
    let browser = read(&env, "browser: {headed: no, inactivity_timeout: 9}");
    assert_eq!((browser.headed, browser.idle_timeout), (Some(false), Some(Duration::from_secs(9))));
}

#[test]
fn what_cannot_be_read_restricts() {
    let browser = read(
        &[],
        "browser: {driver: selenium, restrict_evaluate: maybe, cdp_url: '${UNSET}', cloud_provider: ''}\n\
         security: {website_blocklist: {enabled: true, domains: ['${UNSET}']}}",
    );
    assert!(browser.driver.is_err() && browser.blocklist.is_err());
    assert_eq!(browser.allow_scripts, Some(false));
    assert_eq!(browser.cdp_url.unwrap().expose(), "");
    assert_eq!(browser.cloud_provider.as_deref(), Some("local"));
}

#[test]
fn a_blocklist_file_reads_as_people_save_it() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}# ours\r\n0.0.0.0 a.test b.test\r- \"c.test\", d.test # why\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        std::fs::write(folder.path().join("hosts"), bytes).unwrap();
        let browser = read(
            &[("HERMES_HOME", folder.path().to_str().unwrap())],
            "security: {website_blocklist: {enabled: true, domains: own.test, shared_files: [hosts]}}",
        );
        assert_eq!(
            browser.blocklist.unwrap(),
            ["own.test", "a.test", "b.test", "c.test", "d.test"]
        );
    }
}
