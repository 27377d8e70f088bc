//! Lists and file inputs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step, unless_left};
use super::settle::Scene;
use crate::{Data, Error};

/// For files that travel inside a script.
const MAX_SCRIPTED_BYTES: u64 = 20 << 20;
const TIME_FOR_CHOOSER: Duration = Duration::from_secs(2);

impl Page<'_> {
    /// Without `wanted`, the target is itself the option.
    pub(super) async fn select(&mut self, target: Handle, wanted: &[String]) -> Step<Data> {
        let document = self.document_of(target)?;
        self.call_when_ready::<()>(
            &document,
            "findOptions",
            target.with(json!({"wanted": wanted})),
        )
        .await?;
        self.begin_action();
        unless_left(self.call::<()>(&document, "chooseOptions", ()).await)?;
        let scene = Scene { document, target: Some(target), was_calm: true };
        self.settle(Some(&scene)).await?;
        if self.shows(&scene.top())
            && unless_left(self.call(&scene.document, "keepsOptions", ()).await)? == Some(false)
        {
            self.note("the page has set the list to another option since");
        }
        Ok(self.changes_in(&scene).await?.map_or(Data::None, Data::Acted))
    }

    pub(super) async fn upload(&mut self, target: Handle, files: &[PathBuf]) -> Step<Data> {
        let contents = if self.browser.is_here { None } else { Some(contents(files)?) };
        let document = self.document_of(target)?;
        let holder = match self.call_when_ready(&document, "findFileInput", json!(target)).await? {
            true => document.clone(),
            false => {
                self.intercept_choosers(true);
                let opened = self.open_chooser(&document, target).await;
                self.intercept_choosers(false);
                opened?
            }
        };
        self.call::<()>(&holder, "checkFileInput", json!({"count": files.len()})).await?;
        let input = self.object(&holder, "subject", json!([])).await?.object_id;
        self.begin_action();
        let given = match contents {
            Some(contents) => self.call(&holder, "setFiles", json!({"files": contents})).await,
            None => {
                let params = json!({"objectId": input, "files": files});
                self.done(self.browser.send(
                    &holder.context.session,
                    "DOM.setFileInputFiles",
                    params,
                ))
                .await
            }
        };
        unless_left(given)?;
        self.conclude(&Scene { document, target: Some(target), was_calm: true }).await
    }

    /// While this is on, a file chooser is an event for us, and no window that nobody would close.
    pub(super) fn intercept_choosers(&self, enabled: bool) {
        let mut state = self.browser.state();
        state.chooser.take_if(|_| enabled);
        for (session, _) in state.sessions.iter().filter(|(_, own)| own.tab == Some(self.tab)) {
            self.browser.send(
                session,
                "Page.setInterceptFileChooserDialog",
                json!({"enabled": enabled}),
            );
        }
    }

    /// Clicks the target, and makes the input of the chooser that opens the subject of its document.
    async fn open_chooser(
        &mut self,
        document: &Arc<Document>,
        target: Handle,
    ) -> Step<Arc<Document>> {
        self.send_click(document, target, &Default::default()).await?;
        let opened = tokio::time::timeout(
            TIME_FOR_CHOOSER,
            self.browser.until(|state| state.chooser.take()),
        );
        let no_files =
            |cause: &str| Failure::unfit(format!("it is not a file input, and {cause}"), None);
        let chooser = match self.wait(opened).await {
            Err(Failure::Dialog) => return Err(no_files("the click on it opened a dialog")),
            opened => opened?.map_err(|_| no_files("the click on it opened no file chooser"))?,
        };
        let holder = match chooser.frame == document.frame {
            true => document.clone(),
            false => self.document_in(chooser.frame, &document.context.session, None).await?,
        };
        let input = self.resolve_nodes(&holder, chooser.input.as_slice()).await?.pop();
        let (_, input) = input.ok_or_else(|| no_files("its chooser belongs to none"))?;
        self.object(&holder, "setSubject", json!([input])).await?;
        Ok(holder)
    }
}

fn contents(files: &[PathBuf]) -> Result<Value, Error> {
    let size: u64 =
        files.iter().filter_map(|path| path.metadata().ok()).map(|found| found.len()).sum();
    if size > MAX_SCRIPTED_BYTES {
        return Err(Error::usage("a browser on another machine takes at most 20 MB"));
    }
    let file = |path: &Path| {
        let bytes = std::fs::read(path)
            .map_err(|cause| Error::failed(format!("cannot read {}: {cause}", path.display())))?;
        Ok(json!({
            "name": path.file_name().unwrap_or_default().to_string_lossy(),
            "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
            "data": base64::engine::general_purpose::STANDARD.encode(bytes),
        }))
    };
    files.iter().map(|path| file(path)).collect()
}
