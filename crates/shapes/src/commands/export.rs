use crate::flags::{self, Database};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use shapes_index::store::{ListQuery, MAX_LIMIT, Row, Snapshot, Table, tables};
use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Rows {
    Tokens,
    Edges,
    Activity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Csv,
    Jsonl,
}

/// Write an index's tokens, edges or activity as CSV or JSON Lines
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
        let Some(path) = self.output.as_deref().filter(|path| *path != Path::new("-")) else {
            return self.write(&mut snapshot, block, io::stdout().lock());
        };
        let mut start = [0; 15];
        let is_database =
            path.is_file() && File::open(path)?.read_exact(&mut start).is_ok() && start == *b"SQLite format 3";
        ensure!(!is_database, "{} is a database; give another --output", path.display());
        crate::files::replace(path, |file| self.write(&mut snapshot, block, file))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn write(&self, snapshot: &mut Snapshot, block: u64, out: impl Write) -> Result<()> {
        let extension = self.output.as_ref().and_then(|path| path.extension()).map(|name| name.to_ascii_lowercase());
        let is_named_json =
            extension.is_some_and(|name| ["jsonl", "ndjson", "json"].iter().any(|known| name == *known));
        let format = self.format.unwrap_or(if is_named_json { Format::Jsonl } else { Format::Csv });
        let (table, order_by, filter) = match self.rows {
            Rows::Tokens => (&tables::TOKEN, "id", Value::Null),
            Rows::Edges => (&tables::LINEAGE_EDGE, "id", json!({ "block_lte": block })),
            Rows::Activity => {
                (&tables::ACTIVITY, "orderKey", json!({ "orderKey_lt": shapes_index::first_order_key(block + 1) }))
            }
        };
        let mut query = ListQuery {
            filter,
            order_by: Some(order_by.into()),
            limit: Some(MAX_LIMIT),
            block: self.block,
            ..ListQuery::default()
        };
        let mut out = BufWriter::new(out);
        if format == Format::Csv {
            writeln!(out, "{}", table.fields().map(|(_, column)| column.field).collect::<Vec<_>>().join(","))?;
        }
        loop {
            let page = snapshot.list(table, &query)?;
            page.rows.iter().try_for_each(|row| writeln!(out, "{}", line(table, row, format)))?;
            if !page.has_next(snapshot)? {
                return Ok(out.flush()?);
            }
            query.after = page.end_cursor();
        }
    }
}

fn line(table: &Table, row: &Row, format: Format) -> String {
    let cells = table.fields().map(|(place, column)| match format {
        Format::Csv => csv_cell(&row.show(place, column)),
        Format::Jsonl => format!("\"{}\":{}", column.field, row.show(place, column)),
    });
    let cells = cells.collect::<Vec<_>>().join(",");
    if format == Format::Csv { cells } else { format!("{{{cells}}}") }
}

/// No cell needs quoting: these rows hold only numbers, hex and our own words.
fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(ids) => ids.iter().map(csv_cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
