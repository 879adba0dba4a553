//! Numbers, times and typed text in sentences.

use std::time::{Duration, UNIX_EPOCH};

/// The last second of the year 9999, after which a time has no date of the usual form.
const LAST_DATE: u64 = 253_402_300_799;
/// The most characters of typed text that a message repeats.
const LONGEST_QUOTE: usize = 60;

/// `1,234`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 Shape` or `1,234 Shapes`.
pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Seconds since 1970 as `2026-12-29T21:51:12Z`.
pub fn time(seconds: u64) -> String {
    if seconds > LAST_DATE {
        return format!("second {seconds}");
    }
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
}

/// Seconds as `1day 2h 5s`.
pub fn duration(seconds: u64) -> String {
    humantime::format_duration(Duration::from_secs(seconds)).to_string()
}

/// The start of what someone typed, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    text.trim().chars().take(LONGEST_QUOTE).collect()
}

/// The start of a text in quotes, with whatever a terminal would act on escaped.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_QUOTE).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}
