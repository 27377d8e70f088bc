use std::time::Duration;

use hermes_chat_model::{Message, Request, ToolChoice};

use crate::Error;

/// What one server may do with the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Policy {
    /// Requests in any 60 seconds: 10 by default.
    pub max_rpm: u32,
    /// The time for the model's reply: 30 s by default.
    pub timeout: Duration,
    /// The smaller of this and the request's own limit is sent: 4096 by default.
    pub max_tokens_cap: u32,
    /// Rounds of tool use in one conversation: 5 by default, and 0 forbids tools.
    ///
    /// After the last round the model is asked for an answer without tools.
    pub max_tool_rounds: u32,
    /// The model to use, whatever the server hints at.
    pub model: Option<String>,
    /// The only models that may answer; empty for no restriction.
    ///
    /// A server's hint picks one of these by a part of its name. It never names another model.
    pub allowed_models: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            max_rpm: 10,
            timeout: Duration::from_secs(30),
            max_tokens_cap: 4096,
            max_tool_rounds: 5,
            model: None,
            allowed_models: Vec::new(),
        }
    }
}

impl Policy {
    pub(crate) fn choose_model(&self, default: &str, hints: &[&str]) -> Result<String, Error> {
        let allowed = || self.allowed_models.iter().map(String::as_str);
        let hinted = |hint: &&str| {
            let hint = hint.trim().to_lowercase();
            let matches =
                allowed().filter(|name| !hint.is_empty() && name.to_lowercase().contains(&hint));
            matches.min_by_key(|name| (name.len() != hint.len(), *name != default))
        };
        let model =
            self.model.as_deref().or_else(|| hints.iter().find_map(hinted)).unwrap_or(default);
        if self.allowed_models.is_empty() || allowed().any(|name| name == model) {
            Ok(model.to_owned())
        } else {
            Err(Error::ModelNotAllowed(model.to_owned()))
        }
    }

    /// Counts from the request alone, so that conversations do not spend each other's rounds.
    pub(crate) fn limit_tools(&self, request: &mut Request) -> Result<(), Error> {
        let is_round = |message: &&Message| matches!(message, Message::Assistant { tool_calls, .. } if !tool_calls.is_empty());
        let rounds = request.messages.iter().filter(is_round).count();
        let most = self.max_tool_rounds as usize;
        let wants_tools =
            !request.tools.is_empty() && request.tool_choice != Some(ToolChoice::None);
        let is_last = rounds == most && wants_tools;
        if rounds > most
            || is_last && (most == 0 || request.tool_choice == Some(ToolChoice::Required))
        {
            return Err(Error::TooManyToolRounds(self.max_tool_rounds));
        }
        if is_last {
            request.tool_choice = Some(ToolChoice::None);
        }
        Ok(())
    }
}
