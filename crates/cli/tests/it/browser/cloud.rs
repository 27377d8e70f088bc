//! Rented browsers: mocks of the vendors hand out a real Chromium, and count.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hermes_testkit::{Chromium, Cloud, Reply, Vendor, reserve_port, send_signal, site, wait_until};
use serde_json::json;

use super::{assert_fails, home};

const OPEN: [&str; 2] = ["navigate", "about:blank"];

#[test]
fn ten_commands_at_once_rent_one_browser() {
    let chromium = Chromium::start();
    let cloud = Cloud::start(Vendor::Browserbase, &chromium.socket_url());
    let home = cloud.serve(home());
    let running: Vec<_> =
        (0..10).map(|_| home.start(&["browser", "navigate", "about:blank"])).collect();
    running.into_iter().for_each(|command| drop(command.finish().ok()));
    let listed = home.browser(&["sessions"]).ok();
    assert!(
        listed.contains("browserbase") && listed.contains("https://live.invalid/watch"),
        "{listed}"
    );
    home.browser(&["close"]).ok();
    assert_eq!(cloud.counts(), (1, 1));
}

#[test]
fn a_session_that_cannot_be_attached_to_is_released_and_its_address_not_shown() {
    let secret = "s3cr3t".repeat(4);
    let dead = format!("ws://127.0.0.1:{}/connect?signingKey={secret}", reserve_port());
    for (vendor, address) in [(Vendor::Browserbase, Some(&*dead)), (Vendor::BrowserUse, None)] {
        let cloud = Cloud::with_trouble(vendor, address, |_| None);
        let run = cloud.serve(home()).browser(&OPEN);
        assert!(run.code == 4 && !run.stderr.contains(&secret), "{run}");
        assert_eq!(cloud.counts(), (1, 1));
    }
}

#[test]
fn ctrl_c_while_opening_releases_the_session() {
    let interrupted = Arc::new(AtomicBool::new(false));
    let may_answer = interrupted.clone();
    let cloud =
        Cloud::with_trouble(Vendor::BrowserUse, Some("ws://127.0.0.1:1/unused"), move |_| {
            wait_until("the user gives up", || may_answer.load(Ordering::SeqCst));
            std::thread::sleep(std::time::Duration::from_millis(100));
            None
        });
    let home = cloud.serve(home());
    let opening = home.start(&["browser", "navigate", "about:blank"]);
    wait_until("the vendor is asked", || !cloud.attempts().is_empty());
    send_signal(opening.id(), "INT");
    interrupted.store(true, Ordering::SeqCst);
    assert_eq!((opening.finish().code, cloud.counts()), (130, (1, 1)));
}

#[test]
fn an_idle_session_is_released_by_the_next_command_and_a_failed_release_tried_again() {
    let (chromium, is_down) = (Chromium::start(), Arc::new(AtomicBool::new(false)));
    let down = is_down.clone();
    let trouble = move |_: &_| {
        down.load(Ordering::SeqCst).then(|| Reply::json(503, &json!({"detail": "maintenance"})))
    };
    let cloud = Cloud::with_trouble(Vendor::BrowserUse, Some(&chromium.http_url()), trouble);
    let home = cloud.serve(home());
    home.browser(&OPEN).ok();
    is_down.store(true, Ordering::SeqCst);
    assert_fails(&home.browser(&["close"]), 4, "maintenance");
    is_down.store(false, Ordering::SeqCst);
    home.browser(&["sessions"]).ok();
    assert_eq!(cloud.counts(), (1, 1));

    home.write("config.yaml", "browser: {inactivity_timeout: 1}");
    home.browser(&OPEN).ok();
    wait_until("it is released", || {
        home.browser(&["snapshot", "--session", "other"]).code == 1 && cloud.counts() == (2, 2)
    });
    assert_fails(&home.browser(&["snapshot"]), 4, "expired");
}

#[test]
fn a_refusal_fails_with_the_vendors_reason_unless_falling_back_is_allowed() {
    let refusal = |_: &_| Some(Reply::json(402, &json!({"detail": "no credit left"})));
    let cloud = Cloud::with_trouble(Vendor::BrowserUse, None, refusal);
    let home = cloud.serve(home());
    let refused = home.browser(&OPEN);
    home.write("config.yaml", "browser: {fallback_to_local: true}");
    let fallen_back = home.browser(&OPEN);
    home.browser(&["close"]).ok();
    home.write("config.yaml", "browser: {cloud_provider: Browserbase}");
    insta::assert_snapshot!(format!("{refused}{fallen_back}{}", home.browser(&OPEN)), @r"
    $ hermes-tools browser navigate about:blank
    exit 4
    --- stderr
    error: Browser Use answered 402: no credit left
      hint: check the account's plan and credit
    $ hermes-tools browser navigate about:blank
    exit 0
    --- stdout
    -- about:blank
    --- stderr
    warning: using the local browser instead of browser-use: Browser Use answered 402: no credit left
    $ hermes-tools browser navigate about:blank
    exit 2
    --- stderr
    error: browser.cloud_provider is browserbase, but BROWSERBASE_API_KEY is not set
      hint: set what is missing, or set browser.cloud_provider to local
    ");
}

#[test]
fn localhost_opens_locally_unless_the_provider_was_named() {
    let (cloud, site) =
        (Cloud::with_trouble(Vendor::Browserbase, None, |_| None), site(&[("/", "<p>Here")]));
    let home = cloud.serve(home()).with_env("HERMES_ALLOW_PRIVATE_URLS", "false");
    assert!(home.browser(&["snapshot", &site.url("/")]).ok().contains("Here"));
    home.write("config.yaml", "browser: {cloud_provider: browserbase}");
    assert_fails(
        &home.browser(&["navigate", &site.url("/"), "--session", "named"]),
        2,
        "private address",
    );
    assert!(cloud.attempts().is_empty());
}

#[test]
fn a_blank_provider_or_an_unreadable_address_rents_nothing() {
    let cloud = Cloud::with_trouble(Vendor::Browserbase, None, |_| None);
    let home = cloud.serve(home());
    home.write("config.yaml", "browser: {cdp_url: '${UNSET}'}");
    assert_fails(&home.browser(&OPEN), 2, "the variable UNSET");
    home.write("config.yaml", "browser: {cloud_provider: '', cdp_url: '', heded: no, colour: red}");
    let opened = home.browser(&OPEN);
    assert_eq!(
        opened.stderr,
        "warning: browser.heded is not a known setting; did you mean 'headed'?\n"
    );
    assert!(opened.code == 0 && cloud.attempts().is_empty());
}

#[test]
fn doctor_sees_a_provider_that_cannot_work() {
    let home =
        home().with_env("BROWSERBASE_API_KEY", "k").with_env("BROWSERBASE_BASE_URL", "nonsense");
    let run = home.run(&["doctor"]);
    assert!(run.code == 1 && run.stdout.contains("BROWSERBASE_BASE_URL is not"), "{run}");
}

#[test]
fn persist_makes_one_store_of_logins_and_uses_it_again() {
    for (vendor, place) in
        [(Vendor::Browserbase, "/browserSettings/context/id"), (Vendor::BrowserUse, "/profileId")]
    {
        let made = std::sync::atomic::AtomicUsize::new(0);
        let cloud = Cloud::with_trouble(vendor, None, move |request| {
            let is_new_store =
                request.path.ends_with("contexts") || request.path.ends_with("profiles");
            is_new_store.then(|| {
                Reply::json(
                    201,
                    &json!({"id": format!("store-{}", made.fetch_add(1, Ordering::SeqCst))}),
                )
            })
        });
        let home = cloud.serve(home());
        for _ in 0..2 {
            assert_fails(&home.browser(&["navigate", "about:blank", "--persist"]), 4, "no address");
        }
        let used: Vec<_> =
            cloud.created().iter().map(|body| body.pointer(place).cloned()).collect();
        assert_eq!(used, [Some(json!("store-0")), Some(json!("store-0"))]);
    }
}

#[test]
fn the_gateways_key_is_kept_until_an_attempt_has_a_clear_end() {
    let is_up = Arc::new(AtomicBool::new(false));
    let up = is_up.clone();
    let cloud = Cloud::with_trouble(Vendor::Gateway, None, move |_| {
        (!up.load(Ordering::SeqCst)).then(Reply::hang_up)
    });
    let home = cloud.serve(home());
    for answers in [false, true, true] {
        is_up.store(answers, Ordering::SeqCst);
        assert_eq!(home.browser(&OPEN).code, 4);
    }
    let keys: Vec<_> = cloud
        .attempts()
        .iter()
        .map(|seen| seen.header("x-idempotency-key").unwrap().to_owned())
        .collect();
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[test]
fn a_session_that_the_first_release_left_open_is_closed_and_released() {
    let chromium = Chromium::start();
    let cloud = Cloud::start(Vendor::Browserbase, &chromium.socket_url());
    let home = cloud.serve(home());
    home.browser(&OPEN).ok();
    // Format 1 differs in these. Its processes, too, are known by the runtime folder.
    let file = "hermes-tools/browser/sessions/default.json";
    let mut record: serde_json::Value =
        serde_json::from_slice(&std::fs::read(home.path().join(file)).unwrap()).unwrap();
    (record["version"], record["data"]["phase"]) = (json!(1), json!({"Open": "0123abcd"}));
    record["data"].as_object_mut().unwrap().remove("driver");
    home.write(file, record.to_string());

    assert_fails(&home.browser(&["snapshot"]), 4, "another version of hermes-tools opened it");
    assert_eq!(cloud.counts(), (1, 1));
    let holder = record["data"]["pids"][0].as_u64().unwrap() as u32;
    wait_until("its process ends", || !hermes_testkit::is_alive(holder));
}
