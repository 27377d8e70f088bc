use hermes_browser_cli_bridge::{Backends, ErrorKind, Secret, Settings, SnapshotOptions};

use crate::fake::Bench;

const REMOTE: &str = "wss://browser.test/devtools/browser/1?token=";

fn remote(settings: &mut Settings) {
    settings.backends =
        Backends::default().with_cdp_url(Secret::new(format!("{REMOTE}{}", "t0".repeat(9))));
}

async fn assert_refused(bench: &Bench, urls: &[&str], cause: &str) {
    let sent = bench.fake.commands("open").len();
    for url in urls {
        let error = bench.browser.session("s").navigate(url).await.expect_err(url);
        assert!(
            error.kind() == ErrorKind::Usage && error.to_string().contains(cause),
            "{url}: {error}"
        );
    }
    assert_eq!(bench.fake.commands("open").len(), sent);
}

#[tokio::test]
async fn metadata_addresses_are_refused_in_any_spelling_whatever_is_allowed() {
    let bench = Bench::new(|settings| settings.policy.allow_private_urls = true);
    let spellings = [
        "http://169.254.169.254/latest",
        "169.254.169.254",
        "http://2852039166/",
        "http://0xa9fea9fe/",
        "http://0251.0376.0251.0376/",
        "http://169.254.43518/",
        "http://169.254.169.254./",
        "HTTP:\\\\169.254.169.254",
        "http://public.test@169.254.169.254/",
        "http://%31%36%39.254.169.254/",
        "http://１６９。２５４。１６９。２５４/",
        "http://[::ffff:169.254.169.254]/",
        "http://[::ffff:a9fe:a9fe]/",
        "http://[64:ff9b::a9fe:a9fe]/",
        "http://[fd00:ec2::254]/",
        "http://100.100.100.200/",
        "http://Metadata.Google.Internal./",
        "http://metadata.goog/",
        "http://sly.test/",
        "http://sly6.test/",
    ];
    assert_refused(&bench, &spellings, "metadata").await;
    assert!(bench.fake.invocations.lock().unwrap().is_empty(), "no browser is started for them");
    bench.browser.session("s").navigate("public.test").await.unwrap();
    assert_eq!(bench.fake.url(), "https://public.test/");
    assert_refused(&bench, &spellings, "metadata").await;
    bench.close().await;
}

#[tokio::test]
async fn private_addresses_are_refused_only_on_a_remote_browser() {
    let private = [
        "localhost:8000",
        "http://127.1/",
        "http://0.0.0.0/",
        "http://[::1]/",
        "http://[fc00::1]/",
        "http://192.168.1.1/",
        "http://100.64.0.1/",
        "http://intranet.test/",
        "http://printer.local/",
        "http://unknown.test/",
    ];
    let bench = Bench::new(remote);
    assert_refused(&bench, &private, "private").await;
    bench.close().await;

    let allowing: [fn(&mut Settings); 3] = [
        |_| {},
        |settings| {
            settings.backends =
                Backends::default().with_cdp_url(Secret::new("ws://127.0.0.1:1/devtools/browser/1"))
        },
        |settings| {
            remote(settings);
            settings.policy.allow_private_urls = true;
        },
    ];
    for adjust in allowing {
        let bench = Bench::new(adjust);
        for url in private {
            bench.browser.session("s").navigate(url).await.unwrap();
        }
        bench.close().await;
    }
}

#[tokio::test]
async fn a_redirect_or_a_click_that_ends_somewhere_refused_leaves_the_page() {
    let bench = Bench::new(remote);
    let session = bench.browser.session("s");
    for destination in ["http://169.254.169.254/", "http://intranet.test/", "file:///etc/hosts"] {
        for by_click in [false, true] {
            session.navigate("https://public.test/").await.unwrap();
            session.snapshot(&SnapshotOptions::default()).await.unwrap();
            *bench.fake.leads_to.lock().unwrap() = Some(destination.into());
            let led = if by_click {
                session.click("@e1").await
            } else {
                session.navigate("https://public.test/go").await
            };
            assert_eq!(
                (led.unwrap_err().kind(), &*bench.fake.url()),
                (ErrorKind::Usage, "about:blank")
            );
        }
    }
    bench.close().await;
}

#[tokio::test]
async fn neither_the_users_text_nor_their_keys_reach_arguments_or_the_browsers_environment() {
    let bench = Bench::new(|settings| {
        remote(settings);
        settings.vars.insert("OPENAI_API_KEY".into(), "planted".into());
    });
    let session = bench.browser.session("--headed");
    session.navigate("https://public.test/--help").await.unwrap();
    session.evaluate("--help").await.unwrap();
    for run in bench.fake.invocations.lock().unwrap().iter().skip(1) {
        assert_eq!(run.args.join(" "), "--session main --json batch --bail --omit-command");
        assert!(run.env.iter().all(|(_, value)| value != "planted"));
    }
    let record =
        std::fs::read_to_string(bench.folder.path().join("browser/sessions/--headed.json"))
            .unwrap();
    assert!(!record.contains("devtools"), "{record}");
    bench.close().await;
}

#[tokio::test]
async fn agent_browser_is_not_started_with_a_blocklist_that_it_could_not_apply() {
    let bench = Bench::new(|settings| settings.policy.blocklist = vec!["bad.test".into()]);
    assert_refused(&bench, &["public.test"], "cannot apply security.website_blocklist").await;
    assert!(bench.fake.invocations.lock().unwrap().is_empty());
    bench.close().await;
}
