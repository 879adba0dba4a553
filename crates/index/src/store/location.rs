use super::sql::{Connection, Role, postgres, sqlite};
use crate::{Error, Refusal, Result};
use std::{
    fmt,
    fs::{self, File, TryLockError},
    path::PathBuf,
};

/// Where an index is kept. It displays without credentials.
#[derive(Clone)]
pub struct Location(Place);

#[derive(Clone)]
enum Place {
    File(PathBuf),
    Server(Box<postgres::Server>),
}

impl Location {
    /// Reads a `postgres://` URL or a file's path.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => Ok(Self(Place::Server(Box::new(postgres::Server::parse(rest)?)))),
            "" if text.contains("password=") => Err(Error::database_setup("give PostgreSQL as a postgres:// URL")),
            "" | "sqlite" if !rest.is_empty() && rest != ":memory:" => Ok(Self::file(rest.into())),
            _ => Err(Error::database_setup("the database must be a file's path or a postgres:// URL")),
        }
    }

    /// A SQLite file.
    pub fn file(path: PathBuf) -> Self {
        Self(Place::File(path))
    }

    pub(crate) fn connect(&self, role: Role) -> Result<Box<dyn Connection>> {
        match &self.0 {
            Place::File(path) if role == Role::Reader && !path.exists() => Err(Error::NoIndex(self.to_string())),
            Place::File(path) => Ok(Box::new(sqlite::Sqlite::open(path, role)?)),
            Place::Server(server) => Ok(Box::new(server.connect(role)?)),
        }
    }

    /// Keeps other writers off a file for as long as the result lives. PostgreSQL locks through its connection.
    pub(crate) fn lock_file(&self) -> Result<Option<File>> {
        let Place::File(path) = &self.0 else { return Ok(None) };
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
        match &self.0 {
            Place::File(path) => path.display().fmt(f),
            Place::Server(server) => server.fmt(f),
        }
    }
}
