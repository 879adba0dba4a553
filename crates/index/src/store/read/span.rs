//! What a test gives for a whole span of numbers, without asking the database.

use super::{Comparison, Operand, Test};
use crate::store::Value;
use std::ops::RangeInclusive;

impl Test {
    /// Whether the numbers of a span pass, if all do or none does.
    pub(crate) fn outcome_throughout(&self, span: &RangeInclusive<u64>) -> Option<bool> {
        let span = i128::from(*span.start())..=i128::from(*span.end());
        let lies_outside = |operand| number(operand).is_some_and(|number| !span.contains(&number));
        match self {
            Self::Equals(operand) => lies_outside(operand).then_some(false),
            Self::In(operands) => operands.iter().all(lies_outside).then_some(false),
            Self::Compares(comparison, operand) => {
                let bound = number(operand)?;
                let [at_start, at_end] = [span.start(), span.end()].map(|end| match comparison {
                    Comparison::Greater => *end > bound,
                    Comparison::Less => *end < bound,
                    Comparison::AtLeast => *end >= bound,
                    Comparison::AtMost => *end <= bound,
                });
                (at_start == at_end).then_some(at_start)
            }
            _ => None,
        }
    }
}

fn number(operand: &Operand) -> Option<i128> {
    match operand {
        Operand::Stored(Value::Int(number)) => Some((*number).into()),
        _ => None,
    }
}
