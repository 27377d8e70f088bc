//! Pictures of the page, as files.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use base64::Engine;
use hermes_browser_cdp::{Command, Data};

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
}

impl Call<'_> {
    pub(crate) async fn screenshot(
        &mut self,
        options: &ScreenshotOptions,
        folder: &Path,
    ) -> Result<Screenshot> {
        for path in store::list(folder) {
            let modified = path.metadata().and_then(|found| found.modified());
            if modified.is_ok_and(|time| store::since(time) > KEEP_FOR) {
                let _ = std::fs::remove_file(path);
            }
        }
        let reply = self
            .run(Command::Screenshot { full: options.full, annotate: options.annotate })
            .await?;
        let Data::Picture { png, scrolled, tree, numbers } = reply.data else {
            return Err(unexpected());
        };
        let path = folder.join(&store::random_hex()[..12]).with_extension("png");
        store::write_bytes(
            &path,
            &base64::engine::general_purpose::STANDARD.decode(png).map_err(|_| unexpected())?,
        )?;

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
