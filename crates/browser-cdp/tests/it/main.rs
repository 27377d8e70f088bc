//! The policy for addresses, with a stand-in for the resolver so that nothing is sent. What needs a
//! page is tested through the command.

use std::net::IpAddr;
use std::sync::Arc;

use hermes_browser_cdp::{Guard, Resolver, UrlPolicy, parse_url};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

struct Names;

#[async_trait::async_trait]
impl Resolver for Names {
    async fn resolve(&self, host: &str) -> Vec<IpAddr> {
        let address = match host {
            "sly.test" => [169, 254, 169, 254],
            "intranet.test" => [10, 0, 0, 7],
            _ => [93, 184, 216, 34],
        };
        vec![address.into()]
    }
}

fn guard(blocklist: &[&str], is_remote: bool) -> Guard {
    let mut policy = UrlPolicy::default();
    policy.blocklist = blocklist.iter().map(|&rule| rule.into()).collect();
    policy.resolver = Some(Arc::new(Names));
    Guard::new(policy, is_remote)
}

#[tokio::test]
async fn the_blocklist_covers_subdomains_and_wildcards_but_no_look_alikes() {
    let guard = guard(&["https://www.Bad.test/path", "*.ads.test", "bücher.test"], false);
    for url in ["bad.test", "http://a.b.BAD.test.:81/", "x.ads.test", "xn--bcher-kva.test"] {
        let refusal = guard.check(&parse_url(url).unwrap()).await.expect_err(url);
        assert!(refusal.message.contains("blocklist"), "{url}: {refusal}");
    }
    for url in ["notbad.test", "bad.test.good.test", "ads.test"] {
        guard.check(&parse_url(url).unwrap()).await.unwrap();
    }
}

#[tokio::test]
async fn a_pages_own_requests_are_held_to_the_same_rules() {
    for (url, is_allowed_locally, is_allowed_remotely) in [
        ("https://public.test/app.js", true, true),
        ("data:text/plain,x", true, true),
        ("blob:https://public.test/1", true, true),
        ("http://intranet.test/", true, false),
        ("ws://intranet.test/", true, false),
        ("wss://bad.test/", false, false),
        ("http://sly.test/", false, false),
        ("ws://169.254.169.254/", false, false),
        ("file:///etc/hosts", false, false),
        ("http://[", false, false),
    ] {
        for (is_remote, expected) in [(false, is_allowed_locally), (true, is_allowed_remotely)] {
            let checked = guard(&["bad.test"], is_remote).check_request(url).await;
            assert_eq!(checked.is_ok(), expected, "{url}, remote: {is_remote}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn an_accepted_address_reads_the_same_a_second_time(
        text in r"(https?://|HTTP:\\|//)?[a-z0-9.@%\[\]:-]{0,12}(:[0-9]{1,6})?(/.{0,5})?"
    ) {
        if let Ok(url) = parse_url(&text) && url.has_host() {
            prop_assert_eq!(parse_url(url.as_str()).unwrap(), url);
        }
    }
}
