//! A site of several pages, and a task on it that is done from snapshots alone.

use crate::{Home, HttpServer, Reply, Request, html, ref_in};

const PASSWORD: &str = "tin kettle 42";

/// A shop with a sign-in, a search, an order form and a receipt.
#[derive(Debug)]
pub struct Shop(HttpServer);

impl Shop {
    /// What the receipt of [`order_tea`](Self::order_tea) says.
    pub const RECEIPT: &str = "item=oolong&size=large";

    /// Serves it on loopback.
    pub fn start() -> Self {
        Self(HttpServer::start(respond))
    }

    /// Its front page.
    pub fn url(&self) -> String {
        self.0.url("/")
    }

    /// Signs in, searches, chooses from a list, confirms a dialog and downloads the receipt. Gives
    /// the output of that last click.
    pub fn order_tea(&self, home: &Home) -> String {
        let run = |args: &[&str]| home.browser(args).ok();
        let page = run(&["snapshot", &self.url()]);
        run(&["type", &ref_in(&page, "User"), "ann"]);
        home.run_with_input(&["browser", "type", &ref_in(&page, "Password"), "--stdin"], PASSWORD)
            .ok();
        run(&["click", &ref_in(&page, "Sign in")]);

        run(&["type", &ref_in(&run(&["snapshot"]), "Search"), "tea"]);
        run(&["press", "Enter"]);
        run(&["click", &ref_in(&run(&["find", "oolong"]), "Oolong")]);

        let page = run(&["snapshot", "--interactive"]);
        run(&["select", &ref_in(&page, "Size"), "Large tin"]);
        let asked = run(&["click", &ref_in(&page, "Order")]);
        assert!(asked.contains("Place the order?"), "{asked}");
        run(&["dialog", "accept"]);

        let downloaded = run(&["click", &ref_in(&run(&["snapshot"]), "receipt")]);
        let wanted = format!("/receipt?{}", Self::RECEIPT);
        crate::wait_until("the receipt is fetched", || {
            self.0.requests().iter().any(|seen| seen.path == wanted)
        });
        downloaded
    }
}

fn respond(request: &Request) -> Reply {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let is_signed_in =
        request.header("cookie").is_some_and(|cookie| cookie.contains("shopper=ann"));
    let credentials = format!("user=ann&password={}", PASSWORD.replace(' ', "+"));
    match path {
        "/sign-in" if request.body == credentials.as_bytes() => {
            Reply::status(303).with_header("Location", "/").with_header("Set-Cookie", "shopper=ann")
        }
        _ if !is_signed_in => html(
            "<title>Sign in</title><form method=post action=/sign-in><label>User <input name=user></label>\
             <label>Password <input name=password type=password></label><button>Sign in</button></form>",
        ),
        "/search" if query == "q=tea" => html(
            "<title>Results</title><ul><li><a href=/item?sencha>Sencha</a>, grassy\
             <li><a href=/item?oolong>Oolong</a>, roasted</ul>",
        ),
        "/item" => html(&format!(
            "<title>Item</title><form action=/ordered onsubmit=\"return confirm('Place the order?')\">\
             <input type=hidden name=item value={query}><label>Size <select name=size>\
             <option value=small>Small tin<option value=large>Large tin</select></label><button>Order</button></form>"
        )),
        "/ordered" => html(&format!(
            "<title>Thanks</title><p>Here is your <a href='/receipt?{query}'>receipt</a>."
        )),
        "/receipt" => Reply::new(200, "text/plain", query)
            .with_header("Content-Disposition", "attachment; filename=receipt.txt"),
        _ => html(
            "<title>Shop</title><h1>Hello, ann</h1><form action=/search><input name=q aria-label=Search></form>",
        ),
    }
}
