//! Which column holds the payees and which the amounts, by the header or else by the cells.

use super::{
    amounts, headings,
    table::{Record, Table, resembles_payee},
};
use crate::flags::{self, excerpt};
use anyhow::{Result, anyhow, bail, ensure};

const ADD_A_HEADER: &str = "add a first row that names the columns, with address and amount among them";

pub(super) struct Columns<'a> {
    pub(super) payee: usize,
    pub(super) amount: usize,
    header: Option<&'a Record>,
    delimiter: char,
}

impl<'a> Columns<'a> {
    /// The columns, and the rows that are to be payments.
    pub(super) fn find(table: &'a Table) -> Result<(Self, &'a [Record])> {
        let (header, records) = match table.records.iter().position(is_header) {
            Some(at) => {
                table.records[..at].iter().try_for_each(check_title)?;
                (Some(&table.records[at]), &table.records[at + 1..])
            }
            None => (None, table.records.as_slice()),
        };
        ensure!(!records.is_empty(), "it has no payments; write an address and an amount on each line");
        let (payee, amount) = match header {
            Some(header) => by_header(header, records)?,
            None => by_cells(records)?,
        };
        Ok((Self { payee, amount, header, delimiter: table.delimiter }, records))
    }

    /// Refuses a row whose other cells cast doubt on its amount.
    pub(super) fn check(&self, record: &Record) -> Result<()> {
        self.check_comma(record)?;
        for (column, cell) in record.cells.iter().enumerate() {
            if column == self.payee || column == self.amount || cell.is_empty() {
                continue;
            }
            let is_beyond_header = self.header.is_some_and(|header| column >= header.width);
            ensure!(
                !is_beyond_header,
                "{:?} is in no column of the header; add a heading, or quote the cell that it is part of",
                excerpt(cell)
            );
            let heading = self.heading(column);
            ensure!(
                !heading.is_empty() || !headings::is_other_unit(cell),
                "{cell:?} may be the amount's unit; give the amount in ETH, or a heading to that column"
            );
            let is_ether = headings::is_plain_amount(cell) || cell.eq_ignore_ascii_case("native");
            ensure!(
                !headings::is_unit(heading) || is_ether,
                "its {:?} is {:?}, and only ETH can be paid; give the amount in ETH",
                excerpt(heading),
                excerpt(cell)
            );
        }
        Ok(())
    }

    /// Refuses `1,5` without quotes, which would else be read as 1.
    fn check_comma(&self, record: &Record) -> Result<()> {
        let (amount, next) = (record.cell(self.amount), record.cell(self.amount + 1));
        let is_whole = amount.bytes().all(|byte| byte.is_ascii_digit());
        let may_be_one_number =
            self.delimiter == ',' && is_whole && !amount.is_empty() && amounts::may_follow_comma(next);
        let fits_header = self.header.is_some_and(|header| header.width == record.width);
        let is_number_expected = fits_header && headings::is_number(self.heading(self.amount + 1));
        ensure!(
            !may_be_one_number || is_number_expected,
            "{:?} may be one number or two cells; write decimals with a point and thousands without commas, or {:?} if that is the amount",
            excerpt(&format!("{amount},{next}")),
            excerpt(&format!("{amount} ETH"))
        );
        Ok(())
    }

    fn heading(&self, column: usize) -> &str {
        self.header.map_or("", |header| header.cell(column))
    }
}

/// A header names a payee and an amount in two cells, and has nothing of a payment.
fn is_header(record: &Record) -> bool {
    let payees = columns_where(record, headings::is_payee);
    let amounts = columns_where(record, headings::is_amount);
    let names_both = payees.iter().any(|payee| amounts.iter().any(|amount| amount != payee));
    names_both && !record.cells.iter().any(|cell| resembles_payee(cell) || amounts::is_numeric(cell))
}

/// A row above the header is passed over, unless it may be a payment or sets another unit.
fn check_title(title: &Record) -> Result<()> {
    let has_name = title.cells.iter().any(|cell| flags::named(cell).is_ok());
    let has_number = title.cells.iter().any(|cell| amounts::is_numeric(cell));
    let may_be_payment = title.cells.iter().any(|cell| resembles_payee(cell)) || has_name && has_number;
    ensure!(
        !may_be_payment,
        "line {}: {:?} may be a payment, but is above the header; move it below, or delete it",
        title.line,
        title.excerpt()
    );
    let text = title.cells.join(" ");
    ensure!(
        !headings::names_other_unit(&text) || headings::names_ether(&text),
        "line {}: {:?} names another unit than ETH; give the amounts in ETH, and delete this row",
        title.line,
        title.excerpt()
    );
    Ok(())
}

fn by_header(header: &Record, records: &[Record]) -> Result<(usize, usize)> {
    let line = header.line;
    let both = |first, second| format!("{:?} and {:?}", excerpt(header.cell(first)), excerpt(header.cell(second)));
    let mut payees = columns_where(header, headings::is_payee);
    prefer(&mut payees, |column| records.iter().any(|record| flags::named(record.cell(column)).is_ok()));
    let payee = match payees[..] {
        [payee] => payee,
        [first, second, ..] => {
            bail!("line {line}: both {} may be the payees; rename or delete one", both(first, second))
        }
        [] => bail!("line {line}: no column is headed address; rename one"),
    };

    let mut amounts = columns_where(header, headings::is_amount);
    amounts.retain(|column| *column != payee);
    prefer(&mut amounts, |column| records.iter().any(|record| amounts::is_numeric(record.cell(column))));
    prefer(&mut amounts, |column| !headings::names_other_unit(header.cell(column)));
    let amount = match amounts[..] {
        [amount] => amount,
        [first, second, ..] => {
            bail!("line {line}: both {} may be the amounts; rename or delete one", both(first, second))
        }
        [] => bail!("line {line}: no column is headed amount; rename one"),
    };
    ensure!(
        headings::is_plain_amount(header.cell(amount)),
        "line {line}: {:?} may not be amounts of ETH; give them in ETH, under the heading amount",
        excerpt(header.cell(amount))
    );
    Ok((payee, amount))
}

fn by_cells(records: &[Record]) -> Result<(usize, usize)> {
    let mut payee = only_column(records, resembles_payee, "the payee", ADD_A_HEADER)?;
    if payee.is_none() {
        // A name outside .eth counts only now, since a memo such as J.Smith has the same form.
        payee = only_column(records, |cell| flags::named(cell).is_ok(), "the payee", ADD_A_HEADER)?;
    }
    let advice = format!("write decimals with a point and thousands without commas, or {ADD_A_HEADER}");
    let amount = only_column(records, amounts::is_numeric, "the amount", &advice)?;
    payee.zip(amount).ok_or_else(|| {
        anyhow!(
            "line {}: {:?} is not a payee and an amount; write them like alice.eth,0.5, parted by a comma, a semicolon or a tab",
            records[0].line,
            records[0].excerpt()
        )
    })
}

/// The one column that has cells of a kind, if any has.
fn only_column(records: &[Record], is_of_kind: fn(&str) -> bool, role: &str, advice: &str) -> Result<Option<usize>> {
    let mut found = records
        .iter()
        .flat_map(|record| columns_where(record, is_of_kind).into_iter().map(move |column| (record, column)));
    let Some((first_record, first)) = found.next() else { return Ok(None) };
    let Some((record, second)) = found.find(|(_, column)| *column != first) else { return Ok(Some(first)) };
    // Two cells of one row show the doubt best.
    let rival = if is_of_kind(record.cell(first)) { record } else { first_record };
    bail!(
        "line {}: {role} may be in column {}, like {:?}, or in column {}, like {:?}; {advice}",
        record.line,
        first + 1,
        excerpt(rival.cell(first)),
        second + 1,
        excerpt(record.cell(second))
    )
}

fn columns_where(record: &Record, is_wanted: fn(&str) -> bool) -> Vec<usize> {
    (0..record.cells.len()).filter(|column| is_wanted(record.cell(*column))).collect()
}

/// Keeps only the better columns, if there are any.
fn prefer(columns: &mut Vec<usize>, is_better: impl Fn(usize) -> bool) {
    if columns.iter().any(|column| is_better(*column)) {
        columns.retain(|column| is_better(*column));
    }
}
