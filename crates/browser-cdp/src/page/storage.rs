//! Saving and loading cookies and local storage.

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::failure::Step;
use super::tabs::open_tab;
use crate::connection::BROWSER;
use crate::storage::{Cookie, EMPTY_PAGE_PATH, Origin};
use crate::{Data, Error, StorageState, parse_url};

#[derive(Deserialize)]
struct Cookies {
    cookies: Vec<Cookie>,
}

impl Page<'_> {
    pub(super) async fn save_storage(&mut self) -> Step<Data> {
        let Cookies { cookies } =
            self.reply(self.browser.send(BROWSER, "Storage.getCookies", json!({}))).await?;
        let visited = self.browser.state().origins.clone();
        let mut origins: Vec<_> = visited
            .into_iter()
            .map(|origin| Origin { origin, local_storage: Vec::new() })
            .collect();
        self.visit_origins(&mut origins, false).await?;
        origins.retain(|origin| !origin.local_storage.is_empty());
        let cookies = cookies.into_iter().map(Cookie::for_file).collect();
        Ok(Data::Storage(StorageState { cookies, origins }))
    }

    pub(super) async fn load_storage(&mut self, state: &StorageState) -> Step<Data> {
        let mut origins = state.origins.clone();
        for Origin { origin, .. } in &mut origins {
            let url = parse_url(origin)?;
            if !url.origin().is_tuple() {
                return Err(Error::usage(format!("{origin:?} is no origin")).into());
            }
            self.browser.guard().check(&url).await?;
            *origin = url.origin().ascii_serialization();
        }
        let cookies: Vec<_> = state.cookies.iter().map(Cookie::for_browser).collect();
        self.done(self.browser.send(BROWSER, "Storage.setCookies", json!({"cookies": cookies})))
            .await?;
        self.begin_action();
        self.visit_origins(&mut origins, true).await.map(|()| Data::None)
    }

    /// Only a document of an origin reaches its storage, so a tab of its own shows an empty one of each.
    async fn visit_origins(&mut self, origins: &mut [Origin], writes: bool) -> Step<()> {
        if origins.is_empty() {
            return Ok(());
        }
        let (own, told) = (self.tab, self.browser.state().told);
        self.tab = open_tab(self.browser).await?;
        let visiting =
            async {
                self.send("Network.setBypassServiceWorker", json!({"bypass": true}))?;
                for Origin { origin, local_storage } in origins {
                    let moves = self.look(|tab| tab.moves)?;
                    self.done(self.send(
                        "Page.navigate",
                        json!({"url": format!("{origin}{EMPTY_PAGE_PATH}")}),
                    )?)
                    .await?;
                    self.await_move(moves, self.remaining()).await?;
                    let document = self.top().await?;
                    match writes {
                        true => self.call(&document, "writeStorage", &local_storage).await?,
                        false => *local_storage = self.call(&document, "readStorage", ()).await?,
                    }
                }
                Ok(())
            };
        let visited = visiting.await;
        let closed = self.close_tab(self.tab).await;
        self.tab = own;
        let state = &mut *self.browser.state();
        (state.active, state.told) = (Some(own), told);
        visited.and(closed)
    }
}
