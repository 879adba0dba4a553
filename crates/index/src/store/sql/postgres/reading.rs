//! Queries, and the snapshots that hold them.
//!
//! A round trip costs as much as a small query does. So a snapshot's opening can travel with its first query, and
//! nobody waits for its end.

use super::{
    cells::wire_type,
    client::Client,
    statements::{Plan, Statements, note_error},
};
use crate::{
    Error, Result,
    store::{Deadline, Value, meta},
};
use futures_util::{FutureExt, future::join};
use std::mem;
use tokio_postgres::{Row, SimpleQueryMessage, Statement, types::ToSql};

/// What a connection keeps from one read to the next.
#[derive(Default)]
pub(super) struct Reading {
    transaction: Transaction,
    /// The query that opened the last snapshot, and its answer.
    opened_by: Option<(String, Option<Value>)>,
    /// `None` before the first snapshot, and behind a pooler.
    statements: Option<Statements>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Transaction {
    #[default]
    None,
    /// The server has not been told of it yet.
    Deferred,
    Open,
    /// It could not be opened, or its first query was answered otherwise than before.
    Failed,
}

impl Reading {
    pub(super) fn query(&mut self, client: &mut Client, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let statement = self.statement(client, sql, parameters)?;
        let rows = self.run(client, async |driver| select(driver, statement.as_ref(), sql, parameters).await)?;
        rows.iter().map(read_row).collect()
    }

    pub(super) fn begin_snapshot(
        &mut self,
        client: &mut Client,
        deadline: &Deadline,
        first_query: &str,
    ) -> Result<Option<Value>> {
        client.deadline = deadline.clone();
        self.transaction = Transaction::Failed;
        if self.opened_by.is_none() {
            self.statements = Statements::unless_pooled(client, first_query)?;
        }
        let script = self.opening(deadline, first_query);
        let answer = client.run(async |driver| open(driver, &script).await)?;
        let before = self.opened_by.replace((first_query.into(), answer.clone()));
        if let Some(statements) = &mut self.statements
            && before != self.opened_by
        {
            // A migration may have changed the types of their columns.
            statements.clear();
        }
        self.transaction = Transaction::Open;
        Ok(answer)
    }

    pub(super) fn defer_snapshot(&mut self, client: &mut Client, deadline: &Deadline) -> bool {
        if self.opened_by.is_none() {
            return false;
        }
        client.deadline = deadline.clone();
        self.transaction = Transaction::Deferred;
        true
    }

    pub(super) fn confirm_snapshot(&mut self, client: &mut Client) -> Result<()> {
        if self.transaction == Transaction::Open { Ok(()) } else { self.run(client, async |_| Ok(())) }
    }

    pub(super) fn end_snapshot(&mut self, client: &mut Client) -> Result<()> {
        // A statement that was cut short may still be running, and then the rollback must be seen to succeed.
        let must_wait = mem::replace(&mut client.deadline, Deadline::never()).has_passed();
        match mem::take(&mut self.transaction) {
            Transaction::None | Transaction::Deferred => Ok(()),
            Transaction::Failed => Err(not_as_before()),
            Transaction::Open if must_wait => client.run(async |driver| Ok(driver.batch_execute("ROLLBACK").await?)),
            Transaction::Open => client.run(async |driver| {
                // The first poll queues the request, and the driver's task sends it while this one yields.
                driver.batch_execute("ROLLBACK").now_or_never().transpose()?;
                tokio::task::yield_now().await;
                Ok(())
            }),
        }
    }

    /// Runs a job, in one round trip with the opening of a deferred snapshot.
    fn run<T>(
        &mut self,
        client: &mut Client,
        job: impl AsyncFnOnce(&tokio_postgres::Client) -> Result<T>,
    ) -> Result<T> {
        let (first_query, before) = match (self.transaction, &self.opened_by) {
            (Transaction::Deferred, Some(opened_by)) => opened_by,
            (Transaction::Failed, _) => return Err(not_as_before()),
            _ => return client.run(job),
        };
        self.transaction = Transaction::Failed;
        let script = self.opening(&client.deadline, first_query);
        client.run(async |driver| {
            let (answer, outcome) = join(open(driver, &script), job(driver)).await;
            if answer? != *before {
                return Err(not_as_before());
            }
            self.transaction = Transaction::Open;
            outcome
        })
    }

    /// The snapshot is taken by the first query, so the lock before it waits out a migration that is under way.
    fn opening(&self, deadline: &Deadline, first_query: &str) -> String {
        let limit = deadline.time_left().map_or(0, |left| left.as_millis().max(1));
        format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {limit};
             LOCK TABLE {} IN ACCESS SHARE MODE; {}",
            meta::TABLE.name,
            self.statements.as_ref().map_or(first_query, |statements| statements.in_place_of(first_query)),
        )
    }

    /// The prepared form of a query, if it is worth one.
    fn statement(&mut self, client: &mut Client, sql: &str, parameters: &[Value]) -> Result<Option<Statement>> {
        match self.statements.as_mut().map(|statements| statements.plan(sql, parameters)) {
            None | Some(Plan::Unprepared) => Ok(None),
            Some(Plan::Prepared(statement)) => Ok(Some(statement)),
            Some(Plan::Prepare) => {
                let types: Vec<_> = parameters.iter().map(wire_type).collect();
                let statement = self.run(client, async |driver| {
                    driver.prepare_typed(&numbered(sql), &types).await.map_err(note_error)
                })?;
                if let Some(statements) = &mut self.statements {
                    statements.keep(sql, statement.clone());
                }
                Ok(Some(statement))
            }
        }
    }
}

fn not_as_before() -> Error {
    Error::Database("the connection or the database has changed since the last read".into())
}

/// Gives the answer of the script's query.
async fn open(driver: &tokio_postgres::Client, script: &str) -> Result<Option<Value>> {
    let messages = driver.simple_query(script).await.map_err(note_error)?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(|text| Value::Text(text.into())),
        _ => None,
    }))
}

async fn select(
    driver: &tokio_postgres::Client,
    statement: Option<&Statement>,
    sql: &str,
    parameters: &[Value],
) -> Result<Vec<Row>> {
    let values = parameters.iter().map(|value| value as &(dyn ToSql + Sync));
    let rows = match statement {
        Some(statement) => driver.query(statement, &values.collect::<Vec<_>>()).await,
        None => {
            let typed: Vec<_> = values.zip(parameters.iter().map(wire_type)).collect();
            driver.query_typed(&numbered(sql), &typed).await
        }
    };
    rows.map_err(note_error)
}

/// PostgreSQL writes `$1` for `?1`.
fn numbered(sql: &str) -> String {
    sql.replace('?', "$")
}

fn read_row(row: &Row) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(row.len());
    for index in 0..row.len() {
        values.push(row.try_get(index)?);
    }
    Ok(values)
}
