use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hermes_browser_providers::{Backend, Backends, CloudSession, Error, ErrorKind, SessionRequest};
use hermes_testkit::{Cloud, Reply, Vendor};
use serde_json::json;

const ADDRESS: &str = "ws://127.0.0.1:1/connect";

/// Opens a session at the mock with further variables, and releases it again.
async fn rent(cloud: &Cloud, more: &[(&'static str, &str)]) -> Result<CloudSession, Error> {
    let vars =
        cloud.vars().into_iter().chain(more.iter().map(|&(name, value)| (name, value.into())));
    let Backend::Cloud(provider) = Backends::from_vars(vars).choose()?.backend else {
        panic!("no cloud")
    };
    let session = provider.create_session(&SessionRequest::new("0".repeat(32))).await?;
    provider.close_session(&session.id).await?;
    Ok(session)
}

fn answering(vendor: Vendor, reply: impl Fn() -> Reply + Send + Sync + 'static) -> Cloud {
    Cloud::with_trouble(vendor, Some(ADDRESS), move |_| Some(reply()))
}

#[tokio::test]
async fn a_key_alone_opens_a_session_with_a_timeout() {
    let bodies = [
        json!({"timeout": 3600, "proxies": true, "keepAlive": true}),
        json!({"timeout": 60, "proxyCountryCode": "us"}),
        json!({"timeout": 5, "proxyCountryCode": "us"}),
    ];
    for (vendor, body) in Vendor::ALL.into_iter().zip(bodies) {
        let cloud = Cloud::start(vendor, ADDRESS);
        let session = rent(&cloud, &[]).await.unwrap();
        assert!(!format!("{session:?}").contains(ADDRESS));
        assert_eq!(session.cdp_url.unwrap().expose(), ADDRESS);
        assert_eq!((cloud.created(), cloud.counts()), (vec![body], (1, 1)));
    }
}

#[tokio::test]
async fn settings_are_sent_as_each_vendor_wants_them() {
    let cloud = Cloud::start(Vendor::Browserbase, ADDRESS);
    let settings = [
        ("BROWSERBASE_PROJECT_ID", "p1"),
        ("BROWSERBASE_PROXIES", "0"),
        ("BROWSERBASE_KEEP_ALIVE", "False"),
        ("BROWSERBASE_ADVANCED_STEALTH", "true"),
        ("BROWSERBASE_REGION", "eu-central-1"),
    ];
    rent(&cloud, &settings).await.unwrap();
    let expected = json!({"projectId": "p1", "region": "eu-central-1", "timeout": 3600, "browserSettings": {"verified": true}});
    assert_eq!(cloud.created(), [expected]);
    for (given, sent) in [("5", 60), ("600000", 600), ("99999", 21_600), ("soon", 3600)] {
        let session = rent(&cloud, &[("BROWSERBASE_SESSION_TIMEOUT", given)]).await.unwrap();
        assert_eq!(
            (&cloud.created().pop().unwrap()["timeout"], session.warnings.len()),
            (&json!(sent), 1)
        );
    }

    let cloud = Cloud::start(Vendor::BrowserUse, ADDRESS);
    rent(&cloud, &[("BROWSER_USE_PROXY_COUNTRY", "DE"), ("BROWSER_USE_SESSION_TIMEOUT", "90")])
        .await
        .unwrap();
    rent(&cloud, &[("BROWSER_USE_PROXY_COUNTRY", "none")]).await.unwrap();
    rent(&cloud, &[("BROWSER_USE_PROXY_COUNTRY", "GB")]).await.unwrap();
    assert_eq!(
        cloud.created(),
        [
            json!({"timeout": 2, "proxyCountryCode": "de"}),
            json!({"timeout": 60, "proxyCountryCode": null}),
            json!({"timeout": 60, "proxyCountryCode": "uk"})
        ]
    );
}

#[tokio::test]
async fn only_the_features_that_the_plan_refuses_are_dropped() {
    let cloud =
        Cloud::with_trouble(Vendor::Browserbase, Some(ADDRESS), |request| match request.json() {
            body if body["proxies"] == true => {
                Some(Reply::json(402, &json!({"message": "Proxies are not in the free plan"})))
            }
            body if body["browserSettings"]["verified"] == true => {
                Some(Reply::json(403, &json!({"message": "Verified needs Enterprise"})))
            }
            _ => None,
        });
    let session = rent(&cloud, &[("BROWSERBASE_ADVANCED_STEALTH", "true")]).await.unwrap();
    assert_eq!(cloud.created(), [json!({"timeout": 3600, "keepAlive": true})]);
    assert!(session.warnings[0].contains("proxies") && session.warnings[1].contains("stealth"));
}

#[tokio::test]
async fn a_refusal_gives_the_vendors_reason_without_the_key_and_is_not_repeated() {
    let refusals = [
        (401, "bad key", ErrorKind::Auth),
        (402, "browser minutes used up", ErrorKind::Refused),
        (403, "forbidden", ErrorKind::Refused),
    ];
    for vendor in Vendor::ALL {
        for (status, reason, kind) in refusals {
            let body = json!({"detail": {"message": format!("{reason} for {}", vendor.key())}});
            let cloud = answering(vendor, move || Reply::json(status, &body));
            let error = rent(&cloud, &[]).await.unwrap_err();
            assert!(
                error.to_string().contains(reason) && !format!("{error:?}").contains(&vendor.key()),
                "{error}"
            );
            assert_eq!((error.kind(), cloud.attempts().len()), (kind, 1));
        }
    }
}

#[tokio::test]
async fn a_429_is_tried_again_unless_the_wait_is_long() {
    for (wait, attempts) in [("0", 3), ("3600", 1)] {
        let cloud = answering(Vendor::Browserbase, move || {
            Reply::status(429).with_header("Retry-After", wait)
        });
        assert_eq!(rent(&cloud, &[]).await.unwrap_err().kind(), ErrorKind::Refused);
        assert_eq!(cloud.attempts().len(), attempts);
    }
}

#[tokio::test]
async fn a_create_that_may_have_worked_is_never_sent_twice() {
    let replies: [fn() -> Reply; 4] = [
        || Reply::status(503),
        || Reply::new(201, "text/html", "<p>Welcome"),
        || Reply::json(201, &json!([])),
        Reply::hang_up,
    ];
    for vendor in [Vendor::Browserbase, Vendor::BrowserUse] {
        for reply in replies {
            let cloud = answering(vendor, reply);
            assert_eq!(rent(&cloud, &[]).await.unwrap_err().kind(), ErrorKind::OutcomeUnknown);
            assert_eq!(cloud.attempts().len(), 1);
        }
    }
}

#[tokio::test]
async fn the_gateway_is_asked_again_under_the_same_key() {
    let seen = AtomicUsize::new(0);
    let cloud = Cloud::with_trouble(Vendor::Gateway, Some(ADDRESS), move |_| {
        match seen.fetch_add(1, Ordering::SeqCst) {
            0 => Some(Reply::status(502)),
            1 => Some(Reply::json(409, &json!({"error": {"message": "Already in progress"}}))),
            _ => None,
        }
    });
    rent(&cloud, &[]).await.unwrap();
    let attempts = cloud.attempts();
    assert!(attempts.iter().all(|seen| seen.header("x-idempotency-key") == attempts[0].header("x-idempotency-key")));
    assert_eq!((attempts.len(), cloud.counts()), (3, (1, 1)));
}

#[tokio::test]
async fn a_silent_server_ends_in_a_timeout() {
    let cloud = answering(Vendor::BrowserUse, || {
        std::thread::sleep(Duration::from_secs(60));
        Reply::hang_up()
    });
    let skip_ahead = async {
        while cloud.attempts().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        tokio::time::pause();
    };
    let error = tokio::join!(rent(&cloud, &[]), skip_ahead).0.unwrap_err();
    assert!(
        error.kind() == ErrorKind::OutcomeUnknown && error.to_string().contains("30 s"),
        "{error}"
    );
}

#[tokio::test]
async fn the_given_proxy_is_used() {
    let proxy = hermes_testkit::HttpServer::start(|_| Reply::json(201, &json!({"id": "s1"})));
    let backends = Backends::from_vars([
        ("BROWSER_USE_API_KEY", "k".repeat(20)),
        ("BROWSER_USE_BASE_URL", "http://vendor.invalid/v3".into()),
        ("HTTP_PROXY", proxy.url("")),
    ]);
    let provider = backends.provider("browser-use").unwrap();
    provider.create_session(&SessionRequest::new("0")).await.unwrap();
    assert_eq!(proxy.requests()[0].path, "http://vendor.invalid/v3/browsers");
}

#[tokio::test]
async fn only_our_own_lifetime_is_shortened_for_the_free_plan() {
    let cloud = Cloud::with_trouble(Vendor::Browserbase, Some(ADDRESS), |request| {
        let refusal = json!({"message": "timeout is above the limit of the plan"});
        (request.json()["timeout"].as_u64() > Some(900)).then(|| Reply::json(400, &refusal))
    });
    rent(&cloud, &[]).await.unwrap();
    assert_eq!(cloud.created()[0]["timeout"], 900);
    let error = rent(&cloud, &[("BROWSERBASE_SESSION_TIMEOUT", "3600")]).await.unwrap_err();
    assert!(error.to_string().contains("above the limit"), "{error}");
}
