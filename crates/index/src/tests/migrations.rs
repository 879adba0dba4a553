//! The real migration, and two trial ones from the real newest format to two made-up ones.

use super::{DEPLOYMENT, apply, lock, new_file, open};
use crate::{
    Error, Refusal, Result,
    contracts::shapes::ledger::tests::seeded_blocks,
    migrations::TO_FORMAT_2,
    schema::SCHEMA,
    store::{
        Columns, Deadline, Location, Lock, Migration, Reader, Schema, Table, Value, migrate,
        sql::{Connect, Connection, Dialect, Encode, Role},
    },
};
use shapes_testkit::{Postgres, eventually};
use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    io::{BufRead, BufReader, stdin},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

const ADD_AND_FILL: Migration = Migration {
    summary: "a new column and a new table, both filled",
    run: |db| {
        db.script("ALTER TABLE token ADD COLUMN trial BIGINT")?;
        db.script("UPDATE token SET trial = origin_count + 1")?;
        db.script("CREATE TABLE trial (number BIGINT, filler TEXT)")?;
        // More than SQLite's page cache holds, so that uncommitted pages reach the disk.
        db.script(&format!(
            "INSERT INTO trial WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) \
             SELECT i, '{}' FROM n",
            "x".repeat(1_000)
        ))
    },
};

/// This migration fails without the first, and gives other rows if it runs twice.
const CHANGE_AND_DROP: Migration = Migration {
    summary: "a column changed, and another dropped",
    run: |db| {
        db.script("UPDATE token SET trial = trial * 2")?;
        db.script("ALTER TABLE token DROP COLUMN split_child_index")
    },
};

static FORMAT_3: Schema =
    Schema { groups: SCHEMA.groups, views: SCHEMA.views, migrations: &[TO_FORMAT_2, ADD_AND_FILL], oldest_readable: 3 };
static FORMAT_4: Schema = Schema {
    groups: SCHEMA.groups,
    views: SCHEMA.views,
    migrations: &[TO_FORMAT_2, ADD_AND_FILL, CHANGE_AND_DROP],
    oldest_readable: 4,
};

/// Runs a check with the `--database` of an empty SQLite file, and of an empty PostgreSQL database.
fn on_both_databases(check: impl Fn(&str)) {
    let (_directory, file) = new_file();
    check(&file.to_string());
    check(&Postgres::start().url());
}

fn drop_tables(location: &Location) -> Box<dyn Connection> {
    let mut db = location.connect(Role::Writer).unwrap();
    for view in SCHEMA.views {
        db.script(&format!("DROP VIEW IF EXISTS {}", view.name)).unwrap();
    }
    for table in db.table_names().unwrap() {
        db.script(&format!("DROP TABLE {table}")).unwrap();
    }
    db
}

/// Replaces whatever the database holds with a short history in the newest format.
fn reset(location: &Location) {
    drop_tables(location);
    let blocks = seeded_blocks(1, 30);
    let mut writer = open(location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
}

fn upgrade(location: &Location, schema: &'static Schema) {
    eventually("no read holds the migration up", || match lock(location).open(schema, DEPLOYMENT) {
        Err(Error::Busy) => None,
        outcome => Some(outcome.unwrap()),
    });
}

/// Every column of every table, the format's version among them.
fn everything(location: &Location) -> BTreeMap<String, Vec<Vec<Value>>> {
    let mut db = location.connect(Role::Reader).unwrap();
    let mut tables = BTreeMap::new();
    for table in db.table_names().unwrap() {
        let rows = db.query(&format!("SELECT * FROM {table} ORDER BY 1, 2"), &[]).unwrap();
        tables.insert(table, rows);
    }
    tables
}

const KILL_TEST: &str = "tests::migrations::a_migration_survives_a_kill_at_each_of_its_steps";
/// Set for the copy of the test that migrates and is killed.
const DATABASE_VARIABLE: &str = "SHAPES_TRIAL_DATABASE";
const STEP_VARIABLE: &str = "SHAPES_TRIAL_STEP";
const WAITING: &str = "waiting for the kill";

#[test]
fn a_migration_survives_a_kill_at_each_of_its_steps() {
    if let (Ok(database), Ok(step)) = (env::var(DATABASE_VARIABLE), env::var(STEP_VARIABLE)) {
        return migrate_until(&Location::parse(&database).unwrap(), step.parse().unwrap());
    }
    on_both_databases(|database| {
        let location = Location::parse(database).unwrap();
        reset(&location);
        let mut formats = Vec::new();
        for schema in [&SCHEMA, &FORMAT_3, &FORMAT_4] {
            upgrade(&location, schema);
            formats.push(everything(&location));
        }

        let mut formats_left = BTreeSet::new();
        let mut kills = 0;
        loop {
            reset(&location);
            if !kill_after(database, kills + 1) {
                break;
            }
            kills += 1;
            let left = everything(&location);
            let format = formats.iter().position(|whole| *whole == left);
            formats_left.insert(format.unwrap_or_else(|| panic!("step {kills} left a mix of two formats")) + 2);
            upgrade(&location, &FORMAT_4);
            assert!(everything(&location) == formats[2], "after a kill at step {kills}");
        }
        // The version is read. Then each migration begins, runs its statements, sets the version and commits.
        assert_eq!(kills, 1 + (3 + 4) + (3 + 2));
        assert_eq!(Vec::from_iter(formats_left), [2, 3, 4]);
    });
}

/// Migrates in another process, and sends that SIGKILL after so many statements. `false` if there are not so many.
fn kill_after(database: &str, statements: u32) -> bool {
    let mut child = Command::new(env::current_exe().unwrap())
        .args([KILL_TEST, "--exact", "--nocapture"])
        .env(DATABASE_VARIABLE, database)
        .env(STEP_VARIABLE, statements.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let output = BufReader::new(child.stdout.take().unwrap());
    let is_waiting = output.lines().any(|line| line.unwrap().contains(WAITING));
    if is_waiting {
        let location = Location::parse(database).unwrap();
        let is_locked = location.lock_file().is_err() || Lock::take(&location).unwrap().is_none();
        assert!(is_locked, "a second writer got in during a migration");
        child.kill().unwrap();
    }
    assert_eq!(child.wait().unwrap().success(), !is_waiting);
    is_waiting
}

fn migrate_until(location: &Location, statements: u32) {
    let _file_lock = location.lock_file().unwrap();
    let mut db = location.connect(Role::Writer).unwrap();
    eventually("the lock is free", || db.try_lock().unwrap().then_some(()));
    migrate(&mut Stopping { db, statements_left: statements }, &FORMAT_4, location).unwrap();
}

/// A connection that stands still after so many statements.
struct Stopping {
    db: Box<dyn Connection>,
    statements_left: u32,
}

impl Stopping {
    fn run<T>(&mut self, statement: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let outcome = statement(&mut *self.db)?;
        self.statements_left -= 1;
        if self.statements_left == 0 {
            println!("{WAITING}");
            stdin().read_line(&mut String::new()).unwrap();
            panic!("the test ended without killing this process");
        }
        Ok(outcome)
    }
}

impl Connection for Stopping {
    fn dialect(&self) -> Dialect {
        self.db.dialect()
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        self.run(|db| db.query(sql, parameters))
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.run(|db| db.script(sql))
    }

    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
        self.run(|db| db.insert(table, count, encode))
    }

    fn update(&mut self, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()> {
        self.run(|db| db.update(table, columns, count, encode))
    }

    fn build_indexes(&mut self, tables: &[&Table], connect: Connect<'_>) -> Result<()> {
        self.run(|db| db.build_indexes(tables, connect))
    }

    fn table_names(&mut self) -> Result<Vec<String>> {
        self.run(|db| db.table_names())
    }

    fn try_lock(&mut self) -> Result<bool> {
        self.run(|db| db.try_lock())
    }

    fn is_current(&mut self) -> Result<bool> {
        self.db.is_current()
    }

    fn begin_snapshot(&mut self, deadline: &Deadline, first_query: &str) -> Result<Option<Value>> {
        self.run(|db| db.begin_snapshot(deadline, first_query))
    }

    fn end_snapshot(&mut self) -> Result<()> {
        self.run(|db| db.end_snapshot())
    }

    fn begin_migration(&mut self) -> Result<()> {
        self.run(|db| db.begin_migration())
    }
}

#[test]
fn a_migration_that_fails_changes_nothing() {
    static BROKEN: Schema = Schema {
        groups: SCHEMA.groups,
        views: SCHEMA.views,
        migrations: &[
            TO_FORMAT_2,
            Migration { summary: "", run: |db| db.script("DELETE FROM token; DROP TABLE absent") },
        ],
        oldest_readable: 3,
    };
    on_both_databases(|database| {
        let location = Location::parse(database).unwrap();
        reset(&location);
        let before = everything(&location);
        assert!(lock(&location).open(&BROKEN, DEPLOYMENT).is_err());
        assert!(everything(&location) == before);
    });
}

#[test]
fn readers_check_the_format_with_each_snapshot() {
    on_both_databases(|database| {
        let location = Location::parse(database).unwrap();
        reset(&location);
        let old_reader = Reader::new(location.clone());
        let new_reader = Reader::with_schema(location.clone(), &FORMAT_4);
        let refusal = |reader: &Reader| match reader.snapshot(None) {
            Err(Error::Refused(refusal)) => refusal,
            other => panic!("{:?}", other.map(drop)),
        };
        assert!(matches!(refusal(&new_reader), Refusal::OlderFormat { found: 2, supported: 4, .. }));

        // A snapshot that is open when a migration starts stays whole: it is either left alone, or waited for.
        let mut snapshot = old_reader.snapshot(None).unwrap();
        thread::scope(|scope| {
            let migration = scope.spawn(|| upgrade(&location, &FORMAT_4));
            let db = snapshot.db().unwrap();
            eventually("the migration ends or waits", || {
                let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
                let is_waiting = db.dialect() == Dialect::Postgres && db.scalar(waiting, &[]).unwrap() == Some(1u64);
                (is_waiting || migration.is_finished()).then_some(())
            });
            db.query("SELECT split_child_index FROM token", &[]).unwrap();
            drop(snapshot);
        });

        // The old reader has that connection in its pool.
        assert!(matches!(refusal(&old_reader), Refusal::NewerFormat { found: 4, supported: 2, .. }));
        assert!(new_reader.snapshot(None).unwrap().position().unwrap().is_some());
        let old_writer = lock(&location).open(&SCHEMA, DEPLOYMENT);
        assert!(matches!(old_writer, Err(Error::Refused(Refusal::NewerFormat { found: 4, .. }))));
    });
}

#[test]
fn on_postgres_neither_a_migration_nor_a_reader_waits_for_the_other_without_limit() {
    let server = Postgres::start();
    let location = Location::parse(&server.url()).unwrap();
    reset(&location);
    let reader = Reader::new(location.clone());
    let long_read = reader.snapshot(None).unwrap();
    assert!(matches!(lock(&location).open(&FORMAT_3, DEPLOYMENT), Err(Error::Busy)));
    drop(long_read);

    let mut migration = location.connect(Role::Writer).unwrap();
    migration.begin_migration().unwrap();
    // The first reader has a connection in its pool, and the second must make one.
    for reader in [reader, Reader::new(location)] {
        assert!(matches!(reader.snapshot(Some(Duration::from_millis(50))), Err(Error::BadQuery(_))));
    }
}

#[test]
fn the_migration_from_format_1_makes_the_tables_of_a_new_database() {
    static FORMAT_1: Schema =
        Schema { groups: SCHEMA.groups.split_at(2).0, views: &[], migrations: &[], oldest_readable: 1 };
    const REPLACED_TABLES: &str = "
        CREATE TABLE lineage_edge (id TEXT, sequence INTEGER, kind TEXT, parent_id INTEGER, child_id INTEGER,
            child_seed BLOB, parent_denom_index INTEGER, child_mint_denom_index INTEGER, block_number INTEGER,
            log_index INTEGER, block_time INTEGER, tx_hash BLOB);
        CREATE TABLE activity (id TEXT, order_key INTEGER, block_number INTEGER, log_index INTEGER, block_time INTEGER,
            tx_hash BLOB, kind TEXT, actor BLOB, counterparty BLOB, amount_units INTEGER, auction_id INTEGER,
            auction_units INTEGER, token_ids BLOB);
        CREATE TABLE activity_token (order_key INTEGER, token_id INTEGER);";
    on_both_databases(|database| {
        let location = Location::parse(database).unwrap();
        let definitions = |is_migrated: bool| {
            let mut db = drop_tables(&location);
            if is_migrated {
                upgrade(&location, &FORMAT_1);
                db.script(&db.dialect().translate(REPLACED_TABLES)).unwrap();
            }
            upgrade(&location, &SCHEMA);
            lock(&location).open(&SCHEMA, DEPLOYMENT).unwrap().build_indexes().unwrap();
            let sql = match db.dialect() {
                Dialect::Sqlite => {
                    "SELECT t.name, t.wr, c.*, (SELECT replace(sql, char(10), ' ') FROM sqlite_schema WHERE name = t.name AND type = 'view') \
                     FROM pragma_table_list t, pragma_table_info(t.name) c ORDER BY 1, 3"
                }
                Dialect::Postgres => {
                    "SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable, collation_name) \
                     FROM information_schema.columns WHERE table_schema = current_schema() UNION ALL \
                     SELECT definition FROM pg_views WHERE schemaname = current_schema() UNION ALL \
                     SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1"
                }
            };
            db.query(sql, &[]).unwrap()
        };
        let new = definitions(false);
        assert!(new.len() > 200);
        assert_eq!(definitions(true), new);
    });
}
