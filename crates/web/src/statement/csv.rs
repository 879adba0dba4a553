//! A statement as one table, for a spreadsheet. Amounts are in ETH, since a spreadsheet would round wei.

use super::{Line, Side, Statement};
use serde::Serialize;
use shapes_plan::date;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    /// Each row of `lines` counts once in the sums that `summary` has.
    section: &'static str,
    item: String,
    time: Option<String>,
    block_number: Option<u64>,
    amount_eth: Option<String>,
    fee_eth: Option<String>,
    balance_eth: Option<String>,
    counterparty: Option<String>,
    tx_hash: Option<String>,
    token_ids: Option<String>,
    holding: Option<String>,
}

impl Row {
    fn figure(section: &'static str, item: impl Into<String>, amount: impl ToString) -> Self {
        Self { section, item: item.into(), amount_eth: Some(amount.to_string()), ..Self::default() }
    }

    fn line(section: &'static str, line: &Line) -> Self {
        let sign = if line.kind.side() == Side::Out { "-" } else { "" };
        Self {
            time: Some(date::write(line.timestamp)),
            block_number: Some(line.block_number),
            fee_eth: Some(line.fee_wei.to_string()),
            balance_eth: line.balance_wei.map(|wei| wei.to_string()),
            counterparty: line.counterparty.map(|address| address.to_string()),
            tx_hash: Some(line.tx_hash.to_string()),
            token_ids: Some(line.token_ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")),
            holding: line.holding.map(|holding| holding.to_string()),
            ..Self::figure(section, line.label(), format_args!("{sign}{}", line.amount_wei))
        }
    }
}

pub(super) fn write(statement: &Statement) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut add = |row: Row| writer.serialize(row).expect("a row is flat, and is written to memory");
    let remark = |section, item| Row { section, item, ..Row::default() };
    add(remark("about", format!("Statement of {}. {}", statement.account, statement.coverage())));
    statement.shown_notes().for_each(|note| add(remark("about", note)));
    for figure in statement.figures() {
        add(Row::figure(if figure.is_part { "breakdown" } else { "summary" }, figure.label, figure.wei));
    }
    for holding in statement.holdings() {
        add(Row::figure("custody", format!("{}: opening", holding.label), holding.opening));
        add(Row::figure("custody", format!("{}: closing", holding.label), holding.closing));
    }
    statement.figures_apart().into_iter().for_each(|figure| add(Row::figure("apart", figure.label, figure.wei)));
    statement.lines.iter().for_each(|line| add(Row::line("lines", line)));
    statement.lines_apart.iter().for_each(|line| add(Row::line("linesApart", line)));
    let bytes = writer.into_inner().expect("memory takes every write");
    String::from_utf8(bytes).expect("every cell is text")
}
