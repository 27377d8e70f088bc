//! What an action starts, and how that is reported.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hermes_testkit::{HttpServer, Reply, html, wait_until};

use super::{Visit, home};

#[test]
fn a_click_waits_for_the_request_the_timer_or_the_slow_page_that_it_starts() {
    let page = "<p id=out></p><button onclick='fetch(`/slow`).then(() => out.append(`Fetched`))'>Fetch</button>\
                <button onclick='setTimeout(() => location = `/slow`, 200)'>Leave</button>";
    let visit = Visit::with(home(), &[("/", page), ("/slow", "<title>Arrived</title>")]);
    let [fetch, leave] = visit.refs(["Fetch", "Leave"]);
    visit.run(&["click", &fetch]).ok();
    assert_eq!(visit.eval("out.innerText"), "Fetched");
    visit.says(&["click", &leave], "/slow \"Arrived\"");
}

#[test]
fn a_click_that_cannot_land_fails() {
    let visit = Visit::to(
        "<body onclick='window.hit=1'><button disabled>Off</button><p style='position:relative'><button>Under</button>\
         <span id=cover style='position:absolute;inset:0'></span>",
    );
    let [off, under] = visit.refs(["Off", "Under"]);
    let commands: &[&[&str]] = &[
        &["click", &off],
        &["click", &under],
        &["press", "NoSuchKey"],
        &["scroll", "sideways"],
        &["console", "window.hit"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser click @e1
    exit 1
    --- stderr
    error: cannot click button @e1: it is disabled
    $ hermes-tools browser click @e2
    exit 1
    --- stderr
    error: cannot click button @e2: it is covered by <span#cover>
    $ hermes-tools browser press NoSuchKey
    exit 2
    --- stderr
    error: "NoSuchKey" is not a key
      hint: keys look like Enter, Tab, Escape, ArrowDown, PageUp, F2, a and Control+a; for text use `browser type`
    $ hermes-tools browser scroll sideways
    exit 2
    --- stderr
    error: cannot scroll that way
      hint: give up, down, left, right, or a target such as @e4
    $ hermes-tools browser console window.hit
    exit 0
    --- stdout
    undefined
    "#);
}

#[test]
fn new_tabs_are_followed_listed_and_left() {
    let page = "<title>One</title><a href=/slow target=_blank>Link</a><button onclick='window.open(`/slow`)'>Script</button>";
    let visit = Visit::with(
        home(),
        &[
            ("/", page),
            ("/slow", "<title>Two</title><button onclick='window.close()'>Done</button>"),
        ],
    );
    let (first, [link]) = (visit.active_tab(), visit.refs(["Link"]));
    let opened = visit.run(&["click", &link]).ok();
    let second = visit.active_tab();
    assert!(
        opened.contains(&format!("in new tab {second}: {} \"Two\"", visit.site.url("/slow"))),
        "{opened}"
    );
    visit.refuses(&["back"], 1, "no earlier page");
    visit.refuses(&["tabs", "t9"], 3, "no tab t9");
    visit.says(
        &["tabs", &first],
        &format!("* {first} {} \"One\"\n  {second} ", visit.site.url("/")),
    );
    visit.says(&["click", &visit.refs(["Script"])[0]], "in new tab");
    let third = visit.active_tab();
    visit.says(&["click", &visit.refs(["Done"])[0]], &format!("tab {third} closed"));
}

#[test]
fn a_tab_that_closes_itself_is_left_whatever_closed_it() {
    let popup = "<button onclick='setTimeout(window.close, 20)'>Later</button><input aria-label=Code onkeydown='window.close()'>";
    let visit = Visit::with(
        home(),
        &[("/", "<button onclick='window.open(`/popup`)'>Open</button>"), ("/popup", popup)],
    );
    let first = visit.active_tab();
    for way in ["script", "timer", "key"] {
        visit.says(&["click", &visit.refs(["Open"])[0]], "in new tab");
        let (tab, [button, field]) = (visit.active_tab(), visit.refs(["Later", "Code"]));
        let run = match way {
            "script" => visit.run(&["console", "--json", "close()"]),
            "timer" => visit.run(&["click", &button]),
            _ => {
                visit.run(&["click", &field]).ok();
                visit.run(&["press", "Enter"])
            }
        };
        assert!(run.ok().contains(&format!("tab {tab} closed")), "{way}");
        assert_eq!(visit.active_tab(), first);
    }
}

#[test]
fn a_key_meant_for_one_tab_never_reaches_another() {
    // Each page acts when the server says so, which is between two commands.
    let (step, seen) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (told, heard) = (step.clone(), seen.clone());
    let helpers = "const until = async holds => { do await new Promise(go => setTimeout(go, 200)); while (!await holds()) };\
        const step = number => until(async () => await (await fetch('/step')).text() == number);\
        const done = () => setTimeout(fetch, 1000, '/done');";
    let opener = format!(
        "<script type=module>{helpers} await step(1); const popup = open('/popup'); done();\
         await until(() => popup.closed); done()</script>"
    );
    let popup = format!("<script type=module>{helpers} await step(2); close()</script>");
    let site = HttpServer::start(move |request| match &*request.path {
        "/" => html(&format!("<body onkeydown='window.hit = 1'>Opener{opener}")),
        "/popup" => html(&popup),
        "/done" => html(&heard.fetch_add(1, Ordering::SeqCst).to_string()),
        _ => Reply::new(200, "text/plain", told.load(Ordering::SeqCst).to_string()),
    });
    let visit = Visit { home: home(), site };
    visit.open("/").ok();
    let first = visit.active_tab();
    for (number, news) in
        [(1, format!("in place of {first}")), (2, format!("{first} is the active"))]
    {
        step.store(number, Ordering::SeqCst);
        wait_until("the page has acted", || seen.load(Ordering::SeqCst) == number);
        visit.refuses(&["press", "Enter"], 1, &news);
    }
    assert_eq!(visit.eval("window.hit"), "undefined");
}

#[test]
fn downloads_get_a_path_each_and_stay_out_of_the_users_folders() {
    let site = HttpServer::start(|request| match &*request.path {
        "/" => html(
            "<a href=/file>Served</a><a download=data.txt href=/plain>Named</a><button onclick='\
             Object.assign(document.createElement(`a`), {href: window.URL.createObjectURL(new Blob([`made`])), download: `data.txt`}).click()'>Made</button>",
        ),
        "/file" => Reply::new(200, "text/plain", "served")
            .with_header("Content-Disposition", "attachment; filename=data.txt"),
        _ => Reply::new(200, "text/plain", "named"),
    });
    let visit = Visit { home: home(), site };
    visit.open("/").ok();
    let [served, named, made] = visit.refs(["Served", "Named", "Made"]);
    let file = visit.site.url("/file");
    let paths = [["click", &served], ["click", &named], ["click", &made], ["navigate", &file]].map(
        |[verb, what]| {
            let run = visit.run(&[verb, what, "--json"]);
            run.json()["downloads"][0].as_str().unwrap_or_else(|| panic!("{run}")).to_owned()
        },
    );
    visit.run(&["close"]).ok();
    assert_eq!(
        paths.map(|path| std::fs::read_to_string(path).unwrap()),
        ["served", "named", "made", "served"]
    );
    assert!(!visit.home.path().join("Downloads").exists());
}

#[test]
fn scrolling_hovering_and_waiting() {
    let visit = Visit::to(
        "<div style='height:2000px'></div><button onmouseover='setTimeout(() => tip.attachShadow({mode: `closed`}).append(`A tip`), 700)'>End</button><p id=tip>",
    );
    let [end] = visit.refs(["End"]);
    visit.says(&["scroll", "up"], "already at the top");
    visit.run(&["scroll", "down"]).ok();
    assert_eq!(visit.eval("scrollY"), "500");
    visit.run(&["scroll", &end]).ok();
    assert_eq!(visit.eval("scrollY > 1000"), "true");
    visit.refuses(&["wait", "a tip", "--timeout", "500ms"], 124, "did not show");
    visit.run(&["hover", &end]).ok();
    visit.run(&["wait", "a tip"]).ok();
}
