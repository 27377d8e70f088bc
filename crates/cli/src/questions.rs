//! Who answers when a server asks the user something.

use std::sync::Arc;

use hermes_mcp_client::{Answers, Elicitor, Field, InputHandler, RpcError, async_trait};
use hermes_tool_registry::CallContext;
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::console::{Console, Input};
use crate::output::text_of;

#[derive(Debug, clap::Args)]
pub(crate) struct AnswerFlags {
    /// Answer this field if the server asks; accept=true confirms
    #[arg(long = "answer", value_name = "KEY=VALUE", value_parser = key_and_value)]
    answers: Vec<(String, String)>,
}

pub(crate) fn key_and_value(word: &str) -> Result<(String, String), String> {
    let pair = word.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into())).ok_or_else(|| "expected KEY=VALUE".into())
}

impl AnswerFlags {
    /// The context of one call, whose questions go to `--answer`, else to a person if there is one.
    pub(crate) fn context(&self, app: &App) -> CallContext {
        if !self.answers.is_empty() {
            app.context().with_extension(Elicitor::new(Answers::new(self.answers.clone())))
        } else if app.console.is_interactive() {
            app.context().with_extension(Elicitor::new(Terminal {
                console: app.console.clone(),
                turn: tokio::sync::Mutex::new(()),
            }))
        } else {
            app.context()
        }
    }
}

struct Terminal {
    console: Arc<Console>,
    turn: tokio::sync::Mutex<()>,
}

#[async_trait]
impl InputHandler for Terminal {
    async fn answer(
        &self,
        server: &str,
        params: Value,
        _: &CallContext,
    ) -> Result<Value, RpcError> {
        let _turn = self.turn.lock().await;
        let _hidden = self.console.hide_bar();
        // Ctrl-D cancels.
        Ok(self
            .interview(server, &params, &mut self.console.input())
            .await
            .unwrap_or(json!({"action": "cancel"})))
    }
}

impl Terminal {
    async fn interview(&self, server: &str, params: &Value, input: &mut Input) -> Option<Value> {
        self.console.note(&format!("MCP server '{server}' asks: {}", text_of(&params["message"])));
        let fields = Field::all_of(params);
        let question = match params["url"].as_str() {
            Some(url) => format!("  Open {url} yourself, then confirm. [y/N] "),
            None if fields.is_empty() => "  Accept? [y/N] ".into(),
            None => "  Answer? [y/N] ".into(),
        };
        if !matches!(self.ask(&question, input).await?.to_lowercase().as_str(), "y" | "yes") {
            return Some(json!({"action": "decline"}));
        }
        if params["mode"] == "url" {
            return Some(json!({"action": "accept"}));
        }
        let mut content = Map::new();
        for field in fields {
            let value = self.ask_field(&field, input).await?;
            content.extend((!value.is_null()).then_some((field.name, value)));
        }
        Some(json!({"action": "accept", "content": content}))
    }

    /// Asks until the answer fits. Null stands for an optional field that was left empty.
    async fn ask_field(&self, field: &Field, input: &mut Input) -> Option<Value> {
        let default = &field.schema["default"];
        let choices: Vec<_> = field.choices().into_iter().map(text_of).collect();
        let notes = [
            text_of(field.schema.get("description").unwrap_or(&field.schema["title"])),
            if field.schema["type"] == "boolean" { "y/n".into() } else { choices.join(", ") },
            if default.is_null() {
                if field.required { "required" } else { "optional" }.into()
            } else {
                format!("default {}", text_of(default))
            },
        ];
        let notes: Vec<_> = notes.into_iter().filter(|note| !note.is_empty()).collect();
        loop {
            let text =
                self.ask(&format!("  {} ({}): ", field.name, notes.join("; ")), input).await?;
            match field.parse(&text) {
                _ if text.is_empty() && field.required && default.is_null() => {}
                _ if text.is_empty() => return Some(default.clone()),
                Ok(value) => return Some(value),
                Err(problem) => self.console.note(&format!("  {problem}")),
            }
        }
    }

    async fn ask(&self, question: &str, input: &mut Input) -> Option<String> {
        self.console.prompt(question);
        Some(String::from_utf8_lossy(&input.line().await.ok()??).trim().to_owned())
    }
}
