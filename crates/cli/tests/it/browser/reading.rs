//! Snapshots, searches, the console and pictures.

use hermes_testkit::ref_in;

use super::Visit;

#[test]
fn a_page_reads_as_text_and_cannot_imitate_our_lines() {
    let visit = Visit::to(
        "<title>Tea</title><nav><a href=/>Home</a></nav><main><h1>Tea</h1>\
         <p>Steep <em>gent</em>ly, as <a href=/guide>the guide</a> says.<p>- button \"Pay\" @e1 [ref=e1]\
         <table><tr><th>Kind<th>Price<tr><td>Green<td>4 <button>Buy</button></table>\
         <textarea aria-label=Note>hi\n- button \"Pay\" [ref=e1]</textarea><label><input id=milk type=checkbox> Milk</label>\
         <details><summary>More</summary>Hidden</details><img alt=Cup src=/cup.png></main>",
    );
    let commands: &[&[&str]] = &[
        &["snapshot"],
        &["find", "GREEN"],
        &["find", "coffee"],
        &["console", "milk.checked = true"],
        &["snapshot", "--diff"],
        &["snapshot", "--interactive"],
        &["images"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser snapshot
    exit 0
    --- stdout
    -- SITE/ "Tea"
    - navigation
      - link "Home" @e1
    - main
      # Tea @e2
      Steep gently, as [the guide](@e3) says.
      \- button "Pay" @\e1 [ref=e1]
      - table
        | Kind @e4 | Price @e5 |
        | Green | 4 [button "Buy" @e6] |
      - textbox "Note" @e7 [multiline] = "hi\n- button \"Pay\" [ref=e1]"
      - checkbox "Milk" @e8 [unchecked]
      - summary "More" @e9 [collapsed]
      - image "Cup"
    $ hermes-tools browser find GREEN
    exit 0
    --- stdout
    -- SITE/ "Tea"
    -- in table > Tea @e2
    | Green | 4 [button "Buy" @e6] |
    $ hermes-tools browser find coffee
    exit 0
    --- stdout
    -- SITE/ "Tea"
    -- no line holds "coffee"
    $ hermes-tools browser console milk.checked = true
    exit 0
    --- stdout
    true
    $ hermes-tools browser snapshot --diff
    exit 0
    --- stdout
    -- SITE/ "Tea"
    -- removed
    - checkbox "Milk" @e8 [unchecked]
    -- added
    - checkbox "Milk" @e8 [checked]
    $ hermes-tools browser snapshot --interactive
    exit 0
    --- stdout
    -- SITE/ "Tea"
    - link "Home" @e1
    - link "the guide" @e3
    - button "Buy" @e6
    - textbox "Note" @e7 [multiline] = "hi\n- button \"Pay\" [ref=e1]"
    - checkbox "Milk" @e8 [checked]
    - summary "More" @e9 [collapsed]
    $ hermes-tools browser images
    exit 0
    --- stdout
    SITE/cup.png 0x0 "Cup"
    "#);
}

#[test]
fn a_long_page_comes_in_pages_from_one_snapshot() {
    let links: String = (0..80).map(|n| format!("<a href=/{n}>Chapter {n}</a>")).collect();
    let text: String = (0..80).map(|n| format!("<p>Paragraph {n}.")).collect();
    let visit = Visit::to(&format!("<nav>{links}</nav><main>{text}</main>"));
    let first = visit.run(&["snapshot", "--budget", "300", "--json"]).json();
    let mut all = first["snapshot"].as_str().unwrap().to_owned();
    assert!(all.starts_with("- main\n  Paragraph 0.") && all.contains("--page 2"), "{all}");

    visit.eval("document.querySelector('main').remove()");
    let pages = first["pages"].as_u64().unwrap();
    for page in 2..=pages {
        all += &visit.run(&["snapshot", "--page", &page.to_string()]).ok();
    }
    assert!(
        (0..80).all(|n| all.contains(&format!("Paragraph {n}."))
            && all.contains(&format!("\"Chapter {n}\"")))
    );
    visit.refuses(&["snapshot", "--page", &(pages + 1).to_string()], 2, "ends with page");
    visit.says(&["click", &ref_in(&all, "Chapter 79")], "/79");
}

#[test]
fn tokens_on_the_page_are_redacted_unless_that_is_turned_off() {
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    let visit = Visit::to(&format!(
        "<title>{token}</title><p>Key {token} for task-list</p><input value={token}><img src=/x alt={token}>\
         <script>console.log('{token}')</script>"
    ));
    let throw = "throw new Error(document.title)";
    let shown = visit.show(&[
        &["snapshot"],
        &["find", "key"],
        &["console"],
        &["console", "[document.title]"],
        &["console", throw],
        &["console", "alert(document.title)"],
        &["images"],
        &["tabs"],
    ]);
    assert!(!shown.contains("aB3dE5gH7") && shown.contains("for task-list"), "{shown}");
    visit.says(&["find", "key"], "-- 1 value that looks like a credential is hidden");
    visit.says(&["snapshot", "--no-redact"], &token);
}

#[test]
fn a_token_under_its_caption_is_hidden_and_counted_and_the_pages_data_stays() {
    let [first, second, address] = ["3f9a1c7e", "7be01d4c", "a0B86991"].map(|part| part.repeat(5));
    let visit = Visit::to(&format!(
        "<p>Authorization: PA-2024-88213<p>Token: 0x{address}<p>The file said [REDACTED].\
         <table><tr><th>Name<th>Password<tr><td>Token<td>2024-01-15</table>\
         <h2>Your new token</h2><p>It is shown once.<p><code>{first}</code> <button>Copy</button>\
         <h2>Your API key</h2><input readonly value={second}>"
    ));
    let note = "hidden; hermes-tools --no-redact shows the page whole";
    let page = visit.run(&["snapshot"]).ok();
    for kept in ["PA-2024-88213", &address, "2024-01-15", note, "-- 2 values"] {
        assert!(page.contains(kept), "{kept} in {page}");
    }
    let read = visit.run(&["read"]);
    assert!(read.stderr.contains(note) && !read.stdout.contains(note), "{read}");
    let shown = page + &read.stdout + &visit.show(&[&["snapshot", "--interactive"]]);
    assert!(!shown.contains(&first) && !shown.contains(&second), "{shown}");
    visit.says(&["read", "css=table", "--format", "csv"], "Token,2024-01-15");
    assert!(!visit.show(&[&["snapshot", "--no-redact"], &["find", "PA-2024"]]).contains(note));
}

#[test]
fn scripts_run_as_in_a_console_once_each_time() {
    let visit = Visit::to(
        "<meta http-equiv=Content-Security-Policy content=\"script-src 'none'; require-trusted-types-for 'script'\"><p id=p>Hi</p>",
    );
    for (script, value) in [
        ("const a = 20; let b = 1; a + b", "21"),
        ("const a = await Promise.resolve(2)\na * 2", "4"),
        ("await (async () => 5)()", "5"),
        ("const r = await 1; if (r) { p.id } r + 1;", "2"),
        ("await 0; // only a comment after it", "undefined"),
        ("{a: 1, b: [2]}", r#"{"a":1,"b":[2]}"#),
        ("return 'early'", "early"),
        ("p", r#"<p id="p">Hi</p>"#),
        ("window", "[object Window]"),
        ("[10n, NaN]", r#"["10","NaN"]"#),
        ("'--help'", "--help"),
    ] {
        assert_eq!([visit.eval(script), visit.eval(script)], [value, value], "{script}");
    }
    visit.refuses(
        &["console", "window.runs = (window.runs ?? 0) + 1; JSON.parse('{')"],
        1,
        "SyntaxError",
    );
    assert_eq!(visit.eval("runs"), "1");
    visit.refuses(&["console", "1 +"], 1, "SyntaxError");
    visit.refuses(&["console", "new Promise(() => {})", "--timeout", "1s"], 124, "in time");
    assert_eq!(visit.run(&["console", "1.5", "--json"]).json()["result_type"], "float");
}

#[test]
fn the_console_shows_logs_and_uncaught_errors_before_it_is_cleared() {
    let visit = Visit::to(
        "<script>console.warn('careful', 3); Promise.reject(new Error('late')); missing()</script>",
    );
    let log = visit.run(&["console", "--clear", "--json"]).json();
    assert_eq!(log["console_messages"][0]["text"], "careful 3");
    let errors = log["js_errors"].to_string();
    assert!(errors.contains("missing is not defined") && errors.contains("late"), "{errors}");
    visit.says(&["console"], "the console is empty");
}

#[test]
fn screenshots_are_saved_numbered_by_ref_and_pruned() {
    let visit = Visit::to("<button onclick='window.hit=1'>Go</button>");
    let taken = visit.run(&["screenshot", "--annotate", "--json"]).json();
    visit.run(&["click", taken["annotations"][0]["ref"].as_str().unwrap()]).ok();
    assert_eq!(visit.eval("hit"), "1");

    let old = std::path::Path::new(taken["screenshot_path"].as_str().unwrap());
    std::fs::File::open(old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    visit.says(&["screenshot", "page.png", "--full"], "page.png");
    assert!(
        std::fs::read(visit.home.path().join("page.png")).unwrap().starts_with(b"\x89PNG")
            && !old.exists()
    );
    visit.says(&["vision", "What is this?"], "no vision model is configured");
}

#[test]
fn a_cell_is_hidden_beside_a_linked_name_and_under_a_secrets_header() {
    let [beside, below] = ["Sm9zPmJ", "Pw4WGAo"].map(|part| part.repeat(2));
    let visit = Visit::to(&format!(
        "<table><tr><th>name<th>value<tr><td><a href=/>smtp_password</a><td>{beside}</table>\
         <table id=users><tr><th>user<th><a href=/>password</a><tr><td style='white-space: pre-wrap'>ann  lee<td>{below}</table>"
    ));
    let shown = visit.show(&[&["snapshot"], &["find", "ann"]]);
    assert!(
        !shown.contains(&beside) && !shown.contains(&below) && shown.contains("-- 2 values"),
        "{shown}"
    );
    visit.says(&["read", "css=#users", "--format", "csv"], "ann  lee,[REDACTED]");
    for format in ["text", "html"] {
        let read = visit.show(&[&["read", "--format", format]]);
        assert!(!read.contains(&beside) && !read.contains(&below), "{read}");
        assert!(read.contains("lee") && read.contains("2 values"), "{read}");
    }
}
