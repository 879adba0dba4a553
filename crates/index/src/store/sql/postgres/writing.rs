//! Many rows at once.

use super::client::Client;
use crate::{
    Result,
    store::{Column, Columns, Kind, Table, Value, names, sql::Encode, table::each},
};
use bytes::{BufMut, BytesMut};
use futures_util::SinkExt;
use std::pin::pin;
use tokio_postgres::types::{ToSql, Type};

/// The signature of binary `COPY`, no flags, and no extension.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const COPY_CHUNK: usize = 64 << 10;
const ROWS_PER_UPDATE: usize = 10_000;

pub(super) fn insert(client: &mut Client, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let sql = format!("COPY {} ({}) FROM STDIN BINARY", table.name, names(each(table.columns)));
    client.run(async |driver| {
        let mut sink = pin!(driver.copy_in(&sql).await?);
        let mut bytes = BytesMut::from(COPY_HEADER);
        let mut row = Vec::new();
        for index in 0..count {
            row.clear();
            encode(index, &mut row);
            put_row(&mut bytes, &row);
            if bytes.len() >= COPY_CHUNK {
                sink.send(bytes.split().freeze()).await?;
                bytes.reserve(2 * COPY_CHUNK);
            }
        }
        bytes.put_i16(-1);
        sink.send(bytes.freeze()).await?;
        sink.finish().await?;
        Ok(())
    })
}

/// The driver has a writer for this format too, but it sends 4 kB at a time, which doubles our share of the work.
fn put_row(out: &mut BytesMut, row: &[Value]) {
    out.put_i16(row.len().try_into().expect("a table has few columns"));
    for value in row {
        let bytes = match value {
            Value::Null => {
                out.put_i32(-1);
                continue;
            }
            Value::Int(number) => &number.to_be_bytes()[..],
            Value::Text(text) => text.as_bytes(),
            Value::Bytes(bytes) => bytes,
        };
        out.put_i32(bytes.len().try_into().expect("a value is far smaller than a node's largest reply"));
        out.extend_from_slice(bytes);
    }
}

pub(super) fn update(
    client: &mut Client,
    table: &Table,
    columns: Columns,
    count: usize,
    encode: Encode<'_>,
) -> Result<()> {
    let columns: Vec<&Column> = each(columns).collect();
    for first in (0..count).step_by(ROWS_PER_UPDATE) {
        let mut values = Vec::new();
        for index in first..count.min(first + ROWS_PER_UPDATE) {
            encode(index, &mut values);
        }
        update_from_arrays(client, table, &columns, &values)?;
    }
    Ok(())
}

/// Updates many rows in one round trip, by sending each column as an array. `values` holds row after row.
fn update_from_arrays(client: &mut Client, table: &Table, columns: &[&Column], values: &[Value]) -> Result<()> {
    let width = columns.len();
    let arrays: Vec<Vec<&Value>> = (0..width).map(|place| values[place..].iter().step_by(width).collect()).collect();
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
    client.run(async |driver| Ok(driver.execute_typed(&sql, &parameters).await?))?;
    Ok(())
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
