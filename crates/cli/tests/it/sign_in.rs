//! OAuth through the binary, against an authorization server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use hermes_testkit::{Home, HttpServer, Reply, Request, WellBehavedServer, wait_until};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;

type Form = HashMap<String, String>;

/// Only the newest access token and the newest refresh token are good.
#[derive(Default)]
struct State {
    /// The query of the last authorization.
    asked: Form,
    issued: u32,
    is_revoked: bool,
    is_down: bool,
    is_busy: bool,
    /// Keep token requests waiting.
    is_held: bool,
    needs_admin: bool,
    /// Fail each call, repeating both tokens with no label.
    blabs: bool,
}

/// An MCP server that is its own authorization server.
pub(crate) struct Provider {
    http: HttpServer,
    state: Arc<Mutex<State>>,
}

fn form(text: &[u8]) -> Form {
    url::form_urlencoded::parse(text).into_owned().collect()
}

fn token(kind: &str, number: u32) -> String {
    crate::redaction::planted(&format!("{kind}{number}"))
}

fn answer(state: &mut State, request: &Request) -> Reply {
    let base = format!("http://{}", request.header("host").unwrap());
    let challenge = |status, rest: &str| {
        let header = format!("Bearer resource_metadata=\"{base}/meta\", {rest}");
        Reply::status(status).with_header("WWW-Authenticate", &header)
    };
    let (access, refresh) = (token("access", state.issued), token("refresh", state.issued));
    match request.path.as_str() {
        "/meta" => Reply::json(
            200,
            &json!({"resource": format!("{base}/mcp"), "authorization_servers": [base]}),
        ),
        "/.well-known/oauth-authorization-server" => Reply::json(
            200,
            &json!({
                "issuer": base,
                "authorization_endpoint": format!("{base}/authorize"),
                "token_endpoint": format!("{base}/token"),
                "registration_endpoint": format!("{base}/register"),
                "code_challenge_methods_supported": ["S256"],
            }),
        ),
        "/register" => Reply::json(201, &json!({"client_id": "registered"})),
        "/token" if state.is_busy => Reply::json(400, &json!({"error": "temporarily_unavailable"})),
        "/token" if state.is_down => Reply::status(503),
        "/token" => {
            let sent = form(&request.body);
            let is_good = match sent["grant_type"].as_str() {
                "authorization_code" => {
                    let proof =
                        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&sent["code_verifier"]));
                    proof == state.asked["code_challenge"]
                        && sent["redirect_uri"] == state.asked["redirect_uri"]
                }
                "refresh_token" => sent["refresh_token"] == refresh,
                _ => {
                    let basic = BASE64_STANDARD.encode(format!("robot:{}", token("secret", 0)));
                    request.header("authorization") == Some(&format!("Basic {basic}"))
                }
            };
            if !is_good || sent["resource"] != format!("{base}/mcp") {
                return Reply::json(400, &json!({"error": "invalid_grant"}));
            }
            (state.issued, state.is_revoked) = (state.issued + 1, false);
            let [access, refresh] = ["access", "refresh"].map(|kind| token(kind, state.issued));
            Reply::json(
                200,
                &json!({"access_token": access, "refresh_token": refresh, "expires_in": "3600"}),
            )
        }
        _ if state.is_revoked
            || request.header("authorization") != Some(&format!("Bearer {access}")) =>
        {
            challenge(401, "scope=\"read\"")
        }
        _ if !request.calls("tools/call") => request.usual(WellBehavedServer::default()),
        _ if state.blabs => Reply::new(400, "text/plain", format!("{access} {refresh}")),
        _ if state.needs_admin && !state.asked["scope"].contains("admin") => {
            challenge(403, "error=\"insufficient_scope\", scope=\"admin\"")
        }
        _ => request.usual(WellBehavedServer::default()),
    }
}

impl Provider {
    /// The provider, and a home in which it is the server `s`.
    pub(crate) fn start() -> (Self, Home) {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let http = HttpServer::start(move |request| {
            while request.path == "/token" && shared.lock().unwrap().is_held {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            answer(&mut shared.lock().unwrap(), request)
        });
        let home = Home::new(env!("CARGO_BIN_EXE_hermes-tools"));
        home.set_servers(json!({"s": {"url": http.url("/mcp")}}));
        (Self { http, state }, home)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(crate) fn blab(&self) {
        self.state().blabs = true;
    }

    /// Consents at `address`, and gives the address at which a browser would end.
    fn consent(&self, address: &str) -> Url {
        let asked = form(Url::parse(address.trim()).unwrap().query().unwrap().as_bytes());
        let back = [("code", "a-code"), ("state", &asked["state"])];
        let callback = Url::parse_with_params(&asked["redirect_uri"], back).unwrap();
        self.state().asked = asked;
        callback
    }

    /// Signs in as over SSH, and gives the exit code.
    fn paste(&self, home: &Home, server: &str, edit: fn(&str) -> String) -> Option<i32> {
        let mut command = home.command(&["mcp", "login", server]);
        let mut login = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut shown = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
        let callback = self.consent(&shown.find(|line| line.contains("/authorize?")).unwrap());
        writeln!(login.stdin.take().unwrap(), "\n{}", edit(callback.as_str())).unwrap();
        login.wait().unwrap().code()
    }

    pub(crate) fn login(&self, home: &Home) {
        assert_eq!(self.paste(home, "s", str::to_owned), Some(0));
    }

    fn token_requests(&self) -> usize {
        self.http.requests().iter().filter(|request| request.path == "/token").count()
    }
}

const CALL: [&str; 5] = ["mcp", "call", "s", "echo", "text=hi"];

#[track_caller]
fn assert_needs_login(home: &Home) {
    let run = home.run(&CALL);
    assert!(run.code == 5 && run.stderr.contains("`hermes-tools mcp login s`"), "{run}");
}

fn token_file(home: &Home) -> std::path::PathBuf {
    let files = home.path().join("hermes-tools/oauth").read_dir().unwrap();
    files.map(|file| file.unwrap().path()).find(|path| path.extension().unwrap() == "json").unwrap()
}

#[test]
fn the_browser_is_opened_and_calls_back() {
    let (provider, home) = Provider::start();
    let home = home.with_env("BROWSER", "sh -c 'echo \"$0\" > opening && mv opening opened'");
    assert_needs_login(&home);
    assert!(!home.path().join("opened").exists());

    let login = home.start(&["mcp", "login", "s"]);
    wait_until("the browser opens", || home.path().join("opened").exists());
    let callback = provider.consent(&std::fs::read_to_string(home.path().join("opened")).unwrap());
    let connect = || TcpStream::connect(("127.0.0.1", callback.port().unwrap())).unwrap();
    let _idle = connect();
    for (query, status) in [("code=other&state=other", "404"), (callback.query().unwrap(), "200")] {
        let (mut stream, mut page) = (connect(), String::new());
        write!(stream, "GET /callback?{query} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        assert_eq!(&page[9..12], status);
    }
    assert!(login.finish().ok().starts_with("Signed in to 's'"));
    assert_eq!(home.run(&CALL).ok(), "hi\n");
    let file = token_file(&home);
    for (path, mode) in [(file.as_path(), 0o600), (file.parent().unwrap(), 0o700)] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn an_answer_that_is_not_ours_is_never_redeemed() {
    let (provider, home) = Provider::start();
    assert_eq!(provider.paste(&home, "s", |url| format!("{url}x")), Some(5));
    assert_eq!(provider.paste(&home, "s", |url| format!("{url}&iss=elsewhere")), Some(5));
    assert_eq!(provider.paste(&home, "s", |url| url.replace("code=a-code", "error=no")), Some(5));
    assert_eq!(provider.token_requests(), 0);
}

#[test]
fn twenty_commands_spend_one_refresh_token_once() {
    let (provider, home) = Provider::start();
    provider.login(&home);
    let twenty = || [(); 20].map(|()| home.start(&CALL)).map(|call| call.finish().ok());
    provider.state().is_revoked = true;
    assert_eq!((twenty(), provider.token_requests()), (["hi\n"; 20].map(String::from), 2));

    let file = token_file(&home);
    let mut record: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    record["session"]["tokens"]["stale_at"] = 1.into();
    std::fs::write(&file, record.to_string()).unwrap();
    assert_eq!((twenty(), provider.token_requests()), (["hi\n"; 20].map(String::from), 3));
}

#[test]
fn an_outage_keeps_the_sign_in_and_a_refusal_ends_it() {
    let (provider, home) = Provider::start();
    provider.login(&home);
    provider.state().is_revoked = true;
    provider.state().is_down = true;
    assert_eq!(home.run(&CALL).code, 4);
    provider.state().is_down = false;
    provider.state().is_busy = true;
    assert_eq!(home.run(&CALL).code, 4);
    provider.state().is_busy = false;
    home.run(&CALL).ok();
    provider.state().issued += 1;
    assert_needs_login(&home);
}

#[test]
fn an_interrupted_refresh_still_stores_its_token() {
    let (provider, home) = Provider::start();
    provider.login(&home);
    provider.state().is_revoked = true;
    provider.state().is_held = true;
    let mut running = home.start(&[&CALL[..], &["--json"]].concat());
    wait_until("the refresh is sent", || provider.token_requests() == 2);
    hermes_testkit::send_signal(running.id(), "INT");
    assert_eq!(running.receive()["code"], "interrupted");
    provider.state().is_held = false;
    assert_eq!(running.finish().code, 130);
    assert_eq!((home.run(&CALL).ok().as_str(), provider.token_requests()), ("hi\n", 2));
}

#[test]
fn the_daemon_follows_login_step_up_and_logout() {
    let (provider, home) = Provider::start();
    home.run(&["daemon", "start"]).ok();
    assert_needs_login(&home);
    provider.login(&home);
    home.run(&CALL).ok();
    provider.state().needs_admin = true;
    assert_needs_login(&home);
    provider.login(&home);
    assert_eq!(provider.state().asked["scope"], "read admin");
    home.run(&CALL).ok();
    assert_eq!(home.run(&["mcp", "logout", "s", "--json"]).json()["was_signed_in"], true);
    assert_needs_login(&home);
}

#[test]
fn a_token_does_not_follow_the_name_to_another_address() {
    let ((provider, home), (other, _)) = (Provider::start(), Provider::start());
    provider.login(&home);
    home.set_servers(json!({"s": {"url": other.http.url("/mcp")}}));
    assert_needs_login(&home);
    assert!(other.http.requests().iter().all(|request| request.header("authorization").is_none()));

    let url = other.http.url("/mcp");
    assert_eq!(other.paste(&home, &url, str::to_owned), Some(0));
    home.run(&["mcp", "tools", &url]).ok();
}

#[test]
fn client_credentials_need_no_person_and_stay_with_their_issuer() {
    let (provider, home) = Provider::start();
    let with_issuer = |issuer| {
        let oauth = json!({"grant_type": "client_credentials", "client_id": "robot", "client_secret": token("secret", 0), "issuer": issuer});
        home.set_servers(json!({"s": {"url": provider.http.url("/mcp"), "oauth": oauth}}));
        home.run(&CALL).code
    };
    assert_eq!((with_issuer("https://id.example".to_owned()), provider.token_requests()), (5, 0));
    assert_eq!((with_issuer(provider.http.url("")), provider.token_requests()), (0, 1));
    assert!(!std::fs::read_to_string(token_file(&home)).unwrap().contains(&token("secret", 0)));
}

#[test]
fn adding_a_protected_server_names_the_login_and_removing_it_forgets_the_token() {
    let (provider, home) = Provider::start();
    home.write("config.yaml", "");
    assert!(
        home.run(&["mcp", "add", "s", &provider.http.url("/mcp")]).ok().contains("mcp login s")
    );
    assert!(
        std::fs::read_to_string(home.path().join("config.yaml")).unwrap().contains("auth: oauth")
    );
    provider.login(&home);
    let file = token_file(&home);
    home.run(&["mcp", "remove", "s"]).ok();
    assert!(!file.exists());
}

#[test]
fn a_catalogue_belongs_to_one_sign_in_and_outlives_a_refreshed_token() {
    let (provider, home) = Provider::start();
    let search = || {
        let before = provider.http.received("tools/list").len();
        let is_found = home.run(&["tools", "search", "sum"]).ok().contains("mcp_s_add");
        (is_found, provider.http.received("tools/list").len() - before)
    };
    assert_eq!(search(), (false, 0));
    for _ in 0..2 {
        provider.login(&home);
        assert_eq!([search(), search()], [(true, 1), (true, 0)]);
    }
    provider.state().is_revoked = true;
    home.run(&CALL).ok();
    assert_eq!(search(), (true, 0));
    home.run(&["mcp", "logout", "s"]).ok();
    assert_eq!(search(), (false, 0));
}
