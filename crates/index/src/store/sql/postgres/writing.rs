//! Many rows at once.

use super::client::Client;
use crate::{
    Result,
    store::{Column, Columns, Kind, Table, Value, names, sql::Encode, table::each},
};
use std::pin::pin;
use tokio_postgres::{
    binary_copy::BinaryCopyInWriter,
    types::{ToSql, Type},
};

const ROWS_PER_UPDATE: usize = 10_000;

pub(super) fn insert(client: &mut Client, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let types: Vec<Type> = each(table.columns).map(column_type).collect();
    let sql = format!("COPY {} ({}) FROM STDIN BINARY", table.name, names(each(table.columns)));
    client.run(async |driver| {
        let mut writer = pin!(BinaryCopyInWriter::new(driver.copy_in(&sql).await?, &types));
        let mut row = Vec::new();
        for index in 0..count {
            encode(index, &mut row);
            writer.as_mut().write_raw(row.drain(..)).await?;
        }
        writer.finish().await?;
        Ok(())
    })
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
