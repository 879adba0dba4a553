//! A real PostgreSQL server of the test's own, with TLS, a password, and a collation that does not sort by bytes.

use super::Run;
use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};
use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub(crate) struct Postgres {
    directory: TempDir,
    port: u16,
}

/// Debian keeps the server's programs off the path.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    versions
        .map(|version| version.path().join("bin").join(name))
        .filter(|path| path.exists())
        .max()
        .unwrap_or(name.into())
}

impl Postgres {
    pub(crate) const PASSWORD: &str = "s3cret-word";

    pub(crate) fn start() -> Self {
        let directory = TempDir::new().unwrap();
        if directory.path().metadata().unwrap().uid() == 0 {
            chown(directory.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Self { directory, port: TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port() };
        fs::write(server.directory.path().join("password"), Self::PASSWORD).unwrap();
        let locale = "--encoding=UTF8 --locale=C --locale-provider=icu --icu-locale=en-u-kn";
        server.run("initdb", &format!("-D data -U shapes --pwfile=password -A scram-sha-256 --no-sync {locale}"));
        let certificate = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/server.key";
        server.run("openssl", &format!("req -x509 {key} -out data/server.crt {certificate}"));
        let settings =
            format!("port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on\n", server.port);
        fs::write(server.directory.path().join("data/postgresql.auto.conf"), settings).unwrap();
        fs::write(server.directory.path().join("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n")
            .unwrap();
        server.resume();
        server
    }

    fn command(&self, name: &str, arguments: &str) -> Command {
        let (mut command, owner) = (Command::new(program(name)), self.directory.path().metadata().unwrap());
        command.args(arguments.split(' ')).current_dir(self.directory.path()).uid(owner.uid()).gid(owner.gid());
        command
    }

    fn run(&self, name: &str, arguments: &str) {
        self.command(name, arguments).succeeds();
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://shapes:{}@localhost:{}/postgres", Self::PASSWORD, self.port)
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.directory.path().join("data/server.crt")
    }

    pub(crate) fn crash(&self) {
        self.run("pg_ctl", "stop -D data -m immediate");
    }

    pub(crate) fn resume(&self) {
        self.run("pg_ctl", "start -D data -l log");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.command("pg_ctl", "stop -D data -m immediate").output());
    }
}
