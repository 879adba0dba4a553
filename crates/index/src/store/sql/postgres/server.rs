//! A connection string, and connecting by it.

use super::{Postgres, client::Client, tls};
use crate::{
    Error, Result,
    store::sql::{Connection, Role},
};
use postgres_openssl::MakeTlsConnector;
use shapes_rpc::{excerpt, with_causes};
use std::{fmt, time::Duration};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};

/// How to reach a server.
#[derive(Clone)]
pub(crate) struct Server {
    config: Config,
    tls: MakeTlsConnector,
}

impl Server {
    /// Reads what follows `postgres://`.
    pub(in crate::store) fn parse(rest: &str) -> Result<Self> {
        // The driver knows neither libpq's verifying modes nor its root certificate, so we take those out.
        let (base, query) = rest.rsplit_once('?').filter(|(_, query)| !query.contains('@')).unwrap_or((rest, ""));
        let mut mode = "prefer";
        let mut roots = None;
        let mut kept = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", path)) => {
                    roots = Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy())
                }
                _ => kept.push(pair),
            }
        }
        let mut config: Config = format!("postgres://{base}?{}", kept.join("&"))
            .parse()
            .map_err(|_| Error::database_setup("the postgres:// URL is malformed or has an unknown parameter"))?;
        let (ssl, check) = match mode {
            "disable" => (SslMode::Disable, tls::Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, tls::Check::Nothing),
            "require" if roots.is_none() => (SslMode::Require, tls::Check::Nothing),
            "require" | "verify-ca" => (SslMode::Require, tls::Check::Issuer),
            "verify-full" => (SslMode::Require, tls::Check::IssuerAndName),
            _ => {
                return Err(Error::database_setup(
                    "sslmode must be disable, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        config.ssl_mode(ssl).keepalives_idle(Duration::from_secs(10)).keepalives_interval(Duration::from_secs(5));
        config.tcp_user_timeout(Duration::from_secs(60));
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        if config.get_application_name().is_none() {
            config.application_name("shapes");
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        Ok(Self { config, tls: tls::connector(check, roots.as_deref())? })
    }

    pub(in crate::store) fn connect(&self, role: Role) -> Result<Postgres> {
        let client = Client::connect(self.config.connect(self.tls.clone()))?.map_err(|error| {
            let message = format!("cannot connect to {self}: {}", with_causes(&error));
            let class = error.code().map(|state| &state.code()[..2]);
            // Classes 28 and 3D: the role, its password or the database is wrong.
            let is_final = matches!(class, Some("28" | "3D"))
                || ["certificate", "does not support TLS", "invalid configuration"].iter().any(|s| message.contains(s));
            if is_final { Error::database_setup(message) } else { Error::Database(message) }
        })?;
        let mut connection = Postgres::new(client);
        connection.script(match role {
            Role::Reader => "SET jit = off",
            // The server must notice a vanished writer, or its lock would keep the standby out.
            Role::Writer => {
                "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
                 SET statement_timeout = 0"
            }
        })?;
        Ok(connection)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.as_str(),
            _ => "",
        };
        // A password with a bare `@` or `/` spills into the host and the name.
        let shown = |part: &str| if part.contains('@') { "…".into() } else { excerpt(part, 80) };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        write!(f, "postgres://{}:{port}/{}", shown(host), shown(self.config.get_dbname().unwrap_or_default()))
    }
}
