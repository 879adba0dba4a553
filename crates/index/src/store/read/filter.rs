//! Which rows of a list are wanted.

use super::Operand;
use crate::store::{Cell, Column, Field, Row, Value, table::each};
use shapes_protocol::TokenId;

/// A condition on rows. Code builds one from [`Field`]s, as in `token::LIVE.is(true)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    /// Every part holds. Without parts, every row passes.
    All(Vec<Filter>),
    /// Some part holds. Without parts, no row passes.
    Any(Vec<Filter>),
    /// The column passes the test.
    Passes(Column, Test),
    /// The column has a value, and that fails the test.
    Fails(Column, Test),
}

/// What is asked of one column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// The column has no value.
    IsNull,
    /// The column has this value.
    Equals(Operand),
    /// The column has one of these values. A null among them makes every other row's outcome unknown, as in SQL.
    In(Vec<Operand>),
    /// The column's number stands so to this one.
    Compares(Comparison, Operand),
    /// The column's list of ids holds this one.
    Has(Operand),
    /// The column's text, or its hex, has this part.
    Text {
        /// The text to look for.
        part: String,
        /// Where to look.
        place: TextPlace,
        /// Whether capitals match small letters.
        ignores_case: bool,
    },
}

/// How a column's number stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Greater,
    Less,
    AtLeast,
    AtMost,
}

/// Where in a text a part must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum TextPlace {
    Anywhere,
    Start,
    End,
}

impl Filter {
    /// Every row passes.
    pub const EVERYTHING: Self = Self::All(Vec::new());
    /// No row passes.
    pub const NOTHING: Self = Self::Any(Vec::new());

    /// The rows that pass both filters.
    pub fn and(self, other: Self) -> Self {
        Self::All(vec![self, other])
    }

    /// The rows that pass either filter.
    pub fn or(self, other: Self) -> Self {
        Self::Any(vec![self, other])
    }

    /// Parts the tests of one column that every row must pass from the rest.
    pub(super) fn split(&self, wanted: &Column) -> (Self, Self) {
        match self {
            Self::All(parts) => {
                let (tests, rest) = parts.iter().map(|part| part.split(wanted)).unzip();
                (Self::All(tests), Self::All(rest))
            }
            Self::Passes(column, _) if column == wanted => (self.clone(), Self::EVERYTHING),
            _ => (Self::EVERYTHING, self.clone()),
        }
    }

    /// Whether an address or a hash in the row shows that it does not pass. Other tests are left to the database.
    pub fn rules_out(&self, row: &Row) -> bool {
        let is_bytes = |operand: &Operand| matches!(operand, Operand::Stored(Value::Bytes(_)));
        !self.may_pass(&|column, test| {
            let operands = match test {
                Test::Equals(operand) => std::slice::from_ref(operand),
                Test::In(operands) => operands,
                _ => return None,
            };
            let is_known = operands.iter().all(is_bytes) && each(row.columns).any(|own| own == column);
            if is_known { test.outcome_for(row.value(column)) } else { None }
        })
    }

    /// Whether a row could pass, of which only the outcomes of some tests are known.
    pub(crate) fn may_pass(&self, outcome: &dyn Fn(&Column, &Test) -> Option<bool>) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.may_pass(outcome)),
            Self::Any(parts) => parts.iter().any(|part| part.may_pass(outcome)),
            Self::Passes(column, test) => outcome(column, test) != Some(false),
            Self::Fails(column, test) => outcome(column, test) != Some(true),
        }
    }
}

impl Test {
    /// Whether this value passes, for the tests that need no database.
    pub(crate) fn outcome_for(&self, value: &Value) -> Option<bool> {
        let is_same = |operand: &Operand| matches!(operand, Operand::Stored(stored) if stored == value);
        match self {
            Self::IsNull => Some(*value == Value::Null),
            _ if *value == Value::Null => Some(false),
            Self::Equals(operand) => Some(is_same(operand)),
            Self::In(operands) => Some(operands.iter().any(is_same)),
            _ => None,
        }
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::EVERYTHING
    }
}

impl<T: Cell> Field<T> {
    /// The rows with this value.
    pub fn is(self, value: T) -> Filter {
        let test = match value.into_value() {
            Value::Null => Test::IsNull,
            value => Test::Equals(Operand::Stored(value)),
        };
        Filter::Passes(self.column, test)
    }

    /// The rows with one of these values.
    pub fn is_among(self, values: impl IntoIterator<Item = T>) -> Filter {
        let operands = values.into_iter().map(|value| Operand::Stored(value.into_value()));
        Filter::Passes(self.column, Test::In(operands.collect()))
    }

    /// The rows with this value or a larger one.
    pub fn at_least(self, value: T) -> Filter {
        self.compares(Comparison::AtLeast, value)
    }

    /// The rows with this value or a smaller one.
    pub fn at_most(self, value: T) -> Filter {
        self.compares(Comparison::AtMost, value)
    }

    /// The rows with a smaller value.
    pub fn below(self, value: T) -> Filter {
        self.compares(Comparison::Less, value)
    }

    fn compares(self, comparison: Comparison, value: T) -> Filter {
        Filter::Passes(self.column, Test::Compares(comparison, Operand::Stored(value.into_value())))
    }
}

impl Field<Vec<TokenId>> {
    /// The rows whose list holds this id.
    pub fn has(self, id: TokenId) -> Filter {
        Filter::Passes(self.column, Test::Has(Operand::Stored(id.into_value())))
    }
}
