//! Amounts as people type them, read exactly, and written back the same way.

use crate::{
    Result,
    error::{quote, refused},
};
use alloy_primitives::U256;
use shapes_protocol::{Denomination, Ladder};

/// The most Shapes that a list may ask for: ten times the largest split.
pub const MOST_SHAPES: usize = 100_000;
const UNITS: [(&str, usize); 5] = [("ether", 18), ("eth", 18), ("ξ", 18), ("gwei", 9), ("wei", 0)];

/// Reads `0.1`, `.10`, `0.1eth`, `1.5 ETH`, `3ether` or `5 gwei` as wei.
pub fn parse(text: &str) -> Result<U256> {
    let lower = text.trim().trim_start_matches('\u{feff}').to_lowercase();
    let unit = UNITS.iter().find_map(|(name, decimals)| Some((lower.strip_suffix(name)?, *decimals)));
    let (number, decimals) = unit.unwrap_or((&lower, 18));
    let number = number.trim().replace('_', "");
    if number.contains(',') {
        return Err(refused!(
            "{} is ambiguous; write decimals with a point, and thousands without commas",
            quote(text)
        ));
    }
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return Err(refused!("{} is not an amount; write it like 0.1 or 1.5 ETH", quote(text)));
    }
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > decimals {
        return Err(refused!("{} is finer than one wei", quote(text)));
    }
    format!("0{whole}{fraction:0<decimals$}")
        .parse::<u128>()
        .map(U256::from)
        .map_err(|_| refused!("{} is more ETH than there is", quote(text)))
}

/// An amount as a whole number of units, above zero.
pub fn units(text: &str, ladder: Ladder) -> Result<u64> {
    let wei = parse(text)?;
    let (units, rest) = wei.div_rem(ladder.unit());
    let units = u64::try_from(units).ok().filter(|units| *units < 1 << 48);
    match units.ok_or_else(|| refused!("{} is more ETH than there is", quote(text)))? {
        0 => Err(refused!("{} ETH is less than the smallest Shape, {}", ether(wei), ladder.label(Denomination::MIN))),
        units if rest.is_zero() => Ok(units),
        units => Err(refused!(
            "Shapes cannot make {} ETH, since they come in steps of {}; the nearest amounts are {} and {}",
            ether(wei),
            ladder.label(Denomination::MIN),
            recipe(units, ladder),
            recipe(units + 1, ladder),
        )),
    }
}

/// Reads a list such as `0.5,0.1x5`, in its order.
pub fn denominations(text: &str, ladder: Ladder) -> Result<Vec<Denomination>> {
    let mut list = Vec::new();
    for item in items(text) {
        let (amount, count) = item.split_once('x').unwrap_or((&item, "1"));
        let count =
            count.trim().replace('_', "").parse::<usize>().ok().filter(|count| *count > 0).ok_or_else(|| {
                refused!("{} needs a whole count above zero after the x; 0.1x5 is five Shapes of 0.1", quote(&item))
            })?;
        if count > MOST_SHAPES - list.len() {
            return Err(refused!("a list may hold at most {MOST_SHAPES} Shapes"));
        }
        list.extend(std::iter::repeat_n(denomination(amount, ladder)?, count));
    }
    if list.is_empty() { Err(refused!("no amount is given; write a list like 0.5,0.1x5")) } else { Ok(list) }
}

/// Spaces part items too, except around an x and before a unit.
fn items(text: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for part in text.to_lowercase().replace(['×', '*'], "x").split([',', '+', ';']) {
        let start = items.len();
        for word in part.split_whitespace() {
            match items[start..].last_mut() {
                Some(last) if last.ends_with('x') || word.starts_with(char::is_alphabetic) => last.push_str(word),
                _ => items.push(word.into()),
            }
        }
    }
    items
}

/// An amount that one Shape can hold.
pub fn denomination(text: &str, ladder: Ladder) -> Result<Denomination> {
    let units = units(text, ladder)?;
    Denomination::from_units(units).map_err(|_| {
        let above = Denomination::ALL.partition_point(|rung| u64::from(rung.units()) < units);
        let nearest: Vec<String> =
            Denomination::ALL.iter().skip(above - 1).take(2).map(|rung| ladder.label(*rung)).collect();
        let (amount, list) = (ether(ladder.units_to_wei(units)), fewest_list(units, ladder));
        refused!("no one Shape holds {amount} ETH; make it as {list}, or take the nearest: {}", nearest.join(" or "))
    })
}

/// Wei as ETH, without trailing zeros.
pub fn ether(wei: U256) -> String {
    alloy_primitives::utils::format_ether(wei).trim_end_matches('0').trim_end_matches('.').into()
}

/// A list as [`denominations`] reads it.
pub fn list(denominations: &[Denomination], ladder: Ladder) -> String {
    let runs = denominations.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64));
    write_runs(runs, ladder)
}

/// The fewest Shapes that make an amount, largest first, each with its count.
pub(crate) fn digits(mut units: u64) -> impl Iterator<Item = (Denomination, u64)> {
    Denomination::ALL.into_iter().rev().filter_map(move |rung| {
        let count = units / u64::from(rung.units());
        units %= u64::from(rung.units());
        (count > 0).then_some((rung, count))
    })
}

fn fewest_list(units: u64, ladder: Ladder) -> String {
    write_runs(digits(units), ladder)
}

fn recipe(units: u64, ladder: Ladder) -> String {
    match (ether(ladder.units_to_wei(units)), fewest_list(units, ladder)) {
        (amount, list) if amount == list => amount,
        (amount, list) => format!("{amount} (as {list})"),
    }
}

fn write_runs(runs: impl Iterator<Item = (Denomination, u64)>, ladder: Ladder) -> String {
    let run = |(rung, count)| match ether(ladder.wei(rung)) {
        amount if count == 1 => amount,
        amount => format!("{amount}x{count}"),
    };
    runs.map(run).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_exactly_however_they_are_typed() {
        for text in ["0.1", ".10", "0.1eth", " 0.1 ETH ", "0.100000000000000000000ether", "100_000_000 gwei", "0.1Ξ"] {
            assert_eq!(parse(text).unwrap(), U256::from(10u64.pow(17)), "{text}");
        }
        assert_eq!(ether(parse("1.000000000000000001").unwrap()), "1.000000000000000001");
        assert_eq!(["0", "100"].map(|text| ether(parse(text).unwrap())), ["0", "100"]);
    }

    #[test]
    fn a_bad_amount_names_its_cause() {
        let huge = "9".repeat(90);
        for (text, cause) in [
            ("0,1", "ambiguous"),
            ("", "not an amount"),
            (".", "not an amount"),
            ("-1", "not an amount"),
            ("1e3", "not an amount"),
            ("0.5 wei", "finer than one wei"),
            (&huge, "more ETH"),
            ("0", "less than the smallest"),
            ("0.025", "0.02 (as 0.01x2) and 0.03 (as 0.01x3)"),
            ("0.07", "as 0.05,0.01x2, or take the nearest: 0.05 ETH or 0.1 ETH"),
            ("200", "as 100x2, or take the nearest: 100 ETH"),
        ] {
            let error = denomination(text, Ladder::MAINNET).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn lists_keep_their_order() {
        for text in ["0.5,0.1x5", "0.5 ETH, 0.1 eth X 5,", ".50 0.1×5", "0.5 + 0.1*4 + 0.1"] {
            assert_eq!(list(&denominations(text, Ladder::MAINNET).unwrap(), Ladder::MAINNET), "0.5,0.1x5", "{text}");
        }
        for text in ["5x0.1", "0.1x0", "0.1x", ",", "0.01x99999999999"] {
            assert!(denominations(text, Ladder::MAINNET).is_err(), "{text}");
        }
    }
}
