//! No request reaches a blocked host, and no typed secret comes back.

use hermes_testkit::{Chromium, Home, HttpServer, Reply, html, wait_until};

use super::{Visit, assert_fails, home};

const BLOCKLIST: &str = "security: {website_blocklist: {enabled: true, domains: ['local*t']}}";
/// Each asks `HOST` for the path of its own name, and then says that it is done.
const WAYS: [(&str, &str); 8] = [
    ("fetch", "fetch('http://HOST/fetch', {mode: 'no-cors'}).finally(done)"),
    ("redirect", "fetch('/moved?http://HOST/redirect', {mode: 'no-cors'}).finally(done)"),
    ("frame", "add('iframe', 'http://HOST/frame')"),
    ("script", "add('script', 'http://HOST/script')"),
    ("image", "add('img', 'http://HOST/image')"),
    (
        "worker",
        "work(`fetch('http://HOST/worker', {mode: 'no-cors'}).finally(() => postMessage(0))`)",
    ),
    ("socket", "new WebSocket('ws://HOST/socket').onclose = done"),
    (
        "worker-socket",
        "work(`new WebSocket('ws://HOST/worker-socket').onclose = () => postMessage(0)`)",
    ),
];

fn blocking(home: Home) -> Visit {
    home.write("config.yaml", BLOCKLIST);
    let site = HttpServer::start(|request| match request.path.split_once('?') {
        Some(("/moved", to)) => Reply::status(302).with_header("Location", to),
        _ if request.path == "/" => html(
            "<h1>Allowed</h1><script>const add = (tag, src) => document.body.append(Object.assign(document.createElement(tag), {src, onload: done, onerror: done}));\
             const work = code => new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done</script>",
        ),
        _ => html("Private"),
    });
    let visit = Visit { home, site };
    visit.open("/").ok();
    visit
}

impl Visit {
    fn was_asked(&self, host: &str, path: &str) -> bool {
        let requests = self.site.requests();
        requests.iter().any(|seen| seen.header("host") == Some(host) && seen.path[1..] == *path)
    }

    /// The allowed host shows that each way works at all.
    fn only_the_allowed_host_is_reached(&self, ways: &[(&str, &str)]) {
        let allowed = self.site.url("").replace("http://", "");
        let blocked = allowed.replace("127.0.0.1", "localhost");
        for (way, script) in ways {
            let ask = |host: &str| {
                let script = script.replace("HOST", host);
                let run = self.run(&[
                    "console",
                    &format!("await new Promise(go => {{ window.done = () => go(); {script} }})"),
                ]);
                run.to_string() + &self.run(&["find", "private"]).ok()
            };
            let heard = ask(&blocked);
            assert!(
                heard.contains("blocked a request: refused to open localhost"),
                "{way}: {heard}"
            );
            ask(&allowed);
            assert_eq!(
                [self.was_asked(&blocked, way), self.was_asked(&allowed, way)],
                [false, true],
                "{way}"
            );
        }
        let moved = self.site.url(&format!("/moved?http://{blocked}/page"));
        self.refuses(&["navigate", &moved], 2, "website_blocklist");
        self.open("/").ok();
        self.refuses(
            &["console", &format!("open('http://{blocked}/popup'); 0")],
            2,
            "website_blocklist",
        );
        assert!(self.site.requests().iter().all(|seen| seen.header("host") != Some(&blocked)));
    }
}

#[test]
fn the_blocklist_holds_for_every_request_of_a_local_browser() {
    let visit = blocking(home());
    assert_eq!(visit.eval("navigator.onLine"), "true");
    visit.only_the_allowed_host_is_reached(&WAYS);
}

#[test]
fn a_rule_that_chromium_cannot_match_stops_all_sockets() {
    let visit = blocking(home());
    visit.home.write("config.yaml", BLOCKLIST.replace("local*t", "127.0.1.*"));
    let address = visit.site.url("/socket").replace("http", "ws");
    let run = visit.run(&[
        "console",
        &format!("await new Promise(go => new WebSocket('{address}').onclose = go); 0"),
    ]);
    let heard = run.to_string() + &visit.run(&["snapshot"]).ok();
    assert!(heard.contains("none is allowed with the rule '127.0.1.*'"), "{heard}");
    assert!(visit.site.requests().iter().all(|seen| seen.path != "/socket"));
}

#[test]
fn the_blocklist_holds_in_our_tabs_of_a_running_browser() {
    let chromium = Chromium::start();
    blocking(home().with_env("BROWSER_CDP_URL", &chromium.http_url()))
        .only_the_allowed_host_is_reached(&WAYS[..7]);
}

#[test]
fn a_blocklist_that_cannot_be_read_stops_browsing() {
    let home = home();
    let open = ["navigate", "about:blank"];
    home.write(
        "config.yaml",
        "security: {website_blocklist: {enabled: true, shared_files: [gone.txt]}}",
    );
    assert_fails(&home.browser(&open), 2, "the blocklist cannot be read");
    home.write("config.yaml", "security: {website_blocklist: {domains: [example.com]}}");
    assert_fails(&home.browser(&open), 0, "blocks none until it has `enabled: true`");
}

fn files_holding(folder: &std::path::Path, text: &str) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let holds = |path: &std::path::Path| {
        path.is_file()
            && std::fs::read(path)
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).replace('\0', "").contains(text))
    };
    paths
        .flat_map(|path| if holds(&path) { vec![path] } else { files_holding(&path, text) })
        .collect()
}

#[test]
fn a_typed_secret_is_printed_by_no_later_command_and_written_to_no_file() {
    let secret = ["k7Qp2Lx9", "Vb4 n8&r"].concat();
    let pages = [
        (
            "/",
            "<form action=/next><label>Value <input name=v oninput='console.log(value)'></label></form>",
        ),
        (
            "/next",
            "<script>document.write(document.title = new URL(location).searchParams.get('v'))</script>",
        ),
    ];
    let visit = Visit { home: home(), site: hermes_testkit::site(&pages) };
    visit.run(&["navigate", &visit.site.url("/"), "--persist"]).ok();
    let [field] = visit.refs(["Value"]);
    let typed = visit.home.run_with_input(&["browser", "type", &field, "--stdin"], &*secret).ok();
    let shown = typed
        + &visit.show(&[
            &["snapshot"],
            &["console", "document.forms[0].v.value"],
            &["console"],
            &["press", "Enter"],
            &["snapshot", "--no-redact"],
            &["tabs"],
            &["console", "throw document.title"],
        ]);
    assert!(shown.contains("/next?v=[REDACTED]") && !shown.contains(&secret[..8]), "{shown}");
    visit.run(&["close"]).ok();
    assert_eq!(
        files_holding(visit.home.path(), &secret[..8]),
        [""; 0].map(std::path::PathBuf::from)
    );
}

#[test]
fn a_password_that_is_an_ordinary_word_stays_in_running_text() {
    let visit = Visit::to("<p>Ask the admin<input id=p type=password aria-label=Key>");
    visit.run(&["type", &visit.refs(["Key"])[0], "admin"]).ok();
    visit.eval("p.type = 'text'; history.replaceState(0, '', '?key=' + p.value)");
    let shown = visit.run(&["snapshot"]).ok();
    assert!(shown.contains("Ask the admin") && shown.matches("admin").count() == 1, "{shown}");
}

#[test]
fn scripts_can_be_switched_off() {
    let visit = Visit::to("<p>Hello");
    visit.home.write("config.yaml", "browser: {restrict_evaluate: true}");
    visit.refuses(&["console", "document.cookie"], 2, "restrict_evaluate");
    visit.says(&["snapshot"], "Hello");
}

#[test]
fn a_local_browser_opens_no_port_and_ends_with_its_holder() {
    let visit = Visit::to("<p>Hello");
    let (runtime, pids) = super::faults::processes(&visit.home).unwrap();
    let arguments = std::process::Command::new("ps")
        .args(["-ww", "-o", "args=", "-p", &pids[1].to_string()])
        .output();
    let arguments = String::from_utf8(arguments.unwrap().stdout).unwrap();
    assert!(
        arguments.contains("--remote-debugging-pipe") && !arguments.contains("-port"),
        "{arguments}"
    );
    hermes_testkit::send_signal(pids[0], "KILL");
    wait_until("Chromium has ended, and its profile is gone", || {
        !hermes_testkit::is_alive(pids[1]) && !runtime.join("chromium").exists()
    });
}
