//! Token ids as people type them.

use crate::words::excerpt;
use alloy_primitives::U256;
use shapes_protocol::TokenId;
use std::collections::HashSet;

/// The most ids that a list may name.
const MOST_IDS: u64 = 100_000;
/// The contract counts ids up from zero, so none comes near this.
const ID_LIMIT: u64 = 1 << 62;

/// Why text does not name Shapes. A `String` is an excerpt of what was typed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum IdError {
    #[error("{0:?} is not a Shape's id; write it like 12 or #12")]
    NotAnId(String),
    #[error("{0:?} is not a Shape's id; write ids like 12, #12 or 3-7")]
    NotAnIdOrRange(String),
    #[error("the range {first}-{last} runs backwards; write {last}-{first}")]
    BackwardRange { first: TokenId, last: TokenId },
    #[error("a list may hold at most {MOST_IDS} ids")]
    TooMany,
    #[error("Shape #{0} is listed twice; list each once")]
    Repeated(TokenId),
    #[error("no Shape is named; write ids like 12, #12 or 3-7")]
    Empty,
}

/// Reads `12` or `#12`.
pub fn one(text: &str) -> Result<TokenId, IdError> {
    number(text).map(TokenId::from).ok_or_else(|| IdError::NotAnId(excerpt(text)))
}

fn number(text: &str) -> Option<u64> {
    let digits = text.trim().trim_start_matches('#').trim();
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok().filter(|number| *number < ID_LIMIT)
}

/// Reads ids and ranges such as `3-7`, parted by commas or spaces, in their order.
pub fn many(text: &str) -> Result<Vec<TokenId>, IdError> {
    let spaced = text.replace(['–', '—'], "-").replace("..", "-").replace([',', ';', '\u{feff}'], " ");
    let tight = spaced.split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let mut ids = Vec::new();
    for item in tight.split_whitespace().filter(|item| *item != "#") {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (first, last) = number(first).zip(number(last)).ok_or_else(|| IdError::NotAnIdOrRange(excerpt(item)))?;
        if first > last {
            return Err(IdError::BackwardRange { first: first.into(), last: last.into() });
        }
        if last - first + ids.len() as u64 >= MOST_IDS {
            return Err(IdError::TooMany);
        }
        ids.extend((first..=last).map(TokenId::from));
    }
    Ok(ids)
}

/// Reads a list as [`many`] does, and refuses one that is empty or names an id twice.
pub fn distinct(text: &str) -> Result<Vec<TokenId>, IdError> {
    let ids = many(text)?;
    if ids.is_empty() {
        return Err(IdError::Empty);
    }
    let mut seen = HashSet::new();
    for &id in &ids {
        if !seen.insert(id) {
            return Err(IdError::Repeated(id));
        }
    }
    Ok(ids)
}

/// Ids with their runs shortened: `#1, #3-7`.
pub fn list(ids: &[TokenId]) -> String {
    let runs = ids.chunk_by(|a, b| a.0.checked_add(U256::ONE) == Some(b.0)).map(|run| match run {
        [first, .., last] => format!("#{first}-{last}"),
        _ => format!("#{}", run[0]),
    });
    runs.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_however_they_are_typed() {
        for text in ["12 3-5", "#12,#3-#5", " 012, 3 – 5,\r\n", "# 12 3..5", "#12, #3-5"] {
            assert_eq!(list(&distinct(text).unwrap()), "#12, #3-5", "{text}");
        }
    }

    #[test]
    fn a_bad_list_names_its_cause() {
        for (text, cause) in [
            ("5-3", "backwards"),
            ("1,1", "twice"),
            ("", "no Shape"),
            ("1.5", "not a"),
            ("-1", "not a"),
            ("0-9999999", "at most"),
        ] {
            assert!(distinct(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
