//! The TLS handshake, which the driver asks for once the server has agreed to one.

use super::{
    host_name::is_certificate_for,
    tls::{Mode, Tls, reason},
};
use futures_util::future::BoxFuture;
use openssl::{
    error::ErrorStack,
    ssl::{SslConnector, SslMethod, SslVerifyMode},
    x509::X509VerifyResult,
};
use postgres_openssl::{TlsConnector, TlsStream};
use std::{
    convert::Infallible,
    sync::{Arc, LazyLock, OnceLock},
};
use tokio_postgres::{
    Socket,
    tls::{MakeTlsConnect, TlsConnect},
};

/// All that matters is set on each connection, so one context serves them all.
static CONNECTOR: LazyLock<Result<SslConnector, ErrorStack>> =
    LazyLock::new(|| Ok(SslConnector::builder(SslMethod::tls_client())?.build()));

#[derive(Clone)]
pub(super) struct Handshake {
    tls: Arc<Tls>,
    /// `None` if only an address was given.
    host: Option<String>,
    has_begun: Arc<OnceLock<()>>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum HandshakeError {
    /// A certificate or a setting is wrong.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

impl Handshake {
    pub(super) fn new(tls: Arc<Tls>, host: Option<String>) -> Self {
        Self { tls, host, has_begun: Arc::default() }
    }

    /// Whether the server agreed to TLS.
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun.get().is_some()
    }

    /// `objection` gets what is wrong with the server's certificate.
    fn connector(&self, objection: Arc<OnceLock<String>>) -> Result<TlsConnector, String> {
        let mut ssl = CONNECTOR.clone().and_then(|connector| connector.configure()).map_err(reason)?;
        ssl.set_verify_hostname(false);
        ssl.set_use_server_name_indication(self.tls.sends_name && self.host.is_some());
        let wanted_name = match (self.tls.mode, &self.host) {
            (Mode::VerifyFull, None) => return Err("sslmode=verify-full needs a host beside hostaddr".into()),
            (Mode::VerifyFull, host) => host.clone(),
            _ => None,
        };
        if self.tls.configure(&mut ssl)? {
            ssl.set_verify_callback(SslVerifyMode::PEER, move |is_trusted, context| {
                if !is_trusted {
                    let cause = context.error();
                    objection.get_or_init(|| format!("is not trusted ({cause}); check sslrootcert"));
                    return false;
                }
                let Some(host) = wanted_name.as_ref().filter(|_| context.error_depth() == 0) else { return true };
                let is_named = context.current_cert().is_some_and(|leaf| is_certificate_for(leaf, host));
                if !is_named {
                    objection.get_or_init(|| "is for another host; connect by a name that it has".into());
                    context.set_error(X509VerifyResult::APPLICATION_VERIFICATION);
                }
                is_named
            });
        } else {
            ssl.set_verify(SslVerifyMode::NONE);
        }
        Ok(TlsConnector::new(ssl, self.host.as_deref().unwrap_or_default()))
    }
}

impl MakeTlsConnect<Socket> for Handshake {
    type Stream = TlsStream<Socket>;
    type TlsConnect = Self;
    type Error = Infallible;

    fn make_tls_connect(&mut self, _: &str) -> Result<Self, Infallible> {
        Ok(self.clone())
    }
}

impl TlsConnect<Socket> for Handshake {
    type Stream = TlsStream<Socket>;
    type Error = HandshakeError;
    type Future = BoxFuture<'static, Result<Self::Stream, HandshakeError>>;

    fn connect(self, socket: Socket) -> Self::Future {
        self.has_begun.get_or_init(|| ());
        Box::pin(async move {
            let objection = Arc::new(OnceLock::new());
            let connector = self.connector(Arc::clone(&objection)).map_err(HandshakeError::Refused)?;
            connector.connect(socket).await.map_err(|error| match objection.get() {
                Some(objection) => HandshakeError::Refused(format!("the server's certificate {objection}")),
                None => HandshakeError::Failed(error.to_string()),
            })
        })
    }
}
