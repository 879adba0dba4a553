//! A real PostgreSQL server of the test's own, with TLS, a password, and a collation that does not sort by bytes.

use crate::{ReservedPort, eventually};
use postgres::{Client, Config, NoTls};
use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

/// A server that is stopped when this is dropped.
pub struct Postgres {
    directory: TempDir,
    port: ReservedPort,
}

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

impl Postgres {
    /// The password in [`Self::url`].
    pub const PASSWORD: &str = "s3cret-word";

    /// Makes an empty cluster, and starts its server.
    pub fn start() -> Self {
        let directory = TempDir::new().unwrap();
        if directory.path().metadata().unwrap().uid() == 0 {
            chown(directory.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Self { directory, port: ReservedPort::take() };
        fs::write(server.directory.path().join("password"), Self::PASSWORD).unwrap();
        let locale = "--encoding=UTF8 --locale=C --locale-provider=icu --icu-locale=en-u-kn";
        server.run("initdb", &format!("-D data -U shapes --pwfile=password -A scram-sha-256 --no-sync {locale}"));
        let certificate = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/server.key";
        server.run("openssl", &format!("req -x509 {key} -out data/server.crt {certificate}"));
        let settings = format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nunix_socket_permissions = 0700\nssl = on\n",
            server.port.number(),
            server.directory.path().display()
        );
        fs::write(server.directory.path().join("data/postgresql.auto.conf"), settings).unwrap();
        let access = "hostssl all all 127.0.0.1/32 scram-sha-256\nlocal all all trust\n";
        fs::write(server.directory.path().join("data/pg_hba.conf"), access).unwrap();
        server.resume();
        server
    }

    /// Where one of PostgreSQL's programs is. Debian keeps them off the path.
    pub fn program(name: &str) -> PathBuf {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let paths = versions.map(|version| version.path().join("bin").join(name));
        paths.filter(|path| path.exists()).max().unwrap_or(name.into())
    }

    /// A program that runs as the server's user, in its [directory](Self::directory).
    pub fn command(&self, name: &str, arguments: &str) -> Command {
        let owner = self.directory.path().metadata().unwrap();
        let mut command = Command::new(Self::program(name));
        command.args(arguments.split(' ')).current_dir(self.directory.path()).uid(owner.uid()).gid(owner.gid());
        command
    }

    fn run(&self, name: &str, arguments: &str) {
        run(&mut self.command(name, arguments));
    }

    /// The value of `--database`.
    pub fn url(&self) -> String {
        format!("postgres://shapes:{}@localhost:{}/postgres", Self::PASSWORD, self.port.number())
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// The directory of its Unix socket, with the cluster in `data`.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// What it has logged so far.
    pub fn log(&self) -> String {
        fs::read_to_string(self.directory().join("log")).unwrap()
    }

    /// Changes settings and reads `pg_hba.conf` again, for all sessions that start afterwards.
    pub fn configure(&self, settings: &[(&str, &str)]) {
        let mut client = self.connect();
        for (name, value) in settings {
            client.batch_execute(&format!("ALTER SYSTEM SET {name} = '{value}'")).unwrap();
        }
        let loaded_at =
            || self.connect().query_one("SELECT pg_conf_load_time()::text", &[]).unwrap().get::<_, String>(0);
        let before = loaded_at();
        client.batch_execute("SELECT pg_reload_conf()").unwrap();
        eventually("the settings are loaded", || (loaded_at() != before).then_some(()));
    }

    /// Starts the server again in recovery, where it takes only reads.
    pub fn become_hot_standby(&self) {
        self.run("pg_ctl", "stop -D data -m fast");
        self.run("touch", "data/standby.signal");
        self.resume();
        assert!(self.connect().query_one("SELECT pg_is_in_recovery()", &[]).unwrap().get::<_, bool>(0));
    }

    /// The test's own connection. It uses the server's Unix socket, since TCP needs TLS.
    pub fn connect(&self) -> Client {
        let mut config = Config::new();
        config.host_path(self.directory.path()).port(self.port.number()).user("shapes").dbname("postgres");
        config.connect(NoTls).unwrap()
    }

    /// Runs a dump through psql, as an operator would.
    pub fn restore(&self, dump: &Path) {
        let flags = format!("--no-psqlrc -v ON_ERROR_STOP=1 -U shapes -d postgres -p {} -h", self.port.number());
        run(self.command("psql", &flags).arg(self.directory.path()).stdin(fs::File::open(dump).unwrap()));
    }

    /// The server's self-signed certificate.
    pub fn certificate(&self) -> PathBuf {
        self.directory.path().join("data/server.crt")
    }

    /// Stops the server without a clean shutdown.
    pub fn crash(&self) {
        self.run("pg_ctl", "stop -D data -m immediate");
    }

    /// Starts the server again, on the same port.
    pub fn resume(&self) {
        self.run("pg_ctl", "start -D data -l log");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.command("pg_ctl", "stop -D data -m immediate").output());
    }
}
