//! The sampler against a scripted model, on a paused clock.

mod conversion;
mod limits;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_sampling::chat_model::{Error, Reply, Request, Usage, async_trait};
use hermes_mcp_sampling::{ChatModel, Policy, Sampler};
use serde_json::{Value, json};

/// Takes one second over each reply.
struct Scripted {
    reply: Result<Reply, Error>,
    asked: Mutex<Vec<Request>>,
}

impl Scripted {
    fn asked(&self) -> Vec<Request> {
        self.asked.lock().unwrap().clone()
    }
}

#[async_trait]
impl ChatModel for Scripted {
    fn name(&self) -> &str {
        "usual"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        self.asked.lock().unwrap().push(request.clone());
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.reply.clone()
    }
}

fn sampler(
    reply: Result<Reply, Error>,
    adjust: impl FnOnce(&mut Policy),
) -> (Sampler, Arc<Scripted>) {
    let mut policy = Policy::default();
    adjust(&mut policy);
    let model = Arc::new(Scripted { reply, asked: Mutex::default() });
    (Sampler::new(model.clone(), policy), model)
}

fn hello() -> Reply {
    let mut reply = Reply::new("usual-1", "hello");
    reply.usage = Some(Usage::new(7, 2));
    reply
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn question() -> Value {
    json!({"messages": [{"role": "user", "content": text("hi")}], "maxTokens": 50})
}
