//! The bare content of an element, through the frames in it.

use std::sync::Arc;

use hermes_browser_snapshot::Content;
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step};
use crate::{Chord, Data, Extraction, Target};

/// Stands on both sides of a frame's number, as in `js/isolated/plain.js`.
const FRAME: char = '\u{fdd5}';

#[derive(Deserialize)]
#[serde(untagged)]
enum Extracted {
    Content(Content),
    NeedsSelection(serde::de::IgnoredAny),
}

impl Page<'_> {
    pub(super) async fn extract(
        &mut self,
        target: Option<&Target>,
        extraction: Extraction,
    ) -> Step<Data> {
        self.await_start().await?;
        let content = match target {
            Some(target) => {
                let read = async |page: &mut Self, handle| {
                    page.content_of(&page.document_of(handle)?, Some(handle), extraction).await
                };
                self.on("read", target, read).await?
            }
            None => {
                let top = self.top().await?;
                self.content_of(&top, None, extraction).await?
            }
        };
        self.leave_if_refused().await?;
        Ok(Data::Content(content))
    }

    async fn content_of(
        &mut self,
        document: &Arc<Document>,
        handle: Option<Handle>,
        extraction: Extraction,
    ) -> Step<Content> {
        self.discover(document, true).await?;
        let request =
            json!({"target": handle, "format": extraction.shape, "force": extraction.force});
        let mut content = match self.call_when_ready(document, "extract", request).await? {
            Extracted::Content(content) => content,
            Extracted::NeedsSelection(_) => {
                self.select_all(document).await?;
                let whole = self.call(document, "extractSelection", ()).await;
                self.send_key(&Chord::named("ArrowRight")).await?;
                self.note(
                    "the editor's text was selected to read it, so its caret is now at the end",
                );
                whole?
            }
        };
        for text in content.texts_mut().filter(|text| text.contains(FRAME)) {
            let mut whole = String::new();
            for (at, part) in text.split(FRAME).enumerate() {
                match part.parse().ok().filter(|_| at % 2 == 1) {
                    Some(number) => {
                        whole += &self.text_of_frame(document, number, extraction.force).await?
                    }
                    None => whole += part,
                }
            }
            *text = whole;
        }
        Ok(content)
    }

    async fn text_of_frame(
        &mut self,
        outer: &Arc<Document>,
        number: i64,
        force: bool,
    ) -> Step<String> {
        let inner = match self.enter(outer, number, true).await? {
            Ok(inner) => inner,
            Err(state) => {
                self.note(format!("a frame is left out, since it is marked [{state}]"));
                return Ok(String::new());
            }
        };
        match Box::pin(self.content_of(&inner, None, Extraction { force, ..Extraction::default() }))
            .await?
        {
            Content::Text(text) => Ok(text),
            _ => Err(Failure::Protocol("a frame gave no text".into())),
        }
    }
}
