//! `read`, parts of a snapshot, and pictures of a part.

use super::{Visit, home};

#[test]
fn content_comes_bare_in_each_format() {
    let page = "<nav>Menu</nav><article><h1>Tea</h1><p>Steep <a href=/x>gently</a>,<br>for $1<sup>50</sup>.<p hidden>No</p>\
         <ol><li>Boil<li><p>Pour</ol><pre>if x:\n    sip()</pre><iframe src=OTHER_SITE/inner></iframe></article>\
         <textarea aria-label=Note> a\n\nb</textarea><input type=password aria-label=Key value=x><label><input type=checkbox checked> Milk</label>";
    let visit = Visit::with(home(), &[("/", page), ("/inner", "<p>Framed")]);
    let commands: &[&[&str]] = &[
        &["read", "css=article"],
        &["read", "css=ol", "--format", "json"],
        &["read", "css=h1", "--format", "html"],
        &["read", "css=h1", "--format", "csv"],
        &["read", "label=Milk"],
        &["read", "label=Key"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser read css=article
    exit 0
    --- stdout
    Tea
    Steep gently,
    for $1^50.
    1. Boil
    2. Pour
    if x:
        sip()
    Framed
    $ hermes-tools browser read css=ol --format json
    exit 0
    --- stdout
    ["Boil","Pour"]
    $ hermes-tools browser read css=h1 --format html
    exit 0
    --- stdout
    <h1>Tea</h1>
    $ hermes-tools browser read css=h1 --format csv
    exit 1
    --- stderr
    error: that is no table or list, so it has no CSV
      hint: name one, as with css=table
    $ hermes-tools browser read label=Milk
    exit 0
    --- stdout
    true
    $ hermes-tools browser read label=Key
    exit 1
    --- stderr
    error: cannot read label=Key: it is a password field
    "#);
    assert_eq!(visit.run(&["read", "label=Note"]).ok(), " a\n\nb");
    assert!(visit.run(&["read"]).ok().starts_with("Menu\nTea\n"));
}

#[test]
fn a_table_has_every_cell_under_its_header() {
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    let visit = Visit::to(&format!(
        "<table id=t><thead><tr><th rowspan=2>Region<th colspan=2>Sales<th rowspan=2><th rowspan=2>Region <button aria-label=Sort></button>\
         <tr><th>Old<th>New</thead><tr><td rowspan=2>West<td>007<td>-5<td><input type=checkbox checked><td>=1+2\
         <tr><td colspan=2>a, \"b\"<br>c<td><img alt=Yes width=9 height=9><td>{token}</table>\
         <table id=big aria-rowcount=90><tr><th>Id<tr><td>1</table>"
    ));
    let commands: &[&[&str]] = &[
        &["read", "css=#t", "--format", "json"],
        &["read", "css=#t", "--format", "csv"],
        &["read", "css=#big", "--format", "json"],
        &["read", "css=#big", "--format", "json", "--force"],
        &["read", "css=body", "--format", "json", "--force"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser read css=#t --format json
    exit 0
    --- stdout
    [{"Region":"West","Sales Old":"007","Sales New":"-5","4":"true","Region 2":"=1+2"},{"Region":"West","Sales Old":"a, \"b\"\nc","Sales New":"","4":"Yes","Region 2":"[REDACTED]"}]
    --- stderr
    warning: 1 value that looks like a credential is hidden; hermes-tools --no-redact shows the page whole
    $ hermes-tools browser read css=#t --format csv
    exit 0
    --- stdout
    Region,Sales Old,Sales New,4,Region 2
    West,007,-5,true,'=1+2
    West,"a, ""b""
    c",,Yes,[REDACTED]
    --- stderr
    warning: 1 value that looks like a credential is hidden; hermes-tools --no-redact shows the page whole
    $ hermes-tools browser read css=#big --format json
    exit 1
    --- stderr
    error: cannot read css=#big: only a part of its content is rendered
      hint: scroll in it and read each part with `force` (--force, or force=true for the tool)
    $ hermes-tools browser read css=#big --format json --force
    exit 0
    --- stdout
    [{"Id":"1"}]
    $ hermes-tools browser read css=body --format json --force
    exit 1
    --- stderr
    error: cannot read css=body: it holds 2 tables
      hint: name one of them
    "#);
}

#[test]
fn a_snapshot_of_a_part_has_addresses_and_boxes() {
    let visit = Visit::to(
        "<p>Outside</p><div id=part><p>See <a href='/a(1)?q=@e9'>this</a>.</p>\
         <button style='position:fixed;left:10px;top:200px;width:80px;height:30px'>Go</button>\
         <x-tool role=button aria-label=Run style='display:block;cursor:pointer'><template shadowrootmode=open><button aria-label=Run><i onclick=''></i><i onclick=''>▶</i></button></template></x-tool></div>",
    );
    insta::assert_snapshot!(visit.show(&[&["snapshot", "--in", "css=#part", "--urls"]]), @r#"
    $ hermes-tools browser snapshot --in css=#part --urls
    exit 0
    --- stdout
    -- SITE/
    See [this](@e1 url=SITE/a%281%29?q=@\e9).
    - button "Go" @e2
    - button "Run" @e3
    "#);
    visit.says(&["snapshot", "--boxes"], "[box=10,200,80,30]");

    visit.run(&["screenshot", "go.png", "--in", "text=Go"]).ok();
    let png = std::fs::read(visit.home.path().join("go.png")).unwrap();
    assert_eq!(png[16..24], [0, 0, 0, 80, 0, 0, 0, 30]);
    visit.run(&["pdf", "page.pdf"]).ok();
    assert!(std::fs::read(visit.home.path().join("page.pdf")).unwrap().starts_with(b"%PDF"));
}

#[test]
fn all_the_tools_definitions_stay_small() {
    let listed = home().run(&["tools", "list", "--format", "openai"]).json();
    let size = listed.to_string().chars().count();
    assert!(listed.as_array().unwrap().len() == 22 && size < 12_000, "{size} characters");
}

#[test]
fn a_groups_heading_is_a_row_also_where_the_grid_gives_it_none() {
    let row =
        |role, a, b| format!("<div role=row><b role={role}>{a}</b><b role={role}>{b}</b></div>");
    let (head, fig) = (row("columnheader", "Name", "Price"), row("gridcell", "Fig", "1"));
    let (fruit, nuts) = ("<div role=rowgroup>Fruit</div>", "<div role=rowgroup>Nuts</div>");
    let visit = Visit::to(&format!(
        "<div role=grid id=a><div role=rowgroup>Drop a column here</div>{head}<div role=rowgroup>{fruit}{fig}{nuts}</div></div>\
         <div role=grid id=closed>{head}<div role=rowgroup>{fruit}{nuts}</div></div>\
         <table id=b><thead><tr><th>Name<th>Price<tbody><tr><td colspan=2>Fruit<tr><td>Fig<td>1<tr><td colspan=2>Nuts</table>"
    ));
    for table in ["css=#a", "css=#b"] {
        assert_eq!(
            visit.run(&["read", table, "--format", "csv"]).ok(),
            "Name,Price\nFruit,\nFig,1\nNuts,\n"
        );
    }
    let closed = visit.run(&["read", "css=#closed", "--format", "csv"]);
    assert_eq!(closed.ok(), "Name,Price\nFruit,\nNuts,\n");
}

#[test]
fn a_row_in_pinned_parts_is_one_row() {
    let row = |row, column, text| {
        let role = if row == 1 { "columnheader" } else { "gridcell" };
        format!(
            "<div role=row aria-rowindex={row}><div role={role} aria-colindex={column}>{text}</div></div>"
        )
    };
    let pinned = [row(1, 1, "Key"), row(3, 1, "b"), row(2, 1, "a")].concat();
    let rest = [row(1, 2, "Price"), row(2, 2, "1"), row(3, 2, "2")].concat();
    let visit = Visit::to(&format!("<div role=grid><div>{pinned}</div><div>{rest}</div></div>"));
    assert_eq!(visit.run(&["read", "role=grid", "--format", "csv"]).ok(), "Key,Price\na,1\nb,2\n");
}

#[test]
fn rows_and_columns_that_are_not_rendered_are_not_read_as_absent() {
    let rows = "<tr><td>1<td>a".repeat(4);
    let grid = |id: &str, width: u32| {
        format!(
            "<div id={id} role=grid aria-colcount=30 style='width:200px;overflow:auto'><div role=row style='display:flex;width:{width}px'>\
             <div role=gridcell aria-colindex=1 style='width:150px'>1</div><div role=gridcell aria-colindex=2 style='width:150px'>2</div></div></div>"
        )
    };
    let visit = Visit::to(&format!(
        "<table id=sections><tbody><tr><td colspan=2 style='height:0'><tbody>{rows}<tbody><tr><td colspan=2 style='height:9000px'></table>\
         <div id=list style='height:50px;overflow:auto'><div style='height:0'></div><div><p>a<p>b<p>c</div><div style='height:9000px'></div></div>\
         <div id=padded role=grid><div style='height:50px;overflow:auto'><div role=rowgroup style='display:inline-block;padding-bottom:9000px'>{}</div></div></div>{}{}",
        "<div role=row><div role=gridcell>1</div></div>".repeat(4),
        grid("wide", 4500),
        grid("switched-off", 300)
    ));
    for target in ["css=#sections", "css=#list", "css=#padded", "css=#wide"] {
        visit.refuses(&["read", target, "--format", "csv"], 1, "only a part");
    }
    visit.says(&["read", "css=#switched-off", "--format", "csv"], "1,2");
}

#[test]
fn a_column_keeps_its_name_however_the_table_is_sorted_or_scrolled() {
    let visit = Visit::to(
        "<table><tr><th><i aria-hidden=true>arrow_upward</i>id<th><i style='opacity:0'>arrow_upward</i>name<tr><td>1<td>a</table>\
         <div style='height:3000px'></div><button>End</button>",
    );
    for _ in 0..2 {
        let rows = visit.run(&["read", "css=table", "--format", "json"]).json();
        assert_eq!(rows, serde_json::json!([{"id": "1", "name": "a"}]));
        visit.run(&["click", "text=End"]).ok();
    }
}

#[test]
fn what_stands_between_or_above_a_grids_cells_is_no_column() {
    let handle = "<span style='width:6px' onclick=''></span>";
    let visit = Visit::to(&format!(
        "<style>[role=row], .group {{ display: flex }} [role=row] > div {{ min-width: 40px }}</style><div role=grid>\
         <div role=row><div role=columnheader>Id</div>{handle}<div><div>Stock</div><div class=group>\
         <div role=columnheader>Qty</div>{handle}<div role=columnheader>Ok</div></div></div></div>\
         <div role=row><div role=none></div><div role=gridcell>1</div>{handle}<div role=gridcell>5</div>{handle}<div role=gridcell aria-checked=true></div></div></div>"
    ));
    let rows = visit.run(&["read", "role=grid", "--format", "json"]).json();
    assert_eq!(rows, serde_json::json!([{"Id": "1", "Stock Qty": "5", "Stock Ok": "true"}]));
}
