//! One host of a connection string, and the attempts that `sslmode` allows on it.

use super::{
    handshake::{Handshake, HandshakeError},
    tls::{Mode, Tls},
};
use postgres_openssl::TlsStream;
use shapes_rpc::with_causes;
use std::{error::Error as _, sync::Arc, time::Duration};
use tokio_postgres::{
    Client, Config, Connection, Socket,
    config::{Host, SslMode},
};

/// For all that it takes to open a session, unless `connect_timeout` says otherwise.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) type Connected = (Client, Connection<Socket, TlsStream<Socket>>);

pub(super) struct Endpoint {
    /// It has one host.
    pub(super) config: Config,
    pub(super) tls: Arc<Tls>,
    /// `None` if only an address was given.
    pub(super) host: Option<String>,
}

/// Why there is no connection.
pub(super) struct ConnectFailure {
    pub(super) cause: String,
    /// Trying again will not help.
    pub(super) is_final: bool,
    /// The server itself turned us away, so it is alive.
    pub(super) is_answer: bool,
}

impl Endpoint {
    pub(super) fn handshake(&self) -> Handshake {
        Handshake::new(Arc::clone(&self.tls), self.host.clone())
    }

    pub(super) async fn connect(&self) -> Result<Connected, ConnectFailure> {
        let limit = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        tokio::time::timeout(limit, self.negotiate()).await.unwrap_or_else(|_| {
            let cause = format!("it gave no answer in {} s", limit.as_secs());
            Err(ConnectFailure { cause, is_final: false, is_answer: false })
        })
    }

    async fn negotiate(&self) -> Result<Connected, ConnectFailure> {
        // A Unix socket has no TLS, whatever the mode.
        let mode = if matches!(self.config.get_hosts(), [Host::Tcp(_)]) { self.tls.mode } else { Mode::Disable };
        let first_choice = match mode {
            Mode::Disable | Mode::Allow => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
        };
        let handshake = self.handshake();
        let error = match self.config.clone().ssl_mode(first_choice).connect(handshake.clone()).await {
            Ok(connected) => return Ok(connected),
            Err(error) => error,
        };
        let is_denied = class(&error) == Some("28");
        let (second_choice, manner) = match mode {
            Mode::Allow if is_denied => (SslMode::Require, "with"),
            Mode::Prefer if handshake.has_begun() && (is_denied || handshake_error(&error).is_some()) => {
                (SslMode::Disable, "without")
            }
            _ => return Err(ConnectFailure::of(&error)),
        };
        let outcome = self.config.clone().ssl_mode(second_choice).connect(handshake).await;
        outcome.map_err(|later| ConnectFailure::of(&error).and(&format!("{manner} TLS"), ConnectFailure::of(&later)))
    }
}

impl ConnectFailure {
    fn of(error: &tokio_postgres::Error) -> Self {
        let cause = with_causes(error);
        // The driver has no type for these, and neither has OpenSSL for a server that rejects our certificate.
        let final_words =
            ["certificate", "unknown ca", "not support TLS", "invalid configuration", "authentication error"];
        // Classes 28 and 3D: the role, its password or the database is wrong.
        let is_final = matches!(class(error), Some("28" | "3D"))
            || matches!(handshake_error(error), Some(HandshakeError::Refused(_)))
            || final_words.iter().any(|words| cause.contains(words));
        let advice = if cause.ends_with("password missing") { "; give it in the URL or in PGPASSWORD" } else { "" };
        Self { cause: cause + advice, is_final, is_answer: is_final || error.code().is_some() }
    }

    /// This failure, and that of a later try which was made in another way.
    pub(super) fn and(self, way: &str, later: Self) -> Self {
        Self {
            cause: format!("{}; and {way}: {}", self.cause, later.cause),
            is_final: self.is_final && later.is_final,
            is_answer: self.is_answer || later.is_answer,
        }
    }
}

/// The class of an error that the server sent.
fn class(error: &tokio_postgres::Error) -> Option<&str> {
    error.code()?.code().get(..2)
}

fn handshake_error(error: &tokio_postgres::Error) -> Option<&HandshakeError> {
    error.source()?.downcast_ref()
}
