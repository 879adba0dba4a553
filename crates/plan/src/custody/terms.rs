//! An auction's terms as people type them, and those that hold unless they say.

use crate::words::excerpt;
use std::time::UNIX_EPOCH;

/// How long an auction usually runs from its first bid.
pub const USUAL_DURATION: &str = "24h";
/// By how much a bid usually must beat the leader's.
pub const USUAL_INCREMENT: &str = "5%";
/// Fifteen minutes.
const USUAL_EXTENSION: u64 = 900;

/// Why text is not a term of an auction. A `String` is an excerpt of what was typed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum TermError {
    #[error("a time is whole seconds or more, with its unit, such as 30s, 90m, 24h or 3days")]
    Time,
    #[error("a start is a time from now such as 2h, or one in UTC such as 2027-01-31T18:00:00Z")]
    Start,
    #[error("{0:?} is no increment; write it like 5% or 2.25%, up to 655.35%")]
    Increment(String),
}

/// When an auction starts to take bids.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// So many seconds from now.
    After(u64),
    /// At this second since 1970.
    At(u64),
}

impl Start {
    /// The second since 1970.
    pub const fn time(self, now: u64) -> u64 {
        match self {
            Self::After(seconds) => now.saturating_add(seconds),
            Self::At(time) => time,
        }
    }
}

/// Reads `90m` or `3days` as seconds.
pub fn seconds(text: &str) -> Result<u64, TermError> {
    // No term is as long as a month, so `M` can only mean minutes.
    let duration = humantime::parse_duration(&text.trim().to_lowercase()).ok();
    let duration = duration.filter(|duration| duration.subsec_nanos() == 0);
    duration.map(|duration| duration.as_secs()).ok_or(TermError::Time)
}

/// Reads `2h` or `2027-01-31T18:00:00Z`.
pub fn start(text: &str) -> Result<Start, TermError> {
    match humantime::parse_rfc3339_weak(text.trim()) {
        Ok(time) => Ok(Start::At(time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs()))),
        Err(_) => seconds(text).map(Start::After).or(Err(TermError::Start)),
    }
}

/// Reads `5%` or `2.25` as basis points.
pub fn basis_points(text: &str) -> Result<u16, TermError> {
    let number = text.trim().trim_end_matches('%').trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction:0<2}");
    let is_number = number.contains(|it: char| it.is_ascii_digit()) && digits.bytes().all(|it| it.is_ascii_digit());
    let points = digits.parse().ok().filter(|_| is_number && fraction.len() <= 2);
    points.ok_or_else(|| TermError::Increment(excerpt(text)))
}

/// Basis points as `2.5%`.
pub fn percent(basis_points: u16) -> String {
    let exact = format!("{}.{:02}", basis_points / 100, basis_points % 100);
    format!("{}%", exact.trim_end_matches('0').trim_end_matches('.'))
}

/// The extension window that is asked for, or else the usual one, if the duration has room for it.
pub fn extension_window(seconds: Option<u64>, duration: u64) -> u32 {
    seconds.unwrap_or(USUAL_EXTENSION.min(duration)).try_into().unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn increments_are_read_exactly_and_written_back() {
        for (text, shown) in [("5", "5%"), ("2.5 %", "2.5%"), (".01%", "0.01%"), ("0", "0%"), ("100%", "100%")] {
            assert_eq!(percent(basis_points(text).unwrap()), shown);
        }
        for text in ["", "%", ".", "-1", "+1", "1,5", "0.001", "655.36"] {
            assert!(basis_points(text).is_err(), "{text}");
        }
    }
}
