//! Building indexes, several at once, since one connection keeps only one of the server's cores busy.

use crate::{
    Result,
    store::{
        Table, Value,
        sql::{Connect, Connection, Dialect},
    },
};
use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

const EXTRA_CONNECTIONS: usize = 2;
/// The server's own parallel builds cost more than they gain beside ours. The usual sample for statistics takes nearly
/// as long as all the indexes, and autovacuum takes it later anyway.
const SETTINGS: &str = "SET LOCAL max_parallel_maintenance_workers = 0; SET LOCAL default_statistics_target = 10;";

pub(super) fn build(db: &mut dyn Connection, tables: &[&Table], connect: Connect<'_>) -> Result<()> {
    let statements = missing(db, tables)?;
    if statements.is_empty() {
        return Ok(());
    }
    let taken = AtomicUsize::new(0);
    let take_turns = |db: &mut dyn Connection| -> Result<()> {
        while let Some(statement) = statements.get(taken.fetch_add(1, Relaxed)) {
            run(db, statement)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        for _ in 0..EXTRA_CONNECTIONS {
            scope.spawn(|| connect().and_then(|mut extra| take_turns(&mut *extra)));
        }
        take_turns(db)
    })?;
    // An extra connection may be refused or lost, which only makes this slower.
    missing(db, tables)?.iter().try_for_each(|statement| run(db, statement))
}

fn run(db: &mut dyn Connection, statement: &str) -> Result<()> {
    db.script(&format!("BEGIN; {SETTINGS} {statement} COMMIT"))
}

/// Statistics come first, so that a table which has all of its indexes has those too, whenever the process is killed.
fn missing(db: &mut dyn Connection, tables: &[&Table]) -> Result<Vec<String>> {
    let built = db.query("SELECT indexname::text FROM pg_indexes WHERE schemaname = current_schema()", &[])?.concat();
    let mut analyses = Vec::new();
    let mut builds = Vec::new();
    for table in tables {
        let mut indexes = table.late_indexes(Dialect::Postgres);
        indexes.retain(|index| !built.contains(&Value::Text(index.name.clone())));
        if !indexes.is_empty() {
            analyses.push(format!("ANALYZE {};", table.name));
        }
        builds.extend(indexes.into_iter().map(|index| index.statement));
    }
    Ok([analyses, builds].concat())
}
