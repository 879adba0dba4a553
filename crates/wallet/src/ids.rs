//! Token ids as people type them.

use crate::{
    Result,
    error::{quote, refused},
};
use std::collections::HashSet;

const MOST_IDS: u64 = 100_000;

/// Reads `12` or `#12`.
pub fn one(text: &str) -> Result<u64> {
    let digits = text.trim().trim_start_matches('#').trim();
    let id = digits.bytes().all(|digit| digit.is_ascii_digit()).then(|| digits.parse().ok()).flatten();
    id.filter(|id| *id < 1 << 62)
        .ok_or_else(|| refused!("{} is not a Shape's id; write it like 12 or #12", quote(text)))
}

/// Reads ids and ranges such as `3-7`, parted by commas or spaces, in their order.
pub fn many(text: &str) -> Result<Vec<u64>> {
    let spaced = text.replace(['–', '—'], "-").replace("..", "-").replace([',', ';', '\u{feff}'], " ");
    let tight = spaced.split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let mut ids = Vec::new();
    for item in tight.split_whitespace().filter(|item| *item != "#") {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (Ok(first), Ok(last)) = (one(first), one(last)) else {
            return Err(refused!("{} is not a Shape's id; write ids like 12, #12 or 3-7", quote(item)));
        };
        if first > last {
            return Err(refused!("the range {first}-{last} runs backwards; write {last}-{first}"));
        }
        if last - first + ids.len() as u64 >= MOST_IDS {
            return Err(refused!("a list may hold at most {MOST_IDS} ids"));
        }
        ids.extend(first..=last);
    }
    Ok(ids)
}

/// The same, for a list that must not be empty or name an id twice.
pub fn distinct(text: &str) -> Result<Vec<u64>> {
    let (ids, mut seen) = (many(text)?, HashSet::new());
    match ids.iter().find(|id| !seen.insert(**id)) {
        Some(id) => Err(refused!("Shape #{id} is listed twice; list each once")),
        None if ids.is_empty() => Err(refused!("no Shape is named; write ids like 12, #12 or 3-7")),
        None => Ok(ids),
    }
}

/// Ids with their runs shortened: `#1, #3-7`.
pub fn list(ids: &[u64]) -> String {
    let runs = ids.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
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
