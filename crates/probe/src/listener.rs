//! Receives the push notifications that the probe asks for.

use crate::call::new_id;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use url::Url;

const CONNECTIONS: usize = 32;
const CONNECTION_TIME: Duration = Duration::from_secs(10);
const BODY_BYTES: usize = 1 << 20;

/// Answers only on paths that it has handed out, and keeps only the first notification to each.
pub struct Listener {
    socket: std::net::TcpListener,
    /// Where agents reach it.
    base: Url,
    awaited: Mutex<HashMap<String, oneshot::Sender<Notification>>>,
}

pub struct Notification {
    pub authorization: Option<String>,
    /// `None` when it is too large to judge.
    pub body: Option<Bytes>,
}

impl Listener {
    /// Without `base`, agents are given the address itself.
    pub fn bind(address: SocketAddr, base: Option<Url>) -> std::io::Result<Self> {
        let socket = std::net::TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        let own = Url::parse(&format!("http://{}/", socket.local_addr()?)).map_err(std::io::Error::other)?;
        Ok(Self { socket, base: base.unwrap_or(own), awaited: Mutex::default() })
    }

    /// A new URL that no one can guess, and what first arrives there.
    pub(crate) fn expect(&self) -> (Url, oneshot::Receiver<Notification>) {
        let (id, mut url, (sender, receiver)) = (new_id(), self.base.clone(), oneshot::channel());
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().push(&id);
        self.awaited.lock().expect("no holder panics").insert(id, sender);
        (url, receiver)
    }

    /// Until it is dropped.
    pub(crate) async fn serve(self: Arc<Self>) -> std::io::Result<!> {
        let (socket, mut connections) = (TcpListener::from_std(self.socket.try_clone()?)?, JoinSet::new());
        loop {
            if connections.len() >= CONNECTIONS {
                connections.join_next().await;
            }
            let Ok((stream, _)) = socket.accept().await else { continue };
            let listener = self.clone();
            let service = hyper::service::service_fn(move |request| listener.clone().receive(request));
            let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            connections.spawn(tokio::time::timeout(CONNECTION_TIME, connection));
        }
    }

    async fn receive(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Empty<Bytes>>, !> {
        let (head, body) = request.into_parts();
        let id = head.uri.path().rsplit('/').next().filter(|_| head.method == http::Method::POST).unwrap_or_default();
        let sender = self.awaited.lock().expect("no holder panics").remove(id);
        if let Some(sender) = sender {
            let authorization =
                head.headers.get("authorization").and_then(|value| value.to_str().ok()).map(str::to_owned);
            let body = Limited::new(body, BODY_BYTES).collect().await.ok().map(|body| body.to_bytes());
            let _ = sender.send(Notification { authorization, body });
        }
        let mut response = Response::new(Empty::new());
        *response.status_mut() = StatusCode::NO_CONTENT;
        Ok(response)
    }
}
