//! The console: its log, and running a user's script.

use serde_json::{Value, json};

use super::Page;
use super::documents::{Evaluation, Handle};
use super::failure::{Failure, Step};
use crate::state::Context;
use crate::{Data, Error, Target, scripts};

impl Page<'_> {
    pub(super) fn console(&mut self, clear: bool) -> Step<Data> {
        let page = self.look(|tab| tab.page)?;
        let console = &mut self.browser.state().console;
        let log = console.seen_from(page);
        if clear {
            *console = Default::default();
        }
        Ok(Data::Log(log))
    }

    /// The page's own world in the frame that the element is, or is in.
    async fn world_of(&mut self, target: Handle) -> Step<Context> {
        let mut document = self.document_of(target)?;
        if let number @ 0.. = self.call_when_ready(&document, "frameNumber", json!(target)).await? {
            document = self.readable_frame(&document, number).await?;
        }
        let state = self.browser.state();
        let world = state.frames.get(&document.frame).and_then(|own| own.main_context.clone());
        world.ok_or_else(|| Failure::unfit("its frame runs no scripts", None))
    }

    pub(super) async fn evaluate(&mut self, source: &str, within: Option<&Target>) -> Step<Data> {
        let mut params = json!({"expression": scripts::evaluation(source), "awaitPromise": true});
        let world = match within {
            Some(target) => Some(self.on("run a script in", target, Self::world_of).await?),
            None => None,
        };
        let before = (self.tab, self.look(|tab| tab.moves)?);
        let running = match world {
            Some(Context { session, unique_id, .. }) => {
                params["uniqueContextId"] = unique_id.into();
                self.browser.send(&session, "Runtime.evaluate", params)
            }
            None => self.send("Runtime.evaluate", params)?,
        };
        self.begin_action();
        let json = match self.reply::<Evaluation>(running).await {
            Ok(Evaluation { exception_details: Some(thrown), .. }) => {
                // The stack is mostly that of our wrapper.
                let cause = thrown.describe();
                let cause = cause.split("\n    at ").next().unwrap_or(&cause);
                return Err(Error::failed(format!("the script failed: {cause}")).into());
            }
            Ok(Evaluation { result, .. }) => {
                result.value.as_ref().and_then(Value::as_str).map(String::from)
            }
            Err(Failure::Left) => {
                self.note("the page was left before the script ended");
                None
            }
            Err(Failure::Dialog) => return Ok(Data::Value { json: None, navigated: false }),
            Err(failure) => return Err(failure),
        };
        match self.settle(None).await {
            Ok(()) | Err(Failure::Dialog) => {}
            Err(failure) => return Err(failure),
        }
        Ok(Data::Value {
            json,
            navigated: before != (self.tab, self.look(|tab| tab.moves).unwrap_or_default()),
        })
    }
}
