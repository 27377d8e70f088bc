//! Typing, choosing and uploading.

use super::{Visit, home};

#[test]
fn text_arrives_as_it_is_and_replaces_what_was_there() {
    let visit = Visit::to(
        "<textarea id=t aria-label=Note>old</textarea><div id=r contenteditable>old <b>words</b></div>",
    );
    let [note, rich] = visit.refs(["Note", "old words"]);
    for text in
        ["-v", "--json", "--help", "--headed", "a 'b' \"c\" $(d) \\ 🍵", "two\nlines", " ", ""]
    {
        visit.run(&["type", &note, "--", text]).ok();
        assert_eq!(visit.run(&["console", "t.value", "--json"]).json()["result"], text);
    }
    visit.run(&["type", &rich, "new"]).ok();
    assert_eq!(visit.eval("r.innerText"), "new");
}

#[test]
fn typing_into_anything_else_is_refused_and_changes_nothing() {
    let visit = Visit::to(
        "<input aria-label=User value=ann><button>Go</button><input aria-label=Fixed readonly value=x>\
         <input aria-label=Off disabled value=y><select aria-label=List><option>a<option selected>b</select>\
         <div role=textbox aria-label=Fake>z</div><input aria-label=Count type=number value=3>\
         <input aria-label=Code maxlength=2 value=ab><input aria-label=Tick type=checkbox>\
         <input aria-label=Decoy onfocus='document.querySelector(`input`).focus()'>",
    );
    let names = ["Go", "Fixed", "Off", "List", "Fake", "Count", "Code", "Tick", "Decoy"];
    let causes = [
        "not editable",
        "read-only",
        "disabled",
        "a list",
        "not editable",
        "a number",
        "at most 2",
        "not editable",
        "moved the focus",
    ];
    let [user] = visit.refs(["User"]);
    visit.run(&["type", &user, "ann"]).ok();
    for (target, cause) in visit.refs(names).iter().zip(causes) {
        visit.refuses(&["type", target, "oops"], 1, cause);
    }
    visit.says(&["snapshot", "-i", "--diff"], "nothing has changed");
}

#[test]
fn a_page_that_reformats_or_drops_the_text_is_reported() {
    let visit = Visit::to(
        "<input aria-label=Upper oninput='value = value.toUpperCase()'><input aria-label=Deaf oninput='value = ``'>\
         <input aria-label=Level type=range>",
    );
    let [upper, deaf, level] = visit.refs(["Upper", "Deaf", "Level"]);
    visit.says(&["type", &upper, "abc"], "changed what was typed to \"ABC\"");
    visit.refuses(&["type", &deaf, "abc"], 1, "did not keep the text");
    visit.run(&["type", &level, "80"]).ok();
    visit.says(&["snapshot"], &format!("{level} [focused] = \"80\""));
}

#[test]
fn dates_and_times_are_typed_whole() {
    let kinds = [
        ("date", "2031-03-14"),
        ("time", "17:45"),
        ("datetime-local", "2031-12-01T00:05"),
        ("month", "2031-03"),
        ("week", "2031-W11"),
    ];
    let page: String =
        kinds.iter().map(|(kind, _)| format!("<input type={kind} aria-label={kind}>")).collect();
    let visit =
        Visit::to(&format!("{page}<input type=date aria-label=fixed readonly value=2020-02-02>"));
    let value_of =
        |kind| visit.eval(&format!("document.querySelector('[aria-label={kind}]').value"));
    for (kind, value) in kinds {
        visit.run(&["type", &visit.refs([kind])[0], value]).ok();
        assert_eq!(value_of(kind), value);
    }
    let [date, fixed] = visit.refs(["date", "fixed"]);
    visit.refuses(&["type", &date, "2031-02-30"], 1, "no date or time");
    visit.refuses(&["type", &fixed, "2031-02-03"], 1, "read-only");
    assert_eq!([value_of("date"), value_of("fixed")], ["2031-03-14", "2020-02-02"]);
    visit.run(&["type", &date, ""]).ok();
    assert_eq!(value_of("date"), "");
}

#[test]
fn passwords_are_never_printed() {
    let secret = "correct-horse-9";
    let visit = Visit::with(
        home().with_env("WORD", secret),
        &[("/", "<input id=p type=password aria-label=Key><input id=q aria-label=Plain>")],
    );
    let [key, plain] = visit.refs(["Key", "Plain"]);
    let shown = visit.show(&[
        &["type", &key, secret, "--json"],
        &["snapshot"],
        &["type", &plain, "--from-env", "WORD", "--json"],
    ]);
    assert_eq!(shown.matches("correct-horse").count(), 1, "only the command line has it:\n{shown}");
    assert_eq!(visit.eval("p.value.length + q.value.length"), "30");
    visit.home.run_with_input(&["browser", "type", &key, "--stdin"], "from stdin\n").ok();
    assert_eq!(visit.eval("p.value.length"), "10");
    visit.refuses(&["type", &key, "--from-env", "UNSET"], 2, "UNSET is not set");
}

#[test]
fn options_are_chosen_by_label_or_value_and_checked() {
    let visit = Visit::to(
        "<select id=s aria-label=One><option value=1>2<option value=2>1<option value=c>R&amp;D<option disabled>Off<option value=''>None</select>\
         <select id=m aria-label=Many multiple><option>a<option>b<option>c</select><button>Go</button>",
    );
    let [one, many, go, option] = visit.refs(["One", "Many", "Go", "R&D"]);
    for (wanted, value) in [("None", ""), ("1", "2"), ("c", "c"), ("2", "1")] {
        visit.run(&["select", &one, wanted]).ok();
        assert_eq!(visit.eval("s.value"), value);
    }
    visit.run(&["click", &option]).ok();
    visit.run(&["select", &many, "a", "c"]).ok();
    visit.refuses(&["select", &one, "Nope"], 1, "\"R&D\"");
    visit.refuses(&["select", &one, "Off"], 1, "disabled");
    visit.refuses(&["select", &one, "1", "2"], 1, "only one");
    visit.refuses(&["select", &go, "a"], 1, "not a <select>");
    assert_eq!(visit.eval("s.value + [...m.selectedOptions].map(o => o.value)"), "ca,c");
}

#[test]
fn files_reach_plain_and_hidden_inputs() {
    let visit = Visit::to(
        "<input id=a type=file aria-label=Plain><label style='cursor:pointer'>Styled<input id=b type=file hidden></label>\
         <button>Go</button>",
    );
    visit.home.write("notes.txt", "hello");
    let [plain, styled, go] = visit.refs(["Plain", "Styled", "Go"]);
    for (target, id) in [(&plain, "a"), (&styled, "b")] {
        visit.run(&["upload", target, "notes.txt"]).ok();
        let script =
            format!("const [file] = {id}.files; [file.name, file.type, await file.text()].join()");
        assert_eq!(visit.eval(&script), "notes.txt,text/plain,hello");
    }
    visit.refuses(&["upload", &plain, "missing.txt"], 2, "missing.txt");
    visit.refuses(&["upload", &plain, "notes.txt", "notes.txt"], 1, "only one file");
    visit.refuses(&["upload", &go, "notes.txt"], 1, "not a file input");
}
