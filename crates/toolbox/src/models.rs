//! From the configuration to the models of sampling, summaries and vision.

use std::sync::Arc;

use hermes_chat_model::{
    ChatModel, Error, ErrorKind, OpenAiCompatible, Reply, Request, async_trait,
};
use hermes_config::{Config, ModelConfig, ModelTask};

/// The model for `task`, unless the user has named none. Nothing is started.
pub(crate) fn model(config: &Config, task: ModelTask) -> Option<Arc<dyn ChatModel>> {
    Some(connect(config, config.model(task, None).transpose()?))
}

/// A model that cannot be used says why when it is asked, and so breaks nothing else.
pub(crate) fn connect(
    config: &Config,
    choice: Result<ModelConfig, hermes_config::Error>,
) -> Arc<dyn ChatModel> {
    let chosen = match choice {
        Ok(chosen) => chosen,
        Err(error) => return Arc::new(Unusable(error)),
    };
    let mut model = OpenAiCompatible::new(chosen.base_url, chosen.model)
        .with_extra_body(chosen.extra_body)
        .with_timeout(chosen.timeout)
        .with_proxies(config.vars())
        .with_redactor(config.redactor().clone());
    if let Some(key) = chosen.api_key {
        model = model.with_api_key(key);
    }
    for (name, value) in chosen.headers {
        model = model.with_header(name, value);
    }
    Arc::new(model)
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
