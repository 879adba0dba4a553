use super::{Connection, Dialect, Encode, Role, tls, too_slow};
use crate::{
    Error, Result,
    store::{Column, Columns, Kind, Table, Value, meta, names, table::each},
};
use postgres::{
    Client, Config, SimpleQueryMessage,
    binary_copy::BinaryCopyInWriter,
    config::{Host, SslMode},
    error::SqlState,
    types::{FromSql, IsNull, ToSql, Type, private::BytesMut, to_sql_checked},
};
use shapes_rpc::{excerpt, with_causes};
use std::{
    fmt,
    time::{Duration, Instant},
};
use tokio_postgres_rustls::MakeRustlsConnect;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// "shap": the first half of the writer's advisory lock. The second is the schema, so one database can hold many.
const LOCK_SPACE: i32 = 0x7368_6170;
const ROWS_PER_UPDATE: usize = 10_000;

/// How to reach a server.
#[derive(Clone)]
pub(crate) struct Server {
    config: Config,
    tls: MakeRustlsConnect,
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
        config.notice_callback(drop);
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::config(check, roots.as_deref())?) })
    }

    pub(in crate::store) fn connect(&self, role: Role) -> Result<Postgres> {
        let client = self.config.connect(self.tls.clone()).map_err(|error| {
            let message = format!("cannot connect to {self}: {}", with_causes(&error));
            let class = error.code().map(|state| &state.code()[..2]);
            // Classes 28 and 3D: the role, its password or the database is wrong.
            let is_final = matches!(class, Some("28" | "3D"))
                || ["certificate", "does not support TLS", "invalid configuration"].iter().any(|s| message.contains(s));
            if is_final { Error::database_setup(message) } else { Error::Database(message) }
        })?;
        let mut connection = Postgres { client: Some(client), deadline: None };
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

pub(crate) struct Postgres {
    /// Taken only when dropped.
    client: Option<Client>,
    deadline: Option<Instant>,
}

impl Postgres {
    fn client(&mut self) -> &mut Client {
        self.client.as_mut().expect("the client is present until dropped")
    }

    /// Updates many rows in one round trip, by sending each column as an array. `values` holds row after row.
    fn update_from_arrays(&mut self, table: &Table, columns: &[&Column], values: &[Value]) -> Result<()> {
        let width = columns.len();
        let arrays: Vec<Vec<&Value>> =
            (0..width).map(|place| values[place..].iter().step_by(width).collect()).collect();
        let parameters: Vec<(&(dyn ToSql + Sync), Type)> =
            arrays.iter().zip(columns).map(|(array, column)| (array as _, array_type(column))).collect();
        let placeholders: Vec<String> = (1..=width).map(|number| format!("${number}")).collect();
        let assignments: Vec<String> =
            columns[1..].iter().map(|column| format!("{0} = changed.{0}", column.name)).collect();
        let sql = format!(
            "UPDATE {table} SET {} FROM unnest({}) AS changed ({}) WHERE {table}.{key} = changed.{key}",
            assignments.join(", "),
            placeholders.join(", "),
            names(columns.iter().copied()),
            table = table.name,
            key = columns[0].name,
        );
        self.client().execute_typed(&sql, &parameters)?;
        Ok(())
    }
}

fn column_type(column: &Column) -> Type {
    match column.kind {
        Kind::Text => Type::TEXT,
        Kind::Hex | Kind::Ids | Kind::Word => Type::BYTEA,
        Kind::Int | Kind::BigInt | Kind::Wei | Kind::Boolean => Type::INT8,
    }
}

fn array_type(column: &Column) -> Type {
    match column_type(column) {
        Type::TEXT => Type::TEXT_ARRAY,
        Type::BYTEA => Type::BYTEA_ARRAY,
        _ => Type::INT8_ARRAY,
    }
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(too_slow());
        }
        let typed = parameters.iter().map(|value| {
            let kind = match value {
                Value::Null | Value::Int(_) => Type::INT8,
                Value::Text(_) => Type::TEXT,
                Value::Bytes(_) => Type::BYTEA,
            };
            (value as &(dyn ToSql + Sync), kind)
        });
        let rows = self.client().query_typed(&sql.replace('?', "$"), &typed.collect::<Vec<_>>())?;
        rows.iter().map(|row| (0..row.len()).map(|index| Ok(row.try_get(index)?)).collect()).collect()
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client().batch_execute(sql)?)
    }

    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let types: Vec<Type> = each(table.columns).map(column_type).collect();
        let sql = format!("COPY {} ({}) FROM STDIN BINARY", table.name, names(each(table.columns)));
        let mut writer = BinaryCopyInWriter::new(self.client().copy_in(&sql)?, &types);
        let mut row = Vec::new();
        for index in 0..count {
            encode(index, &mut row);
            writer.write_raw(row.drain(..))?;
        }
        writer.finish()?;
        Ok(())
    }

    fn update(&mut self, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()> {
        let columns: Vec<&Column> = each(columns).collect();
        for first in (0..count).step_by(ROWS_PER_UPDATE) {
            let mut values = Vec::new();
            for index in first..count.min(first + ROWS_PER_UPDATE) {
                encode(index, &mut values);
            }
            self.update_from_arrays(table, &columns, &values)?;
        }
        Ok(())
    }

    fn build_indexes(&mut self, tables: &[&Table]) -> Result<()> {
        let statements: String = tables.iter().map(|table| table.create_indexes(Dialect::Postgres)).collect();
        let names: Vec<&str> = tables.iter().map(|table| table.name).collect();
        self.script(&format!("BEGIN; {statements} COMMIT; ANALYZE {}", names.join(", ")))
    }

    fn table_names(&mut self) -> Result<Vec<String>> {
        let rows = self.query("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()", &[])?;
        rows.iter().map(|row| row[0].read()).collect()
    }

    fn try_lock(&mut self) -> Result<bool> {
        let sql =
            format!("SELECT pg_try_advisory_lock({LOCK_SPACE}, hashtext(coalesce(current_schema(), '')))::int::bigint");
        Ok(self.query(&sql, &[])? == [[Value::Int(1)]])
    }

    fn begin_snapshot(&mut self, deadline: Option<Instant>, first_query: &str) -> Result<Option<Value>> {
        self.deadline = deadline;
        let limit =
            deadline.map_or(0, |deadline| deadline.saturating_duration_since(Instant::now()).as_millis().max(1));
        // The snapshot is taken by the first query, so the lock before it waits out a migration that is under way.
        let messages = self.client().simple_query(&format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {limit};
             LOCK TABLE {} IN ACCESS SHARE MODE; {first_query}",
            meta::TABLE.name
        ))?;
        Ok(messages.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(|text| Value::Text(text.into())),
            _ => None,
        }))
    }

    fn begin_migration(&mut self) -> Result<()> {
        // A snapshot does not hide changes to tables, and a rewritten table looks empty to it. So none may be open.
        // New readers queue behind a waiting lock, so it waits only briefly, and the writer then tries again.
        self.script(&format!(
            "BEGIN; SET LOCAL lock_timeout = '1s'; LOCK TABLE {} IN ACCESS EXCLUSIVE MODE",
            meta::TABLE.name
        ))
    }
}

impl Drop for Postgres {
    /// Closing blocks on the driver's own runtime, which is not allowed inside an async task.
    fn drop(&mut self) {
        let client = self.client.take();
        let _ = std::thread::Builder::new().spawn(move || drop(client));
    }
}

impl ToSql for Value {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, BoxedError> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql(kind, out),
            Self::Text(text) => text.to_sql(kind, out),
            Self::Bytes(bytes) => bytes.to_sql(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, BoxedError> {
        Ok(match *kind {
            Type::INT8 => Self::Int(i64::from_sql(kind, raw)?),
            Type::BYTEA => Self::Bytes(raw.to_vec()),
            _ => Self::Text(String::from_sql(kind, raw)?),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, BoxedError> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        matches!(*kind, Type::INT8 | Type::BYTEA | Type::TEXT)
    }
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::QUERY_CANCELED) if with_causes(&error).contains("timeout") => too_slow(),
            Some(&SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            Some(&SqlState::INSUFFICIENT_PRIVILEGE | &SqlState::INVALID_SCHEMA_NAME) => {
                Self::database_setup(format!("{}; the role needs a schema that it may use", with_causes(&error)))
            }
            _ => Self::Database(with_causes(&error)),
        }
    }
}
