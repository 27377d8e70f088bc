//! A ref acts only on the element that it named.

use super::{Visit, home};

/// Makes a page so large that only the parts that changed are read again.
fn filler() -> String {
    "<p>Some words that only make this page longer than a small one.</p>".repeat(700)
}

#[test]
fn a_ref_from_the_last_page_is_refused() {
    let buttons = "<button>Buy</button>".repeat(12);
    let second = format!("<body onclick='window.hit=1'>{buttons}");
    let visit = Visit::with(
        home(),
        &[("/", "<a href=/two>Next</a><button>Keep</button>"), ("/two", &second)],
    );
    let [link, button] = visit.refs(["Next", "Keep"]);
    insta::assert_snapshot!(visit.show(&[&["click", &link], &["click", &button], &["click", "a.link"]]), @r#"
    $ hermes-tools browser click @e1
    exit 0
    --- stdout
    Clicked @e1
    -- SITE/two
    $ hermes-tools browser click @e2
    exit 3
    --- stderr
    error: @e2 is not in the latest snapshot of this page
      hint: take a new snapshot, and use a ref from it
    $ hermes-tools browser click a.link
    exit 2
    --- stderr
    error: "a.link" is not a ref or a selector
      hint: give @e4 from a snapshot, text=Sign Up, label=Email, role=button:Save, css=SELECTOR, or a point X,Y
    "#);
    visit.refs(["Buy"]);
    visit.refuses(&["click", &button], 3, "new snapshot");
    assert_eq!(visit.eval("window.hit"), "undefined");

    // A reload that no command of ours saw happen.
    let [buy] = visit.refs(["Buy"]);
    visit.eval("setTimeout(() => location.reload(), 200); window.old = true");
    hermes_testkit::wait_until("the page reloads", || {
        visit.run(&["console", "!window.old"]).stdout.starts_with("true")
    });
    visit.refuses(&["click", &buy], 3, "new snapshot");
}

#[test]
fn replaced_removed_and_reused_elements_are_refused_on_small_and_large_pages() {
    let rows = "<body onclick='window.hit=1'><ul><li id=a><span>Ann</span> <button>Delete</button>\
                <li id=b><span>Bob</span> <button>Delete</button></ul>";
    let large = format!("{rows}{}", filler());
    let visit = Visit::with(home(), &[("/", rows), ("/large", &large)]);
    for path in ["/", "/large"] {
        for change in [
            "a.innerHTML = '<span>Ann</span> <button>Delete</button>'",
            "a.remove()",
            "a.firstChild.firstChild.data = 'Bob'; b.remove()",
            "a.querySelector('button').firstChild.data = 'Publish'",
        ] {
            visit.open(path).ok();
            let [delete] = visit.refs(["Delete"]);
            visit.eval(change);
            visit.refuses(&["click", &delete], 3, "new snapshot");
            assert_eq!(visit.eval("window.hit"), "undefined", "{path}: {change}");
        }
    }
}

#[test]
fn a_ref_stays_good_while_the_rest_of_the_page_changes() {
    let page = "<p id=clock>0</p><div id=feed></div><p>Count: <button onclick='this.after(++n)'>Go</button></p>\
                <script>n = 0; setInterval(() => clock.textContent = Date.now(), 20)</script>";
    let large = format!("{page}{}", filler());
    let visit = Visit::with(home(), &[("/", page), ("/large", &large)]);
    for path in ["/", "/large"] {
        visit.open(path).ok();
        let [go] = visit.refs(["Go"]);
        visit.run(&["click", &go]).ok();
        visit.eval(
            "feed.innerHTML = 'News <button>Go</button> <a href=/x>More</a>'.replace('Go', 'Like')",
        );
        visit.run(&["find", "news"]).ok();
        visit.run(&["click", &go]).ok();
        assert_eq!(visit.eval("n"), "2");
    }
}

#[test]
fn refs_work_in_frames_and_shadow_roots_and_go_stale_there_too() {
    let inner = "<div id=box><input aria-label=NAME><div contenteditable role=textbox aria-label=NAME-rich>old</div>\
                 <button onclick=\"box.innerHTML = box.innerHTML\">NAME-go</button></div>";
    let page = "<iframe src=/near></iframe><iframe src=OTHER_SITE/far></iframe><div id=host></div><script>\
                const root = host.attachShadow({mode: 'closed'}); root.innerHTML = `<input aria-label=shadow>\
                <div contenteditable role=textbox aria-label=shadow-rich>old</div><button>shadow-go</button>`;\
                root.lastChild.onclick = () => root.innerHTML = root.innerHTML</script>";
    let [near, far] = ["near", "far"].map(|name| inner.replace("NAME", name));
    let large = format!("{page}{}", filler());
    let visit =
        Visit::with(home(), &[("/", page), ("/large", &large), ("/near", &near), ("/far", &far)]);
    for path in ["/", "/large"] {
        visit.open(path).ok();
        for place in ["near", "far", "shadow"] {
            let [field, rich, button] =
                visit.refs([place, &format!("{place}-rich"), &format!("{place}-go")]);
            visit.run(&["type", &field, "one"]).ok();
            visit.run(&["type", &rich, "two"]).ok();
            visit.refuses(&["type", &button, "three"], 1, "not editable");
            visit.says(
                &["snapshot", "-i"],
                &format!(
                    "{field} = \"one\"\n- textbox \"{place}-rich\" {rich} [focused] = \"two\""
                ),
            );
            visit.run(&["click", &button]).ok();
            visit.refuses(&["click", &button], 3, "new snapshot");
        }
    }
}

#[test]
fn a_card_that_shows_something_else_needs_the_new_ref_or_force() {
    let visit = Visit::to(
        "<div><h2 id=o>Invoice 17 Ann $10</h2><button onclick='window.n = (window.n ?? 0) + 1'>Pay</button></div>",
    );
    let [pay] = visit.refs(["Pay"]);
    visit.eval("o.textContent = 'Invoice 18 Bob $9000'");
    insta::assert_snapshot!(visit.show(&[&["click", &pay]]), @r#"
    $ hermes-tools browser click @e2
    exit 3
    --- stderr
    error: @e2 means something else now: the text around it changed from "Invoice 17 Ann $10" to "Invoice 18 Bob $9000"
      hint: the element is now @e4; use that if it is still what you mean, take a new snapshot, or use `force` to act on it whatever it says (--force, or force=true for the tool)
    "#);
    // Neither a new reading nor the old text makes the old number good again.
    visit.eval("o.textContent = 'Invoice 17 Ann $10'");
    let [again] = visit.refs(["Pay"]);
    visit.refuses(&["click", &pay], 3, "means something else");
    visit.run(&["click", &pay, "--force"]).ok();
    visit.run(&["click", &again]).ok();
    assert_eq!(visit.eval("n"), "2");
}

#[test]
fn refs_outlast_the_callers_own_typing_and_a_popup() {
    let form = "<form onsubmit='window.hit=1; return false'><label>Post <input oninput='n.textContent = value.length + ` of 280`'></label>\
                <span id=n>0 of 280</span><button type=button onclick='window.open(`/popup`)'>Add</button><button>Send</button></form>";
    let visit = Visit::with(
        home(),
        &[("/", form), ("/popup", "<button onclick='window.close()'>Done</button>")],
    );
    let [post, add, send] = visit.refs(["Post", "Add", "Send"]);
    visit.says(&["type", &post, "hello"], "5 of 280");
    visit.run(&["click", &add]).ok();
    visit.refuses(&["click", &send], 3, "is in tab");
    visit.run(&["click", &visit.refs(["Done"])[0]]).ok();
    visit.run(&["click", &send]).ok();
    assert_eq!(visit.eval("hit"), "1");
}
