//! A browser that exists only as a list of the commands it was given.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use hermes_browser_cli_bridge::{
    Browser, Error, Invocation, Resolver, Runner, Settings, async_trait,
};
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Default)]
pub(crate) struct Fake {
    pub(crate) invocations: Mutex<Vec<Invocation>>,
    url: Mutex<String>,
    /// Where the next navigation or click ends up.
    pub(crate) leads_to: Mutex<Option<String>>,
}

impl Fake {
    /// Every command so far whose first word is `verb`.
    pub(crate) fn commands(&self, verb: &str) -> Vec<Vec<String>> {
        let invocations = self.invocations.lock().unwrap();
        let batches = invocations
            .iter()
            .filter_map(|run| serde_json::from_str::<Vec<Vec<String>>>(&run.stdin).ok());
        batches.flatten().filter(|command| command[0] == verb).collect()
    }

    pub(crate) fn url(&self) -> String {
        self.url.lock().unwrap().clone()
    }

    fn answer(&self, command: &[&str]) -> Value {
        let mut url = self.url.lock().unwrap();
        let mut arrive = |at: String| *url = self.leads_to.lock().unwrap().take().unwrap_or(at);
        let result = match command {
            ["open", to] => json!(arrive((*to).into())),
            ["click", _] => json!(arrive("https://public.test/clicked".into())),
            ["get", "cdp-url"] => json!({"cdpUrl": "ws://fake.test/devtools/browser/1"}),
            ["get", "url"] => json!({"url": *url}),
            ["tab", "list"] => json!({"tabs": [{"tabId": "t1", "active": true}]}),
            ["snapshot"] => {
                let refs = json!({"e1": {"role": "button", "name": "Go"}});
                json!({"snapshot": "- button \"Go\" [ref=e1]", "refs": refs, "origin": *url})
            }
            ["eval", ..] => json!({"result": {"document": *url}}),
            _ => json!({}),
        };
        json!({"success": true, "result": result})
    }
}

#[async_trait]
impl Runner for Fake {
    async fn run(&self, invocation: &Invocation) -> Result<String, Error> {
        self.invocations.lock().unwrap().push(invocation.clone());
        if invocation.args == ["--version"] {
            return Ok("agent-browser 0.41.2".into());
        }
        let commands: Vec<Vec<String>> = serde_json::from_str(&invocation.stdin).unwrap();
        let answer = |command: &Vec<String>| {
            self.answer(&command.iter().map(String::as_str).collect::<Vec<_>>())
        };
        Ok(commands.iter().map(answer).collect::<Value>().to_string())
    }
}

#[async_trait]
impl Resolver for Fake {
    async fn resolve(&self, host: &str) -> Vec<IpAddr> {
        let addresses: &[&str] = match host.trim_end_matches('.') {
            "sly.test" => &["93.184.216.34", "169.254.169.254"],
            "sly6.test" => &["::ffff:169.254.169.254"],
            "intranet.test" => &["10.0.0.7"],
            "unknown.test" => &[],
            _ => &["93.184.216.34"],
        };
        addresses.iter().map(|address| address.parse().unwrap()).collect()
    }
}

pub(crate) struct Bench {
    pub(crate) browser: Browser,
    pub(crate) fake: Arc<Fake>,
    pub(crate) folder: TempDir,
}

impl Bench {
    pub(crate) fn new(adjust: impl FnOnce(&mut Settings)) -> Self {
        let (fake, folder) = (Arc::new(Fake::default()), TempDir::new().unwrap());
        let mut settings = Settings::new(folder.path());
        settings.runner = Some(fake.clone());
        settings.policy.resolver = Some(fake.clone());
        adjust(&mut settings);
        Self { browser: Browser::new(settings), fake, folder }
    }

    /// Removes the runtime folders, which are outside `folder`.
    pub(crate) async fn close(self) {
        self.browser.close_all().await.unwrap();
        self.folder.close().unwrap();
    }
}
