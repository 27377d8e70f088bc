//! A task of several pages, on every backend.

use hermes_testkit::{Chromium, Cloud, Home, Shop, Vendor, ref_in, wait_until};

use super::{Options, Test};

pub(super) const TESTS: &[Test] = &[
    ("a task in the local browser", local),
    ("a task through a mock of Browserbase", |home, _| mocked(home, Vendor::Browserbase)),
    ("a task through a mock of Browser Use", |home, _| mocked(home, Vendor::BrowserUse)),
    ("a task through a mock of the Nous gateway", |home, _| mocked(home, Vendor::Gateway)),
];

/// The services that cost money, each with the variable that holds its key.
const LIVE: [(&str, Test); 3] = [
    (
        "BROWSERBASE_API_KEY",
        ("a form at the live Browserbase", |home, _| live(home, "browserbase")),
    ),
    (
        "BROWSER_USE_API_KEY",
        ("a form at the live Browser Use", |home, _| live(home, "browser-use")),
    ),
    (
        "TOOL_GATEWAY_USER_TOKEN",
        ("a form at the live Nous gateway", |home, _| live(home, "nous-gateway")),
    ),
];

/// One test for each service whose key is in the environment.
pub(super) fn live_tests() -> anyhow::Result<Vec<Test>> {
    let has_key = |name: &str| std::env::var(name).is_ok_and(|key| !key.is_empty());
    let tests: Vec<_> =
        LIVE.into_iter().filter(|(key, _)| has_key(key)).map(|(_, test)| test).collect();
    anyhow::ensure!(
        !tests.is_empty(),
        "--cloud needs one of {}",
        LIVE.map(|(key, _)| key).join(", ")
    );
    Ok(tests)
}

fn local(home: Home, _: &Options) {
    let clicked = Shop::start().order_tea(&home);
    let path = clicked.lines().find_map(|line| line.strip_prefix("-- downloaded "));
    let receipt =
        std::fs::read_to_string(path.unwrap_or_else(|| panic!("no download in {clicked}")));
    assert_eq!(receipt.unwrap(), Shop::RECEIPT);
}

fn mocked(home: Home, vendor: Vendor) {
    let chromium = Chromium::start();
    let address =
        if vendor == Vendor::BrowserUse { chromium.http_url() } else { chromium.socket_url() };
    let cloud = Cloud::start(vendor, &address);
    let home = cloud.serve(home);
    Shop::start().order_tea(&home);
    let receipt = chromium.downloads().join("receipt.txt");
    wait_until("the rented browser has the receipt", || {
        std::fs::read_to_string(&receipt).is_ok_and(|text| text == Shop::RECEIPT)
    });
    home.browser(&["close"]).ok();
    assert_eq!(cloud.counts(), (1, 1));
}

/// A rented browser cannot reach our loopback, so a script writes the page.
fn live(home: Home, provider: &str) {
    let is_vendors = |name: &str| {
        ["BROWSERBASE_", "BROWSER_USE_", "TOOL_GATEWAY_"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let vars = std::env::vars().filter(|(name, _)| is_vendors(name));
    let home = vars.fold(home, |home, (name, value)| home.with_env(&name, &value));
    home.write("config.yaml", format!("browser: {{cloud_provider: {provider}}}"));
    let run = |args: &[&str]| home.browser(args).ok();
    run(&["navigate", "about:blank"]);
    let form = "<input id=who aria-label=Name><button onclick='this.after(`Hello, ` + who.value)'>Greet</button>";
    run(&["console", &format!("document.body.innerHTML = {form:?}")]);
    let page = run(&["snapshot"]);
    run(&["type", &ref_in(&page, "Name"), "Ann"]);
    run(&["click", &ref_in(&page, "Greet")]);
    assert!(run(&["snapshot"]).contains("Hello, Ann"));
    assert!(run(&["sessions"]).contains(provider));
    run(&["close"]);
}
