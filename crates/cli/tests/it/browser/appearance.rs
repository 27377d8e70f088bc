//! A snapshot says what a person sees.

use hermes_testkit::{HttpServer, Reply, html};

use super::{Visit, home};

#[test]
fn values_states_and_styling_are_exact() {
    let visit = Visit::to(
        "<style>.euro::before { content: '€' }</style><p class=euro>5</p><label>Price <input type=number step=any value=19.99></label><label>Account <input type=number value=123456789></label>\
         <p><a href=/x>$19<sup>99</sup></a>, was <s>$25</s><p><span style='margin-right:2em'>12</span><span>34</span>\
         <p><button aria-pressed=true>Bold</button><input aria-label=Mail aria-invalid=true autofocus><a href=/ aria-current=page>Home</a>\
         <div role=textbox contenteditable aria-multiline=true aria-label=Code style='white-space:pre'><div>a</div><div><br></div><div>  b</div></div>\
         <div aria-hidden=true>Seen all the same</div><p hidden>Unseen<p style='visibility:hidden'>Unseen",
    );
    insta::assert_snapshot!(visit.page(), @r#"
    €5
    - spinbutton "Price" @e1 = "19.99"
    - spinbutton "Account" @e2 = "123456789"
    [$19^99](@e3), was ~~$25~~
    12 34
    - button "Bold" @e4 [pressed]
    - textbox "Mail" @e5 [invalid, focused]
    - link "Home" @e6 [current]
    - textbox "Code" @e7 [multiline] = "a\n\n  b"
    Seen all the same
    "#);
}

#[test]
fn each_cell_stands_in_its_column() {
    let visit = Visit::to(
        "<table style='white-space:pre-wrap'><tr><th>Region<th aria-sort=descending>City<th>Debit<th>Credit\
         <tr><td rowspan=2>West<td>LA<td>10<td>20<tr><td>San\nJose<td>30<td>40<tr><td colspan=3>Total<td>60</table>",
    );
    insta::assert_snapshot!(visit.page(), @r"
    - table
      | Region @e1 | City @e2 [sorted=descending] | Debit @e3 | Credit @e4 |
      | West | LA | 10 | 20 |
      | | San Jose | 30 | 40 |
      | Total | | | 60 |
    ");
}

#[test]
fn whatever_can_be_clicked_has_a_ref_of_its_own() {
    let visit = Visit::to(
        "<ul><li>a.txt <button><i class='fa fa-trash'></i></button> <button><svg width=9 height=9><title>Rename</title></svg></button></ul>\
         <div id=card>Listens</div><div style='cursor:pointer'>Points</div><details><summary>Help</summary>Call 4411</details>\
         <label><input type=checkbox checked hidden><span>Milk</span></label>\
         <svg width=40 height=20><circle cx=10 cy=10 r=8 onclick='window.hit=1'><title>Dot</title></circle></svg>\
         <div onclick=''><div>Ann</div><div>Hello</div><a onclick=''>Reply</a></div>\
         <script>card.addEventListener('click', () => {})</script>",
    );
    insta::assert_snapshot!(visit.page(), @r#"
    * a.txt
      - button @e1 [icon=trash]
      - button "Rename" @e2
    - clickable "Listens" @e3
    - clickable "Points" @e4
    - summary "Help" @e5 [collapsed]
    - checkbox "Milk" @e6 [checked]
    - clickable "Dot" @e7
    - clickable "Ann" @e8
      Hello
      - link "Reply" @e9
    "#);
    let [help, dot] = visit.refs(["Help", "Dot"]);
    visit.says(&["click", &help], "Call 4411");
    visit.run(&["click", &dot]).ok();
    assert_eq!(visit.eval("hit"), "1");
}

#[test]
fn a_custom_button_is_one_line_and_a_menu_without_a_listener_has_a_ref() {
    let visit = Visit::to(
        "<x-button id=save tabindex=0 title=Save><svg width=16 height=16><path d='M0 0h9v9z'/></svg></x-button>\
         <ul><li tabindex=0 aria-haspopup=true>File<li>Plain</ul><script>\
         save.attachShadow({mode: 'open'}).innerHTML = `<button aria-label=Save style='display:flex'>\
         <span> <slot name=start> </slot> </span> <span style='display:flex'> <slot></slot> </span> <span> <slot name=end> </slot> </span></button>`;\
         for (const part of save.shadowRoot.querySelectorAll('span')) part.addEventListener('click', () => {})</script>",
    );
    insta::assert_snapshot!(visit.page(), @r#"
    - button "Save" @e1
    - listitem "File" @e2
    * Plain
    "#);
}

#[test]
fn a_drawing_is_marked_and_not_read_as_empty() {
    let visit = Visit::to(
        "<p>Sales <canvas width=16 height=16></canvas> by month<div id=grid><canvas width=200 height=80></canvas></div>\
         <canvas style='cursor:crosshair'></canvas>",
    );
    insta::assert_snapshot!(visit.page(), @r"
    Sales by month
    - image [canvas]
    - image @e1 [canvas]
    ");
    visit.refuses(&["read", "css=#grid"], 1, "drawn on a canvas");
    visit.says(&["read", "css=p"], "Sales by month");
}

#[test]
fn frames_are_read_and_used_at_any_depth_and_on_any_site() {
    let pages = [
        (
            "/",
            "<iframe src=/outer height=300></iframe><script>onmessage = e => window.card = e.data</script>",
        ),
        (
            "/outer",
            "<div id=d>Near</div><iframe src=OTHER_SITE/inner></iframe><script>d.onclick = () => top.near = 1</script>",
        ),
        ("/inner", "<input aria-label=Card oninput='top.postMessage(value, `*`)'>"),
    ];
    let visit = Visit::with(home(), &pages);
    let [near, card] = visit.refs(["Near", "Card"]);
    visit.run(&["type", &card, "4242"]).ok();
    visit.run(&["click", &near]).ok();
    assert_eq!(visit.eval("card + near"), "42421");
}

#[test]
fn what_is_only_partly_rendered_is_marked_and_not_replaced_unasked() {
    let lines: String = (1..=8).map(|n| format!("<div>line {n}</div>")).collect();
    let visit = Visit::to(&format!(
        "<div style='height:99px;overflow:auto'><div id=e contenteditable role=textbox aria-label=File>{lines}\
         <div style='height:4000px'></div></div></div>\
         <table aria-rowcount=500><tr><th>Id<tr><td>1</table>"
    ));
    let page = visit.page();
    assert_eq!(page.matches("partial]").count(), 2, "{page}");
    visit.says(&["find", "line 99"], "only the rendered part of the textbox @e1 was searched");
    let [file] = visit.refs(["File"]);
    visit.refuses(&["type", &file, "gone"], 1, "only a part");
    assert_eq!(visit.eval("e.children.length"), "9");
    visit.run(&["type", &file, "gone", "--force"]).ok();
    assert_eq!(visit.eval("e.innerText.trim()"), "gone");
}

#[test]
fn a_page_that_is_still_starting_is_waited_for() {
    let visit = Visit::to(
        "<body><script>setTimeout(() => document.body.innerHTML = '<h1>Ready</h1><input type=checkbox aria-label=Milk>', 1500)</script>",
    );
    visit.says(&["snapshot"], "# Ready");
    visit.says(&["find", "unchecked"], "no line holds");
    visit.refuses(&["wait", "unchecked", "--timeout", "1s"], 124, "did not show");
}

#[test]
fn a_pdf_is_saved_and_a_challenge_is_a_status() {
    let site = HttpServer::start(|request| match &*request.path {
        "/report.pdf" => Reply::new(200, "application/pdf", "%PDF-1.1\n%%EOF\n"),
        _ => Reply::new(401, "text/html", "<h1>Staff only</h1>")
            .with_header("WWW-Authenticate", "Basic realm=\"staff\""),
    });
    let visit = Visit { home: home(), site };
    visit.says(&["navigate", &visit.site.url("/")], "(HTTP 401)");
    let saved = visit.run(&["navigate", &visit.site.url("/report.pdf"), "--json"]).json();
    let file = saved["downloads"][0].as_str().unwrap_or_else(|| panic!("{saved}"));
    assert!(std::fs::read_to_string(file).unwrap().starts_with("%PDF"));
}

#[test]
fn the_console_names_failed_requests_and_marks_earlier_pages() {
    let site = HttpServer::start(|request| match &*request.path {
        "/" => html("<button onclick='fetch(`/pay`, {method: `POST`})'>Pay</button>"),
        "/next" => html("<script>console.log('Here')</script>"),
        _ => Reply::status(503),
    });
    let visit = Visit { home: home(), site };
    visit.open("/").ok();
    visit.run(&["click", &visit.refs(["Pay"])[0]]).ok();
    visit.open("/next").ok();
    insta::assert_snapshot!(visit.show(&[&["console"]]), @r"
    $ hermes-tools browser console
    exit 0
    --- stdout
    [network, earlier page] POST SITE/pay failed: HTTP 503
    [log] Here
    ");
}
