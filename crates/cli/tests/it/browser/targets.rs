//! A selector names exactly one element, or is refused.

use super::{Visit, home};

const LOG: &str = "<script>hits = []; addEventListener('click', e => top.hits.push(e.composedPath()[0].closest('[id]')?.id))</script>";

#[test]
fn each_kind_of_target_reaches_its_element_in_frames_and_shadow_roots() {
    let page = format!(
        "{LOG}<div id=plain>Sign  <b>Up</b></div><div hidden>Sign Up</div><p>Sign Up today</p><button id=save aria-label=Save>💾</button>\
         <label>Email: <input id=mail></label><input id=send type=submit value=Send><p id=loud style='text-transform:uppercase'>Quiet</p>\
         <iframe src=/inner style='position:fixed;left:600px;top:100px;border:0'></iframe><div id=host></div>\
         <script>host.attachShadow({{mode: 'closed'}}).innerHTML = '<button class=deep>Deep</button>'</script>"
    );
    let inner = format!("{LOG}<body style=margin:0><button id=framed>Framed</button>");
    let visit = Visit::with(home(), &[("/", &page), ("/inner", &inner)]);
    let mut expected = Vec::new();
    for (target, id) in [
        ("text=Sign Up", "plain"),
        ("role=button:Save", "save"),
        ("label=Email", "mail"),
        ("text=Send", "send"),
        ("text=QUIET", "loud"),
        ("text=Quiet", "loud"),
        ("text=Framed", "framed"),
        ("css=#framed:3,3", "framed"),
        ("605,105", "framed"),
        ("css=.deep", "host"),
    ] {
        visit.says(&["click", target], &format!("Clicked {target}\n"));
        expected.push(id);
    }
    assert_eq!(visit.eval("hits.join()"), expected.join(","));
    assert_eq!(
        visit.run(&["console", "location.pathname", "--in", "text=Framed"]).ok(),
        "/inner\n"
    );
    assert_eq!(visit.run(&["console", "location.pathname", "--in", "css=iframe"]).ok(), "/inner\n");
}

#[test]
fn no_match_or_several_is_refused_with_refs_that_work() {
    let visit = Visit::to(&format!(
        "{LOG}<ul><li>Ann <button id=a style='width:60px;height:30px'>Pay</button><li><span id=who>Bob</span> <span id=b>Pay</span></ul><button disabled><span>Off</span></button>"
    ));
    visit.run(&["resize", "800x600"]).ok();
    let commands: &[&[&str]] = &[
        &["click", "text=Pay"],
        &["click", "text=pa"],
        &["click", "text=Off"],
        &["click", "css=li["],
        &["click", "@e1:500,5"],
        &["click", "9000,5"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser click text=Pay
    exit 3
    --- stderr
    error: 2 elements match text=Pay:
    - button "Pay" @e1 in "Ann Pay"
    - span "Pay" @e3 in "Bob Pay"
      hint: use the ref of the one that you mean, or a narrower selector
    $ hermes-tools browser click text=pa
    exit 3
    --- stderr
    error: nothing visible matches text=pa; these come close:
    - button "Pay" @e1 in "Ann Pay"
      hint: use the ref of the one that you mean
    $ hermes-tools browser click text=Off
    exit 1
    --- stderr
    error: cannot click text=Off: it is disabled
    $ hermes-tools browser click css=li[
    exit 2
    --- stderr
    error: css=li[ is not a valid CSS selector
    $ hermes-tools browser click @e1:500,5
    exit 1
    --- stderr
    error: cannot click button @e1:500,5: it is only 60 by 30 pixels
    $ hermes-tools browser click 9000,5
    exit 1
    --- stderr
    error: cannot click 9000,5: nothing is there, in a window of 800x600
    "#);
    visit.run(&["click", "@e3"]).ok();
    visit.eval("who.textContent = 'Eve'");
    visit.refuses(&["click", "@e3"], 3, "Eve Pay");
    assert_eq!(visit.eval("hits.join()"), "b");
}

#[test]
fn a_selector_waits_for_its_element_and_prefers_an_open_modal() {
    let visit = Visit::to(&format!("{LOG}<button id=behind>Save</button>"));
    let dialog = "<div role=dialog aria-modal=true style='position:fixed;inset:0;background:#fff'><button id=front>Save</button><p id=late>Late</div>";
    visit.eval(&format!(
        "setTimeout(() => document.body.insertAdjacentHTML('beforeend', `{dialog}`), 1000); 0"
    ));
    visit.run(&["click", "text=Late"]).ok();
    visit.run(&["click", "text=Save"]).ok();
    assert_eq!(visit.eval("hits.join()"), "late,front");
}

#[test]
fn waiting_for_each_condition() {
    let page = "<p id=p>Busy</p><button onclick='setTimeout(() => fetch(`/slow`).then(() => { p.outerHTML = `<h2>Done</h2>`; history.pushState(0, ``, `/?step=2`) }), 600)'>Go</button>";
    let visit = Visit::with(home(), &[("/", page), ("/slow", "")]);
    let conditions = [
        ["--gone", "busy"],
        ["--url", "*/?step=2"],
        ["--url", "step=2"],
        ["--for", "role=heading:Done"],
    ];
    for condition in conditions {
        visit.refuses(&[&["wait", "--timeout", "1s"], &condition[..]].concat(), 124, "error: the ");
    }
    visit.run(&["click", "text=Go"]).ok();
    visit.run(&["wait", "--idle"]).ok();
    for condition in conditions {
        visit.run(&[&["wait"], &condition[..]].concat()).ok();
    }
    visit.eval("fetch('/never'); 0");
    visit.refuses(&["wait", "--idle", "--timeout", "2s"], 124, "/never");
}
