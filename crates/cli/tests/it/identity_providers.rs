//! Signing in at mocks that publish, and insist on, what the large providers do.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use hermes_testkit::{Home, HttpServer, Reply, Request, WellBehavedServer};
use serde_json::{Value, json};
use url::Url;

use crate::redaction::planted;
use crate::transcripts::home;

type Form = HashMap<String, String>;

fn form(text: &[u8]) -> Form {
    url::form_urlencoded::parse(text).into_owned().collect()
}

/// An MCP server, and on another origin the provider at which it signs in.
struct Mock {
    provider: HttpServer,
    server: HttpServer,
    home: Home,
}

impl Mock {
    /// The server names `path` at the provider, whose metadata is at `published` and has these
    /// `departures`. In them `$BASE` is the provider's origin, and null leaves a key out.
    fn start(path: &str, published: &'static str, departures: Value) -> Self {
        let mut metadata = json!({
            "issuer": format!("$BASE{path}"),
            "authorization_endpoint": "$BASE/authorize",
            "token_endpoint": "$BASE/token",
            "code_challenge_methods_supported": ["S256"],
            "scopes_supported": ["read", "offline_access"],
        });
        let fields = metadata.as_object_mut().unwrap();
        fields.extend(departures.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let polls = std::sync::atomic::AtomicU8::new(0);
        let provider = HttpServer::start(move |request| {
            let base = format!("http://{}", request.header("host").unwrap());
            let is_early = form(&request.body).contains_key("device_code")
                && polls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 0;
            match request.path.as_str() {
                path if path == published => Reply::new(
                    200,
                    "application/json",
                    metadata.to_string().replace("$BASE", &base),
                ),
                "/register" => Reply::json(201, &json!({"client_id": "registered"})),
                "/device" => Reply::json(
                    200,
                    &json!({"device_code": planted("device"), "user_code": "WXYZ-1234", "verification_url": format!("{base}/enter"), "interval": 0}),
                ),
                "/token" if is_early => {
                    Reply::json(400, &json!({"error": "authorization_pending"}))
                }
                "/token" => Reply::json(
                    200,
                    &json!({"access_token": planted("access"), "token_type": "Bearer"}),
                ),
                _ => Reply::status(404),
            }
        });
        let named = provider.url(path);
        let server = HttpServer::start(move |request| protected(request, &named));
        Self { provider, server, home: home() }
    }

    fn configure(&self, oauth: &Value) {
        self.home.set_servers(json!({"s": {"url": self.server.url("/mcp"), "oauth": oauth}}));
    }

    /// The query of the authorization, or what was printed if the sign-in failed.
    fn login(&self, oauth: Value) -> Result<Form, String> {
        self.configure(&oauth);
        let mut command = self.home.command(&["mcp", "login", "s"]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stderr, mut shown, mut asked) =
            (BufReader::new(child.stderr.take().unwrap()), String::new(), Form::new());
        while asked.is_empty() && stderr.read_line(&mut shown).unwrap() > 0 {
            asked = shown
                .split_once("?response_type")
                .map_or(asked, |(_, query)| form(query.trim().as_bytes()));
        }
        if let Some(address) = asked.get("redirect_uri") {
            let back =
                Url::parse_with_params(address, [("code", "a-code"), ("state", &asked["state"])]);
            writeln!(child.stdin.as_ref().unwrap(), "{}", back.unwrap()).unwrap();
        }
        stderr.read_to_string(&mut shown).unwrap();
        if child.wait().unwrap().success() { Ok(asked) } else { Err(shown) }
    }

    fn token_requests(&self) -> Vec<Request> {
        self.provider.requests().into_iter().filter(|request| request.path == "/token").collect()
    }

    fn last_token_form(&self) -> Form {
        form(&self.token_requests().pop().unwrap().body)
    }
}

fn protected(request: &Request, issuer: &str) -> Reply {
    let base = format!("http://{}", request.header("host").unwrap());
    if request.path == "/meta" {
        let metadata = json!({"resource": format!("{base}/mcp"), "authorization_servers": [issuer], "scopes_supported": ["read"]});
        Reply::json(200, &metadata)
    } else if request.header("authorization") == Some(&format!("Bearer {}", planted("access"))) {
        request.usual(WellBehavedServer::default())
    } else {
        let challenge = format!("Bearer resource_metadata=\"{base}/meta\"");
        Reply::status(401).with_header("WWW-Authenticate", &challenge)
    }
}

/// The issuer in the line that a refusal's hint gives.
fn hinted(shown: &str) -> &str {
    shown.split("`issuer: ").nth(1).and_then(|rest| rest.split('`').next()).expect(shown)
}

const OAUTH: &str = "/.well-known/oauth-authorization-server";

#[test]
fn atlassian_and_pagerduty_state_another_issuer_which_the_user_pins() {
    for issuer in ["$BASE/tenant", "$BASE/global/oauth/anonymous"] {
        let departures = json!({"issuer": issuer, "registration_endpoint": "$BASE/register"});
        let mock = Mock::start("", OAUTH, departures);
        let refusal = mock.login(json!({})).unwrap_err();
        assert_eq!(hinted(&refusal), issuer.replace("$BASE", &mock.provider.url("")));
        mock.login(json!({"issuer": mock.provider.url("/other")})).unwrap_err();
        assert!(mock.token_requests().is_empty());
        mock.login(json!({"issuer": hinted(&refusal)})).unwrap();
        assert_eq!(mock.home.run(&["mcp", "call", "s", "echo", "text=hi"]).ok(), "hi\n");
    }
}

#[test]
fn entra_has_a_template_for_an_issuer_and_takes_no_resource() {
    let start = |issuer| {
        let departures = json!({"issuer": issuer, "code_challenge_methods_supported": null});
        Mock::start(
            "/organizations/v2.0",
            "/organizations/v2.0/.well-known/openid-configuration",
            departures,
        )
    };
    let mock = start("$BASE/{tenantid}/v2.0");
    let asked = mock.login(json!({"client_id": "mine"})).unwrap();
    assert_eq!(
        (&*asked["code_challenge_method"], &*asked["scope"]),
        ("S256", "read offline_access")
    );
    assert!(!asked.contains_key("resource") && !mock.last_token_form().contains_key("resource"));
    let elsewhere = start("http://127.0.0.1:1/{tenantid}/v2.0");
    assert!(
        elsewhere.login(json!({"client_id": "mine"})).unwrap_err().contains("is for the issuer")
    );
}

#[test]
fn cognito_does_pkce_without_saying_so() {
    let departures = json!({"code_challenge_methods_supported": null, "registration_endpoint": "$BASE/register"});
    let mock = Mock::start("/pool", "/pool/.well-known/openid-configuration", departures);
    assert!(mock.login(json!({})).unwrap_err().contains("PKCE"));
    assert_eq!(mock.login(json!({"client_id": "mine"})).unwrap()["code_challenge_method"], "S256");
    assert!(mock.last_token_form().contains_key("code_verifier"));
}

#[test]
fn google_is_asked_for_offline_access_in_its_own_words() {
    let departures =
        json!({"authorization_endpoint": "$BASE/o/oauth2/v2/auth", "scopes_supported": ["openid"]});
    let mock = Mock::start("", "/.well-known/openid-configuration", departures);
    let extra = json!({"hd": "a&b.example", "prompt": "none"});
    let asked = mock.login(json!({"client_id": "mine", "extra_params": extra})).unwrap();
    let values = ["access_type", "scope", "hd", "prompt"].map(|name| &asked[name]);
    assert_eq!(values, ["offline", "read", "a&b.example", "none"]);
    let refusal = mock.login(json!({"client_id": "mine", "extra_params": {"state": "fixed"}}));
    assert!(refusal.unwrap_err().contains("cannot set 'state'"));
}

#[test]
fn keycloak_is_not_asked_for_a_scope_that_the_client_may_lack() {
    let mock =
        Mock::start("/realms/shop", "/realms/shop/.well-known/openid-configuration", json!({}));
    assert_eq!(mock.login(json!({"client_id": "mine"})).unwrap()["scope"], "read");
    let other = Mock::start("", OAUTH, json!({}));
    assert_eq!(
        other.login(json!({"client_id": "mine", "scope": "write"})).unwrap()["scope"],
        "write"
    );
}

#[test]
fn the_device_flow_shows_a_code_and_waits_for_it() {
    let mock = Mock::start("", OAUTH, json!({"device_authorization_endpoint": "$BASE/device"}));
    let secret = planted("secret");
    mock.configure(&json!({"client_id": "mine", "client_secret": secret, "flow": "device", "token_endpoint_auth_method": "client_secret_post"}));
    let run = mock.home.run(&["mcp", "login", "s"]);
    assert!(
        run.code == 0 && run.stderr.contains("/enter") && run.stderr.contains("WXYZ-1234"),
        "{run}"
    );
    assert_eq!(
        (mock.token_requests().len(), &mock.last_token_form()["client_secret"]),
        (2, &secret)
    );

    let echoed = mock
        .home
        .run(&["tools", "call", "mcp_s_echo", &format!("text={}", planted("access"))])
        .ok();
    assert!(echoed.contains("[REDACTED:") && !echoed.contains(&planted("access")), "{echoed}");
}

#[test]
fn a_clients_secret_goes_only_to_a_pinned_issuer() {
    let mock = Mock::start("", OAUTH, json!({}));
    let mut oauth = json!({"grant_type": "client_credentials", "client_id": "robot", "client_secret": planted("secret")});
    mock.configure(&oauth);
    let run = mock.home.run(&["mcp", "tools", "s"]);
    assert!(run.code == 5 && mock.token_requests().is_empty(), "{run}");
    oauth["issuer"] = hinted(&run.stderr).into();
    mock.configure(&oauth);
    mock.home.run(&["mcp", "tools", "s"]).ok();

    // Metadata that borrows the pinned name for an endpoint of its own.
    let impostor = Mock::start("", OAUTH, json!({"issuer": oauth["issuer"]}));
    impostor.configure(&oauth);
    impostor.home.run(&["mcp", "tools", "s"]);
    assert!(impostor.token_requests().is_empty());
}
