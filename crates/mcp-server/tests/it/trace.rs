//! What both ends report to `tracing`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hermes_mcp_client::{Client, Remote};
use hermes_mcp_server::{Access, Cancellation, Redactor};
use tracing::field::{Field, Visit};
use tracing::{Metadata, Subscriber, span};

use crate::client::{echo, in_memory};
use crate::*;

thread_local! {
    /// The events of the test on this thread.
    static EVENTS: RefCell<Vec<Fields>> = RefCell::default();
}

#[derive(Default)]
struct Fields(BTreeMap<&'static str, String>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name(), value.into());
    }

    fn record_debug(&mut self, field: &Field, _: &dyn std::fmt::Debug) {
        panic!("{field} is not a string");
    }
}

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "hermes_wire" && *metadata.level() == tracing::Level::TRACE
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        EVENTS.with_borrow_mut(|events| events.push(fields));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn each_message_is_traced_once_at_each_end_without_secrets() {
    tracing::subscriber::set_global_default(Recorder).unwrap();
    let (redactor, secret) = (Redactor::new(), ["q7Lm", "2Xw9", "Rt4V"].concat());
    redactor.add_secret(&secret);
    let (server, stop) = (server().0.with_redactor(redactor.clone()), Cancellation::new());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = Remote::new(format!("http://{}/mcp", listener.local_addr().unwrap()));
    let calls = async {
        for definition in
            [in_memory(server.clone()).0, hermes_mcp_client::Server::remote("http", remote)]
        {
            let client = Client::new(definition.with_redactor(redactor.clone()));
            assert_eq!(
                echo(&client, &format!("is {secret}")).await.unwrap(),
                format!("is {secret}")
            );
            let events = EVENTS.take();
            assert!(events.iter().all(|event| !event.0["message"].contains(&secret)));
            let of_call =
                events.iter().filter(|event| event.0["message"].contains("is [REDACTED]"));
            let steps: Vec<_> =
                of_call.map(|event| (&*event.0["direction"], &*event.0["peer"])).collect();
            let name = client.name();
            assert_eq!(
                steps,
                [("sent", name), ("received", "client"), ("sent", "client"), ("received", name)]
            );
        }
        stop.cancel();
    };
    tokio::join!(server.serve_http(listener, Access::anonymous(), &stop), calls).0.unwrap();
}
