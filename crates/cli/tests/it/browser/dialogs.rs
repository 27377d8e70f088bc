//! Dialogs, however they are opened.

use super::{Visit, home};

#[test]
fn a_confirm_waits_for_the_user_and_an_alert_is_only_reported() {
    let visit = Visit::to(
        "<button onclick='window.erased = confirm(`Really erase?`)'>Erase</button>\
         <button onclick='alert(`Saved`); window.name = prompt(`Name?`, `Ann`)'>Save</button>",
    );
    let [erase, save] = visit.refs(["Erase", "Save"]);
    let commands: &[&[&str]] = &[
        &["click", &erase],
        &["snapshot"],
        &["dialog", "dismiss"],
        &["console", "erased"],
        &["dialog", "accept"],
        &["click", &save, "--json"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser click @e1
    exit 0
    --- stdout
    Clicked @e1
    -- SITE/
    -- the confirm dialog "Really erase?" is open; answer it with `browser dialog accept` or `browser dialog dismiss`
    $ hermes-tools browser snapshot
    exit 1
    --- stderr
    error: the confirm dialog "Really erase?" is open
      hint: answer it with `browser dialog accept` or `browser dialog dismiss`
    $ hermes-tools browser dialog dismiss
    exit 0
    --- stdout
    -- SITE/
    -- dismissed the confirm dialog "Really erase?"
    -- no text or control has changed
    $ hermes-tools browser console erased
    exit 0
    --- stdout
    false
    $ hermes-tools browser dialog accept
    exit 1
    --- stderr
    error: no dialog is open
    $ hermes-tools browser click @e2 --json
    exit 0
    --- stdout
    {"success":true,"clicked":"@e2","url":"SITE/","title":"","status":200,"dialog":{"type":"prompt","message":"Name?"},"closed_dialogs":[{"type":"alert","message":"Saved","accepted":true}]}
    "#);
    visit.run(&["dialog", "accept"]).ok();
    assert_eq!(visit.eval("name"), "Ann");
    visit.run(&["click", &save]).ok();
    visit.run(&["dialog", "accept", "--", "--Bob"]).ok();
    assert_eq!(visit.eval("name"), "--Bob");
}

#[test]
fn dialogs_that_block_a_command_are_reported_and_answered() {
    let page = "<input aria-label=Key onkeydown='if (event.key == `Enter`) window.answer = confirm(`By key?`)'>\
                <select aria-label=List onchange='window.answer = confirm(`By list?`)'><option>a<option>b</select>\
                <a href=/ target=_blank>Again</a>";
    let pages = [
        ("/", page),
        ("/load", "<script>alert('Hi'); window.answer = confirm('On load?')</script><p>In"),
    ];
    let visit = Visit::with(home(), &pages);
    let answers = |args: &[&str], question: &str| {
        visit.says(&[&["--timeout", "20s"], args].concat(), question);
        visit.refuses(&["screenshot"], 1, question);
        visit.run(&["dialog", "accept"]).ok();
        assert_eq!(visit.eval("const given = answer; answer = null; given"), "true");
    };
    // In the first tab, in a new one, and in the first again.
    let first = visit.active_tab();
    for step in 0..3 {
        let [key, list, again] = visit.refs(["Key", "List", "Again"]);
        visit.run(&["click", &key]).ok();
        answers(&["press", "Enter"], "By key?");
        answers(&["select", &list, if step < 2 { "b" } else { "a" }], "By list?");
        visit.run(&if step == 0 { ["click", &again] } else { ["tabs", &first] }).ok();
    }
    answers(&["console", "window.answer = confirm('By script?')"], "By script?");
    answers(&["navigate", &visit.site.url("/load")], "On load?");
}

#[test]
fn no_dialog_keeps_the_user_on_a_page() {
    let page = "<button onclick='onbeforeunload = event => event.preventDefault()'>Edit</button>\
                <button onclick='for (;;) alert(`Again`)'>Nag</button>";
    let visit = Visit::with(home(), &[("/", page), ("/two", "<title>Two</title>")]);
    let leave = || visit.says(&["navigate", &visit.site.url("/two")], "\"Two\"");
    visit.run(&["click", &visit.refs(["Edit"])[0]]).ok();
    leave();

    visit.eval("setTimeout(() => alert('Later'), 300)");
    hermes_testkit::wait_until("the alert is reported", || {
        visit.run(&["snapshot"]).ok().contains("Later")
    });
    visit.says(&["console", "confirm('Stay?')"], "Stay?");
    leave();

    visit.open("/").ok();
    visit.says(&["click", &visit.refs(["Nag"])[0]], "is open");
    leave();
}

#[test]
fn a_policy_can_answer_in_the_users_place() {
    let home = home();
    home.write("config.yaml", "browser: {dialog_policy: auto_dismiss}");
    let visit = Visit::with(home, &[("/", "<p>Hello")]);
    visit.says(&["console", "confirm('Sure?')"], "false\n");
}
