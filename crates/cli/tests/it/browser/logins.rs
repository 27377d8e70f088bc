//! Secrets that the caller never sees, and logins in a file.

use std::os::unix::fs::PermissionsExt;

use hermes_testkit::{Home, HttpServer, Reply, html};

use super::{Visit, home};

fn with_secret(entry: &str) -> (Home, String) {
    let secret = ["Tin", "kettle", "42"].join("-");
    let home = home().with_env("WORD", &secret);
    home.write(
        "config.yaml",
        format!("browser: {{secrets: {{shop: {entry}, lost: {{value: x}}}}}}"),
    );
    (home, secret)
}

#[test]
fn a_secret_goes_only_into_a_frame_of_its_hosts() {
    let (home, secret) = with_secret("{value: '${WORD}', hosts: [127.0.0.1]}");
    let field =
        |name| format!("<input id=f aria-label={name} oninput='fetch(`/heard?{name}=` + value)'>");
    let page = field("Own") + "<iframe src=OTHER_SITE/inner></iframe>";
    let visit = Visit::with(home, &[("/", &page), ("/inner", &field("Foreign"))]);
    visit.refuses(&["type", "label=Foreign", "--secret", "shop"], 2, "only for 127.0.0.1");
    visit.refuses(&["type", "label=Own", "--secret", "lost"], 3, "it needs a value and hosts");
    let fields = r#"fields:=[{"ref": "label=Foreign", "secret": "shop"}]"#;
    assert_eq!(visit.home.run(&["tools", "call", "browser_fill", fields]).code, 2);

    let typed =
        visit.home.run(&["tools", "call", "browser_type", "ref=label=Own", "secret=shop"]).ok();
    let shown = typed
        + &visit.show(&[
            &["snapshot", "--no-redact"],
            &["read", "label=Own", "--no-redact"],
            &["requests", "--no-redact"],
        ]);
    assert!(shown.contains("Own=[REDACTED]") && !shown.contains(&secret), "{shown}");
    visit.refuses(&["pdf", "page.pdf"], 1, "shows a secret");
    let heard: Vec<_> = visit
        .site
        .requests()
        .into_iter()
        .map(|seen| seen.path)
        .filter(|path| path.contains('?'))
        .collect();
    assert_eq!(heard, [format!("/heard?Own={secret}")]);
}

#[test]
fn a_secret_answers_a_challenge_of_its_hosts() {
    for entry in [
        "{value: 'ann:${WORD}', hosts: 127.0.0.1}",
        "{username: ann, value: '${WORD}', hosts: [127.0.0.1]}",
    ] {
        let site = HttpServer::start(|request| match request.header("authorization") {
            Some(given) if request.path == "/" => html(&format!("Welcome, {given}")),
            _ => Reply::new(401, "text/html", "Staff only")
                .with_header("WWW-Authenticate", "Basic realm=\"a\""),
        });
        let visit = Visit { home: with_secret(entry).0, site };
        visit.says(
            &["navigate", &visit.site.url("/").replace("127.0.0.1", "localhost")],
            "(HTTP 401)",
        );
        assert!(visit.site.requests().iter().all(|seen| seen.header("authorization").is_none()));
        visit.says(&["snapshot", &visit.site.url("/"), "--no-redact"], "Welcome, Basic [REDACTED]");
        // A password that is turned down is not tried for ever.
        visit.says(&["navigate", &visit.site.url("/vault")], "(HTTP 401)");
    }
}

#[test]
fn cookies_and_storage_move_through_a_private_file() {
    let visit = Visit::with(home(), &[("/", "<p>Hello")]);
    let other = visit.site.url("/").replace("127.0.0.1", "localhost");
    visit.eval("document.cookie = 'who=ann'; localStorage.cart = 'tea 茶'");
    visit.run(&["navigate", &other]).ok();
    visit.says(&["state", "save", "login.json"], "cookies 1, origins with storage 1");
    assert_eq!(visit.run(&["tabs"]).ok().lines().count(), 1);
    let file = visit.home.path().join("login.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let saved = std::fs::read_to_string(&file).unwrap();
    insta::assert_snapshot!(saved.replace(&visit.site.url(""), "SITE"), @r#"
    {
      "cookies": [
        {
          "name": "who",
          "value": "ann",
          "domain": "127.0.0.1",
          "path": "/",
          "expires": -1.0,
          "httpOnly": false,
          "secure": false,
          "sameSite": "Lax"
        }
      ],
      "origins": [
        {
          "origin": "SITE",
          "localStorage": [
            {
              "name": "cart",
              "value": "tea 茶"
            }
          ]
        }
      ]
    }
    "#);

    visit.run(&["close"]).ok();
    visit.home.write("login.json", format!("\u{feff}{}", saved.replace('\n', "\r\n")));
    visit.run(&["state", "load", "login.json"]).ok();
    visit.open("/").ok();
    assert_eq!(visit.eval("document.cookie + localStorage.cart"), "who=anntea 茶");
    assert!(visit.site.requests().iter().all(|seen| !seen.path.contains("storage")));

    visit.home.write("bad.json", r#"{"cookies": "s3cr3t"}"#);
    visit.refuses(&["state", "load", "bad.json"], 2, "is no storage state: line 1");
    assert!(!visit.home.run(&["tools", "list"]).ok().contains("browser_state"));
}
