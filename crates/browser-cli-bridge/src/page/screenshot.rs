//! Pictures of the page.

use std::time::Duration;

use serde_json::Value;

use super::Page;
use crate::driver::{command, eval};
use crate::error::Result;
use crate::{Annotation, Error, Screenshot, store, unix};

const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);

/// What a screenshot shows. The default is the part of the page that is in the window.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ScreenshotOptions {
    /// The whole page, however tall.
    pub full: bool,
    /// Draws each control's ref number on it.
    pub annotate: bool,
}

impl Page<'_> {
    pub(crate) async fn screenshot(&mut self, options: &ScreenshotOptions) -> Result<Screenshot> {
        let folder = store::folder(self.settings, "screenshots");
        unix::create_private_dir(&folder).map_err(|cause| Error::file("create", &folder, cause))?;
        for path in store::list(&folder) {
            let modified = path.metadata().and_then(|found| found.modified());
            if modified.is_ok_and(|time| store::since(time) > KEEP_FOR) {
                let _ = std::fs::remove_file(path);
            }
        }
        // The refs in the picture have to be ones that can be checked later.
        let capture = if options.annotate {
            let capture = self.capture().await?;
            self.main = self.main.clone().with_flag("--annotate");
            Some(capture)
        } else {
            self.look(Vec::new()).await?;
            None
        };
        let path = folder.join(&store::random_hex()[..12]).with_extension("png");
        let mut take = command(&["screenshot", &path.to_string_lossy()]);
        take.extend(options.full.then(|| "--full".into()));
        let replies = self.ask(&[eval("Math.round(scrollY * devicePixelRatio)"), take]).await?;
        unix::set_mode(&path, 0o600).map_err(|cause| Error::file("find", &path, cause))?;

        let annotation = |found: &Value| {
            let text = |field: &str| found[field].as_str().unwrap_or_default();
            Some(Annotation {
                number: found["number"].as_u64()?,
                reference: format!("@{}", text("ref").trim_start_matches('@')),
                role: text("role").into(),
                name: self.redact(text("name")),
            })
        };
        let annotations: Vec<_> = replies[1]["annotations"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(annotation)
            .collect();
        if let Some(capture) = capture {
            let shown =
                annotations.iter().filter_map(|found| super::parse_ref(&found.reference).ok());
            self.keep_glimpse(capture, shown.collect())?;
        }
        let scrolled = replies[0]["result"].as_u64().and_then(|y| y.try_into().ok()).unwrap_or(0);
        Ok(Screenshot { path, annotations, scrolled, outcome: self.finish() })
    }
}
