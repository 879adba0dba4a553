//! From a list's text to its rows of cells.

use crate::flags::{self, excerpt};
use anyhow::{Result, bail, ensure};

const DELIMITERS: [char; 3] = [',', ';', '\t'];
/// The most cells in a row, up to its last one with anything in it.
const MOST_COLUMNS: usize = 256;
/// The delimiter is judged by this many rows.
const ROWS_SAMPLED: usize = 100;

/// The rows that have anything in them.
pub(super) struct Table {
    pub(super) delimiter: char,
    pub(super) records: Vec<Record>,
}

pub(super) struct Record {
    /// The line on which the row starts, from 1.
    pub(super) line: u64,
    /// The cells, trimmed, up to the last one with anything in it.
    pub(super) cells: Vec<String>,
    /// The number of cells, with the empty ones at the end.
    pub(super) width: usize,
}

impl Record {
    /// A cell's text, which is empty beyond the row's end.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn excerpt(&self) -> String {
        excerpt(&self.cells.join(" "))
    }
}

impl Table {
    pub(super) fn parse(text: &str) -> Result<Self> {
        // The csv crate counts only line feeds as lines.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let first_line = text.lines().next().unwrap_or_default();
        let (delimiter, text) = match declared_delimiter(first_line) {
            Some(delimiter) => (delimiter, &text[first_line.len()..]),
            None => (likeliest_delimiter(&text)?, text.as_str()),
        };
        let records = records(text, delimiter).collect::<Result<Vec<_>>>()?;
        for record in &records {
            ensure!(
                record.cells.len() <= MOST_COLUMNS,
                "line {}: a row may have at most {MOST_COLUMNS} cells",
                record.line
            );
            check_quotes(record, delimiter)?;
        }
        Ok(Self { delimiter, records })
    }
}

/// Whether a cell is an account, or a mistyped one.
pub(super) fn resembles_payee(cell: &str) -> bool {
    let cell = cell.to_ascii_lowercase();
    let is_one_word = !cell.contains(char::is_whitespace);
    let hex_digits = cell.bytes().filter(u8::is_ascii_hexdigit).count();
    let is_mostly_hex = hex_digits >= 30 && cell.contains(char::is_alphabetic);
    cell.starts_with("0x") || is_one_word && (is_mostly_hex || cell.ends_with(".eth"))
}

/// The delimiter in Excel's first line, `sep=;`.
fn declared_delimiter(line: &str) -> Option<char> {
    let line = line.to_ascii_lowercase().replace('"', "");
    let mut rest = line.strip_prefix("sep=")?.chars();
    let delimiter = rest.next().filter(char::is_ascii)?;
    rest.all(|padding| padding == ' ' || DELIMITERS.contains(&padding)).then_some(delimiter)
}

/// The delimiter that gives the most rows with a payee in a cell of its own, or else with several cells.
fn likeliest_delimiter(text: &str) -> Result<char> {
    let mut scores = DELIMITERS.map(|delimiter| {
        let sample = records(text, delimiter).take(ROWS_SAMPLED).flatten();
        let parted: Vec<Record> = sample.filter(|record| record.cells.len() > 1).collect();
        let with_payee = parted.iter().filter(|record| record.cells.iter().any(|cell| flags::named(cell).is_ok()));
        ((with_payee.count(), parted.len()), delimiter)
    });
    scores.sort_unstable();
    let [_, (second_score, second), (score, best)] = scores;
    let (rows_with_payee, _) = score;
    ensure!(
        rows_with_payee == 0 || score != second_score,
        "its cells may be parted by {best:?} or by {second:?}; say which in a first line such as sep=;"
    );
    Ok(best)
}

fn records(text: &str, delimiter: char) -> impl Iterator<Item = Result<Record>> {
    let delimiter = u8::try_from(delimiter).expect("a delimiter is ASCII");
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let records = reader.into_records().map(move |read| -> Result<Record> {
        let read = read?;
        let position = read.position().expect("a record that was read has a position");
        // The position lies before any blank lines that the reader has passed over.
        let rest = text.as_bytes().get(usize::try_from(position.byte())?..).unwrap_or_default();
        let blank_lines = rest.iter().take_while(|byte| **byte == b'\n').count();
        let mut cells: Vec<String> =
            read.iter().map(|cell| cell.trim_end().trim_start_matches(is_space).into()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Ok(Record { line: position.line() + blank_lines as u64, cells, width: read.len() })
    });
    records.filter(|record| !record.as_ref().is_ok_and(|record| record.cells.is_empty()))
}

/// Space within a line. A line break at the start of a cell is kept, as the sign of a quote that was left open.
fn is_space(character: char) -> bool {
    character.is_whitespace() && character != '\n'
}

/// A quote that is never closed takes the rows after it into one cell, where they would go unpaid.
fn check_quotes(record: &Record, delimiter: char) -> Result<()> {
    for line in record.cells.iter().flat_map(|cell| cell.lines().skip(1)) {
        let mut parts = line.split(delimiter).map(|part| part.trim().trim_matches('"'));
        if parts.any(|part| resembles_payee(part) || flags::named(part).is_ok()) {
            bail!("line {}: a quote is left open, and takes in {:?}; close it", record.line, excerpt(line));
        }
    }
    Ok(())
}
