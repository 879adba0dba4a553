//! A [`Filter`] as SQL. Values are always parameters.

use super::{Comparison, Filter, Operand, Test, TextPlace};
use crate::{
    Error, Result,
    store::{Column, Kind, Value, sql::Dialect},
};
use shapes_protocol::Ladder;

const MAX_CONDITIONS: usize = 500;
const MAX_VALUES: usize = 20_000;

const ALWAYS: &str = "1 = 1";
const NEVER: &str = "1 = 0";

/// Writes conditions, and collects their parameters.
#[derive(Clone, Debug)]
pub(super) struct Conditions {
    dialect: Dialect,
    ladder: Ladder,
    count: usize,
    pub(super) parameters: Vec<Value>,
}

impl Conditions {
    pub(super) fn new(dialect: Dialect, ladder: Ladder) -> Self {
        Self { dialect, ladder, count: 0, parameters: Vec::new() }
    }

    /// Gives the placeholder that stands for the value.
    pub(super) fn bind(&mut self, value: Value) -> String {
        self.parameters.push(value);
        format!("?{}", self.parameters.len())
    }

    pub(super) fn filter(&mut self, filter: &Filter) -> Result<String> {
        match filter {
            Filter::All(parts) if parts.is_empty() => Ok(ALWAYS.into()),
            Filter::Any(parts) if parts.is_empty() => {
                self.count_condition(1)?;
                Ok(NEVER.into())
            }
            Filter::All(parts) => self.joined(parts, " AND "),
            Filter::Any(parts) => self.joined(parts, " OR "),
            Filter::Passes(column, test) => self.test(column, test),
            Filter::Fails(column, Test::IsNull) => {
                self.count_condition(1)?;
                Ok(format!("{} IS NOT NULL", column.name))
            }
            Filter::Fails(column, test) if column.is_nullable => {
                Ok(format!("({} IS NOT NULL AND NOT ({}))", column.name, self.test(column, test)?))
            }
            Filter::Fails(column, test) => Ok(format!("NOT ({})", self.test(column, test)?)),
        }
    }

    fn joined(&mut self, parts: &[Filter], word: &str) -> Result<String> {
        let mut conditions = Vec::with_capacity(parts.len());
        for part in parts {
            conditions.push(self.filter(part)?);
        }
        Ok(if conditions.len() == 1 { conditions.remove(0) } else { format!("({})", conditions.join(word)) })
    }

    fn count_condition(&mut self, values: usize) -> Result<()> {
        self.count += 1;
        if self.count > MAX_CONDITIONS || self.parameters.len() + values > MAX_VALUES {
            return Err(Error::BadQuery(format!(
                "a filter may hold at most {MAX_CONDITIONS} conditions and {MAX_VALUES} values"
            )));
        }
        Ok(())
    }

    fn test(&mut self, column: &Column, test: &Test) -> Result<String> {
        self.count_condition(if let Test::In(members) = test { members.len() } else { 1 })?;
        let name = column.name;
        Ok(match test {
            Test::IsNull => format!("{name} IS NULL"),
            Test::Equals(operand) => match self.stored(column, operand) {
                // A literal lets the planner use partial indexes, such as those of live tokens.
                Some(Value::Int(flag)) if column.kind == Kind::Boolean => format!("{name} = {flag}"),
                Some(value) => self.equals(column, value),
                None => NEVER.into(),
            },
            Test::In(operands) => self.among(column, operands),
            Test::Compares(comparison, operand) => {
                let (floor, is_exact) = operand.floor(self.ladder);
                let sign = match comparison {
                    Comparison::AtLeast if is_exact => ">=",
                    Comparison::Less if is_exact => "<",
                    Comparison::Greater | Comparison::AtLeast => ">",
                    Comparison::Less | Comparison::AtMost => "<=",
                };
                format!("{name} {sign} {}", self.bind(floor))
            }
            Test::Has(operand) => match (column.search, operand.exactly(self.ladder)) {
                (Some(condition), Some(id)) => condition.replace('?', &self.bind(id)),
                _ => NEVER.into(),
            },
            Test::Text { part, place, ignores_case } => self.text_test(column, part, *place, *ignores_case),
        })
    }

    /// The value that a row must have to equal the operand, if any could.
    fn stored(&self, column: &Column, operand: &Operand) -> Option<Value> {
        operand.exactly(self.ladder).map(|value| match value {
            Value::Text(text) if column.is_lower_case => Value::Text(text.to_lowercase()),
            value => value,
        })
    }

    fn equals(&mut self, column: &Column, value: Value) -> String {
        let value = self.bind(value);
        let is_equal = format!("{} = {value}", column.name);
        match column.search.filter(|_| column.kind != Kind::Ids) {
            Some(search) => format!("({} AND {is_equal})", search.replace('?', &value)),
            None => is_equal,
        }
    }

    fn among(&mut self, column: &Column, operands: &[Operand]) -> String {
        let name = column.name;
        let mut members = Vec::new();
        for operand in operands {
            match self.stored(column, operand) {
                Some(Value::Null) => members.push("NULL".into()),
                Some(value) => members.push(self.bind(value)),
                None => {}
            }
        }
        if members.is_empty() { NEVER.into() } else { format!("{name} IN ({})", members.join(", ")) }
    }

    /// Text is tested without LIKE, whose wildcards and idea of case differ between the databases.
    fn text_test(&mut self, column: &Column, part: &str, place: TextPlace, ignores_case: bool) -> String {
        let name = column.name;
        let subject = match (column.kind, self.dialect) {
            (Kind::Hex, Dialect::Sqlite) => format!("('0x' || lower(hex({name})))"),
            (Kind::Hex, Dialect::Postgres) => format!("('0x' || encode({name}, 'hex'))"),
            _ if ignores_case => format!("lower({name})"),
            _ => name.into(),
        };
        let is_lower_case = column.kind == Kind::Hex || column.is_lower_case || ignores_case;
        let part = if is_lower_case { part.to_lowercase() } else { part.into() };
        let length = part.chars().count();
        let part = self.bind(Value::Text(part));
        let test = match (place, self.dialect) {
            (TextPlace::Start, _) => format!("substr({subject}, 1, {length}) = {part}"),
            (TextPlace::End, _) => format!("substr({subject}, length({subject}) + 1 - {length}) = {part}"),
            (TextPlace::Anywhere, Dialect::Sqlite) => format!("instr({subject}, {part}) > 0"),
            (TextPlace::Anywhere, Dialect::Postgres) => format!("strpos({subject}, {part}) > 0"),
        };
        format!("({name} IS NOT NULL AND {test})")
    }
}
