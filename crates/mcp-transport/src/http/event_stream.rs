//! HTTP+SSE, the transport of 2024-11-05: replies come on one GET stream, which names where to POST.

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use reqwest::{Method, Response};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::body::{decode_event, is_event_stream};
use super::endpoint::Endpoint;
use super::exchange::Exchange;
use crate::{Error, ErrorKind, EventDecoder, Inbox, Incoming, Outgoing, Transport};

struct EventStream {
    endpoint: Endpoint,
    post_to: Url,
    reader: AbortOnDropHandle<()>,
}

pub(super) async fn open(endpoint: Endpoint) -> Result<Box<dyn Transport>, Error> {
    let response =
        endpoint.exchange(Exchange::new(Method::GET, &endpoint.url, HeaderMap::new())).await?;
    if !is_event_stream(&response) {
        return Err(Error::new(ErrorKind::Refused, "it did not answer with an event stream"));
    }
    let base = response.url().clone();
    let (announce, announced) = oneshot::channel();
    let reader =
        AbortOnDropHandle::new(tokio::spawn(read(response, announce, endpoint.inbox.clone())));
    let location = announced
        .await
        .map_err(|_| Error::new(ErrorKind::Refused, "its event stream named no endpoint"))?;
    let post_to = endpoint.same_origin(&base, &location)?;
    Ok(Box::new(EventStream { endpoint, post_to, reader }))
}

async fn read(mut response: Response, announce: oneshot::Sender<String>, inbox: Inbox) {
    let mut announce = Some(announce);
    let mut events = EventDecoder::new(inbox.limits);
    while let Ok(Some(chunk)) = response.chunk().await {
        events.push(&chunk, &mut |event| match announce.take_if(|_| event.name == "endpoint") {
            Some(announce) => {
                drop(announce.send(String::from_utf8_lossy(&event.data).into_owned()))
            }
            None => decode_event(&event, &inbox)
                .into_iter()
                .for_each(|incoming| inbox.deliver(incoming)),
        });
    }
    inbox.deliver(Incoming::Closed(Error::new(ErrorKind::Lost, "its event stream ended")));
}

#[async_trait]
impl Transport for EventStream {
    async fn send(&self, message: Outgoing) -> Result<(), Error> {
        match self.endpoint.exchange(Exchange::post(&self.post_to, message)?).await {
            Ok(_) => Ok(()),
            // The session is part of the address.
            Err(error) if error.status() == Some(404) => {
                Err(Error::new(ErrorKind::SessionExpired, "it has forgotten the session"))
            }
            Err(error) => Err(error.redacted(&self.endpoint.inbox.redactor)),
        }
    }

    async fn close(&self) {
        self.reader.abort();
    }
}
