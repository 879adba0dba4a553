//! Listening, and stopping cleanly.

use crate::flags::Secret;
use anyhow::{Context, Result, anyhow, ensure};
use axum::{Router, http::HeaderName};
use shapes_index::store::Reader;
use shapes_web::{Policy, RateLimit};
use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    num::NonZeroU32,
    time::Duration,
};
use tokio::{runtime::Runtime, sync::watch, task::JoinHandle};

/// How long requests in progress may take once we are stopping.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Args)]
pub(crate) struct Host {
    /// The address to listen on; alone, the flag means every interface
    #[arg(long, env = "SHAPES_HOST", default_value = "127.0.0.1", num_args = 0..=1, default_missing_value = "0.0.0.0")]
    host: String,
}

impl Host {
    /// `flag` names the port's flag, for the error.
    pub(crate) fn bind(&self, port: u16, flag: &str) -> Result<TcpListener> {
        let host = self.host.trim().trim_matches(['[', ']']);
        TcpListener::bind((host, port)).map_err(|error| match error.kind() {
            io::ErrorKind::AddrInUse => anyhow!("port {port} is in use; stop what is using it, or give another {flag}"),
            _ => anyhow!("cannot listen on {host}, port {port}: {error}; check --host and {flag}"),
        })
    }
}

/// A URL that reaches the listener from this machine.
pub(crate) fn url(listener: &TcpListener) -> Result<String> {
    let address = listener.local_addr()?;
    let reachable =
        if address.ip().is_unspecified() { SocketAddr::from((Ipv4Addr::LOCALHOST, address.port())) } else { address };
    Ok(format!("http://{reachable}"))
}

#[derive(Debug, clap::Args)]
pub(crate) struct Web {
    /// The port for GraphQL; 0 takes any free one
    #[arg(long, env = "SHAPES_PORT", default_value_t = 42069, value_parser = crate::flags::number::<u16>)]
    pub(crate) port: u16,

    /// The chain's name in `_meta.status` and /status
    #[arg(long, env = "SHAPES_CHAIN_NAME", default_value = "chain", value_name = "NAME")]
    chain_name: String,

    /// Require `Authorization: Bearer TOKEN` on all but /health and /ready
    #[arg(long, env = "SHAPES_BEARER_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    bearer_token: Option<Secret>,

    /// Allow each client this many requests a second, and ten times as many at once; 0 means no limit
    #[arg(long, env = "SHAPES_RATE_LIMIT", default_value_t = 0, value_name = "N")]
    #[arg(value_parser = crate::flags::number::<u32>)]
    rate_limit: u32,

    /// The header in which your proxy gives the client's address for --rate-limit, such as X-Forwarded-For
    #[arg(long, env = "SHAPES_CLIENT_IP_HEADER", value_parser = header_name, value_name = "NAME")]
    client_ip_header: Option<HeaderName>,
}

fn header_name(text: &str) -> Result<HeaderName, &'static str> {
    text.trim().trim_end_matches(':').parse().map_err(|_| "give a header's name, such as X-Forwarded-For")
}

impl Web {
    pub(crate) fn policy(&self) -> Policy {
        let header = self.client_ip_header.clone();
        Policy::public(NonZeroU32::new(self.rate_limit).map(|per_second| RateLimit { per_second, header }))
    }

    pub(crate) fn options(&self, reader: Reader) -> Result<shapes_web::Options> {
        let bearer_token = self.bearer_token.clone().map(|token| token.0);
        ensure!(
            bearer_token.as_deref() != Some(""),
            "the bearer token is empty; give one, or leave --bearer-token out"
        );
        let chain_name = self.chain_name.clone();
        Ok(shapes_web::Options { reader, chain_name, bearer_token, indexer: None, local_node: None })
    }
}

/// The runtime of a command that serves. Dropping it stops the servers.
pub(crate) struct Service {
    /// Taken only when dropped.
    runtime: Option<Runtime>,
    stop: watch::Sender<bool>,
    servers: Vec<JoinHandle<()>>,
}

impl Service {
    pub(crate) fn start() -> Result<Self> {
        let runtime = Runtime::new().context("cannot start threads")?;
        let stop = watch::Sender::new(false);
        let mut signals = runtime.block_on(async { Signals::new() })?;
        let stopper = stop.clone();
        runtime.spawn(async move {
            signals.next().await;
            tracing::info!("stopping");
            stopper.send_replace(true);
            // A second signal ends the process at once. Nothing stored depends on a clean stop.
            signals.next().await;
            std::process::exit(130);
        });
        Ok(Self { runtime: Some(runtime), stop, servers: Vec::new() })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("the runtime is present until dropped")
    }

    pub(crate) fn stop_signal(&self) -> watch::Receiver<bool> {
        self.stop.subscribe()
    }

    pub(crate) fn serve(
        &mut self,
        listener: TcpListener,
        policy: Policy,
        router: impl FnOnce() -> Router,
    ) -> Result<()> {
        self.serve_after(listener, policy, router, async {})
    }

    /// Connections wait until `opening` is done.
    pub(crate) fn serve_after(
        &mut self,
        listener: TcpListener,
        policy: Policy,
        router: impl FnOnce() -> Router,
        opening: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        let runtime = self.runtime().handle().clone();
        let _context = runtime.enter();
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let server = shapes_web::serve(listener, router(), policy, self.stop_signal());
        self.servers.push(runtime.spawn(async {
            opening.await;
            server.await;
        }));
        Ok(())
    }

    pub(crate) fn wait_for_stop(&self) {
        drop(self.runtime().block_on(self.stop_signal().wait_for(|stop| *stop)));
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        let Some(runtime) = self.runtime.take() else { return };
        let servers = async {
            for server in &mut self.servers {
                drop(server.await);
            }
        };
        drop(runtime.block_on(async { tokio::time::timeout(GRACE, servers).await }));
        runtime.shutdown_timeout(Duration::from_millis(500));
    }
}

/// Ctrl-C, and SIGTERM where there is one.
struct Signals {
    #[cfg(unix)]
    kinds: [tokio::signal::unix::Signal; 2],
}

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { kinds: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    #[cfg(unix)]
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.kinds;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    #[cfg(not(unix))]
    fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    #[cfg(not(unix))]
    async fn next(&mut self) {
        drop(tokio::signal::ctrl_c().await);
    }
}
