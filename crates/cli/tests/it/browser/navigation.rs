//! Opening pages, and the addresses that are refused.

use hermes_testkit::{HttpServer, Reply, html, reserve_port};

use super::{Visit, assert_fails, home};

#[test]
fn statuses_and_failures_are_reported() {
    let site = HttpServer::start(|request| match &*request.path {
        "/empty" => Reply::status(500),
        "/moved" => Reply::status(302).with_header("Location", "/missing"),
        "/missing" => Reply::new(404, "text/html", "<title>Gone</title><p>Nothing here"),
        _ => html("<title>Home</title>"),
    });
    let visit = Visit { home: home(), site };
    let [root, moved, empty] = ["/", "/moved", "/empty"].map(|path| visit.site.url(path));
    let commands: &[&[&str]] = &[
        &["snapshot"],
        &["navigate", &root, "--json"],
        &["navigate", &moved],
        &["back"],
        &["navigate", &empty],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser snapshot
    exit 1
    --- stderr
    error: no page is open in browser session 'default'
      hint: open one with `browser navigate URL`
    $ hermes-tools browser navigate SITE/ --json
    exit 0
    --- stdout
    {"success":true,"url":"SITE/","title":"Home","status":200,"snapshot":"-- the page is empty","element_count":0,"page":1,"pages":1}
    $ hermes-tools browser navigate SITE/moved
    exit 0
    --- stdout
    -- SITE/missing "Gone" (HTTP 404)
    $ hermes-tools browser back
    exit 0
    --- stdout
    Went back
    -- SITE/ "Home"
    $ hermes-tools browser navigate SITE/empty
    exit 0
    --- stdout
    -- SITE/empty "127.0.0.1" (HTTP 500)
    -- the page failed to load
    "#);
    visit.says(&["navigate", root.trim_start_matches("http://")], "Home");
    let closed = format!("http://127.0.0.1:{}/", reserve_port());
    visit.refuses(&["navigate", &closed], 1, "ERR_CONNECTION_REFUSED");
    hermes_testkit::wait_until("the error page goes by the address that failed", || {
        visit.run(&["snapshot"]).stdout.starts_with(&format!("-- {closed} "))
    });
}

#[test]
fn a_usable_page_opens_although_something_hangs() {
    let pages = [
        ("/", "<h1>Usable</h1><img src=/never>"),
        ("/script", "<h1>Usable</h1><script src=/never></script>"),
    ];
    let visit = Visit::with(home(), &pages);
    for (path, _) in pages {
        visit.says(&["snapshot", &visit.site.url(path), "--timeout", "20s"], "# Usable");
    }
    visit.eval("document.cookie = 'kept=1'");
    visit.refuses(&["navigate", &visit.site.url("/never"), "--timeout", "1s"], 124, "in time");
    visit.says(&["snapshot", &visit.site.url("/"), "--timeout", "20s"], "# Usable");
    assert_eq!(visit.eval("document.cookie"), "kept=1");
}

#[test]
fn only_web_addresses_open_unless_files_are_allowed() {
    let home = home();
    home.write("notes.txt", "private");
    let file = format!("file://{}/notes.txt", home.path().display());
    for url in [
        &file,
        "javascript:alert(1)",
        "data:text/html,x",
        "chrome://version",
        "view-source:about:blank",
    ] {
        assert_fails(&home.browser(&["navigate", url]), 2, "refused to open");
    }
    assert_fails(&home.browser(&["navigate", "--", "--headed"]), 2, "not a URL");
    assert_eq!(home.browser(&["sessions"]).ok(), "No session is open\n");
    home.write("config.yaml", "browser: {allow_file_urls: yes}");
    assert!(home.browser(&["snapshot", &file]).ok().contains("private"));
}

#[test]
fn the_blocklist_holds_after_links_scripts_and_new_tabs() {
    let home = home();
    home.write(
        "config.yaml",
        "security: {website_blocklist: {enabled: true, shared_files: [hosts.txt]}}",
    );
    home.write("hosts.txt", "# one host a line\nLocalHost\n");
    let page = "<a href=OTHER_SITE/secret>Link</a><a href=OTHER_SITE/secret target=_blank>Tab</a>";
    let visit =
        Visit::with(home, &[("/", page), ("/secret", "<title>Classified</title>Classified")]);
    let blocked = visit.site.url("/secret").replace("127.0.0.1", "localhost");
    visit.refuses(&["navigate", &blocked], 2, "website_blocklist");
    for name in ["Link", "Tab", ""] {
        visit.open("/").ok();
        let script = format!("location = '{blocked}'");
        let args = if name.is_empty() {
            ["console".into(), script]
        } else {
            ["click".into(), visit.refs([name])[0].clone()]
        };
        visit.refuses(&[&args[0], &args[1]], 2, "website_blocklist");
        visit.says(&["snapshot"], "about:blank\n-- the page is empty");
    }
}
