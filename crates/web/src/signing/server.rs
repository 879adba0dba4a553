//! A server on a thread and a runtime of its own, so that its owner can block.

use axum::Router;
use std::{
    io,
    net::TcpListener,
    thread::{self, JoinHandle},
    time::Duration,
};
use tokio::sync::watch;

/// How long the last replies get to be written.
const LAST_WRITES: Duration = Duration::from_millis(100);

/// Dropping it stops the server and frees the port.
pub(super) struct Server {
    stopping: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub(super) fn start(listener: TcpListener, router: Router) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        listener.set_nonblocking(true)?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let (stopping, signal) = watch::channel(false);
        let serve = move || runtime.block_on(serve(listener, router, signal));
        let thread = thread::Builder::new().name("signing page".into()).spawn(serve)?;
        Ok(Self { stopping, thread: Some(thread) })
    }
}

async fn serve(listener: tokio::net::TcpListener, router: Router, signal: watch::Receiver<bool>) {
    let serving = axum::serve(listener, router).with_graceful_shutdown(stopped(signal.clone()));
    let serving = tokio::spawn(serving.into_future());
    stopped(signal).await;
    tokio::time::timeout(LAST_WRITES, serving).await.ok();
}

async fn stopped(mut signal: watch::Receiver<bool>) {
    signal.wait_for(|stopping| *stopping).await.ok();
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.send_replace(true);
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
