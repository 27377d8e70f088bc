//! Chooses the model for a task from `model`, `auxiliary` and the providers' variables.

mod endpoint;
mod providers;
mod settings;

use std::time::Duration;

use crate::{Config, Error};
use endpoint::Choice;
pub use settings::ModelConfig;
use settings::chosen;

/// What a model is wanted for. Each task may have a model of its own under `auxiliary`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelTask {
    /// Answering MCP servers: `auxiliary.mcp`.
    Sampling,
    /// Condensing pages: `auxiliary.web_extract`.
    Summary,
    /// Looking at screenshots: `auxiliary.vision`.
    Vision,
}

impl Config {
    /// The model for `task`; `None` if the user has named none. `name` overrides the model's name.
    ///
    /// An error says why the model that the user named cannot be used.
    pub fn model(&self, task: ModelTask, name: Option<&str>) -> Result<Option<ModelConfig>, Error> {
        let (key, name_variable, seconds) = match task {
            ModelTask::Sampling => ("mcp", "AUXILIARY_MCP_MODEL", 30),
            ModelTask::Summary => ("web_extract", "AUXILIARY_WEB_EXTRACT_MODEL", 360),
            ModelTask::Vision => ("vision", "AUXILIARY_VISION_MODEL", 120),
        };
        let root = self.root();
        let block = root.section("auxiliary").section(key);
        let mut choice = Choice::of_task(&root, &block);
        let name = name.or(self
            .context
            .vars
            .filled(name_variable)
            .filter(|_| chosen(&block, "model").is_none()));
        choice.model = name.map(String::from).or(choice.model);
        let timeout = block.seconds("timeout").filter(|time| !time.is_zero());
        let mut model = choice.resolve(&root, timeout.unwrap_or(Duration::from_secs(seconds)));
        if let (ModelTask::Vision, Ok(Some(model))) = (task, &mut model)
            && let Some(temperature) = block.number("temperature")
        {
            model.extra_body.insert("temperature".into(), temperature.into());
        }
        root.problems().into_iter().next().map_or(model, Err)
    }
}
