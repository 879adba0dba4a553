//! The span of time that a statement covers.

use serde::{Deserialize, Serialize};
use shapes_plan::date::{self, DateError};

/// Its first and last second. An end that is left open is the deployment, or the index's newest block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    #[serde(rename = "fromTimestamp")]
    pub(crate) from: Option<u64>,
    #[serde(rename = "toTimestamp")]
    pub(crate) to: Option<u64>,
}

/// Why some dates make no period.
#[derive(Debug, thiserror::Error)]
pub enum PeriodError {
    /// One is no date.
    #[error(transparent)]
    Date(#[from] DateError),
    /// The year has more or less than four digits.
    #[error("a year has four digits, like 2026")]
    NotAYear,
    /// There is a year, and a date too.
    #[error("give a year, or the dates from and to, but not both")]
    YearAndDates,
    /// The last date is before the first.
    #[error("the period would end before it begins; swap the dates from and to")]
    Backward,
}

impl Period {
    /// Each date counts whole, so a period `to` 2026-03 ends with the last second of March, in UTC.
    pub fn read(year: Option<&str>, from: Option<&str>, to: Option<&str>) -> Result<Self, PeriodError> {
        if let Some(year) = year.map(str::trim) {
            if from.or(to).is_some() {
                return Err(PeriodError::YearAndDates);
            }
            if year.len() != 4 || !year.bytes().all(|digit| digit.is_ascii_digit()) {
                return Err(PeriodError::NotAYear);
            }
        }
        let from = year.or(from).map(date::read).transpose()?.map(|span| *span.start());
        let to = year.or(to).map(date::read).transpose()?.map(|span| *span.end());
        if from.zip(to).is_some_and(|(from, to)| to < from) {
            return Err(PeriodError::Backward);
        }
        Ok(Self { from, to })
    }

    /// Its two ends, in the form that [`Self::read`] takes.
    pub fn dates(self) -> [Option<String>; 2] {
        [self.from, self.to].map(|end| end.map(date::write))
    }
}
