//! Reading the page through all its frames: whole, or what an action changed.

use std::sync::Arc;
use std::time::Duration;

use hermes_browser_snapshot::{Node, Tree};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step, unless_left};
use crate::{Data, Difference, Image, Point, Reading};

/// A frame from another site may hang by itself, and must not take the page with it.
const TIME_FOR_A_FRAME: Duration = Duration::from_secs(5);
/// Past this many, each action would spend its time on advertisements.
const MAX_FRAMES_COMPARED: usize = 30;

#[derive(Deserialize)]
struct Changed {
    before: Vec<Node>,
    after: Vec<Node>,
    frames: Vec<i64>,
}

impl Page<'_> {
    pub(super) async fn read(&mut self, reading: &Reading) -> Step<Data> {
        if !reading.is_unseen {
            self.await_start().await?;
        }
        let (top, tree) = match &reading.within {
            Some(target) => {
                self.on("read", target, async |page, at| page.read_part(at, reading).await).await?
            }
            None => self.read_tree(reading).await?,
        };
        // The page may have moved on since the tab was checked.
        self.leave_if_refused().await?;
        Ok(Data::Page { tree, document: top.context.unique_id.clone() })
    }

    async fn read_part(&mut self, part: Handle, reading: &Reading) -> Step<(Arc<Document>, Tree)> {
        let (document, mut nodes) = (self.document_of(part)?, Vec::new());
        self.discover(&document, true).await?;
        self.read_document(&document, (Some(part), reading), 0, &mut nodes).await?;
        Ok((document, Tree::new(nodes)))
    }

    /// Tries again if the document is replaced while it is read.
    pub(super) async fn read_tree(&mut self, reading: &Reading) -> Step<(Arc<Document>, Tree)> {
        for _ in 0..20 {
            let mut nodes = Vec::new();
            let attempt = async {
                let top = self.top().await?;
                self.discover(&top, true).await?;
                self.read_document(&top, (None, reading), 0, &mut nodes).await.map(|()| top)
            };
            if let Some(top) = unless_left(attempt.await)? {
                return Ok((top, Tree::new(nodes)));
            }
            self.pause(Duration::from_millis(30)).await?;
            self.tab = self.browser.state().active.ok_or(Failure::Left)?;
        }
        Err(Failure::Left)
    }

    async fn read_document(
        &mut self,
        document: &Arc<Document>,
        (within, reading): (Option<Handle>, &Reading),
        depth: u32,
        out: &mut Vec<Node>,
    ) -> Step<()> {
        let origin = match reading.boxes {
            true => Some(self.in_window(document, Point::default()).await?),
            false => None,
        };
        let request = json!({"isShown": !reading.is_unseen, "within": within, "urls": reading.urls, "origin": origin});
        let nodes: Vec<Node> = self.call_when_ready(document, "readAll", request).await?;
        self.documents.notes(document).is_shown |= !reading.is_unseen;
        out.reserve(nodes.len());
        for mut node in nodes {
            node.depth += depth;
            let (inside, at) = (node.depth + 1, out.len());
            let frame = node.number.filter(|_| node.role == "frame");
            out.push(node);
            let Some(number) = frame else { continue };
            let problem = match self.enter(document, number, true).await? {
                Ok(child) => {
                    let read =
                        Box::pin(self.read_document(&child, (None, reading), inside, out)).await;
                    unless_left(read)?.is_none().then_some("loading")
                }
                Err(problem) => Some(problem),
            };
            out[at].states.extend(problem.map(String::from));
        }
        Ok(())
    }

    /// The document in a frame, ready to be read; or the state that says why it cannot be.
    pub(super) async fn enter(
        &mut self,
        parent: &Arc<Document>,
        number: i64,
        is_whole: bool,
    ) -> Step<Result<Arc<Document>, &'static str>> {
        let entering = async {
            let child = self.child(parent, number).await?;
            let frame = self
                .browser
                .state()
                .frames
                .get(&child.frame)
                .map(|own| (own.url.clone(), own.has_failed));
            let (url, has_failed) = frame.unwrap_or_default();
            if self.browser.guard().check_request(&url).await.is_err() {
                return Ok(Err("blocked"));
            }
            if has_failed {
                return Ok(Err("failed to load"));
            }
            self.discover(&child, is_whole).await.map(|()| Ok(child))
        };
        let time = if is_whole { TIME_FOR_A_FRAME } else { TIME_FOR_A_FRAME / 5 };
        match tokio::time::timeout(time, entering).await {
            Ok(Err(Failure::Left | Failure::Protocol(_))) => Ok(Err("loading")),
            Ok(entered) => entered,
            Err(_) => Ok(Err("not responding")),
        }
    }

    /// What has changed since the caller last saw the page.
    pub(super) async fn difference(
        &mut self,
        top: Arc<Document>,
        target: Option<u32>,
    ) -> Step<Difference> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let (mut documents, mut count) = (vec![top], 0);
        self.discover(&documents[0], false).await?;
        while let Some(document) = documents.pop() {
            let is_frame = document.parent.is_some();
            let is_new = is_frame && !self.documents.notes(&document).is_shown;
            let changed = match self.call::<Option<Changed>>(&document, "readChanges", is_new).await
            {
                Err(Failure::Left) if is_frame => continue,
                changed => changed?,
            };
            count += 1;
            let Some(changed) = changed.filter(|_| count <= MAX_FRAMES_COMPARED) else {
                return Ok(Difference { trees: None, target });
            };
            self.documents.notes(&document).is_shown = true;
            for (all, own) in [(&mut before, changed.before), (&mut after, changed.after)] {
                all.push(Node::new(0, "block", ""));
                all.extend(own);
            }
            for &number in changed.frames.iter().rev() {
                documents.extend(self.enter(&document, number, false).await?);
            }
        }
        Ok(Difference { trees: Some([before, after].map(Tree::new)), target })
    }

    /// The top document, and those of the frames that a reading shows.
    pub(super) async fn all_documents(&mut self) -> Step<Vec<Arc<Document>>> {
        let mut all = vec![self.top().await?];
        let mut at = 0;
        while let Some(document) = all.get(at).cloned() {
            let frames = unless_left(self.call::<Vec<i64>>(&document, "frames", ()).await)?;
            for number in frames.unwrap_or_default() {
                all.extend(self.enter(&document, number, false).await?);
            }
            at += 1;
        }
        Ok(all)
    }

    pub(super) async fn images(&mut self) -> Step<Data> {
        let mut images = Vec::new();
        for document in self.all_documents().await? {
            self.discover(&document, true).await?;
            images.extend(self.call::<Vec<Image>>(&document, "images", ()).await?);
        }
        Ok(Data::Images(images))
    }
}
