//! Serving a router over HTTP/1.1 to clients that may be slow, silent or greedy.
//!
//! File descriptors and memory belong to the process, so all of its listeners share one [`Registry`].

mod bodies;
mod clients;
mod connection;
mod memory;
mod registry;
mod stream;

pub use clients::RateLimit;
pub(crate) use clients::{Seat, limit_rate};
pub(crate) use connection::Connection;
pub(crate) use memory::{Hold, Overdraft, WorkingRoom, try_turn};
pub(crate) use registry::{REGISTRY, Registry};

use axum::{Router, http::Request};
use bodies::{RequestBody, ResponseBody};
use clients::Clients;
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use socket2::SockRef;
use std::{convert::Infallible, future::poll_fn, io, pin::pin, sync::Arc, time::Duration};
use stream::WatchedStream;
use tokio::{net::TcpListener, sync::watch};

/// The most bytes in a request's line and headers. hyper's buffers for one connection grow no larger.
const MAX_HEAD: usize = 64 << 10;
/// Connections that the kernel keeps for us in a burst. Beyond them a client waits a second to try again.
const BACKLOG: i32 = 1_024;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(20);

/// What a listener allows its clients.
pub struct Policy {
    /// How long a connection may rest between requests.
    idle_limit: Duration,
    /// How far a client may fall behind in sending a body, or in taking an answer.
    lag_limit: Duration,
    counts_memory: bool,
    clients: Option<Arc<Clients>>,
}

impl Policy {
    /// For an index, which anyone may reach.
    pub fn public(rate_limit: Option<RateLimit>) -> Self {
        Self {
            idle_limit: Duration::from_secs(30),
            lag_limit: Duration::from_secs(20),
            counts_memory: true,
            clients: rate_limit.map(Clients::new),
        }
    }

    /// For a dev chain. Its replies may be huge, and its clients keep connections for long and stop in debuggers.
    pub fn development() -> Self {
        let patience = Duration::from_secs(600);
        Self { idle_limit: patience, lag_limit: patience, counts_memory: false, clients: None }
    }
}

/// Serves until `stop` is true, and then until the requests in progress are answered.
pub async fn serve(listener: TcpListener, router: Router, policy: Policy, mut stop: watch::Receiver<bool>) {
    // Where a socket cannot be told twice, its first backlog stays.
    drop(SockRef::from(&listener).listen(BACKLOG));
    let policy = Arc::new(policy);
    let stopping = watch::Sender::new(());
    let accepting = async {
        loop {
            match listener.accept().await {
                Ok((socket, peer)) => {
                    let stream = WatchedStream::new(socket, REGISTRY.add(peer.ip(), Arc::clone(&policy)));
                    tokio::spawn(serve_connection(stream, router.clone(), stopping.subscribe()));
                    REGISTRY.keep_within_cap().await;
                }
                Err(error) if is_the_clients(&error) => {}
                // Descriptors or the kernel's memory have run out below our cap.
                Err(_) => {
                    REGISTRY.shed_one();
                    tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                }
            }
        }
    };
    tokio::select! {
        () = accepting => {}
        () = REGISTRY.sweep_forever() => {}
        _ = stop.wait_for(|stop| *stop) => {}
    }
    drop(listener);
    stopping.send_replace(());
    stopping.closed().await;
}

fn is_the_clients(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionAborted, ConnectionRefused, ConnectionReset};
    matches!(error.kind(), ConnectionAborted | ConnectionRefused | ConnectionReset)
}

/// When the client hangs up, hyper drops the future of its request, and that cancels the request's work.
async fn serve_connection(stream: WatchedStream, router: Router, mut stopping: watch::Receiver<()>) {
    let connection = Arc::clone(stream.connection());
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        let connection = Arc::clone(&connection);
        request.extensions_mut().insert(Arc::clone(&connection));
        let responding = router.call(request.map(|body| RequestBody::new(body, &connection)));
        async move {
            let response = responding.await?;
            connection.answer_is_ready(response.status());
            Ok::<_, Infallible>(response.map(|body| ResponseBody::new(body, &connection)))
        }
    });
    let mut http = http1::Builder::new();
    // The registry keeps the time, at no cost to each request.
    http.header_read_timeout(None).max_header_size(MAX_HEAD).max_buf_size(MAX_HEAD);
    let mut serving = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        biased;
        _ = serving.as_mut() => return,
        () = poll_fn(|context| connection.poll_closed(context)) => return,
        _ = stopping.changed() => {}
    }
    serving.as_mut().graceful_shutdown();
    drop(serving.await);
}
