//! A connection string, and connecting by it.

use super::{
    Postgres,
    client::Client,
    endpoint::Endpoint,
    parameters::{Parameters, malformed},
    sessions::History,
    tls::{Mode, Tls},
};
use crate::{
    Error, Result,
    store::{Deadline, sql::Role},
};
use shapes_rpc::excerpt;
use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    path::Path,
    sync::Arc,
};
use tokio_postgres::{
    Config,
    config::{Host, LoadBalanceHosts},
};

/// The parameters that the driver reads as libpq does, each with our default.
const DRIVER_PARAMETERS: [(&str, &str); 14] = [
    ("application_name", "shapes"),
    ("channel_binding", "prefer"),
    ("connect_timeout", ""),
    ("dbname", ""),
    ("keepalives", ""),
    ("keepalives_idle", "10"),
    ("keepalives_interval", "5"),
    ("keepalives_retries", ""),
    ("load_balance_hosts", ""),
    ("options", ""),
    ("password", ""),
    ("target_session_attrs", ""),
    ("tcp_user_timeout", "60000"),
    ("user", ""),
];

/// Parameters whose feature we lack, with the values that do not ask for it.
const UNDEMANDING: [(&str, &[(&str, ())]); 4] = [
    ("client_encoding", &[("UTF8", ()), ("UTF-8", ()), ("auto", ())]),
    ("gssencmode", &[("disable", ()), ("prefer", ())]),
    ("min_protocol_version", &[("3.0", ())]),
    ("sslcompression", &[("0", ())]),
];

/// How to reach a server.
pub(crate) struct Server {
    /// There is at least one.
    endpoints: Vec<Arc<Endpoint>>,
    history: Arc<History>,
}

impl Server {
    /// Reads what follows `postgres://`, and libpq's variables for what that leaves out.
    pub(in crate::store) fn parse(rest: &str) -> Result<Self> {
        let mut parameters = Parameters::gather(rest)?;
        let tls = Arc::new(Tls::take(&mut parameters)?);
        let shared = take_driver_settings(&mut parameters, tls.mode)?;
        let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|key| {
            let list = parameters.take_text(key);
            list.iter().flat_map(|list| list.split(',')).map(String::from).collect::<Vec<_>>()
        });
        for (key, values) in UNDEMANDING {
            parameters.take_choice(key, values)?;
        }
        parameters.refuse_the_rest()?;

        let count = hosts.len().max(addresses.len()).max(1);
        let fits = |list: &[String]| list.is_empty() || list.len() == count;
        if !fits(&hosts) || !fits(&addresses) || !(fits(&ports) || ports.len() == 1) {
            return Err(Error::database_setup("host, hostaddr and port must be lists of the same length"));
        }
        let endpoints = (0..count).map(|place| {
            let entry = |list: &[String]| list.get(place).or(list.first()).filter(|it| !it.is_empty()).cloned();
            let (host, address) = (entry(&hosts), entry(&addresses));
            let mut config = shared.clone();
            if let Some(address) = &address {
                config.hostaddr(address.parse().map_err(|_| Error::database_setup("hostaddr is no IP address"))?);
            }
            config.host(address.as_deref().or(host.as_deref()).unwrap_or_else(|| socket_directory()));
            config.port(entry(&ports).map_or(Ok(5432), |port| port.trim().parse()).map_err(|_| bad_port())?);
            Ok(Arc::new(Endpoint { config, tls: Arc::clone(&tls), host }))
        });
        Ok(Self { endpoints: endpoints.collect::<Result<_>>()?, history: Arc::default() })
    }

    pub(in crate::store) fn connect(&self, role: Role, deadline: &Deadline) -> Result<Postgres> {
        let mut endpoints = self.endpoints.clone();
        if endpoints[0].config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            endpoints.sort_by_cached_key(|_| RandomState::new().hash_one(()));
        }
        let client = Client::connect(&endpoints, role, &self.history, deadline)?.map_err(|failure| {
            let message = format!("cannot connect to {self}: {}", failure.cause);
            if failure.is_final { Error::database_setup(message) } else { Error::Database(message) }
        })?;
        Ok(Postgres::new(client))
    }
}

fn take_driver_settings(parameters: &mut Parameters, mode: Mode) -> Result<Config> {
    let mut settings = String::new();
    let own_names = DRIVER_PARAMETERS.into_iter().map(|(key, default)| (key, key, default));
    for (key, driver_key, default) in own_names.chain([("keepalives_count", "keepalives_retries", "")]) {
        let given = parameters.take(key);
        let value = given.as_ref().map_or(default, |given| &given.value);
        if value.is_empty() && key != "channel_binding" {
            continue;
        }
        let setting = format!("{driver_key}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
        if let Some(given) = given.filter(|_| setting.parse::<Config>().is_err()) {
            return Err(Error::database_setup(format!("this value of {given} is not supported")));
        }
        settings += &setting;
    }
    if parameters.take_choice("sslnegotiation", &[("postgres", false), ("direct", true)])? == Some(true) {
        if mode < Mode::Require {
            return Err(Error::database_setup("sslnegotiation=direct needs sslmode=require, or a stronger mode"));
        }
        settings += "sslnegotiation=direct";
    }
    settings.parse().map_err(|_| malformed())
}

fn bad_port() -> Error {
    Error::database_setup("the port of PostgreSQL is no number; percent-encode any sign in the URL's password")
}

/// Where a server's socket is if no host is given: Linux distributions move it from PostgreSQL's own place.
fn socket_directory() -> &'static str {
    Some("/var/run/postgresql").filter(|directory| Path::new(directory).is_dir()).unwrap_or("/tmp")
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Endpoint { config, host, .. } = &*self.endpoints[0];
        let host = match config.get_hosts() {
            [Host::Tcp(address)] => host.as_ref().unwrap_or(address).as_str(),
            _ => "",
        };
        // A password with a bare `@` or `/` spills into the host and the name.
        let name = config.get_dbname().unwrap_or_default();
        if host.contains('@') || name.contains('@') {
            return f.write_str("postgres://…");
        }
        write!(f, "postgres://{}:{}/{}", excerpt(host, 80), config.get_ports()[0], excerpt(name, 80))
    }
}
