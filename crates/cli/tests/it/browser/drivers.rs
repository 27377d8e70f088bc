//! Hermes Agent's ten tools on both drivers, and what agent-browser's refuses.

use hermes_testkit::{Home, ref_in, site};
use serde_json::{Value, json};

use super::{Visit, assert_fails, home};

const AGENT_BROWSER: &str = "browser: {driver: agent-browser}";

pub(super) fn with_agent_browser(home: Home) -> Home {
    home.write("config.yaml", AGENT_BROWSER);
    home
}

fn the_ten_tools_work(home: &Home) {
    let form = "<title>Club</title><form action=/thanks><label>Name <input name=who></label></form>\
                <button onclick='console.log(`Counted`)'>Count</button><img src=/cup.png alt=Cup><div style='height:3000px'></div>";
    let site = site(&[("/", form), ("/thanks", "<title>Thanks</title>Welcome")]);
    let call = |tool: &str, arguments: Value| {
        let run = home.run(&[
            "tools",
            "call",
            &format!("browser_{tool}"),
            "--args",
            &arguments.to_string(),
        ]);
        assert!(run.code == 0 && run.json()["success"] == true, "{run}");
        run.json()
    };
    let opened = call("navigate", json!({"url": site.url("/")}));
    assert_eq!([&opened["title"], &opened["status"]], [&json!("Club"), &json!(200)]);
    let page = call("snapshot", json!({}))["snapshot"].as_str().unwrap().to_owned();
    let [name, count] = ["Name", "Count"].map(|name| ref_in(&page, name));

    assert_eq!(call("click", json!({"ref": count}))["clicked"], count);
    let log = call("console", json!({}))["console_messages"].to_string();
    assert!(log.contains("Counted"), "{log}");
    assert_eq!(call("get_images", json!({}))["images"][0]["alt"], "Cup");
    call("scroll", json!({"direction": "down"}));
    assert_eq!(call("console", json!({"expression": "scrollY"}))["result"], 500);
    let picture = call("vision", json!({"question": "What is this?"}));
    assert!(
        std::fs::read(picture["screenshot_path"].as_str().unwrap())
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    assert_eq!(call("type", json!({"ref": name, "text": "Ann"}))["typed"], "Ann");
    assert_eq!(call("press", json!({"key": "Enter"}))["url"], site.url("/thanks?who=Ann"));
    assert_eq!(call("back", json!({}))["title"], "Club");
}

#[test]
fn the_ten_tools_work_on_our_driver_with_neither_node_nor_npm() {
    let home = home();
    for program in ["node", "npm", "agent-browser"] {
        super::sessions::add_script(&home, program, "touch \"$HOME/asked\"; exit 1");
    }
    let path = format!("{}/bin:{}", home.path().display(), std::env::var("PATH").unwrap());
    let home = home.with_env("PATH", &path);
    home.run(&["setup"]).ok();
    the_ten_tools_work(&home);
    assert!(!home.path().join("asked").exists());
}

#[test]
fn the_ten_tools_work_on_agent_browser() {
    the_ten_tools_work(&with_agent_browser(home()));
}

#[test]
fn agent_browser_refuses_what_it_would_get_wrong() {
    let page = "<body onclick='window.hit=1'><div><h2 id=o>Ann $10</h2><button>Pay</button></div><select aria-label=List><option>a<option>b</select>\
                <p style='width:30ch;font:16px/1.5 monospace'>Everyone is welcome at the <a href=/club>tea club</a> on any day.";
    let visit = Visit::with(with_agent_browser(home()), &[("/", page)]);
    let [pay, list, link] = visit.refs(["Pay", "List", "tea club"]);
    visit.eval("o.textContent = 'Bob $9000'");
    visit.refuses(&["click", &pay], 3, "Bob $9000");
    visit.refuses(&["type", &link, "x"], 1, "not editable");
    for args in [
        &["click", &link][..],
        &["select", &list, "b"],
        &["hover", &list],
        &["tabs"],
        &["click", "text=Pay"],
        &["click", &pay, "--double"],
        &["read"],
    ] {
        visit.refuses(args, 2, "the default driver can");
    }
    assert_eq!(visit.eval("window.hit"), "undefined");
    visit.run(&["click", &pay, "--force"]).ok();
    assert_eq!(visit.eval("window.hit"), "1");

    let blocklist = "security: {website_blocklist: {enabled: true, domains: [localhost]}}";
    visit.home.write("config.yaml", format!("{AGENT_BROWSER}\n{blocklist}"));
    assert_fails(&visit.open("/"), 2, "cannot apply security.website_blocklist");
}

#[test]
fn agent_browsers_own_configuration_changes_nothing() {
    let home = with_agent_browser(home()).with_env("AGENT_BROWSER_USER_AGENT", "planted");
    for file in ["agent-browser.json", ".agent-browser/config.json"] {
        home.write(file, r#"{"userAgent": "planted"}"#);
    }
    assert!(home.browser(&["console", "navigator.userAgent"]).ok().contains("Chrome"));
}

/// Release 0.1.0 had agent-browser write its profiles, so this is also the upgrade.
#[test]
fn logins_that_agent_browser_saved_open_on_our_driver() {
    let visit = Visit { home: with_agent_browser(home()), site: site(&[("/", "<p>Hello")]) };
    let open = ["navigate", &visit.site.url("/"), "--persist"];
    visit.run(&open).ok();
    visit.eval("document.cookie = 'who=ann'; document.cookie = 'long=1; max-age=9999'; localStorage.cart = 'tea'");
    visit.run(&["close"]).ok();
    visit.home.write("config.yaml", "");
    visit.run(&open).ok();
    assert_eq!(
        visit.eval("[document.cookie.split('; ').sort(), localStorage.cart].join()"),
        "long=1,who=ann,tea"
    );
}
