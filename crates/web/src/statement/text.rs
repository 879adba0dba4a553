//! A statement for a terminal or a printer.

use super::{Line, Side, Statement, summary::Figure};
use shapes_plan::{date, ids};

pub(super) fn write(statement: &Statement) -> String {
    let mut parts = vec![format!("Statement of {}\n{} Amounts are in ETH.", statement.account, statement.coverage())];
    parts.extend(statement.shown_notes());
    parts.push(figures("Held directly", &statement.figures()));
    let holdings = statement.holdings();
    if !holdings.is_empty() {
        let rows = holdings.iter().map(|it| [it.label.into(), it.opening.to_string(), it.closing.to_string()]);
        parts.push(table(["Held in packs and auctions", "Opening", "Closing"], 1..3, rows));
    }
    if !statement.lines_apart.is_empty() {
        parts.push(figures("Apart from these", &statement.figures_apart()));
    }
    if !statement.lines.is_empty() {
        let headings = ["Time", "What", "Amount", "Fee", "Balance", "Counterparty", "Transaction", "Shapes"];
        parts.push(table(headings, 2..5, statement.lines.iter().map(cells)));
    }
    if !statement.lines_apart.is_empty() {
        let headings = ["Time", "Apart", "Amount", "Fee", "", "Counterparty", "Transaction", "Shapes"];
        parts.push(table(headings, 2..5, statement.lines_apart.iter().map(cells)));
    }
    parts.extend(statement.footnotes().into_iter().map(String::from));
    parts.join("\n\n") + "\n"
}

fn figures(heading: &str, figures: &[Figure]) -> String {
    let row = |it: &Figure| [format!("{}{}", if it.is_part { "  " } else { "" }, it.label), it.wei.to_string()];
    table([heading, "ETH"], 1..2, figures.iter().map(row))
}

fn cells(line: &Line) -> [String; 8] {
    let sign = match line.kind.side() {
        Side::In => "+",
        Side::Out => "-",
        Side::Apart => "",
    };
    [
        date::write(line.timestamp),
        line.label().into(),
        format!("{sign}{}", line.amount_wei),
        if line.fee_wei.0.is_zero() { String::new() } else { line.fee_wei.to_string() },
        line.balance_wei.map(|wei| wei.to_string()).unwrap_or_default(),
        line.counterparty.map(|address| address.to_string()).unwrap_or_default(),
        line.tx_hash.to_string(),
        line.holding.map_or_else(|| ids::list(&line.token_ids), |holding| holding.to_string()),
    ]
}

/// The amounts in the columns `numeric` are aligned on their decimal points.
fn table<const N: usize>(
    headings: [&str; N],
    numeric: std::ops::Range<usize>,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut rows: Vec<[String; N]> = rows.collect();
    let fraction = |cell: &str| cell.find('.').map_or(0, |point| cell.len() - point);
    for column in numeric.clone() {
        let longest = rows.iter().map(|row| fraction(&row[column])).max().unwrap_or(0);
        for row in &mut rows {
            let padding = " ".repeat(longest - fraction(&row[column]));
            row[column].push_str(&padding);
        }
    }
    rows.insert(0, headings.map(String::from));
    let mut widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    // A last column of text needs no padding, and one long list of ids would pad every line.
    if !numeric.contains(&(N - 1)) {
        widths[N - 1] = 0;
    }
    let line = |row: &[String; N]| {
        let padded = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if numeric.contains(&column) { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
