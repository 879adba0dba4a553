//! Queries, and the snapshots that hold them.

use super::client::Client;
use crate::{
    Result,
    store::{Deadline, Value, meta},
};
use tokio_postgres::{
    SimpleQueryMessage,
    types::{ToSql, Type},
};

pub(super) fn query(client: &mut Client, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
    let typed = parameters.iter().map(|value| {
        let kind = match value {
            Value::Null | Value::Int(_) => Type::INT8,
            Value::Text(_) => Type::TEXT,
            Value::Bytes(_) => Type::BYTEA,
        };
        (value as &(dyn ToSql + Sync), kind)
    });

    let typed: Vec<_> = typed.collect();
    let rows = client.run(async |driver| Ok(driver.query_typed(&sql.replace('?', "$"), &typed).await?))?;
    rows.iter().map(|row| (0..row.len()).map(|index| Ok(row.try_get(index)?)).collect()).collect()
}

pub(super) fn begin_snapshot(client: &mut Client, deadline: &Deadline, first_query: &str) -> Result<Option<Value>> {
    client.deadline = deadline.clone();
    let limit = deadline.time_left().map_or(0, |left| left.as_millis().max(1));
    // The snapshot is taken by the first query, so the lock before it waits out a migration that is under way.
    let script = format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {limit};
         LOCK TABLE {} IN ACCESS SHARE MODE; {first_query}",
        meta::TABLE.name
    );
    let messages = client.run(async |driver| Ok(driver.simple_query(&script).await?))?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(|text| Value::Text(text.into())),
        _ => None,
    }))
}

pub(super) fn end_snapshot(client: &mut Client) -> Result<()> {
    client.deadline = Deadline::never();
    client.run(async |driver| Ok(driver.batch_execute("ROLLBACK").await?))
}
