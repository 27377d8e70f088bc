//! Named sessions, saved logins, a browser of the user's own, and set-up.

use hermes_testkit::{Chromium, Home, site};

use super::{Visit, assert_fails, home};

#[test]
fn sessions_are_isolated_listed_and_closed() {
    let visit = Visit::to("<p>Hello");
    visit.eval("document.cookie = 'who=ann'");
    visit.run(&["navigate", &visit.site.url("/"), "--session", "other"]).ok();
    assert_eq!(visit.run(&["--session", "other", "console", "document.cookie.length"]).ok(), "0\n");
    let called =
        visit.home.run(&["tools", "call", "browser_console", "expression=document.cookie"]);
    assert_eq!(called.json()["result"], "who=ann");

    let listed = visit.run(&["sessions", "--json"]).json();
    assert_eq!(
        [&listed["sessions"][1]["name"], &listed["sessions"][1]["backend"]],
        ["other", "local"]
    );
    let commands: &[&[&str]] = &[
        &["back", "--session", "../x"],
        &["back", "--persist"],
        &["close", "--all"],
        &["close"],
        &["sessions"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser back --session ../x
    exit 2
    --- stderr
    error: "../x" cannot name a browser session
      hint: use up to 64 letters, digits, hyphens and underscores
    $ hermes-tools browser back --persist
    exit 2
    --- stderr
    error: session 'default' is already open, and does not keep its logins
      hint: run `browser close` first
    $ hermes-tools browser close --all
    exit 0
    --- stdout
    Closed default, other
    $ hermes-tools browser close
    exit 0
    --- stdout
    Nothing to close
    $ hermes-tools browser sessions
    exit 0
    --- stdout
    No session is open
    "#);
}

#[test]
fn persist_keeps_logins_across_restarts() {
    let (home, site) = (home(), site(&[("/", "<p>Hello"), ("/pay", "<p>Paid")]));
    let visit = Visit { home, site };
    visit.run(&["navigate", &visit.site.url("/pay"), "--persist"]).ok();
    visit.eval("document.cookie = 'who=ann'; localStorage.cart = 'tea'");
    let read = "[document.cookie, localStorage.cart].join()";
    for (flags, kept) in
        [(&["--persist"][..], "who=ann,tea"), (&[], ","), (&["--persist"], "who=ann,tea")]
    {
        visit.run(&["close"]).ok();
        visit.run(&[&["navigate", &visit.site.url("/")], flags].concat()).ok();
        assert_eq!(visit.eval(read), kept);
        assert_eq!(visit.run(&["tabs"]).ok().lines().count(), 1);
    }
    let repeated = visit.site.requests().iter().filter(|request| request.path == "/pay").count();
    assert_eq!(repeated, 1, "a restart must not load the last page again");
}

#[test]
fn a_running_browser_is_attached_to_in_a_tab_of_our_own() {
    let chromium = Chromium::start();
    let page = "<a href=/two>Next</a><button>Keep</button><a href=/two target=_blank>Tab</a>";
    let pages = [
        ("/", page),
        ("/two", "<body onclick='window.hit=1'><button>A</button><button>B</button>"),
    ];
    let visit = Visit::with(home().with_env("BROWSER_CDP_URL", &chromium.http_url()), &pages);
    let [link, button] = visit.refs(["Next", "Keep"]);
    visit.run(&["click", &link]).ok();
    visit.refuses(&["click", &button], 3, "new snapshot");
    visit.run(&["back"]).ok();
    visit.says(&["click", &visit.refs(["Tab"])[0]], "in new tab");
    visit.says(&["console", "confirm('Here too?')"], "Here too?");
    visit.run(&["close"]).ok();
    visit.says(&["tabs"], Chromium::OWN_TAB);

    drop(chromium);
    visit.refuses(&["snapshot"], 4, "the page was lost");
    assert_fails(&visit.open("/"), 4, "cannot reach the browser at the CDP address");
}

pub(super) fn add_script(home: &Home, name: &str, body: &str) {
    home.write(&format!("bin/{name}"), format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n"));
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(home.path().join("bin").join(name), mode).unwrap();
}

/// A home that uses agent-browser, and whose PATH holds only the given shell scripts.
fn home_with_scripts(scripts: &[(&str, &str)]) -> Home {
    let home = super::drivers::with_agent_browser(home());
    scripts.iter().for_each(|(name, body)| add_script(&home, name, body));
    let path = format!("{}/bin", home.path().display());
    home.with_env("PATH", &path)
}

#[test]
fn a_missing_or_other_agent_browser_is_refused_with_the_way_out() {
    let (missing, old) = (
        home_with_scripts(&[]),
        home_with_scripts(&[("agent-browser", "echo agent-browser 0.27.0")]),
    );
    let open = ["browser", "navigate", "about:blank"];
    insta::assert_snapshot!(format!("{}{}{}", missing.run(&open), missing.run(&["setup"]), old.run(&open)), @r"
    $ hermes-tools browser navigate about:blank
    exit 4
    --- stderr
    error: agent-browser is not installed
      hint: run `hermes-tools setup`
    $ hermes-tools setup
    exit 4
    --- stderr
    error: cannot install agent-browser: missing executable 'npm'
      hint: install Node.js, then run: npm install --ignore-scripts --prefix '$HOME/hermes-tools/agent-browser' agent-browser@0.41.2
    $ hermes-tools browser navigate about:blank
    exit 4
    --- stderr
    error: agent-browser is 0.27.0, and only 0.41.2 is known to act safely
      hint: run `hermes-tools setup`
    ");
}

#[test]
fn setup_installs_the_pinned_version_once_and_prefers_it() {
    let npm = r#"echo "$6" >> "$HOME/asked"; bin="$5/node_modules/.bin"; mkdir -p "$bin"
                 printf '#!/bin/sh\necho agent-browser %s\n' "${6#*@}" > "$bin/agent-browser"; chmod +x "$bin/agent-browser""#;
    let home = home_with_scripts(&[
        ("npm", npm),
        ("agent-browser", "echo 0.27.0"),
        ("chromium", "echo Chromium 150.0.1"),
    ]);
    home.run(&["setup"]).ok();
    insta::assert_snapshot!(home.run(&["setup"]), @r"
    $ hermes-tools setup
    exit 0
    --- stdout
    agent-browser  0.41.2   $HOME/hermes-tools/agent-browser/node_modules/.bin/agent-browser
    chromium       150.0.1  $HOME/bin/chromium
    ");
    assert_eq!(
        std::fs::read_to_string(home.path().join("asked")).unwrap(),
        "agent-browser@0.41.2\n"
    );
}
