//! Asking a language model, for summaries and about pictures.

use std::time::Duration;

use hermes_chat_model::{self as chat, ChatModel, Finish, Message, Request};

use crate::ErrorKind;
use crate::caller::Caller;
use crate::error::Result;
use crate::limit::Limit;

const CUT_OFF: &str = "… [cut off at the model's token limit]";
const TEMPERATURE: f64 = 0.1;

/// Why a model gave no answer. None of these fails the call.
pub(crate) enum Failure {
    /// A smaller request may work.
    TooLarge,
    Other(String),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooLarge => f.write_str("even a small request is too large for the model"),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

impl Caller {
    /// The model's reply, redacted. Only an interruption is an error.
    pub(crate) async fn ask(
        &self,
        model: &dyn ChatModel,
        messages: [Message; 2],
        max_tokens: u32,
    ) -> Result<Result<String, Failure>> {
        let request =
            Request::new(messages).with_max_tokens(max_tokens).with_temperature(TEMPERATURE);
        // A model has a timeout of its own, far longer than that of a browser command.
        let mut limit = self.limit();
        if self.deadline.is_none() {
            limit.deadline = Limit::after(Duration::MAX).deadline;
        }
        Ok(match limit.bound(model.complete(&request)).await {
            Ok(Ok(reply)) => {
                let text = self.settings.redactor.redact(reply.text.trim());
                let is_cut = reply.finish == Finish::Length && !text.is_empty();
                Ok(if is_cut { format!("{text}{CUT_OFF}") } else { text.into_owned() })
            }
            Ok(Err(error)) if error.kind() == chat::ErrorKind::TooLarge => Err(Failure::TooLarge),
            Ok(Err(error)) => Err(Failure::Other(match error.hint() {
                Some(hint) => format!("{error} ({hint})"),
                None => error.to_string(),
            })),
            Err(error) if error.kind() == ErrorKind::Timeout => {
                Err(Failure::Other("the model did not answer in time".into()))
            }
            Err(interrupted) => return Err(interrupted),
        })
    }
}
