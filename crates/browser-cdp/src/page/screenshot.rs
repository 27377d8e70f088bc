//! Pictures of the page.

use hermes_browser_snapshot::Tree;
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::failure::{Step, unless_left};
use crate::Data;

/// Chromium runs out of memory on a taller picture.
const MAX_HEIGHT: f64 = 40_000.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    css_content_size: Size,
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
    page_y: f64,
}

#[derive(Deserialize)]
struct Captured {
    data: String,
}

impl Page<'_> {
    pub(super) async fn screenshot(&mut self, full: bool, annotate: bool) -> Step<Data> {
        let tree = if annotate { self.read_tree(true).await?.1 } else { Tree::default() };
        let secrets = self.browser.state().secrets.clone();
        let documents =
            if annotate || !secrets.is_empty() { self.all_documents().await? } else { Vec::new() };
        let metrics: Metrics = self.reply(self.send("Page.getLayoutMetrics", json!({}))?).await?;

        let controls: Vec<_> = tree
            .elements()
            .filter(|node| node.is_control)
            .filter_map(|node| node.reference)
            .collect();
        let mut numbers = Vec::new();
        for document in &documents {
            self.call::<()>(
                document,
                "coverSecrets",
                json!({"secrets": secrets.iter().collect::<Vec<_>>()}),
            )
            .await?;
            let request = json!({"numbers": controls, "isFull": full && document.parent.is_none()});
            numbers.extend(self.call::<Vec<u32>>(document, "drawRefs", request).await?);
        }
        let mut params = json!({"format": "png"});
        if full {
            let Size { width, height } = metrics.css_content_size;
            if height > MAX_HEIGHT {
                self.note(format!("the picture has the first {MAX_HEIGHT} of {height} pixel rows"));
            }
            params["clip"] = json!({"x": 0, "y": 0, "width": width, "height": height.min(MAX_HEIGHT), "scale": 1});
            params["captureBeyondViewport"] = true.into();
        }
        let captured = self.reply::<Captured>(self.send("Page.captureScreenshot", params)?).await;
        for document in &documents {
            unless_left(self.call::<()>(document, "removeOverlay", ()).await)?;
        }
        Ok(Data::Picture {
            png: captured?.data,
            scrolled: metrics.visual_viewport.page_y as u32,
            tree,
            numbers,
        })
    }
}
