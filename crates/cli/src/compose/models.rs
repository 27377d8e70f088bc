//! From the configuration to the models of sampling, summaries and vision.

use std::sync::Arc;

use hermes_chat_model::{
    ChatModel, Error, ErrorKind, OpenAiCompatible, Reply, Request, async_trait,
};
use hermes_config::{ModelConfig, ModelTask};

use crate::app::App;

/// The model for `task`, unless the user has named none. Nothing is started.
pub(crate) fn model(app: &App, task: ModelTask) -> Option<Arc<dyn ChatModel>> {
    Some(connect(app, app.config.model(task, None).transpose()?))
}

/// A model that cannot be used says why when it is asked, and so breaks nothing else.
pub(super) fn connect(
    app: &App,
    choice: Result<ModelConfig, hermes_config::Error>,
) -> Arc<dyn ChatModel> {
    let config = match choice {
        Ok(config) => config,
        Err(error) => return Arc::new(Unusable(error)),
    };
    let mut model = OpenAiCompatible::new(config.base_url, config.model)
        .with_extra_body(config.extra_body)
        .with_timeout(config.timeout)
        .with_proxies(app.config.vars())
        .with_redactor(app.config.redactor().clone());
    model = config.api_key.into_iter().fold(model, OpenAiCompatible::with_api_key);
    Arc::new(
        config
            .headers
            .into_iter()
            .fold(model, |model, (name, value)| model.with_header(name, value)),
    )
}

struct Unusable(hermes_config::Error);

#[async_trait]
impl ChatModel for Unusable {
    fn name(&self) -> &str {
        "unusable"
    }

    async fn complete(&self, _: &Request) -> Result<Reply, Error> {
        Err(Error::new(ErrorKind::Config, format!("cannot use the model: {}", self.0))
            .with_hint(self.0.hint()))
    }
}
