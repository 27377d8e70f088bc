//! Pictures of the page, and the page as a PDF.

use std::sync::Arc;

use hermes_browser_snapshot::Tree;
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Step, unless_left};
use crate::{Data, Error, Point, Target};

/// Chromium runs out of memory on a taller picture.
const MAX_HEIGHT: f64 = 40_000.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    css_content_size: Size,
    css_visual_viewport: Viewport,
    /// In the picture's pixels, unlike the others.
    visual_viewport: Viewport,
}

#[derive(Deserialize)]
struct Size {
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewport {
    page_x: f64,
    page_y: f64,
    client_width: f64,
    client_height: f64,
}

#[derive(Deserialize)]
struct Captured {
    data: String,
}

impl Page<'_> {
    /// In the window, after bringing the element into view.
    async fn corners_of(&mut self, target: Handle) -> Step<[Point; 2]> {
        let document = self.document_of(target)?;
        let [first, last] = self.call_when_ready(&document, "cornersOf", json!(target)).await?;
        Ok([self.in_window(&document, first).await?, self.in_window(&document, last).await?])
    }

    /// Gives the documents that may have been drawn on, and how many places were covered.
    async fn cover_secrets(&mut self, draws_more: bool) -> Step<(Vec<Arc<Document>>, usize)> {
        let secrets = self.browser.state().secrets.clone();
        let documents = if draws_more || !secrets.is_empty() {
            self.all_documents().await?
        } else {
            Vec::new()
        };
        let (request, mut count) = (json!({"secrets": secrets.iter().collect::<Vec<_>>()}), 0);
        for document in &documents {
            count += self.call::<usize>(document, "coverSecrets", &request).await?;
        }
        Ok((documents, count))
    }

    async fn remove_overlays(&mut self, documents: &[Arc<Document>]) -> Step<()> {
        for document in documents {
            unless_left(self.call::<()>(document, "removeOverlay", ()).await)?;
        }
        Ok(())
    }

    pub(super) async fn pdf(&mut self) -> Step<Data> {
        let (documents, count) = self.cover_secrets(false).await?;
        self.remove_overlays(&documents).await?;
        // Text stays in a PDF, whatever is drawn over it.
        if count > 0 {
            let error = Error::failed("the page shows a secret, which a PDF would hold");
            return Err(error.with_hint("take a screenshot, in which it is covered").into());
        }
        let params = json!({"printBackground": true, "preferCSSPageSize": true});
        Ok(Data::Pdf(self.reply::<Captured>(self.send("Page.printToPDF", params)?).await?.data))
    }

    pub(super) async fn screenshot(
        &mut self,
        full: bool,
        annotate: bool,
        within: Option<&Target>,
    ) -> Step<Data> {
        let corners = match within {
            Some(target) => Some(self.on("take a picture of", target, Self::corners_of).await?),
            None => None,
        };
        let tree =
            if annotate { self.read_tree(&Default::default()).await?.1 } else { Tree::default() };
        let (documents, _) = self.cover_secrets(annotate).await?;
        let metrics: Metrics = self.reply(self.send("Page.getLayoutMetrics", json!({}))?).await?;

        let controls: Vec<_> = tree
            .elements()
            .filter(|node| node.is_control)
            .filter_map(|node| node.reference)
            .collect();
        let mut numbers = Vec::new();
        for document in &documents {
            let request = json!({"numbers": controls, "isFull": full && document.parent.is_none()});
            numbers.extend(self.call::<Vec<u32>>(document, "drawRefs", request).await?);
        }
        let mut params = json!({"format": "png"});
        if let Some([first, last]) = corners {
            let Viewport { page_x, page_y, client_width, client_height } =
                metrics.css_visual_viewport;
            let (width, height) = (last.x - first.x, (last.y - first.y).min(MAX_HEIGHT));
            params["clip"] = json!({"x": page_x + first.x, "y": page_y + first.y, "width": width, "height": height, "scale": 1});
            params["captureBeyondViewport"] =
                (first.x < 0.0 || first.y < 0.0 || last.x > client_width || last.y > client_height)
                    .into();
        } else if full {
            let Size { width, height } = metrics.css_content_size;
            if height > MAX_HEIGHT {
                self.note(format!("the picture has the first {MAX_HEIGHT} of {height} pixel rows"));
            }
            params["clip"] = json!({"x": 0, "y": 0, "width": width, "height": height.min(MAX_HEIGHT), "scale": 1});
            params["captureBeyondViewport"] = true.into();
        }
        let captured = self.reply::<Captured>(self.send("Page.captureScreenshot", params)?).await;
        self.remove_overlays(&documents).await?;
        Ok(Data::Picture {
            png: captured?.data,
            scrolled: metrics.visual_viewport.page_y as u32,
            tree,
            numbers,
        })
    }
}
