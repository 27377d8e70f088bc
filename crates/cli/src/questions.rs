//! Who answers when a server asks the user something, or a call needs their approval.

use std::sync::Arc;

use hermes_mcp_client::{
    Answers, Approve, Approver, Elicitor, Field, InputHandler, RpcError, async_trait,
};
use hermes_tool_registry::{Arguments, CallContext};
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

// What the user says in advance about a call. A doc comment would replace the command's summary.
#[derive(Debug, clap::Args)]
pub(crate) struct ConsentFlags {
    #[command(flatten)]
    answers: AnswerFlags,
    /// Run the tool although its server is untrusted
    #[arg(long)]
    approve: bool,
}

pub(crate) fn key_and_value(word: &str) -> Result<(String, String), String> {
    let pair = word.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into())).ok_or_else(|| "expected KEY=VALUE".into())
}

impl AnswerFlags {
    /// The context of one call, whose questions go to `--answer`, else to a person if there is one.
    pub(crate) fn context(&self, app: &App) -> CallContext {
        self.context_with(app, Terminal::of(app))
    }

    fn context_with(&self, app: &App, terminal: Option<Terminal>) -> CallContext {
        match terminal {
            _ if !self.answers.is_empty() => {
                app.context().with_extension(Elicitor::new(Answers::new(self.answers.clone())))
            }
            Some(terminal) => app.context().with_extension(Elicitor::new(terminal)),
            None => app.context(),
        }
    }
}

impl ConsentFlags {
    /// The context of one call, for which a person is asked what the flags leave open.
    pub(crate) fn context(&self, app: &App) -> CallContext {
        self.context_with(app, Terminal::of(app))
    }

    /// The same where stdin is the command's input, so that no line of it can pass for an answer.
    pub(crate) fn context_without_prompts(&self, app: &App) -> CallContext {
        self.context_with(app, None)
    }

    fn context_with(&self, app: &App, terminal: Option<Terminal>) -> CallContext {
        let context = self.answers.context_with(app, terminal.clone());
        match terminal {
            _ if self.approve => context.with_extension(Approver::always()),
            Some(terminal) => context.with_extension(Approver::new(terminal)),
            None => context,
        }
    }
}

#[derive(Clone)]
struct Terminal {
    console: Arc<Console>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[async_trait]
impl Approve for Terminal {
    async fn approve(&self, server: &str, tool: &str, arguments: &Arguments) -> bool {
        let _turn = self.turn.lock().await;
        let _hidden = self.console.hide_bar();
        self.console.note(&format!(
            "MCP server '{server}' is untrusted. The call is {tool} {}",
            json!(arguments)
        ));
        self.confirm("  Run it? [y/N] ", &mut self.console.input()).await == Some(true)
    }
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
    fn of(app: &App) -> Option<Self> {
        app.console
            .is_interactive()
            .then(|| Self { console: app.console.clone(), turn: Arc::default() })
    }

    async fn confirm(&self, question: &str, input: &mut Input) -> Option<bool> {
        Some(matches!(self.ask(question, input).await?.to_lowercase().as_str(), "y" | "yes"))
    }

    async fn interview(&self, server: &str, params: &Value, input: &mut Input) -> Option<Value> {
        self.console.note(&format!("MCP server '{server}' asks: {}", text_of(&params["message"])));
        let fields = Field::all_of(params);
        let question = match params["url"].as_str() {
            Some(url) => format!("  Open {url} yourself, then confirm. [y/N] "),
            None if fields.is_empty() => "  Accept? [y/N] ".into(),
            None => "  Answer? [y/N] ".into(),
        };
        if !self.confirm(&question, input).await? {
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
