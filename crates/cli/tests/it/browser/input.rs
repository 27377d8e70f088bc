//! Clicks and keys reach what the ref named, as a person's would.

use std::io::Write;

use hermes_testkit::{HttpServer, Reply, html, wait_until};

use super::{Visit, home};

#[test]
fn a_click_finds_a_point_that_hits() {
    let visit = Visit::to(
        "<div style='position:fixed;inset:0 0 auto;height:55vh;background:#fff;z-index:9'>Bar</div><div style='height:2000px'></div>\
         <p style='width:30ch;font:16px/1.5 monospace'>Everyone is welcome at the <a href='#' onclick='hits.push(`link`)'>tea club</a> on any day.\
         <p><label><input type=checkbox onchange='hits.push(`label`)' style='position:absolute;width:0;height:0;opacity:0'>\
         <span style='display:inline-block;width:16px;height:16px;border:2px solid'></span> Milk</label>\
         <div style='position:relative;width:200px;height:30px' onclick='hits.push(`skin`)'><input role=combobox readonly aria-label=Size \
         style='position:absolute;inset:0;opacity:0'><span style='position:absolute;inset:0'>S</span></div>\
         <button id=late disabled onclick='hits.push(`late`)'>Late</button><div style='height:2000px'></div><script>hits = []</script>",
    );
    let [link, milk, size, late] = visit.refs(["tea club", "Milk", "Size", "Late"]);
    for target in [&link, &milk, &size] {
        visit.run(&["click", target]).ok();
    }
    visit.eval("setTimeout(() => late.disabled = false, 900)");
    visit.run(&["click", &late]).ok();
    assert_eq!(visit.eval("hits.join()"), "link,label,skin,late");
}

#[test]
fn a_click_is_stopped_if_something_else_slips_under_the_pointer() {
    let visit = Visit::to(
        "<button onmouseover='trap.hidden = false'>Read</button>\
         <div id=trap hidden style='position:fixed;inset:0' onmousedown='window.hit=1' onclick='window.hit=1'></div>",
    );
    visit.refuses(&["click", &visit.refs(["Read"])[0]], 1, "covered by <div#trap>");
    assert_eq!(visit.eval("window.hit"), "undefined");
}

#[test]
fn an_action_reports_what_it_changed_with_working_refs() {
    let page = "<p>Draft</p><button onclick=\"textContent == 'Archive' ? textContent = 'Delete' : document.querySelector('p').remove()\">Archive</button>";
    let large = format!("<div>{page}</div><main>{}</main>", "<p><b>Filler</b> text".repeat(4000));
    let visit = Visit::with(home(), &[("/", page), ("/large", &large)]);
    visit.refs(["Archive"]);
    let commands: &[&[&str]] = &[&["click", "@e1"], &["click", "@e1"], &["click", "@e2", "--json"]];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser click @e1
    exit 0
    --- stdout
    Clicked @e1
    -- SITE/
    -- removed
    - button "Archive"
    -- added
    - button "Delete" @e2 [focused]
    $ hermes-tools browser click @e1
    exit 3
    --- stderr
    error: @e1 means something else now: its name changed from "Archive" to "Delete"
      hint: the element is now @e2; use that if it is still what you mean, take a new snapshot, or use `force` to act on it whatever it says (--force, or force=true for the tool)
    $ hermes-tools browser click @e2 --json
    exit 0
    --- stdout
    {"success":true,"clicked":"@e2","url":"SITE/","title":"","status":200,"changes":{"removed":["Draft"],"added":[],"more":false}}
    "#);
    visit.open("/large").ok();
    visit.says(&["click", &visit.refs(["Archive"])[0]], "-- added\n- button \"Delete\" @e");
}

#[test]
fn keys_carry_their_codes_and_modifiers() {
    let visit = Visit::to(
        "<input aria-label=Key onkeydown='keys.push([event.key, event.code, event.keyCode, +event.shiftKey, +event.ctrlKey].join(` `))'>\
         <script>keys = []</script>",
    );
    visit.run(&["type", &visit.refs(["Key"])[0], "a?"]).ok();
    visit.run(&["press", "Control+ArrowLeft"]).ok();
    let keys = visit.eval("keys.filter(key => !/^(Shift|Control)/.test(key)).join()");
    assert_eq!(keys, "a KeyA 65 0 0,? Slash 191 1 0,ArrowLeft ArrowLeft 37 0 1");
}

#[test]
fn typing_is_compared_exactly_and_reaches_the_application() {
    let visit = Visit::to(
        "<textarea aria-label=Code oninput=\"value = value.replace(/\\n */g, '\\n        ')\"></textarea>\
         <input type=range aria-label=Quantity value=10 onpointerup='window.sent = value'>",
    );
    let [code, quantity] = visit.refs(["Code", "Quantity"]);
    visit.refuses(&["type", &code, "if x:\n    a()\nb()"], 1, "changed what was typed");
    visit.run(&["type", &quantity, "73"]).ok();
    assert_eq!(visit.eval("sent"), "73");
}

#[test]
fn a_button_in_a_frame_takes_an_upload() {
    let inner = "<input id=f type=file hidden onchange='top.postMessage(files[0].name, `*`)'><button onclick='f.click()'>Attach</button>";
    let page = "<iframe src=OTHER_SITE/inner></iframe><script>onmessage = e => document.body.append(`Got ` + e.data)</script>";
    let visit = Visit::with(home(), &[("/", page), ("/inner", inner)]);
    visit.home.write("notes.txt", "hello");
    visit.run(&["upload", &visit.refs(["Attach"])[0], "notes.txt"]).ok();
    visit.run(&["wait", "Got notes.txt"]).ok();
}

#[test]
fn scrolling_moves_an_open_modal() {
    let visit = Visit::to(
        "<div style='height:3000px'>Behind</div><dialog id=d style='height:200px'><div style='height:2000px'>Terms</div></dialog>\
         <script>d.showModal()</script>",
    );
    visit.run(&["scroll", "down"]).ok();
    assert_eq!(visit.eval("[d.scrollTop, scrollY]"), "[500,0]");
    assert!(!visit.page().contains("Behind"));
}

#[test]
fn a_download_that_breaks_or_is_cut_off_is_reported() {
    let site = HttpServer::start(|request| {
        let name = request.path[1..].to_owned();
        if name.is_empty() {
            return html("<a href=/broken>Broken</a> <a href=/endless>Endless</a>");
        }
        let disposition = format!("attachment; filename={name}.csv");
        let reply = Reply::stream(move |stream| {
            let _ = stream.write_all(&[b'x'; 100_000]);
            if name == "endless" {
                // Until the browser hangs up.
                let _ = std::io::copy(stream, &mut std::io::sink());
            }
        });
        reply
            .with_header("Content-Length", "900000")
            .with_header("Content-Disposition", &disposition)
    });
    let visit = Visit { home: home(), site };
    visit.open("/").ok();
    let [broken, endless] = visit.refs(["Broken", "Endless"]);
    let mut heard = visit.run(&["click", &broken]).ok();
    wait_until("the failure is reported", || {
        heard += &visit.run(&["snapshot"]).ok();
        heard.contains("the download of \"broken.csv\" failed")
    });
    visit.says(&["click", &endless], "a download is under way");
    let closed = visit.run(&["close"]);
    assert!(closed.stderr.contains("\"endless.csv\" failed: closing cut it off"), "{closed}");
}

#[test]
fn text_reaches_a_terminal_once_and_a_field_that_turns_keys_down() {
    let visit = Visit::to(
        "<div><p id=line></p><input aria-label=Shell onkeydown='line.append(event.key); value = ``'></div>\
         <input id=n aria-label=Count value=0 onkeydown='return false'>",
    );
    let [shell, count] = visit.refs(["Shell", "Count"]);
    visit.says(&["type", &shell, "ls"], "as a terminal does");
    visit.run(&["type", &count, "--force", "42"]).ok();
    assert_eq!(visit.eval("line.innerText + n.value"), "ls42");
}

#[test]
fn a_shape_that_a_hover_brings_to_the_front_is_still_clicked() {
    let shape = |at, name| {
        format!(
            "<text x={at} y=20 onmouseover='if (nextSibling) parentNode.append(this)' onclick='window.hit = textContent'>{name}</text>"
        )
    };
    let visit =
        Visit::to(&format!("<div>Choose<svg>{}{}</svg></div>", shape(0, "One"), shape(90, "Two")));
    visit.run(&["click", &visit.refs(["One"])[0]]).ok();
    assert_eq!(visit.eval("hit"), "One");
}
