//! A node that misbehaves: the dev chain, seen through a function of the test's.

use axum::{
    Router,
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use serde_json::Value as Json;
use shapes_testkit::Http;
use std::{convert::Infallible, sync::Arc};
use tokio::task::JoinHandle;

pub(crate) enum Verdict {
    /// Send the reply, as it now is.
    Pass,
    /// Send an error page with this HTTP status.
    Status(u16),
    /// Send a body that never ends.
    Endless,
    /// Keep the caller waiting for good.
    Hold,
}

pub(crate) struct Proxy {
    pub(crate) url: String,
    server: JoinHandle<()>,
}

impl Proxy {
    /// `meddle` gets each call with the node's reply to it.
    pub(crate) fn start(node: &str, meddle: impl Fn(&Json, &mut Json) -> Verdict + Send + Sync + 'static) -> Self {
        let node = node.to_string();
        let http = Http::default();
        Self::serve(move |body| relay(&node, &http, &meddle, body))
    }

    /// `answer` gets the body of each request, and may block.
    pub(crate) fn serve(answer: impl Fn(String) -> Response + Send + Sync + 'static) -> Self {
        let answer = Arc::new(answer);
        let handler = move |body: String| {
            let answer = Arc::clone(&answer);
            async move { tokio::task::spawn_blocking(move || answer(body)).await.unwrap() }
        };
        let listener = Http::runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server =
            Http::runtime().spawn(async { axum::serve(listener, Router::new().fallback(handler)).await.unwrap() });
        Self { url, server }
    }
}

fn relay(node: &str, http: &Http, meddle: &impl Fn(&Json, &mut Json) -> Verdict, body: String) -> Response {
    let request: Json = serde_json::from_str(&body).unwrap();
    let Some(mut reply) = http.send(node, &[], Some(body)).map(|reply| reply.json()) else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    let pairs: Vec<(&Json, &mut Json)> = match (&request, &mut reply) {
        (Json::Array(calls), Json::Array(replies)) => calls.iter().zip(replies).collect(),
        (call, reply) => vec![(call, reply)],
    };
    for (call, reply) in pairs {
        match meddle(call, reply) {
            Verdict::Pass => {}
            Verdict::Status(code) => return (StatusCode::from_u16(code).unwrap(), "<html>no</html>").into_response(),
            Verdict::Endless => {
                return Body::from_stream(stream::repeat(Ok::<_, Infallible>(&[b' '; 1 << 16][..]))).into_response();
            }
            Verdict::Hold => return Body::from_stream(stream::pending::<Result<String, Infallible>>()).into_response(),
        }
    }
    reply.to_string().into_response()
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}
