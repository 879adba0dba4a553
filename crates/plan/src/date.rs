//! Dates as people type them. Each names a span of seconds since 1970, in UTC unless it gives an offset.

use crate::words::{self, quoted};
use std::{ops::RangeInclusive, time::UNIX_EPOCH};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const FIRST_YEAR: u64 = 1970;

/// Why a text names no span of time. Each variant holds the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    /// It has none of the forms of a date.
    #[error("{} is not a date; write it like 2026, 2026-11, 2026-11-05 or 2026-11-05T14:30, in UTC", quoted(.0))]
    Unreadable(String),
    /// It does not begin with the year, so its day and month could be either way round.
    #[error("{} can be read in more than one way; write year, month and day in that order, like 2026-11-05", quoted(.0))]
    Ambiguous(String),
    /// The calendar or the clock has no such place.
    #[error("{} does not exist; write year, month and day in that order, like 2026-11-05 or 2026-11-05T14:30", quoted(.0))]
    Impossible(String),
    /// It begins before the time of any chain.
    #[error("{} is before 1970, when a chain's clock begins; give a later date, like 2026-11-05", quoted(.0))]
    TooEarly(String),
}

/// Makes a [`DateError`] from the whole text.
type Refusal = fn(String) -> DateError;

/// The first and the last second of a year, a month, a day, a minute or a second: `2026`, `2026-11`, `2026/11/5`,
/// `2026-11-05 14:30`, or `2026-11-05T14:30:07+01:00`.
pub fn read(text: &str) -> Result<RangeInclusive<u64>, DateError> {
    let text = text.trim();
    span(&text.to_ascii_uppercase()).map_err(|refusal| refusal(text.into()))
}

/// Seconds since 1970 as `2026-11-05T14:30:07Z`.
pub fn write(seconds: u64) -> String {
    words::time(seconds)
}

fn span(text: &str) -> Result<RangeInclusive<u64>, Refusal> {
    let in_utc = ["UTC", "GMT", "Z"].iter().find_map(|zone| text.strip_suffix(zone));
    let text = in_utc.unwrap_or(text).trim_end();
    let Some((date, time)) = text.split_once(|it: char| it == 'T' || it.is_whitespace()) else { return days(text) };
    let day = days(date)?;
    if day.end() - day.start() >= DAY {
        return Err(DateError::Unreadable);
    }
    let (clock, offset) = match time.find(['+', '-']) {
        Some(sign) if in_utc.is_none() => (&time[..sign], offset(&time[sign..])?),
        _ => (time, 0),
    };
    let within = within_day(clock.trim())?;
    let moment = |second: u64| (day.start() + second).checked_add_signed(-offset).ok_or(DateError::TooEarly as Refusal);
    Ok(moment(*within.start())?..=moment(*within.end())?)
}

/// A number that is written with so many digits.
fn number(text: &str, digits: RangeInclusive<usize>) -> Result<u64, Refusal> {
    let is_number = digits.contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_digit());
    text.parse().ok().filter(|_| is_number).ok_or(DateError::Unreadable)
}

/// The seconds of a year, a month or a day.
fn days(text: &str) -> Result<RangeInclusive<u64>, Refusal> {
    let parts: Vec<&str> = text.split(['-', '/', '.']).collect();
    if parts.len() > 1 && parts[0].len() <= 2 && parts.iter().all(|part| number(part, 1..=4).is_ok()) {
        return Err(DateError::Ambiguous);
    }
    let year = number(parts[0], 4..=4)?;
    let rest: Vec<u64> = parts[1..].iter().map(|part| number(part, 1..=2)).collect::<Result<_, _>>()?;
    if year < FIRST_YEAR {
        return Err(DateError::TooEarly);
    }
    let midnight = |month: u64, day: u64| {
        let time = humantime::parse_rfc3339(&format!("{year}-{month:02}-{day:02}T00:00:00Z")).ok()?;
        Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())
    };
    let (first, last) = match rest[..] {
        [] => (midnight(1, 1), midnight(12, 31)),
        [month] => (midnight(month, 1), (28..=31).rev().find_map(|day| midnight(month, day))),
        [month, day] => (midnight(month, day), midnight(month, day)),
        _ => return Err(DateError::Unreadable),
    };
    first.zip(last).map(|(first, last)| first..=last + DAY - 1).ok_or(DateError::Impossible)
}

/// The seconds of a minute or a second, counted from midnight. A fraction lies within its second.
fn within_day(clock: &str) -> Result<RangeInclusive<u64>, Refusal> {
    let (hour, minute, second) = match clock.split(':').collect::<Vec<_>>()[..] {
        [hour, minute] => (hour, minute, None),
        [hour, minute, second] => {
            let (whole, fraction) = second.split_once('.').unwrap_or((second, "0"));
            number(fraction, 1..=18)?;
            (hour, minute, Some(number(whole, 2..=2)?))
        }
        _ => return Err(DateError::Unreadable),
    };
    let start = hours_and_minutes(hour, minute)?;
    match second {
        None => Ok(start..=start + MINUTE - 1),
        Some(second) if second < MINUTE => Ok(start + second..=start + second),
        Some(_) => Err(DateError::Impossible),
    }
}

fn hours_and_minutes(hours: &str, minutes: &str) -> Result<u64, Refusal> {
    match (number(hours, 1..=2)?, number(minutes, 2..=2)?) {
        (hours @ 0..24, minutes @ 0..60) => Ok(hours * HOUR + minutes * MINUTE),
        _ => Err(DateError::Impossible),
    }
}

/// `+01:00`, `-0530` or `+1`, as seconds ahead of UTC.
fn offset(text: &str) -> Result<i64, Refusal> {
    let digits = &text[1..];
    let without_colon = || digits.split_at_checked(2).filter(|_| digits.len() == 4);
    let (hours, minutes) = digits.split_once(':').or_else(without_colon).unwrap_or((digits, "00"));
    let seconds = hours_and_minutes(hours, minutes)?.cast_signed();
    Ok(if text.starts_with('-') { -seconds } else { seconds })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_date_names_its_first_and_last_second() {
        for (text, first, last) in [
            ("2026", "2026-01-01T00:00:00Z", "2026-12-31T23:59:59Z"),
            (" 2026-11 ", "2026-11-01T00:00:00Z", "2026-11-30T23:59:59Z"),
            ("2028/2", "2028-02-01T00:00:00Z", "2028-02-29T23:59:59Z"),
            ("2026/11/5", "2026-11-05T00:00:00Z", "2026-11-05T23:59:59Z"),
            ("2026.11.05 UTC", "2026-11-05T00:00:00Z", "2026-11-05T23:59:59Z"),
            ("2026-11-05  9:30", "2026-11-05T09:30:00Z", "2026-11-05T09:30:59Z"),
            ("2026-11-05t14:30:07.250z", "2026-11-05T14:30:07Z", "2026-11-05T14:30:07Z"),
            ("2026-11-05T00:30:07+01:00", "2026-11-04T23:30:07Z", "2026-11-04T23:30:07Z"),
            ("2026-11-05 23:30 -0530", "2026-11-06T05:00:00Z", "2026-11-06T05:00:59Z"),
            ("1970", "1970-01-01T00:00:00Z", "1970-12-31T23:59:59Z"),
            ("9999-12", "9999-12-01T00:00:00Z", "9999-12-31T23:59:59Z"),
        ] {
            let span = read(text).unwrap();
            assert_eq!((write(*span.start()), write(*span.end())), (first.into(), last.into()), "{text}");
        }
    }

    #[test]
    fn each_refusal_has_its_cause() {
        let refusals: [(Refusal, &[&str]); 4] = [
            (DateError::Ambiguous, &["05/11/2026", "5.11.26", "11-2026", "05/11/2026 14:30"]),
            (DateError::Impossible, &["2026-02-29", "2026-13", "2026-0-1", "2026-11-05 24:00", "2026-11-05 1:00:60"]),
            (DateError::TooEarly, &["1969", "1970-01-01T00:00+01:00"]),
            (DateError::Unreadable, &["", "today", "20261105", "2026-", "2026-11 14:30", "2026-11-05 14", "２０２６"]),
        ];
        for (refusal, texts) in refusals {
            for &text in texts {
                assert_eq!(read(text), Err(refusal(text.into())));
            }
        }
    }

    proptest! {
        #![proptest_config(shapes_testkit::property_config(512))]

        #[test]
        fn what_is_written_is_read(seconds in 0..253_402_300_800_u64) {
            prop_assert_eq!(read(&write(seconds)), Ok(seconds..=seconds));
        }

        #[test]
        fn any_text_gives_a_span_or_a_refusal(text in "(2026-11-05[T ]1:30)?[-+0-9:./TZé ]{0,12}") {
            prop_assert!(read(&text).map_or(true, |span| !span.is_empty()));
        }
    }
}
