//! A pass over a query or a JSON body before any parser sees it.

use std::borrow::Cow;

/// The GraphQL parser recurses on every bracket, so this bounds its stack.
const MAX_BRACKETS: usize = 64;
/// An integer with more digits may not fit 64 bits, and both parsers would round it to a float.
const EXACT_DIGITS: usize = 18;
/// An answer repeats an alias for each row, and errors quote names.
const MAX_NAME: usize = 256;
/// Parsing takes some hundreds of bytes for each name, value and bracket, before any other limit can be checked.
const MAX_WORDS: usize = 110_000;
/// A name takes more than a value does.
const MAX_NAMES: usize = 40_000;
/// An object or a list takes some kilobytes, with the copies that validation makes of it.
const MAX_OBJECTS: usize = 5_000;

pub(super) fn check_name(length: usize) -> Result<(), String> {
    if length > MAX_NAME { Err(format!("a name or an alias may have at most {MAX_NAME} characters")) } else { Ok(()) }
}

/// Refuses JSON with deep nesting or too many words, and puts long integers in quotes, which a `BigInt` takes as the
/// same number.
pub(super) fn prepare(json: &str) -> Result<Cow<'_, str>, String> {
    scan(json, 0, |_| Ok(()))
}

/// As [`prepare`] does for JSON. It also refuses names that are too long or too many. The values in the request's
/// variables count among its words, since both are in memory together.
pub(super) fn prepare_query(query: &str, variable_values: usize) -> Result<Cow<'_, str>, String> {
    let mut names = 0;
    scan(query, variable_values, |length| {
        names += 1;
        if names > MAX_NAMES { Err(format!("a query may hold at most {MAX_NAMES} names")) } else { check_name(length) }
    })
}

/// `words` are counted already. `on_name` is given the length of each name.
fn scan(
    text: &str,
    mut words: usize,
    mut on_name: impl FnMut(usize) -> Result<(), String>,
) -> Result<Cow<'_, str>, String> {
    let text = text.trim_start_matches('\u{feff}');
    // `quoted` holds the text up to `copied`, with its long integers in quotes.
    let mut quoted = String::new();
    let mut copied = 0;
    let mut at = 0;
    let mut depth = 0usize;
    let mut objects = 0;
    while let Some(rest @ [first, ..]) = text.as_bytes().get(at..) {
        let run = |belongs: fn(&u8) -> bool| 1 + rest[1..].iter().take_while(|byte| belongs(byte)).count();
        let length = match first {
            b'"' if rest.starts_with(b"\"\"\"") => string_length(rest, b"\"\"\""),
            b'"' => string_length(rest, b"\""),
            b'#' => run(|byte| !matches!(byte, b'\n' | b'\r')),
            b'_' | b'a'..=b'z' | b'A'..=b'Z' => run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
            b'-' | b'0'..=b'9' => number_length(rest),
            _ => 1,
        };
        words += usize::from(first.is_ascii_alphanumeric() || b"_-\"{[".contains(first));
        if words > MAX_WORDS {
            return Err(format!("a request may hold at most {MAX_WORDS} names and values"));
        }
        objects += usize::from(b"{[".contains(first));
        if objects > MAX_OBJECTS {
            return Err(format!("a request may hold at most {MAX_OBJECTS} objects and lists"));
        }
        match first {
            b'_' | b'a'..=b'z' | b'A'..=b'Z' => on_name(length)?,
            b'{' | b'[' | b'(' if depth == MAX_BRACKETS => {
                return Err(format!("brackets may nest at most {MAX_BRACKETS} deep"));
            }
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            b'-' | b'0'..=b'9' if length > EXACT_DIGITS && rest[1..length].iter().all(u8::is_ascii_digit) => {
                quoted.extend([&text[copied..at], "\"", &text[at..at + length], "\""]);
                copied = at + length;
            }
            _ => {}
        }
        at += length;
    }
    Ok(if copied == 0 { text.into() } else { (quoted + &text[copied..]).into() })
}

/// GraphQL needs no space between values, so a number ends where its parser would end it.
fn number_length(text: &[u8]) -> usize {
    let past_digits = |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let sign = usize::from(text[0] == b'-');
    let mut at = past_digits(sign);
    // Each leading zero is a number of its own, unless all the digits go in quotes.
    if text.get(sign) == Some(&b'0') && at <= EXACT_DIGITS {
        at = sign + 1;
    }
    if matches!(text[at..], [b'.', b'0'..=b'9', ..]) {
        at = past_digits(at + 1);
    }
    match text[at..] {
        [b'e' | b'E', b'0'..=b'9', ..] => past_digits(at + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => past_digits(at + 2),
        _ => at,
    }
}

/// From the opening quote to past the closing one.
fn string_length(text: &[u8], quote: &[u8]) -> usize {
    let mut at = quote.len();
    while let Some(rest @ [first, after @ ..]) = text.get(at..) {
        if rest.starts_with(quote) {
            return at + quote.len();
        }
        // A block string escapes only its own quotes.
        at += if *first == b'\\' && (quote.len() == 1 || after.starts_with(quote)) { 1 + quote.len() } else { 1 };
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_bare_integers_are_quoted() {
        for (text, expected) in [
            (
                "{a:100000000000000000001,b:-100000000000000000001}",
                r#"{a:"100000000000000000001",b:"-100000000000000000001"}"#,
            ),
            (r#"{a:"x\" 100000000000000000001"}"#, r#"{a:"x\" 100000000000000000001"}"#),
            (
                "{a100000000000000000001:12, b:1.00000000000000000001}",
                "{a100000000000000000001:12, b:1.00000000000000000001}",
            ),
            (
                "# é \" 100000000000000000001\n100000000000000000001",
                "# é \" 100000000000000000001\n\"100000000000000000001\"",
            ),
        ] {
            assert_eq!(prepare(text).unwrap(), expected);
        }
    }

    #[test]
    fn words_count_without_spaces_between_them() {
        for word in ["-1", "\"a\"", "0 ", "-1.5e-3"] {
            assert!(prepare(&word.repeat(MAX_WORDS)).is_ok(), "{word}");
            assert!(prepare(&word.repeat(MAX_WORDS + 1)).is_err(), "{word}");
        }
        assert!(prepare(&"[]{}".repeat(MAX_OBJECTS / 2)).is_ok());
        assert!(prepare(&"[]{}".repeat(MAX_OBJECTS / 2 + 1)).is_err());
        assert!(prepare(&"0000000000 ".repeat(MAX_WORDS / 10 + 1)).is_err());
        assert!(prepare_query(&"...a".repeat(MAX_NAMES), 0).is_ok());
        assert!(prepare_query(&"...a".repeat(MAX_NAMES + 1), 0).is_err());
    }

    #[test]
    fn brackets_count_only_outside_strings() {
        let brackets = "[".repeat(100);
        assert!(prepare(&brackets).is_err());
        assert!(prepare(&format!(r#""{brackets}" """{brackets}\""" {brackets}""""#)).is_ok());
        assert!(prepare(&format!(r#""""\\ """ {brackets}"#)).is_err());
    }
}
