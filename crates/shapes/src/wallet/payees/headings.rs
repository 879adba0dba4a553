//! What the words of a heading say about its column.

const PAYEE: &[&str] = &[
    "account",
    "addr",
    "address",
    "addresses",
    "beneficiary",
    "destination",
    "ens",
    "payee",
    "receiver",
    "recipient",
    "to",
    "wallet",
];
/// Words that mark an address as someone else's than the payee's.
const NOT_PAYEE: &[&str] = &["contract", "email", "from", "sender", "token"];
const AMOUNT: &[&str] = &["amount", "amounts", "amt", "pay", "payment", "payout", "sum", "total", "value"];
const ETHER: &[&str] = &["eth", "ether", "ξ"];
/// Words that may stand beside those for an amount, and do not change what it counts.
const FILLERS: &[&str] = &["due", "in", "of", "owed", "send", "to"];
const OTHER_UNITS: &[&str] = &[
    "$", "£", "¥", "€", "aud", "btc", "cad", "chf", "dai", "dollars", "eur", "euro", "euros", "finney", "gbp", "gwei",
    "jpy", "usd", "usdc", "usdt", "wei",
];
const UNIT_COLUMN: &[&str] = &["asset", "coin", "currency", "symbol", "token", "unit"];
const NUMBER_COLUMN: &[&str] = &["#", "id", "invoice", "no", "nr", "number", "year"];

/// The words of a heading in lower case. `amountWei` has two, and a currency's sign is a word.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in text.chars() {
        if "$£¥€%#\u{fffd}".contains(character) {
            spaced.extend([' ', character, ' ']);
        } else if previous.is_lowercase() && character.is_uppercase() {
            spaced.extend([' ', character]);
        } else if character.is_ascii() && !character.is_alphanumeric() {
            spaced.push(' ');
        } else {
            spaced.push(character);
        }
        previous = character;
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

fn has(text: &str, wanted: &[&str]) -> bool {
    wanted.contains(&text.to_lowercase().as_str()) || words(text).iter().any(|word| wanted.contains(&word.as_str()))
}

pub(super) fn is_payee(heading: &str) -> bool {
    has(heading, PAYEE) && !has(heading, NOT_PAYEE)
}

/// Whether a heading is that of an amount in any unit.
pub(super) fn is_amount(heading: &str) -> bool {
    has(heading, AMOUNT) || has(heading, ETHER) || has(heading, OTHER_UNITS)
}

/// Whether a heading says no more than that its column is an amount of ETH. An unknown word may be another unit.
pub(super) fn is_plain_amount(heading: &str) -> bool {
    let is_plain = |word: &str| [AMOUNT, ETHER, FILLERS].iter().any(|known| known.contains(&word));
    is_plain(&heading.to_lowercase()) || words(heading).iter().all(|word| is_plain(word))
}

pub(super) fn names_ether(text: &str) -> bool {
    has(text, ETHER)
}

pub(super) fn names_other_unit(text: &str) -> bool {
    has(text, OTHER_UNITS)
}

/// Whether a cell holds just the name of another unit than ETH.
pub(super) fn is_other_unit(cell: &str) -> bool {
    OTHER_UNITS.contains(&cell.to_lowercase().as_str())
}

/// Whether a heading is that of a column which gives each row's unit.
pub(super) fn is_unit(heading: &str) -> bool {
    has(heading, UNIT_COLUMN)
}

/// Whether a heading leads one to expect whole numbers beneath it.
pub(super) fn is_number(heading: &str) -> bool {
    has(heading, NUMBER_COLUMN) || has(heading, OTHER_UNITS)
}

pub(super) fn is_total(cell: &str) -> bool {
    has(cell, &["subtotal", "sum", "total", "totals"])
}
