//! Amounts as people type them, read exactly, and written back the same way.

use crate::{
    comma,
    words::{counted, excerpt},
};
use alloy_primitives::U256;
use shapes_protocol::{Denomination, Ladder, custody};

/// The most Shapes that a list may ask for: ten times the largest split.
pub const MOST_SHAPES: usize = 100_000;
/// The names that may follow a number, each with its decimals.
const SUFFIXES: [(&str, usize); 5] = [("ether", 18), ("eth", 18), ("ξ", 18), ("gwei", 9), ("wei", 0)];
/// Amounts stay below this many units, so that sums of them cannot overflow.
const UNITS_LIMIT: u64 = 1 << 48;

/// Why text is not an amount that Shapes can make. A `String` is an excerpt of what was typed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum AmountError {
    #[error("{0:?} is ambiguous; write decimals with a point, and thousands without commas")]
    HasComma(String),
    #[error("{0:?} is not an amount; write it like 0.1 or 1.5 ETH")]
    NotAnAmount(String),
    #[error("{0:?} is finer than one wei")]
    FinerThanWei(String),
    #[error("{0:?} is more ETH than there is")]
    TooLarge(String),
    #[error("{} ETH is less than the smallest Shape, {}", ether(*.wei), .ladder.label(Denomination::MIN))]
    BelowSmallest { wei: U256, ladder: Ladder },
    #[error(
        "Shapes cannot make {} ETH, since they come in steps of {}; the nearest amounts are {} and {}",
        ether(*.wei),
        .ladder.label(Denomination::MIN),
        recipe(*.units_below, *.ladder),
        recipe(*.units_below + 1, *.ladder)
    )]
    BetweenUnits { wei: U256, units_below: u64, ladder: Ladder },
    #[error(
        "no one Shape holds {} ETH; make it as {}, or take the nearest: {}",
        units_as_ether(*.units, *.ladder),
        fewest_list(*.units, *.ladder),
        nearest_rungs(*.units, *.ladder)
    )]
    OffLadder { units: u64, ladder: Ladder },
    #[error("{0:?} needs a whole count above zero after the x; 0.1x5 is five Shapes of 0.1")]
    BadCount(String),
    #[error("a list may hold at most {MOST_SHAPES} Shapes")]
    TooManyShapes,
    #[error("no amount is given; write a list like 0.5,0.1x5")]
    EmptyList,
}

/// Reads `0.1`, `.10`, `0.1eth`, `1.5 ETH`, `3ether` or `5 gwei` as wei.
pub fn wei(text: &str) -> Result<U256, AmountError> {
    let lower = text.trim().trim_start_matches('\u{feff}').to_lowercase();
    let suffixed = SUFFIXES.iter().find_map(|(name, decimals)| Some((lower.strip_suffix(name)?, *decimals)));
    let (number, decimals) = suffixed.unwrap_or((&lower, 18));
    let number = number.trim().replace('_', "");
    if number.contains(',') {
        return Err(AmountError::HasComma(excerpt(text)));
    }
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return Err(AmountError::NotAnAmount(excerpt(text)));
    }
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > decimals {
        return Err(AmountError::FinerThanWei(excerpt(text)));
    }
    let wei = format!("0{whole}{fraction:0<decimals$}").parse::<u128>();
    wei.map(U256::from).map_err(|_| AmountError::TooLarge(excerpt(text)))
}

/// Reads an amount as a whole number of units, above zero.
pub fn units(text: &str, ladder: Ladder) -> Result<u64, AmountError> {
    let wei = wei(text)?;
    let (units, rest) = wei.div_rem(ladder.unit());
    match units.saturating_to() {
        0 => Err(AmountError::BelowSmallest { wei, ladder }),
        UNITS_LIMIT.. => Err(AmountError::TooLarge(excerpt(text))),
        units if rest.is_zero() => Ok(units),
        units_below => Err(AmountError::BetweenUnits { wei, units_below, ladder }),
    }
}

/// Reads a list such as `0.5,0.1x5`, in its order.
pub fn denominations(text: &str, ladder: Ladder) -> Result<Vec<Denomination>, AmountError> {
    let mut list = Vec::new();
    for item in items(text) {
        let (amount, count) = item.split_once('x').unwrap_or((&item, "1"));
        let count = count.trim().replace('_', "").parse::<usize>().ok().filter(|count| *count > 0);
        let count = count.ok_or_else(|| AmountError::BadCount(excerpt(&item)))?;
        if count > MOST_SHAPES - list.len() {
            return Err(AmountError::TooManyShapes);
        }
        let rung = denomination(amount, ladder).map_err(|error| {
            comma::number_around(text, &item).map_or(error, |word| AmountError::HasComma(excerpt(&word)))
        })?;
        list.extend(std::iter::repeat_n(rung, count));
    }
    if list.is_empty() { Err(AmountError::EmptyList) } else { Ok(list) }
}

/// A sentence for a list such as `1,5`, which is valid but may have been meant as 1.5.
pub fn comma_warning(text: &str, ladder: Ladder) -> Option<String> {
    denominations(text, ladder).ok()?;
    comma::decimal_commas(text).into_iter().find_map(|[left, right]| {
        let first = ladder.label(denomination(&left, ladder).ok()?);
        let second = ladder.label(denomination(&right, ladder).ok()?);
        let typed = excerpt(&format!("{left},{right}"));
        Some(format!("{typed} means two Shapes, {first} and {second}, and not {} ETH.", typed.replace(',', ".")))
    })
}

/// A list's items. Spaces part them as commas do, except around an x and before a unit.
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

/// Reads an amount that one Shape can hold.
pub fn denomination(text: &str, ladder: Ladder) -> Result<Denomination, AmountError> {
    let units = units(text, ladder)?;
    Denomination::from_units(units).map_err(|_| AmountError::OffLadder { units, ladder })
}

/// Wei as ETH, without trailing zeros.
pub fn ether(wei: U256) -> String {
    alloy_primitives::utils::format_ether(wei).trim_end_matches('0').trim_end_matches('.').into()
}

/// A price per gas in wei, as gwei with its unit.
pub fn gwei(wei: u128) -> String {
    format!("{} gwei", ether(U256::from(wei) * U256::from(1_000_000_000)))
}

/// Units as ETH, without trailing zeros.
pub fn units_as_ether(units: u64, ladder: Ladder) -> String {
    ether(ladder.units_to_wei(units))
}

/// `0.37 ETH in 6 Shapes`.
pub fn worth(units: u64, shapes: usize, ladder: Ladder) -> String {
    format!("{} ETH in {}", units_as_ether(units, ladder), counted(shapes, "Shape"))
}

/// A list as [`denominations`] reads it.
pub fn list(denominations: &[Denomination], ladder: Ladder) -> String {
    let runs = denominations.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64));
    write_runs(runs, ladder)
}

/// A list in its order, without the first Shape of the same rung for each one that is taken.
pub fn without(list: &[Denomination], taken: impl IntoIterator<Item = Denomination>) -> Vec<Denomination> {
    let mut counts = [0usize; Denomination::ALL.len()];
    for rung in taken {
        counts[usize::from(rung.index())] += 1;
    }
    let mut left = Vec::new();
    for &rung in list {
        match &mut counts[usize::from(rung.index())] {
            0 => left.push(rung),
            count => *count -= 1,
        }
    }
    left
}

/// A rung's units, in the type in which plans add them up.
pub(crate) fn units_of(rung: Denomination) -> u64 {
    rung.units().into()
}

/// The fewest Shapes that make an amount: each rung that is needed, largest first, with its count.
pub(crate) fn fewest_shapes(units: u64) -> impl Iterator<Item = (Denomination, u64)> {
    Denomination::ALL.into_iter().zip(custody::fewest_shapes(units)).rev().filter(|(_, count)| *count > 0)
}

/// The fewest Shapes that make an amount, one by one and largest first.
pub fn fewest_denominations(units: u64) -> Result<Vec<Denomination>, AmountError> {
    if fewest_shapes(units).map(|(_, count)| count).sum::<u64>() > MOST_SHAPES as u64 {
        return Err(AmountError::TooManyShapes);
    }
    Ok(fewest_shapes(units).flat_map(|(rung, count)| (0..count).map(move |_| rung)).collect())
}

fn fewest_list(units: u64, ladder: Ladder) -> String {
    write_runs(fewest_shapes(units), ladder)
}

/// The rungs on either side of an amount.
fn nearest_rungs(units: u64, ladder: Ladder) -> String {
    let below = Denomination::ALL.partition_point(|rung| units_of(*rung) < units).saturating_sub(1);
    let labels: Vec<String> = Denomination::ALL[below..].iter().take(2).map(|rung| ladder.label(*rung)).collect();
    labels.join(" or ")
}

/// An amount, and the Shapes that make it if it takes several.
fn recipe(units: u64, ladder: Ladder) -> String {
    let amount = units_as_ether(units, ladder);
    let list = fewest_list(units, ladder);
    if amount == list { amount } else { format!("{amount} (as {list})") }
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
            assert_eq!(wei(text).unwrap(), U256::from(10u64.pow(17)), "{text}");
        }
        assert_eq!(ether(wei("1.000000000000000001").unwrap()), "1.000000000000000001");
        assert_eq!(["0", "100"].map(|text| ether(wei(text).unwrap())), ["0", "100"]);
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
    fn a_valid_list_that_looks_like_a_decimal_is_warned_of() {
        let warning = |text| comma_warning(text, Ladder::MAINNET);
        assert_eq!(warning("1,5").unwrap(), "1,5 means two Shapes, 1 ETH and 5 ETH, and not 1.5 ETH.");
        assert_eq!(warning("1,05").unwrap(), "1,05 means two Shapes, 1 ETH and 5 ETH, and not 1.05 ETH.");
        for text in ["1,5 ETH", "1,5x2", "0.1, 1,5,", "0.1+1,5"] {
            assert_eq!(warning(text), warning("1,5"), "{text}");
        }
        for text in ["0.5,0.1x5", "1, 5", "1x2,5", "1 x 5,5", "1,0.5", "0.1,5", "1,5,10", "1", "0,5"] {
            assert_eq!(warning(text), None, "{text}");
        }
        for text in ["1,5", "1,05"] {
            assert_eq!(list(&denominations(text, Ladder::MAINNET).unwrap(), Ladder::MAINNET), "1,5");
        }
    }

    #[test]
    fn a_list_that_fails_at_a_comma_in_a_number_says_so() {
        let error = |text| denominations(text, Ladder::MAINNET).unwrap_err();
        for text in ["0,5", "0,01", "0,05", "1,000", "1,000,000", "2,5", "0,1x5", "0,5,0,1"] {
            assert_eq!(error(text), AmountError::HasComma(text.into()));
        }
        assert_eq!(error("1 + 0,5 ETH"), AmountError::HasComma("0,5".into()));
        for text in ["0.5,0", "0, 5", "1,5,7", "1,5 12", "1,0.001"] {
            assert!(!matches!(error(text), AmountError::HasComma(_)), "{text}");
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
