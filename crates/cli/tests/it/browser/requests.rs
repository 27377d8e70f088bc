//! The log of requests, and the trace of the wire.

use hermes_testkit::{HttpServer, Reply, html};
use serde_json::json;

use super::{Visit, home};

#[test]
fn a_failed_request_is_read_with_its_bodies_after_the_page_is_left() {
    let token = "aB3dE5gH7".repeat(3);
    let site = HttpServer::start(|request| match &*request.path {
        "/pay" => Reply::json(422, &json!({"error": "no such card"})),
        "/moved" => Reply::status(302).with_header("Location", "/next"),
        _ => html("<p>Hello"),
    });
    let visit = Visit { home: home(), site };
    visit.open("/").ok();
    let options = format!(
        "{{method: 'POST', headers: {{Authorization: '{token}'}}, body: 'amount=5&password={token}'}}"
    );
    visit.eval(&format!("await (await fetch('/pay', {options})).text()"));
    visit.open("/moved").ok();

    let all = visit.run(&["requests", "--json"]).json();
    let statuses: Vec<_> =
        all["requests"].as_array().unwrap().iter().map(|own| own["status"].clone()).collect();
    assert_eq!(statuses, [200, 422, 302, 200]);
    let failed = visit.run(&["requests", "--failed"]).ok();
    let start = format!("2 POST 422 {} ", visit.site.url("/pay"));
    assert!(
        failed.starts_with(&start) && failed.ends_with(" ms\n") && failed.lines().count() == 1,
        "{failed}"
    );
    let one = visit.run(&["requests", "2"]).ok();
    for part in [
        "Authorization: [REDACTED]",
        "amount=5",
        "-- response body\n  {\"error\":\"no such card\"}",
    ] {
        assert!(one.contains(part) && !one.contains(&token), "{one}");
    }
    visit.refuses(&["requests", "99"], 3, "no request 99");
}

#[test]
fn the_trace_shows_each_drivers_wire_and_nothing_that_is_typed() {
    for (home, sent) in
        [(home(), "Runtime.evaluate"), (super::drivers::with_agent_browser(home()), "eval")]
    {
        let visit = Visit::with(home, &[("/", "<input aria-label=Key type=password>")]);
        let typed = visit.run(&["type", &visit.refs(["Key"])[0], "Tin-kettle-42", "--trace"]);
        let read = visit.run(&["console", "document.querySelector('input').value", "--trace"]);
        assert!(typed.code == 0 && typed.stderr.contains("its content is left out"), "{typed}");
        assert!(read.stderr.contains(sent), "{read}");
        assert!(!(typed.stderr + &read.stderr).contains("kettle"));
    }
}
