//! Amounts as spreadsheets write them, with a decimal point or a decimal comma.

use crate::flags::excerpt;
use anyhow::{Result, bail, ensure};
use shapes_plan::amount;
use shapes_protocol::Ladder;

/// The character that a list's own amounts show to be its decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DecimalMark(char);

/// An amount with one point or one comma in it.
struct DecimalAmount<'a> {
    whole: &'a str,
    mark: DecimalMark,
    fraction: &'a str,
    unit: &'a str,
}

impl DecimalMark {
    /// The mark of the amounts that cannot be thousands, if there are some and they agree.
    pub(super) fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let decimals = cells.filter_map(DecimalAmount::parse).filter(|number| !number.may_be_thousands());
        let mut marks = decimals.map(|number| number.mark);
        let first = marks.next()?;
        marks.all(|mark| mark == first).then_some(first)
    }
}

impl<'a> DecimalAmount<'a> {
    fn parse(cell: &'a str) -> Option<Self> {
        let (whole, rest) = split_digits(cell);
        let mark = rest.chars().next().filter(|mark| matches!(mark, '.' | ','))?;
        let (fraction, unit) = split_digits(&rest[1..]);
        let is_number = !fraction.is_empty() && unit.trim().chars().all(char::is_alphabetic);
        is_number.then_some(Self { whole, mark: DecimalMark(mark), fraction, unit })
    }

    fn may_be_thousands(&self) -> bool {
        (1..=3).contains(&self.whole.len()) && !self.whole.starts_with('0') && self.fraction.len() == 3
    }
}

/// The digits at the start of a text, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Reads a cell as units. `1,000` and `1.000` are refused, unless the list has shown that mark to be its decimal one.
pub(super) fn units(cell: &str, decimal_mark: Option<DecimalMark>, ladder: Ladder) -> Result<u64> {
    ensure!(!cell.is_empty(), "it has no amount; add one, or delete the row");
    ensure!(
        !is_numeric(cell) || !["e+", "e-"].iter().any(|exponent| cell.to_lowercase().contains(exponent)),
        "{:?} is in scientific notation, which spreadsheets round; format the column as plain numbers",
        excerpt(cell)
    );
    let Some(number) = DecimalAmount::parse(cell) else { return Ok(amount::units(cell, ladder)?) };
    let DecimalAmount { whole, mark, fraction, unit } = number;
    if number.may_be_thousands() && decimal_mark != Some(mark) {
        let decimals = fraction.strip_suffix('0').map_or_else(|| format!("{fraction}0"), String::from);
        bail!("{:?} may be thousands or decimals; write {whole}{fraction} or {whole}.{decimals}", excerpt(cell));
    }
    Ok(amount::units(&format!("{whole}.{fraction}{unit}"), ladder)?)
}

/// Whether a cell is a number, however it is written and whatever its unit. A date with `-` or `/` is not.
pub(super) fn is_numeric(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    let number = cell.trim_start_matches(['+', '-', '$', '€', '£', 'ξ']);
    let number = number.trim_end_matches(|character: char| character.is_alphabetic() || "$€£".contains(character));
    let number = number.replace("e+", "").replace("e-", "");
    let is_part =
        |character: char| character.is_ascii_digit() || character.is_whitespace() || ".,_'".contains(character);
    let has_digit = number.contains(|character: char| character.is_ascii_digit());
    let is_name = number.ends_with('.') && cell.ends_with(char::is_alphabetic);
    has_digit && number.chars().all(is_part) && !is_name && !cell.starts_with("0x")
}

/// Whether a cell may be the rest of a number that was cut at its comma: `5`, `5 ETH` or `000.50`.
pub(super) fn may_follow_comma(cell: &str) -> bool {
    let (digits, rest) = split_digits(cell);
    let has_decimals = rest.starts_with(['.', ',']);
    is_numeric(cell) && if has_decimals { digits.len() == 3 } else { !digits.is_empty() }
}
