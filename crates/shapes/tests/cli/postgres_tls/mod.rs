//! Connection strings mean to us what they mean to psql. `SHAPES_PSQL` names another psql than the system's.

use crate::support::{Chain, Postgres, Run, Store, shapes};
use std::{env, io::Write, path::PathBuf, process::Command};

const ACCESS: &str = "local all all trust
host all either 127.0.0.1/32 scram-sha-256
hostssl all encrypted 127.0.0.1/32 scram-sha-256
hostnossl all plain 127.0.0.1/32 scram-sha-256
host all trusted 127.0.0.1/32 trust
hostssl all certified 127.0.0.1/32 cert
";

struct Row<'a> {
    connection: &'a str,
    environment: &'a str,
    outcome: &'a str,
    cause: &'a str,
    oldest_psql: u32,
    outcome_of_psql: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let ["", connection, environment, outcome, psql, ""] = cells[..] else { return None };
        let (outcome, cause) = outcome.split_once(": ").unwrap_or((outcome, ""));
        let (version, outcome_of_psql) = psql.split_once(": ").unwrap_or((psql, outcome));
        let oldest_psql = version.parse().unwrap_or(0);
        connection.contains('@').then_some(Self {
            connection,
            environment,
            outcome,
            cause,
            oldest_psql,
            outcome_of_psql,
        })
    }

    /// Runs a command whose last argument is to be the URL, and gives its outcome and its errors.
    fn run(&self, server: &Postgres, mut command: Command, name: &str) -> (&'static str, String) {
        let (role, rest) = self.connection.split_once('@').unwrap();
        let (host, query) = rest.split_once('?').unwrap_or((rest, ""));
        let query = query.replace("SOCKETS", server.directory().to_str().unwrap());
        command.arg(format!("postgres://{role}:{}@{host}:{}/postgres?{query}", Postgres::PASSWORD, server.port()));
        command.current_dir(server.directory()).env("HOME", server.directory()).env("PGAPPNAME", name);
        command.envs(self.environment.split_whitespace().map(|setting| setting.split_once('=').unwrap()));
        let output = command.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!errors.contains(Postgres::PASSWORD) && !errors.contains("panicked"), "{errors}");
        if !output.status.success() {
            return ("refused", errors);
        }
        let log = server.log();
        let session = log.lines().find(|line| line.contains(&format!("application_name={name}"))).unwrap();
        (if session.contains("SSL enabled") { "tls" } else { "plain" }, errors)
    }
}

fn psql(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("SHAPES_PSQL").map_or_else(|| Postgres::program("psql"), PathBuf::from));
    command.args(arguments).env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

fn present(server: &Postgres, certificate: &str) {
    let newest_version = if certificate == "expired" { "TLSv1.2" } else { "" };
    server.configure(&[
        ("ssl", if certificate == "none" { "off" } else { "on" }),
        ("ssl_ca_file", "../ca.crt"),
        ("ssl_cert_file", &format!("../{certificate}.crt")),
        ("ssl_key_file", &format!("../{certificate}.key")),
        ("ssl_max_protocol_version", newest_version),
        ("log_connections", "on"),
    ]);
}

#[test]
fn we_and_psql_agree_on_a_table_of_connection_strings() {
    let store = Store::postgres();
    store.sync(&Chain::start(""), 1);
    let server = store.server();
    for role in ["either", "encrypted", "plain", "trusted", "certified"] {
        store.execute(&format!("CREATE ROLE {role} LOGIN PASSWORD '{}' IN ROLE pg_read_all_data", Postgres::PASSWORD));
    }
    server.command("sh", "-c").arg(include_str!("certificates.sh")).succeeds();
    std::fs::write(server.directory().join("data/pg_hba.conf"), ACCESS).unwrap();
    let version = psql(&["--version"]).succeeds();
    let version: u32 = version.split([' ', '.']).find_map(|word| word.parse().ok()).unwrap();

    let (mut rows, mut left_out, mut surprises) = (0, 0, Vec::new());
    for line in include_str!("table.md").lines() {
        if let Some(heading) = line.strip_prefix("## `") {
            present(server, heading.split('`').next().unwrap());
        }
        let Some(row) = Row::parse(line) else { continue };
        rows += 1;
        let (outcome, errors) = row.run(server, shapes("export tokens --database"), &format!("shapes-{rows}-"));
        if outcome != row.outcome || !errors.contains(row.cause) {
            surprises.push(format!("{line}\n  shapes: {outcome} {errors}"));
        }
        if version < row.oldest_psql {
            left_out += 1;
            continue;
        }
        let (outcome, errors) = row.run(server, psql(&["-Xwc", "SELECT 1"]), &format!("psql-{rows}-"));
        if outcome != row.outcome_of_psql {
            surprises.push(format!("{line}\n  psql: {outcome} {errors}"));
        }
    }
    assert!(rows > 100 && surprises.is_empty(), "of {rows} rows:\n{}", surprises.join("\n"));
    if left_out > 0 {
        // The test runner would hide `eprintln!`.
        let note = format!("psql {version} is too old for {left_out} of {rows} rows; SHAPES_PSQL can name a newer one");
        writeln!(std::io::stderr(), "{note}").unwrap();
    }
}
