use crate::{
    files,
    flags::{self, Database},
};
use anyhow::Result;
use serde_json::Value;
use shapes_index::{
    OrderKey,
    shapes::tables::{activity, edge, movement, token},
    store::{Column, Filter, List, ListQuery, MAX_LIMIT, Snapshot},
};
use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Rows {
    Tokens,
    Edges,
    Activity,
    Movements,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Csv,
    Jsonl,
}

/// Write an index's tokens, edges, activity or movements as CSV or JSON Lines
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// What to write
    #[arg(ignore_case = true)]
    rows: Rows,

    /// [default: jsonl for a file named so, otherwise csv]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// A file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write the rows as they were at the end of this block
    #[arg(long, value_parser = flags::block_number, value_name = "N")]
    block: Option<u64>,

    #[command(flatten)]
    database: Database,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut snapshot = self.database.snapshot()?;
        let status = snapshot.status()?;
        let block = snapshot.collection(self.block)?.block;
        if !status.phase.is_ready() && self.block.is_none() {
            tracing::warn!(
                "the index is {} ({}); these rows are as of block {block}",
                status.phase.name(),
                status.reason
            );
        }
        if matches!(self.rows, Rows::Activity) {
            warn_of_lacking_activity(&mut snapshot, self.block)?;
        }
        files::write_output(self.output.as_deref(), |out| self.write(&mut snapshot, block, out))
    }

    fn format(&self) -> Format {
        let extension = self.output.as_ref().and_then(|path| path.extension()).map(|name| name.to_ascii_lowercase());
        let is_named_json =
            extension.is_some_and(|name| ["jsonl", "ndjson", "json"].iter().any(|known| name == *known));
        self.format.unwrap_or(if is_named_json { Format::Jsonl } else { Format::Csv })
    }

    fn write(&self, snapshot: &mut Snapshot, block: u64, out: impl Write) -> Result<()> {
        let (list, order_by, filter) = match self.rows {
            Rows::Tokens => (&token::LIST, token::ID.column, Filter::EVERYTHING),
            Rows::Edges => (&edge::LIST, edge::ID.column, edge::BLOCK.at_most(block)),
            Rows::Activity => {
                (&activity::LIST, activity::ORDER_KEY.column, activity::ORDER_KEY.below(OrderKey::first_of(block + 1)))
            }
            Rows::Movements => (&movement::LIST, movement::ID.column, Filter::EVERYTHING),
        };
        let query = ListQuery {
            filter,
            order_by: Some(order_by),
            limit: Some(MAX_LIMIT),
            block: self.block,
            ..ListQuery::default()
        };
        // Rows that are incomplete are refused before a heading is written.
        snapshot.list_rows(list, &ListQuery { limit: Some(0), ..query.clone() })?;
        let names: Vec<&str> = exported(list).map(|(_, column)| column.field).collect();
        match self.format() {
            Format::Csv => {
                let mut csv = csv::Writer::from_writer(out);
                csv.write_record(&names).map_err(io_error)?;
                for_each_row(snapshot, list, query, |cells| {
                    csv.write_record(cells.iter().map(csv_cell)).map_err(io_error)
                })?;
                Ok(csv.flush()?)
            }
            Format::Jsonl => {
                let mut out = BufWriter::new(out);
                for_each_row(snapshot, list, query, |cells| {
                    // A map would put the fields in the order of the alphabet.
                    let fields: Vec<String> =
                        names.iter().zip(cells).map(|(name, cell)| format!("\"{name}\":{cell}")).collect();
                    writeln!(out, "{{{}}}", fields.join(","))
                })?;
                Ok(out.flush()?)
            }
        }
    }
}

fn warn_of_lacking_activity(snapshot: &mut Snapshot, block: Option<u64>) -> Result<()> {
    match snapshot.custodians() {
        Err(shapes_index::Error::Incomplete(reason)) => tracing::warn!("{reason}"),
        custodians => {
            let custodians = custodians?;
            let lacking = custodians.iter().filter(|it| it.custodian.is_primary && !it.reaches(block));
            lacking.flat_map(|it| &it.incomplete).for_each(|incomplete| tracing::warn!("{incomplete}"));
        }
    }
    Ok(())
}

/// A token's formation and ink follow from its other fields. They are left out, since files are read by their columns.
fn exported(list: &List) -> impl Iterator<Item = (usize, &'static Column)> {
    list.fields()
        .filter(|(_, column)| ![token::FORMATION.column.field, token::INK.column.field].contains(&column.field))
}

/// Gives each row's cells as users see them, a page at a time.
fn for_each_row(
    snapshot: &mut Snapshot,
    list: &'static List,
    mut query: ListQuery,
    mut write: impl FnMut(Vec<Value>) -> io::Result<()>,
) -> Result<()> {
    let ladder = snapshot.deployment().ladder;
    loop {
        let page = snapshot.list_rows(list, &query)?;
        for row in &page.rows {
            write(exported(list).map(|(place, column)| row.show(place, column, ladder)).collect())?;
        }
        if !page.has_next(snapshot)? {
            return Ok(());
        }
        query.after = page.end_cursor();
    }
}

fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(ids) => ids.iter().map(csv_cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// Keeps the kind of an I/O error, so that a closed pipe still ends the command quietly.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
