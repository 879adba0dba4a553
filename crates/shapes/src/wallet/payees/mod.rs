//! A list of payees and amounts, as spreadsheets save it.
//!
//! Money is at stake, so each row with anything in it is a payment, the header, a title above the header, or an error.

mod amounts;
mod columns;
mod headings;
mod table;
#[cfg(test)]
mod tests;

use crate::flags::{self, Named, excerpt};
use amounts::DecimalMark;
use anyhow::{Context, Result, anyhow, ensure};
use columns::Columns;
use shapes_plan::words::{count, counted};
use shapes_protocol::Ladder;
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};
use table::{Record, Table};

const MOST_ROWS: usize = 10_000;
const MOST_MEBIBYTES: u64 = 4;
/// Bad rows beyond this many are only counted.
const BAD_ROWS_SHOWN: usize = 10;

/// One payment. A payee may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    /// The line of the file on which the row starts, from 1.
    pub(crate) line: u64,
    pub(crate) payee: Named,
    pub(crate) units: u64,
}

/// The payments in a file, or in standard input for `-`, in their order. There is at least one.
pub(crate) fn read(path: &Path, ladder: Ladder) -> Result<Vec<Row>> {
    if path == Path::new("-") {
        return read_from(io::stdin(), ladder).context("cannot read the payees in standard input");
    }
    let context = || format!("cannot read the payees in {}", path.display());
    read_from(File::open(path).with_context(context)?, ladder).with_context(context)
}

fn read_from(source: impl Read, ladder: Ladder) -> Result<Vec<Row>> {
    let most_bytes = MOST_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    source.take(most_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= most_bytes, "a list may have at most {MOST_MEBIBYTES} MiB; split it");
    // A byte order mark selects UTF-16. Bytes that are not text are replaced, which no payee or amount survives.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!text.contains('\0'), "it is not text; save it as CSV in UTF-8");

    let table = Table::parse(&text)?;
    let (columns, records) = Columns::find(&table)?;
    ensure!(records.len() <= MOST_ROWS, "a list may have at most {} rows; split it", count(MOST_ROWS as u64));
    let mark = DecimalMark::shown_by(records.iter().map(|record| record.cell(columns.amount)));
    let mut rows = Vec::new();
    let mut faults = Vec::new();
    for record in records {
        match row(record, &columns, mark, ladder) {
            Ok(row) => rows.push(row),
            Err(fault) => faults.push(format!("line {}: {fault}", record.line)),
        }
    }
    ensure!(faults.is_empty(), report(&faults));
    Ok(rows)
}

fn row(record: &Record, columns: &Columns<'_>, mark: Option<DecimalMark>, ladder: Ladder) -> Result<Row> {
    let payee = payee(record, columns)?;
    columns.check(record)?;
    let units = amounts::units(record.cell(columns.amount), mark, ladder)?;
    Ok(Row { line: record.line, payee, units })
}

fn payee(record: &Record, columns: &Columns<'_>) -> Result<Named> {
    let text = record.cell(columns.payee);
    flags::named(text).map_err(|cause| {
        if record.cells.iter().any(|cell| headings::is_total(cell)) && !table::resembles_payee(text) {
            anyhow!("{:?} looks like a total; delete the row", record.excerpt())
        } else if text.is_empty() {
            anyhow!("{:?} has no payee; add one, or delete the row if it is a total or a note", record.excerpt())
        } else if !record.cells.iter().any(|cell| amounts::is_numeric(cell) || table::resembles_payee(cell)) {
            anyhow!(
                "{:?} is not a payment; delete it, or make it a first row that says address and amount",
                record.excerpt()
            )
        } else {
            anyhow!("{:?} is not a payee: {cause}", excerpt(text))
        }
    })
}

fn report(faults: &[String]) -> String {
    if let [fault] = faults {
        return fault.clone();
    }
    let mut lines = vec![format!("{} need fixing", counted(faults.len(), "row"))];
    lines.extend(faults.iter().take(BAD_ROWS_SHOWN).cloned());
    if faults.len() > BAD_ROWS_SHOWN {
        lines.push(format!("and {}", counted(faults.len() - BAD_ROWS_SHOWN, "more row")));
    }
    lines.join("\n  ")
}
