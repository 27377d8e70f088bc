use base64::Engine;
use hermes_browser_providers::{
    Backend, Backends, BrowserProvider, CloudSession, Error, ErrorKind, Secret, SessionRequest,
    async_trait, resolve_cdp_url,
};
use hermes_testkit::{Cloud, HttpServer, Reply, Vendor};
use serde_json::{Value, json};

fn with(names: &[&str]) -> Backends {
    Backends::from_vars(names.iter().map(|name| (name, "set")))
}

fn chosen(backends: &Backends) -> String {
    backends.choose().map_or_else(|error| error.to_string(), |choice| choice.backend.name().into())
}

#[test]
fn the_order_of_choice() {
    let all = ["BROWSER_USE_API_KEY", "TOOL_GATEWAY_USER_TOKEN", "BROWSERBASE_API_KEY"];
    let detected = [0, 1, 2, 3].map(|skipped| chosen(&with(&all[skipped..])));
    assert_eq!(detected, ["browser-use", "nous-gateway", "browserbase", "local"]);
    assert_eq!(chosen(&with(&[all[0], "CAMOFOX_URL"])), "local");
    assert_eq!(chosen(&with(&all).with_gateway_only(true)), "nous-gateway");
    assert_eq!(chosen(&Backends::from_vars([("BROWSERBASE_API_KEY", " ")])), "local");

    for (named, expected) in [
        ("BrowserBase", "browserbase"),
        ("Browser_Use", "browser-use"),
        (" LOCAL ", "local"),
        ("nous", "nous-gateway"),
        ("camofox", "local"),
    ] {
        assert_eq!(chosen(&with(&all).with_cloud_provider(named)), expected);
    }
    let configured = |backends: Backends| {
        backends.with_cloud_provider("browserbase").with_cdp_url(Secret::new("9222"))
    };
    assert_eq!(configured(with(&all)).choose().unwrap().reason, "browser.cdp_url is set");
    assert_eq!(
        configured(with(&["BROWSER_CDP_URL"])).choose().unwrap().reason,
        "BROWSER_CDP_URL is set"
    );
}

#[test]
fn a_named_provider_that_cannot_be_used_is_an_error_that_says_why() {
    for (named, cause) in [
        ("browserbase", "BROWSERBASE_API_KEY"),
        ("browser-use", "BROWSER_USE_API_KEY"),
        ("firecrawl", "only Hermes Agent"),
        ("nous", "no Nous login"),
        ("nimbus", "unknown"),
    ] {
        let error = with(&[]).with_cloud_provider(named).choose().unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn the_nous_login_is_only_read_and_must_be_current_and_entitled() {
    let (folder, cloud) =
        (tempfile::tempdir().unwrap(), Cloud::start(Vendor::Gateway, "ws://127.0.0.1:1/x"));
    let file = folder.path().join("auth.json");
    let backends = Backends::from_vars(cloud.vars().into_iter().skip(1)).with_auth_file(&file);
    let log_in = |token: &str, expires_at: &str| {
        let text =
            json!({"providers": {"nous": {"access_token": token, "expires_at": expires_at}}})
                .to_string();
        std::fs::write(&file, &text).unwrap();
        text
    };
    let jwt = |claims: Value| {
        format!(
            "h.{}.s",
            base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(claims.to_string())
        )
    };
    for (claims, expected) in [
        (json!({"paid_access": false}), "local"),
        (json!({"tool_access": {"enabled": true}}), "nous-gateway"),
    ] {
        log_in(&jwt(claims), "2999-01-01T00:00:00Z");
        assert_eq!(chosen(&backends), expected);
    }

    let Backend::Cloud(gateway) = backends.choose().unwrap().backend else {
        panic!("not the gateway")
    };
    let request = SessionRequest::new("0".repeat(32));
    for expired in ["2020-01-01T00:00:00", "2020-01-01T00:00:00.5+02:00"] {
        let written = log_in(&Vendor::Gateway.key(), expired);
        let error = gateway.create_session(&request).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Auth && error.hint().unwrap().contains("renews"));
        assert_eq!(std::fs::read_to_string(&file).unwrap(), written);
        assert_eq!(chosen(&backends), "local");
    }
    log_in(&Vendor::Gateway.key(), "2999-01-01T00:00:00+00:00");
    gateway.create_session(&request).await.unwrap();
    assert_eq!(cloud.attempts().len(), 1);
}

#[tokio::test]
async fn any_form_of_cdp_address_leads_to_the_socket() {
    let socket = "ws://127.0.0.1:1/devtools/browser/7";
    let server = HttpServer::start(move |request| match request.path.split('?').next() {
        Some("/json/version") => Reply::json(200, &json!({"webSocketDebuggerUrl": socket})),
        _ => Reply::status(404),
    });
    let resolve = async |address: &str| {
        resolve_cdp_url(&Secret::new(address)).await.map(|url| url.expose().to_owned())
    };
    let (http, port) = (server.url(""), server.url("").rsplit(':').next().unwrap().to_owned());
    for address in [
        &http,
        &port,
        &http[7..],
        &http.replace("http", "ws"),
        &server.url("/json/version"),
        socket,
    ] {
        assert_eq!(resolve(address).await.unwrap(), socket, "{address}");
    }
    assert_eq!(resolve(&server.url("/?token=abc")).await.unwrap(), format!("{socket}?token=abc"));
    let error = resolve(&server.url("/wrong?token=abc")).await.unwrap_err().to_string();
    assert!(error.contains("404") && !error.contains("abc"), "{error}");
}

#[test]
fn a_provider_of_ones_own_is_used_only_when_named() {
    struct Own;
    #[async_trait]
    impl BrowserProvider for Own {
        fn name(&self) -> &str {
            "own"
        }
        fn is_configured(&self) -> bool {
            true
        }
        async fn create_session(&self, _: &SessionRequest) -> Result<CloudSession, Error> {
            Ok(CloudSession::new("1", None))
        }
        async fn close_session(&self, _: &str) -> Result<(), Error> {
            Ok(())
        }
    }
    let backends = with(&[]).with_provider(std::sync::Arc::new(Own));
    assert_eq!([chosen(&backends), chosen(&backends.with_cloud_provider("Own"))], ["local", "own"]);
}
