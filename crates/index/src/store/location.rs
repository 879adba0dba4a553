use super::{
    Deadline,
    sql::{Connection, Role, postgres, sqlite},
};
use crate::{Error, Refusal, Result};
use std::{
    fmt,
    fs::{self, File, TryLockError},
    path::PathBuf,
    sync::Arc,
};

/// Where an index is kept. It displays without credentials.
#[derive(Clone)]
pub struct Location {
    place: Place,
    /// For a sync: when all of its connections give up.
    stop: Option<Deadline>,
}

#[derive(Clone)]
enum Place {
    File(PathBuf),
    Server(Arc<postgres::Server>),
}

impl Location {
    /// Reads a `postgres://` URL or a file's path.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        // Taken for a path, it would put its password in the log.
        let is_mistyped =
            text.contains("password=") || (text.to_ascii_lowercase().starts_with("postgres") && text.contains(':'));
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => {
                Ok(Self { place: Place::Server(Arc::new(postgres::Server::parse(rest)?)), stop: None })
            }
            "" if is_mistyped => Err(Error::database_setup("give PostgreSQL as a postgres:// URL")),
            "" | "sqlite" if !rest.is_empty() && rest != ":memory:" => Ok(Self::file(rest.into())),
            _ => Err(Error::database_setup("the database must be a file's path or a postgres:// URL")),
        }
    }

    /// A SQLite file.
    pub fn file(path: PathBuf) -> Self {
        Self { place: Place::File(path), stop: None }
    }

    /// The same place for a sync, whose connections end their work at `stop`, and wait for no lock for long.
    pub(crate) fn for_sync(self, stop: Deadline) -> Self {
        Self { stop: Some(stop), ..self }
    }

    pub(crate) fn connect(&self, role: Role) -> Result<Box<dyn Connection>> {
        self.connect_until(role, &self.stop.clone().unwrap_or_else(Deadline::never))
    }

    pub(super) fn connect_until(&self, role: Role, deadline: &Deadline) -> Result<Box<dyn Connection>> {
        match &self.place {
            Place::File(path) if role == Role::Reader && !path.exists() => Err(Error::NoIndex(self.to_string())),
            Place::File(path) => Ok(Box::new(sqlite::Sqlite::open(path, role, deadline)?)),
            Place::Server(server) => {
                let mut connection = server.connect(role, deadline)?;
                if role == Role::Reader && self.stop.is_some() {
                    connection.limit_lock_waits()?;
                }
                Ok(Box::new(connection))
            }
        }
    }

    /// The state of its file, if it has one.
    pub(super) fn stamp(&self) -> Option<sqlite::Stamp> {
        let Place::File(path) = &self.place else { return None };
        sqlite::Stamp::of(path)
    }

    /// Keeps other writers off a file for as long as the result lives. PostgreSQL locks through its connection.
    pub(crate) fn lock_file(&self) -> Result<Option<File>> {
        let Place::File(path) = &self.place else { return Ok(None) };
        let unwritable = |error| Error::database_setup(format!("cannot write beside {self}: {error}"));
        // SQLite's own locks are lost when any descriptor of the file is closed, so ours is on a file of its own.
        let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.clone()).into_os_string();
        name.push("-lock");
        if let Some(directory) = path.parent() {
            fs::create_dir_all(directory).map_err(unwritable)?;
        }
        let file = File::options().create(true).append(true).open(name).map_err(unwritable)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Err(Refusal::SecondWriter { location: self.to_string() }.into()),
            Err(TryLockError::Error(error)) => Err(unwritable(error)),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::File(path) => path.display().fmt(f),
            Place::Server(server) => server.fmt(f),
        }
    }
}
