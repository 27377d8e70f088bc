//! Jobs on real web applications, done without `console`. Each is checked on the server's side.

use std::process::Command;

use hermes_testkit::{
    Background, Home, HttpServer, Reply, html, ref_in, reserve_port, tools_folder, wait_until,
    workspace,
};
use serde_json::{Value, json};

use super::{Options, Test};
use crate::setup;

pub(super) const TESTS: &[Test] = &[
    ("Django admin: a record, through a popup and a calendar", django),
    ("Swagger UI: a secret, a request, and its failing response", swagger),
    ("CodeMirror: one line of a long file", |home, _| {
        code_editor(&home, "codemirror", "css=.cm-editor")
    }),
    ("Monaco: one line of a long file", |home, _| {
        code_editor(&home, "monaco", "css=.monaco-editor")
    }),
    ("Quill: text arrives as it is given", quill),
    ("Tiptap: text is not read as Markdown", tiptap),
    ("Ant Design: a whole form", ant_design),
    ("SortableJS: reordering a list", sortable),
    ("DataTables: 250 rows in ten pages", paged_table),
];

fn long_file() -> String {
    let function = |n| format!("def step_{n}(cups):\n    return [cups * {n}, \"(tea)\"]  \n\n");
    (1..=100).map(function).collect()
}

pub(super) fn orders() -> Value {
    let customers = ["Ann", "Bob, Jr.", "Chloé \"Coco\"", "", "=1+2", "茶 <b>"];
    let row = |n: usize| {
        let total = format!("{}.{:02}", n * 123_457, n % 100);
        json!({"Order": format!("{n:04}"), "Customer": customers[n % customers.len()], "Total": total})
    };
    (1..=250).map(row).collect()
}

/// One of the pages in `xtask/apps`, and the server that hears what its library holds.
pub(super) struct App(pub(super) HttpServer);

impl App {
    pub(super) fn start() -> Self {
        Self(HttpServer::start(|request| {
            let name = request.path[1..].split('?').next().unwrap_or_default();
            let kind = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
            match name {
                "report" => Reply::status(204),
                "file" => Reply::new(200, "text/plain", long_file()),
                "rows" => Reply::json(200, &orders()),
                "orders" => Reply::json(
                    409,
                    &json!({"detail": "the shop is closed", "key": request.header("x-shop")}),
                ),
                _ if name.contains('.') => Reply::new(
                    200,
                    kind,
                    std::fs::read(setup::apps().join("dist").join(name)).unwrap_or_default(),
                ),
                _ => html(&format!(
                    "<link rel=stylesheet href={name}.css><div id=root></div><script type=module src={name}.js></script>"
                )),
            }
        }))
    }

    fn open(home: &Home, page: &str) -> Self {
        let app = Self::start();
        home.browser(&["navigate", &app.0.url(&format!("/{page}"))]).ok();
        app
    }

    #[track_caller]
    fn comes_to_hold(&self, expected: &Value) {
        let last = || {
            self.0.requests().iter().rfind(|seen| seen.path == "/report").map(|seen| seen.json())
        };
        let waited = std::panic::catch_unwind(|| {
            wait_until("the page reports", || last().as_ref() == Some(expected))
        });
        assert!(waited.is_ok(), "it holds {:?}, and not {expected}", last());
    }
}

/// A password that is no ordinary word, as the secret `shop` for loopback.
fn configure_secret(home: &Home) -> String {
    let secret = ["Oolong", "7", "kettle", "Tin"].join("-");
    home.write(".env", format!("SHOP={secret}"));
    home.write("config.yaml", "browser: {secrets: {shop: {value: '${SHOP}', hosts: [127.0.0.1]}}}");
    secret
}

fn django(home: Home, _: &Options) {
    let (port, password) = (reserve_port(), configure_secret(&home));
    let mut python = Command::new(tools_folder().join("python/bin/python"));
    python.arg("-B").arg(workspace().join("xtask/apps/django_admin.py"));
    let _server =
        Background::listening(python.arg(port.to_string()).arg(home.path()).arg(password), port);
    let run = |args: &[&str]| home.browser(args).ok();

    run(&["navigate", &format!("http://127.0.0.1:{port}/admin/library/book/add/")]);
    run(&["type", "label=Username", "ann"]);
    run(&["type", "label=Password", "--secret", "shop", "--submit"]);
    run(&["type", "label=Title", "The Book of Tea"]);
    run(&["click", "css=#add_id_author"]);
    run(&["type", "label=Name", "Kakuzo", "--submit"]);
    run(&["click", "role=link:Choose a Date"]);
    run(&["click", "text=15"]);
    let date = run(&["read", "label=Published"]);
    run(&["click", "role=button:Save"]);
    assert!(date.ends_with("-15\n"), "{date}");
    let books = std::fs::read_to_string(home.path().join("books.txt"));
    assert_eq!(books.unwrap(), format!("The Book of Tea, Kakuzo, {date}"));
}

fn swagger(home: Home, _: &Options) {
    let secret = configure_secret(&home);
    let (app, mut printed) = (App::open(&home, "swagger"), String::new());
    let mut run = |args: &[&str]| {
        let finished = home.browser(args);
        printed += &finished.to_string();
        finished.ok()
    };
    run(&["click", "text=Authorize"]);
    run(&["type", "label=Value", "--secret", "shop"]);
    run(&["click", "role=button:Apply credentials"]);
    for text in ["text=Close", "text=List the orders", "text=Try it out", "text=Execute"] {
        run(&["click", text]);
    }
    run(&["wait", "Request URL"]);
    let failed = run(&["requests", "--failed"]);
    let line = failed
        .lines()
        .find(|line| line.contains(" GET 409 "))
        .unwrap_or_else(|| panic!("{failed}"));
    let details = run(&["requests", line.split(' ').next().unwrap()]);
    run(&["snapshot", "--no-redact"]);
    run(&["read", "--format", "html"]);
    assert!(details.contains("the shop is closed"), "{details}");
    assert!(!printed.contains(&secret), "{printed}");
    let sent = app.0.requests().into_iter().find(|seen| seen.path == "/orders").unwrap();
    assert_eq!(sent.header("x-shop"), Some(&*secret));
}

fn code_editor(home: &Home, page: &str, editor: &str) {
    let (app, run) = (App::open(home, page), |args: &[&str]| home.browser(args));
    assert_eq!(run(&["read", editor]).ok(), long_file());

    // Far from what is rendered, by way of the whole text.
    let edited = long_file().replace("cups * 77,", "cups * (7 + 7),");
    assert_eq!(home.run_with_input(&["browser", "type", editor, "--stdin"], &*edited).code, 1);
    home.run_with_input(&["browser", "type", editor, "--stdin", "--force"], &*edited).ok();
    app.comes_to_hold(&json!(edited));

    // In place, as a person would.
    run(&["press", "Control+Home"]).ok();
    run(&["click", "text=def step_2(cups):"]).ok();
    run(&["press", "Home"]).ok();
    run(&["press", "Shift+End"]).ok();
    run(&["type", editor, "def brew(cups={'a': 1}):", "--insert"]).ok();
    run(&["type", editor, "\n  if (x):\n\tpass", "--insert", "--keys"]).ok();
    let expected =
        edited.replace("def step_2(cups):", "def brew(cups={'a': 1}):\n  if (x):\n\tpass");
    app.comes_to_hold(&json!(expected));
    assert_eq!(run(&["read", editor]).ok(), expected);
}

fn quill(home: Home, _: &Options) {
    let app = App::open(&home, "quill");
    for (text, flags) in
        [("1. Boil\n\n  - then  <b>steep</b>", &[][..]), ("- Pour 2.\nSip", &["--keys"])]
    {
        home.browser(&[&["type", "css=.ql-editor"], flags, &["--", text]].concat()).ok();
        // Quill ends every text with a line end.
        app.comes_to_hold(&json!(format!("{text}\n")));
    }
}

fn tiptap(home: Home, _: &Options) {
    let (app, text) = (App::open(&home, "tiptap"), "2 * 3 * 4 and __init__\n\n  <b>`x`</b>");
    home.browser(&["type", "css=.tiptap", text]).ok();
    app.comes_to_hold(&json!(text));
}

fn ant_design(home: Home, _: &Options) {
    let app = App::open(&home, "antd");
    let fields = [
        ["label=Name", "Ann"],
        ["label=Tea", "Blend 17"],
        ["label=Shelf", "Shelf 31"],
        ["label=Date", "2031-03-14"],
        ["label=Size", "Large"],
        ["label=Strength", "42"],
        ["label=Milk", "true"],
    ];
    home.browser(&[&["fill"], fields.as_flattened()].concat()).ok();
    let refused = home.browser(&["fill", "label=Tea", "Coffee"]);
    assert!(refused.code == 1 && refused.stderr.contains("no option \"Coffee\""), "{refused}");
    home.browser(&["click", "text=Order"]).ok();
    app.comes_to_hold(&json!({
        "name": "Ann", "tea": 17, "shelf": 31, "date": "2031-03-14", "size": "Large", "strength": 42, "milk": true,
    }));
}

fn sortable(home: Home, _: &Options) {
    for page in ["sortable", "sortable?fallback"] {
        let app = App::open(&home, page);
        home.browser(&["drag", "text=Boil", "text=Pour"]).ok();
        app.comes_to_hold(&json!(["Warm", "Steep", "Pour", "Boil", "Sip"]));
        home.browser(&["drag", "text=Sip", "text=Warm"]).ok();
        app.comes_to_hold(&json!(["Sip", "Warm", "Steep", "Pour", "Boil"]));
    }
}

fn paged_table(home: Home, _: &Options) {
    let (_app, mut rows) = (App::open(&home, "table"), Vec::new());
    loop {
        let page = home.browser(&["read", "css=table", "--format", "json"]).json();
        rows.extend(page.as_array().unwrap().clone());
        let controls = home.browser(&["snapshot", "--interactive"]).ok();
        let next = ref_in(&controls, "Next");
        if controls.contains(&format!("{next} [disabled")) {
            break;
        }
        home.browser(&["click", &next]).ok();
    }
    assert_eq!(Value::from(rows), orders());
}
