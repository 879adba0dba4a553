//! The parameters of a connection, gathered as libpq gathers them: from the URL, and then from the environment.

use crate::{Error, Result};
use std::{collections::BTreeMap, env, fmt};

/// Each parameter that a variable can give.
const VARIABLES: [(&str, &str); 29] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
    ("options", "PGOPTIONS"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// Whoever understands a parameter takes it out, so that what is left over can be refused.
#[derive(Default)]
pub(super) struct Parameters(BTreeMap<String, Parameter>);

/// It displays as the name under which it was given, and never with its value.
pub(super) struct Parameter {
    name: String,
    pub(super) value: String,
}

impl Parameters {
    /// `rest` is what follows `postgres://`.
    pub(super) fn gather(rest: &str) -> Result<Self> {
        let mut parameters = Self::default();
        parameters.read_url(rest)?;
        for (key, variable) in VARIABLES {
            // An empty variable is how a compose file or a unit leaves one out.
            let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) else { continue };
            let value = value.into_string().map_err(|_| Error::database_setup(format!("{variable} is not UTF-8")))?;
            parameters.0.entry(key.into()).or_insert(Parameter { name: variable.into(), value });
        }
        if let Some(Parameter { name, .. }) = parameters.take("requiressl").filter(|it| it.value.starts_with('1')) {
            parameters.0.entry("sslmode".into()).or_insert(Parameter { name, value: "require".into() });
        }
        Ok(parameters)
    }

    fn read_url(&mut self, rest: &str) -> Result<()> {
        // An `@` ends the credentials, unless it lies in a parameter's value.
        let is_in_query =
            |before: &str| before.split_once('?').is_some_and(|(a, b)| a.contains('/') && b.contains('='));
        let (credentials, rest) = rest.split_once('@').filter(|(before, _)| !is_in_query(before)).unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        // A password may have a bare `/`, unless libpq would take it for a port and a database, and so go elsewhere.
        let is_port = |text: &str| text.parse::<u16>().is_ok();
        if user.contains('/') || password.split_once('/').is_some_and(|(start, _)| is_port(start)) {
            return Err(malformed());
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (addresses, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<&str>, Vec<&str>) = addresses.split(',').map(split_address).unzip();
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        let parts = [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)];
        for (key, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.set(key, decode(value)?);
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').ok_or_else(malformed)?;
            let (key, value) = (decode(key)?, decode(value)?);
            match (key.as_str(), value.as_str()) {
                ("ssl", "true") => self.set("sslmode", "require".into()),
                ("requiressl", _) => {
                    self.set("sslmode", if value.starts_with('1') { "require" } else { "prefer" }.into())
                }
                // Errors quote a key, and anything but a plain name may be a piece of a password.
                _ if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)) => {
                    return Err(malformed());
                }
                _ => self.set(&key, value),
            }
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: String) {
        self.0.insert(key.into(), Parameter { name: key.into(), value });
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Parameter> {
        self.0.remove(key)
    }

    /// A parameter whose empty value means its default.
    pub(super) fn take_text(&mut self, key: &str) -> Option<String> {
        self.take(key).map(|parameter| parameter.value).filter(|value| !value.is_empty())
    }

    /// A parameter that must have one of these values. As in libpq, only those with capitals match in any case.
    pub(super) fn take_choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(parameter) = self.take(key) else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| {
            *name == parameter.value
                || (name.contains(char::is_uppercase) && name.eq_ignore_ascii_case(&parameter.value))
        });
        chosen.map(|(_, choice)| Some(*choice)).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            Error::database_setup(format!("this value of {parameter} is not supported; give {}", names.join(" or ")))
        })
    }

    /// Fails if a parameter has not been taken.
    pub(super) fn refuse_the_rest(self) -> Result<()> {
        match self.0.values().next() {
            Some(unknown) => {
                Err(Error::database_setup(format!("the PostgreSQL setting {unknown} is not supported; leave it out")))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shapes_rpc::excerpt(&self.name, 40))
    }
}

/// A host and its port, of which either may be empty.
fn split_address(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|address| address.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => address.split_once(':').unwrap_or((address, "")),
    }
}

fn decode(text: &str) -> Result<String> {
    let text = percent_encoding::percent_decode_str(text).decode_utf8().ok();
    text.filter(|text| !text.contains('\0')).map(Into::into).ok_or_else(malformed)
}

pub(super) fn malformed() -> Error {
    Error::database_setup("the postgres:// URL is malformed; percent-encode any sign in its password or its parameters")
}
