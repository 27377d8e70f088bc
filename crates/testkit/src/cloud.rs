//! Mocks of the cloud browser APIs, strict about paths, headers, fields and ranges.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Home, HttpServer, Reply, Request};

/// Whose API to mock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Vendor {
    /// Browserbase.
    Browserbase,
    /// Browser Use, with the user's own key.
    BrowserUse,
    /// Browser Use through the Nous gateway.
    Gateway,
}

#[derive(Debug, Default)]
struct Ledger {
    /// The body of each create that opened a session.
    created: Vec<Value>,
    released: Vec<String>,
}

/// A vendor that hands out one CDP address, and counts.
#[derive(Debug)]
pub struct Cloud {
    vendor: Vendor,
    server: HttpServer,
    ledger: Arc<Mutex<Ledger>>,
}

impl Vendor {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Browserbase, Self::BrowserUse, Self::Gateway];

    /// The only key that its mock accepts.
    pub fn key(self) -> String {
        format!("{self:?}-{}", "k7".repeat(8))
    }

    fn collection(self) -> &'static str {
        match self {
            Self::Browserbase => "/v1/sessions",
            Self::BrowserUse => "/api/v3/browsers",
            Self::Gateway => "/browsers",
        }
    }

    /// Whether `request` asks for a new session.
    pub fn is_create(self, request: &Request) -> bool {
        request.method == "POST" && request.path == self.collection()
    }

    fn accepts(self, request: &Request) -> bool {
        let body = request.json();
        let has_only = |value: &Value, known: &[&str]| {
            value
                .as_object()
                .is_some_and(|fields| fields.keys().all(|key| known.contains(&key.as_str())))
        };
        let timeout = body["timeout"].as_u64().unwrap_or_default();
        let has_idempotency_key = request
            .header("x-idempotency-key")
            .and_then(|key| key.strip_prefix("browser-use-session-create:"))
            .is_some_and(|key| key.len() == 32);
        if self == Self::Browserbase {
            let settings = &body["browserSettings"];
            return has_only(
                &body,
                &["projectId", "keepAlive", "timeout", "region", "proxies", "browserSettings"],
            ) && (settings.is_null() || has_only(settings, &["verified", "context"]))
                && (60..=21_600).contains(&timeout);
        }
        let country = body["proxyCountryCode"].as_str().unwrap_or("us");
        has_only(&body, &["timeout", "proxyCountryCode", "profileId"])
            && (1..=240).contains(&timeout)
            && country.len() == 2
            && country.bytes().all(|byte| byte.is_ascii_lowercase())
            && has_idempotency_key == (self == Self::Gateway)
    }
}

impl Cloud {
    /// A vendor that works.
    pub fn start(vendor: Vendor, cdp_url: &str) -> Self {
        Self::with_trouble(vendor, Some(cdp_url), |_| None)
    }

    /// `trouble` sees each request first, and may answer in the vendor's place.
    pub fn with_trouble(
        vendor: Vendor,
        cdp_url: Option<&str>,
        trouble: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let (ledger, cdp_url) = (Arc::new(Mutex::new(Ledger::default())), json!(cdp_url));
        let shared = ledger.clone();
        let server = HttpServer::start(move |request| {
            trouble(request).unwrap_or_else(|| {
                respond(vendor, request, &cdp_url, &mut shared.lock().expect("no panic"))
            })
        });
        Self { vendor, server, ledger }
    }

    /// The variables that select this vendor and point at the mock.
    pub fn vars(&self) -> Vec<(&'static str, String)> {
        let (key, address, path) = match self.vendor {
            Vendor::Browserbase => ("BROWSERBASE_API_KEY", "BROWSERBASE_BASE_URL", ""),
            Vendor::BrowserUse => ("BROWSER_USE_API_KEY", "BROWSER_USE_BASE_URL", "/api/v3"),
            Vendor::Gateway => ("TOOL_GATEWAY_USER_TOKEN", "BROWSER_USE_GATEWAY_URL", "/"),
        };
        vec![(key, self.vendor.key()), (address, self.server.url(path))]
    }

    /// `home`, set up for this vendor, and allowed to open pages on loopback through it.
    pub fn serve(&self, home: Home) -> Home {
        let home = home.with_env("HERMES_ALLOW_PRIVATE_URLS", "true");
        self.vars().iter().fold(home, |home, (name, value)| home.with_env(name, value))
    }

    /// Every request for a session, whatever its answer.
    pub fn attempts(&self) -> Vec<Request> {
        self.server
            .requests()
            .into_iter()
            .filter(|request| self.vendor.is_create(request))
            .collect()
    }

    /// The bodies of the requests that opened a session.
    pub fn created(&self) -> Vec<Value> {
        self.ledger.lock().expect("no panic").created.clone()
    }

    /// How many sessions were opened, and how many releases succeeded.
    pub fn counts(&self) -> (usize, usize) {
        let ledger = self.ledger.lock().expect("no panic");
        (ledger.created.len(), ledger.released.len())
    }
}

fn respond(vendor: Vendor, request: &Request, cdp_url: &Value, ledger: &mut Ledger) -> Reply {
    let is_browserbase = vendor == Vendor::Browserbase;
    let refuse = |status, reason: &str| {
        Reply::json(
            status,
            &if is_browserbase { json!({"message": reason}) } else { json!({"detail": reason}) },
        )
    };
    let key_header = if is_browserbase { "x-bb-api-key" } else { "x-browser-use-api-key" };
    if request.header(key_header) != Some(&vendor.key()) {
        return refuse(401, "wrong key");
    }
    if request.method != "GET" && request.header("content-type") != Some("application/json") {
        return refuse(415, "not JSON");
    }
    let id_of = |number: usize| format!("00000000-0000-4000-8000-{number:012}");
    if vendor.is_create(request) {
        if !vendor.accepts(request) {
            return refuse(400, "a field is unknown or out of range");
        }
        ledger.created.push(request.json());
        let id = id_of(ledger.created.len());
        let session = match vendor {
            Vendor::Browserbase => json!({"id": id, "connectUrl": cdp_url}),
            _ => json!({"id": id, "cdpUrl": cdp_url, "liveUrl": "https://live.invalid/watch"}),
        };
        return Reply::json(201, &session);
    }
    let known = (1..=ledger.created.len())
        .map(id_of)
        .find(|id| request.path.starts_with(&format!("{}/{id}", vendor.collection())));
    let body = request.json();
    match (&*request.method, &*request.path, known) {
        ("POST", "/v1/contexts" | "/api/v3/profiles", _) => {
            Reply::json(201, &json!({"id": id_of(999)}))
        }
        ("GET", path, Some(_)) if is_browserbase && path.ends_with("/debug") => {
            Reply::json(200, &json!({"debuggerFullscreenUrl": "https://live.invalid/watch"}))
        }
        (method, _, Some(id))
            if (is_browserbase && method == "POST" && body["status"] == "REQUEST_RELEASE")
                || (!is_browserbase && method == "PATCH" && body == json!({"action": "stop"})) =>
        {
            ledger.released.push(id);
            Reply::json(200, &json!({}))
        }
        _ => refuse(400, "no such call"),
    }
}
