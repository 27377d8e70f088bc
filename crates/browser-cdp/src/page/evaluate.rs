//! The console: its log, and running a user's script.

use serde_json::{Value, json};

use super::Page;
use super::documents::Evaluation;
use super::failure::{Failure, Step};
use crate::{Data, Error, scripts};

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

    pub(super) async fn evaluate(&mut self, source: &str) -> Step<Data> {
        let before = (self.tab, self.look(|tab| tab.moves)?);
        let params = json!({"expression": scripts::evaluation(source), "awaitPromise": true});
        let running = self.send("Runtime.evaluate", params)?;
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
