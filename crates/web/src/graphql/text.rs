//! A pass over a query or a JSON body before any parser sees it.

use std::borrow::Cow;

/// The GraphQL parser recurses on every bracket, so this bounds its stack.
const MAX_BRACKETS: usize = 64;
/// An integer with more digits may not fit 64 bits, and both parsers would round it to a float.
const EXACT_DIGITS: usize = 18;

/// Refuses deep nesting, and puts long integers in quotes, which a `BigInt` takes as the same number.
pub(super) fn prepare(text: &str) -> Result<Cow<'_, str>, String> {
    let text = text.trim_start_matches('\u{feff}');
    // `quoted` holds the text up to `copied`, with its long integers in quotes.
    let mut quoted = String::new();
    let mut copied = 0;
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(rest @ [first, ..]) = text.as_bytes().get(at..) {
        let run = |belongs: fn(&u8) -> bool| 1 + rest[1..].iter().take_while(|byte| belongs(byte)).count();
        let length = match first {
            b'"' if rest.starts_with(b"\"\"\"") => string_length(rest, b"\"\"\""),
            b'"' => string_length(rest, b"\""),
            b'#' => run(|byte| !matches!(byte, b'\n' | b'\r')),
            b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
                run(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte))
            }
            _ => 1,
        };
        match first {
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
    fn brackets_count_only_outside_strings() {
        let brackets = "[".repeat(100);
        assert!(prepare(&brackets).is_err());
        assert!(prepare(&format!(r#""{brackets}" """{brackets}\""" {brackets}""""#)).is_ok());
        assert!(prepare(&format!(r#""""\\ """ {brackets}"#)).is_err());
    }
}
