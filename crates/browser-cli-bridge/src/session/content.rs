//! Reading the page, its console and its requests. All that is given back is redacted.

use std::path::PathBuf;

use hermes_browser_cdp::{
    Command, ConsoleLog, Data, Exchange, Extraction, Image, Outcome, Reading, Shape,
};
use hermes_browser_snapshot::{Content, Printer, Tree};
use serde_json::Value;

use super::handle::Session;
use crate::call::{Call, Start, unexpected};
use crate::error::{Error, Result};
use crate::outcome::{Evaluated, RequestLog, Screenshot, View};
use crate::reading::SnapshotOptions;
use crate::screenshot::ScreenshotOptions;
use crate::waiting::Condition;

impl Session {
    /// Reads the page.
    pub async fn snapshot(&self, options: &SnapshotOptions) -> Result<View, Error> {
        let within = options.within.as_deref();
        // The session is free again while a model reads.
        let (view, _tree) = self
            .call(async { self.begin().await?.view(options, self.optional(within)?).await })
            .await?;
        #[cfg(feature = "model")]
        if let Some(task) = &options.task
            && view.pages > 1
            && options.page.is_none()
            && !options.diff
        {
            return self.caller.condense(view, (&_tree, &self.caller.secrets()), task).await;
        }
        Ok(view)
    }

    /// The lines of the page that hold `text`, in any case, with their refs and their place.
    pub async fn find(&self, text: &str) -> Result<View, Error> {
        self.call(async { self.begin().await?.find(text).await }).await
    }

    /// The bare content of an element, or else of the page. Content that is only partly rendered is
    /// refused without [`with_force`](Self::with_force), but an editor gives its whole text.
    pub async fn read(
        &self,
        target: Option<&str>,
        shape: Shape,
    ) -> Result<(Content, Outcome), Error> {
        let mut extraction = Extraction::default();
        (extraction.shape, extraction.force) = (shape, self.force);
        let reading = async {
            let command = Command::Extract(self.optional(target)?, extraction);
            let mut call = self.begin().await?;
            let reply = call.run(command).await?;
            let Data::Content(content) = reply.data else { return Err(unexpected()) };
            let mut page = Tree::new(Vec::new());
            if self.caller.settings.redact_pages && content.has_loose_cells() {
                let mut unseen = Reading::default();
                unseen.is_unseen = true;
                page = call.read(unseen).await?.0;
            }
            Ok((content, page, reply.outcome))
        };
        let (content, page, mut outcome) = self.call(reading).await?;
        let print = |printer: Printer<'_>| {
            content.clone().without_secret_cells(&page, printer).printed(printer)
        };
        let shown = self.caller.with_printer(print);
        let note = self.caller.note_on_hidden(&shown.to_text(), |printer| print(printer).to_text());
        outcome.notes.extend(note);
        Ok((shown, outcome))
    }

    /// Whether anything visible matches the target now.
    pub async fn has(&self, target: &str) -> Result<bool, Error> {
        let reply = self.run(self.target(target).map(Command::Has)).await?;
        Ok(matches!(reply.data, Data::Found(true)))
    }

    /// Waits until [`find`](Self::find) would find `text`, at most until the deadline.
    pub async fn wait_for(&self, text: &str) -> Result<Outcome, Error> {
        self.wait_until(&Condition::Text(text.into())).await
    }

    /// Waits until `condition` holds, at most until the deadline.
    pub async fn wait_until(&self, condition: &Condition) -> Result<Outcome, Error> {
        self.call(async { self.begin().await?.wait_until(condition).await }).await
    }

    /// Whether `condition` holds now, and where the page is.
    pub async fn holds(&self, condition: &Condition) -> Result<(bool, Outcome), Error> {
        self.call(async { self.begin().await?.holds(condition).await }).await
    }

    /// Runs JavaScript in the top document and gives its last value. Top-level `await`, `return` and
    /// `const` work; names declared with `const` and `let` end with the script.
    pub async fn evaluate(&self, script: &str) -> Result<Evaluated, Error> {
        self.evaluate_in(script, None).await
    }

    /// Like [`evaluate`](Self::evaluate), in the frame that `within` is or is in.
    pub async fn evaluate_in(
        &self,
        script: &str,
        within: Option<&str>,
    ) -> Result<Evaluated, Error> {
        let settings = &self.caller.settings;
        if !settings.allow_scripts {
            return Err(Error::usage(
                "scripts are not allowed in the page, since browser.restrict_evaluate is set",
            )
            .with_hint(
                "read the page with `browser snapshot`, or set browser.allow_unsafe_evaluate",
            ));
        }
        let running = async {
            let command = Command::Evaluate(script.into(), self.optional(within)?);
            Call::begin(&self.caller, Start::IfFree).await?.run(command).await
        };
        let reply = self.call(running).await?;
        let Data::Value { json, navigated } = reply.data else { return Err(unexpected()) };
        let mut value = json.map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text)));
        if let Some(value) = &mut value {
            self.caller.secrets().hide_in_json(value);
            if settings.redact_pages {
                settings.redactor.redact_json(value);
            }
        }
        Ok(Evaluated { value, navigated, outcome: reply.outcome })
    }

    /// Reads the console, and then empties it if `clear` is set.
    pub async fn console(&self, clear: bool) -> Result<ConsoleLog, Error> {
        let Data::Log(mut log) = self.run(Ok(Command::Console { clear })).await?.data else {
            return Err(unexpected());
        };
        self.caller.with_printer(|printer| {
            for text in
                log.messages.iter_mut().map(|message| &mut message.text).chain(&mut log.errors)
            {
                *text = printer.redact(text).into();
            }
        });
        Ok(log)
    }

    /// The session's latest requests; or the one with this number, with its headers and bodies.
    pub async fn requests(&self, id: Option<u32>) -> Result<RequestLog, Error> {
        let Data::Requests { mut latest, total } = self.run(Ok(Command::Requests(id))).await?.data
        else {
            return Err(unexpected());
        };
        let redacts = self.caller.settings.redact_pages;
        self.caller.with_printer(|printer| {
            latest.iter_mut().for_each(|own| redact_exchange(own, printer, redacts))
        });
        Ok(RequestLog { latest, total })
    }

    /// The images of the page, except those given as `data:` URLs.
    pub async fn images(&self) -> Result<Vec<Image>, Error> {
        let Data::Images(mut images) = self.run(Ok(Command::Images)).await?.data else {
            return Err(unexpected());
        };
        self.caller.with_printer(|printer| {
            for image in &mut images {
                (image.src, image.alt) =
                    (printer.redact_address(&image.src).into(), printer.redact(&image.alt).into());
            }
        });
        Ok(images)
    }

    /// Saves a picture of the page in the state folder, where it is kept for a day.
    pub async fn screenshot(&self, options: &ScreenshotOptions) -> Result<Screenshot, Error> {
        let within = options.within.as_deref();
        self.call(async { self.begin().await?.screenshot(options, self.optional(within)?).await })
            .await
    }

    /// Prints the page to a PDF in the state folder, where it is kept for a day.
    pub async fn pdf(&self) -> Result<(PathBuf, Outcome), Error> {
        self.call(async { self.begin().await?.pdf().await }).await
    }
}

fn redact_exchange(exchange: &mut Exchange, printer: Printer<'_>, redacts: bool) {
    exchange.url = printer.redact_address(&exchange.url).into();
    for (payload, is_sent) in [(&mut exchange.request, true), (&mut exchange.response, false)] {
        let Some(payload) = payload else { continue };
        for (name, value) in &mut payload.headers {
            let name = name.to_ascii_lowercase();
            *value = match name.ends_with("authorization") || name.ends_with("cookie") {
                true if redacts => hermes_redact::REDACTED.into(),
                _ => printer.redact_value(&name, value),
            };
        }
        if let Some(body) = &mut payload.body {
            // What is sent comes from fields, so even a secret that is an ordinary word goes.
            *body =
                if is_sent { printer.redact_address(body) } else { printer.redact(body) }.into();
        }
    }
}
