//! Pictures of the page, as files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use hermes_browser_cdp::{Command, Data, Outcome, Target};

use crate::call::{Call, unexpected};
use crate::error::Result;
use crate::{Annotation, Screenshot, store};

const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);

/// What a screenshot shows. The default is the part of the page that is in the window.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ScreenshotOptions {
    /// The whole page, however tall.
    pub full: bool,
    /// Draws each control's ref number on it.
    pub annotate: bool,
    /// Only the element that this target names.
    pub within: Option<String>,
}

impl Call<'_> {
    /// Saves a file that came in base64, and removes the old ones.
    fn keep(&self, base64: &str, extension: &str) -> Result<PathBuf> {
        let folder = store::folder(self.settings(), "screenshots");
        for path in store::list(&folder) {
            let modified = path.metadata().and_then(|found| found.modified());
            if modified.is_ok_and(|time| store::since(time) > KEEP_FOR) {
                let _ = std::fs::remove_file(path);
            }
        }
        let path = folder.join(&store::random_hex()[..12]).with_extension(extension);
        let bytes = base64::engine::general_purpose::STANDARD.decode(base64);
        store::write_bytes(&path, &bytes.map_err(|_| unexpected())?).map(|()| path)
    }

    pub(crate) async fn pdf(&mut self) -> Result<(PathBuf, Outcome)> {
        let reply = self.run(Command::Pdf).await?;
        let Data::Pdf(pdf) = reply.data else { return Err(unexpected()) };
        Ok((self.keep(&pdf, "pdf")?, reply.outcome))
    }

    pub(crate) async fn screenshot(
        &mut self,
        options: &ScreenshotOptions,
        within: Option<Target>,
    ) -> Result<Screenshot> {
        let ScreenshotOptions { full, annotate, .. } = *options;
        let reply = self.run(Command::Screenshot { full, annotate, within }).await?;
        let Data::Picture { png, scrolled, tree, numbers } = reply.data else {
            return Err(unexpected());
        };
        let path = self.keep(&png, "png")?;
        let numbers: HashSet<_> = numbers.into_iter().collect();
        let annotations = tree.elements().filter_map(|element| {
            let number = element.reference.filter(|number| numbers.contains(number))?;
            let (reference, name) = (format!("@e{number}"), element.label(self.printer()));
            Some(Annotation { number: number.into(), reference, role: element.role.clone(), name })
        });
        Ok(Screenshot {
            path,
            annotations: annotations.collect(),
            scrolled,
            outcome: reply.outcome,
        })
    }
}
