//! A GraphQL `where` as SQL. Values are always parameters.

use crate::{
    Error, Result,
    error::excerpt,
    store::{
        Column, Kind, Operand, Table, codec,
        sql::{Dialect, Value},
    },
};
use alloy_primitives::{U256, hex};
use serde_json::Value as Json;
use shapes_protocol::Ladder;

const MAX_NESTING: usize = 16;
const MAX_CONDITIONS: usize = 500;
const MAX_VALUES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Equals,
    In,
    Has,
    Greater,
    Less,
    AtLeast,
    AtMost,
    Contains,
    StartsWith,
    EndsWith,
}

/// A field's suffix, and what it asks.
#[derive(Clone, Copy)]
struct Operator {
    suffix: &'static str,
    test: Test,
}

impl Operator {
    fn is_negated(self) -> bool {
        self.suffix.starts_with("_not")
    }

    fn ignores_case(self) -> bool {
        self.suffix.ends_with("_nocase")
    }
}

fn operators(kind: Kind) -> impl Iterator<Item = Operator> {
    use Test::*;
    type Group = &'static [(&'static str, Test)];
    const EQUALITY: Group = &[("", Equals), ("_not", Equals)];
    const MEMBERSHIP: Group = &[("_in", In), ("_not_in", In)];
    const ORDER: Group = &[("_gt", Greater), ("_lt", Less), ("_gte", AtLeast), ("_lte", AtMost)];
    const TEXT: Group = &[
        ("_contains", Contains),
        ("_not_contains", Contains),
        ("_starts_with", StartsWith),
        ("_ends_with", EndsWith),
        ("_not_starts_with", StartsWith),
        ("_not_ends_with", EndsWith),
    ];
    const ANY_CASE: Group = &[
        ("_contains_nocase", Contains),
        ("_not_contains_nocase", Contains),
        ("_starts_with_nocase", StartsWith),
        ("_ends_with_nocase", EndsWith),
        ("_not_starts_with_nocase", StartsWith),
        ("_not_ends_with_nocase", EndsWith),
    ];
    let groups: &[Group] = match kind {
        Kind::Int | Kind::BigInt | Kind::Wei => &[EQUALITY, MEMBERSHIP, ORDER],
        Kind::Boolean => &[EQUALITY, MEMBERSHIP],
        Kind::Hex => &[EQUALITY, MEMBERSHIP, TEXT],
        Kind::Text => &[EQUALITY, MEMBERSHIP, TEXT, ANY_CASE],
        Kind::Ids => &[EQUALITY, &[("_has", Has), ("_not_has", Has)]],
    };
    groups.iter().flat_map(|group| group.iter()).map(|&(suffix, test)| Operator { suffix, test })
}

impl Column {
    /// The name of each filter on this column, and what it takes.
    pub fn filters(&self) -> impl Iterator<Item = (String, Operand)> {
        operators(self.kind).map(|operator| {
            let is_list = operator.test == Test::In || (self.kind == Kind::Ids && operator.test == Test::Equals);
            (format!("{}{}", self.field, operator.suffix), if is_list { Operand::List } else { Operand::One })
        })
    }
}

/// A `BigInt` as a request may give it. `None` is below zero; anything past 256 bits is the largest value.
pub fn parse_integer(json: &Json) -> Result<Option<U256>> {
    let text = match json {
        Json::String(text) => text.trim().to_ascii_lowercase(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or(f64::NAN).to_string(),
        other => other.to_string(),
    };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let (digits, radix) = unsigned.strip_prefix("0x").map_or((unsigned, 10), |digits| (digits, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(Error::BadQuery(format!("{} is not a whole number", excerpt(&json.to_string(), 80))));
    }
    let size = U256::from_str_radix(digits, radix.into()).unwrap_or(U256::MAX);
    Ok((size.is_zero() || !text.starts_with('-')).then_some(size))
}

/// Builds conditions, and collects their parameters.
#[derive(Clone, Debug)]
pub(super) struct Conditions {
    table: &'static Table,
    dialect: Dialect,
    ladder: Ladder,
    count: usize,
    pub(super) parameters: Vec<Value>,
}

const NEVER: &str = "1 = 0";

impl Conditions {
    pub(super) fn new(table: &'static Table, dialect: Dialect, ladder: Ladder) -> Self {
        Self { table, dialect, ladder, count: 0, parameters: Vec::new() }
    }

    pub(super) fn bind(&mut self, value: Value) -> String {
        self.parameters.push(value);
        format!("?{}", self.parameters.len())
    }

    /// `None` when it filters nothing.
    pub(super) fn filter(&mut self, filter: &Json, depth: usize) -> Result<Option<String>> {
        if depth > MAX_NESTING {
            return Err(Error::BadQuery(format!("a filter may nest AND and OR at most {MAX_NESTING} deep")));
        }
        let mut all = Vec::new();
        for (name, operand) in filter.as_object().into_iter().flatten() {
            if name == "AND" || name == "OR" {
                let parts =
                    list(operand).iter().map(|part| self.filter(part, depth + 1)).collect::<Result<Vec<_>>>()?;
                all.extend(join(parts.into_iter().flatten().collect(), name));
            } else {
                all.push(self.condition(name, operand)?);
            }
        }
        Ok(join(all, "AND"))
    }

    fn condition(&mut self, name: &str, operand: &Json) -> Result<String> {
        self.count += 1;
        if self.count > MAX_CONDITIONS || self.parameters.len() + list(operand).len() > MAX_VALUES {
            return Err(Error::BadQuery(format!(
                "a filter may hold at most {MAX_CONDITIONS} conditions and {MAX_VALUES} values"
            )));
        }
        let (field, suffix) = name.split_at(name.find('_').unwrap_or(name.len()));
        let column = self.table.fields().map(|(_, column)| column).find(|column| column.field == field);
        let (column, operator) = column
            .and_then(|column| Some((column, operators(column.kind).find(|operator| operator.suffix == suffix)?)))
            .ok_or_else(|| Error::BadQuery(format!("there is no filter {:?}", excerpt(name, 80))))?;
        let condition = match (operator.test, operand) {
            (Test::Equals, Json::Null) => {
                return Ok(format!("{} IS {}NULL", column.name, if operator.is_negated() { "NOT " } else { "" }));
            }
            (_, Json::Null) => return Ok(NEVER.into()),
            _ => self.test(column, operator, operand).map_err(|error| Error::BadQuery(format!("{name}: {error}")))?,
        };
        Ok(match (operator.is_negated(), column.nullable) {
            (false, _) => condition,
            (true, false) => format!("NOT ({condition})"),
            (true, true) => format!("({} IS NOT NULL AND NOT ({condition}))", column.name),
        })
    }

    fn test(&mut self, column: &Column, operator: Operator, operand: &Json) -> Result<String> {
        let name = column.name;
        Ok(match operator.test {
            Test::Equals => match self.exactly(column.kind, operand)? {
                // A literal lets the planner use the indexes of live tokens.
                Some(Value::Int(flag)) if column.kind == Kind::Boolean => format!("{name} = {flag}"),
                Some(value) => format!("{name} = {}", self.bind(value)),
                None => NEVER.into(),
            },
            Test::In => {
                let mut members = Vec::new();
                for item in list(operand) {
                    if item.is_null() {
                        members.push("NULL".into());
                    } else if let Some(value) = self.exactly(column.kind, item)? {
                        members.push(self.bind(value));
                    }
                }
                if members.is_empty() { NEVER.into() } else { format!("{name} IN ({})", members.join(", ")) }
            }
            Test::Has => {
                let (id, _) = self.floor(Kind::BigInt, operand)?;
                format!("order_key IN (SELECT order_key FROM activity_token WHERE token_id = {})", self.bind(id.into()))
            }
            Test::Greater | Test::Less | Test::AtLeast | Test::AtMost => {
                let (floor, is_exact) = self.floor(column.kind, operand)?;
                let comparison = match operator.test {
                    Test::AtLeast if is_exact => ">=",
                    Test::Less if is_exact => "<",
                    Test::Greater | Test::AtLeast => ">",
                    _ => "<=",
                };
                format!("{name} {comparison} {}", self.bind(floor.into()))
            }
            Test::Contains | Test::StartsWith | Test::EndsWith => self.text_test(column, operator, text(operand)?),
        })
    }

    /// No LIKE: its wildcards and its idea of case differ between the databases.
    fn text_test(&mut self, column: &Column, operator: Operator, part: String) -> String {
        let name = column.name;
        let subject = match (column.kind, self.dialect) {
            (Kind::Hex, Dialect::Sqlite) => format!("('0x' || lower(hex({name})))"),
            (Kind::Hex, Dialect::Postgres) => format!("('0x' || encode({name}, 'hex'))"),
            _ if operator.ignores_case() => format!("lower({name})"),
            _ => name.into(),
        };
        let part = if column.kind == Kind::Hex || operator.ignores_case() { part.to_lowercase() } else { part };
        let (length, part) = (part.chars().count(), self.bind(part.into()));
        let test = match (operator.test, self.dialect) {
            (Test::StartsWith, _) => format!("substr({subject}, 1, {length}) = {part}"),
            (Test::EndsWith, _) => format!("substr({subject}, length({subject}) + 1 - {length}) = {part}"),
            (_, Dialect::Sqlite) => format!("instr({subject}, {part}) > 0"),
            (_, Dialect::Postgres) => format!("strpos({subject}, {part}) > 0"),
        };
        format!("({name} IS NOT NULL AND {test})")
    }

    /// The stored form of a value, or `None` if no row could hold it.
    pub(super) fn exactly(&self, kind: Kind, json: &Json) -> Result<Option<Value>> {
        Ok(match kind {
            Kind::Int | Kind::BigInt | Kind::Wei => {
                self.floor(kind, json).map(|(floor, exact)| exact.then(|| floor.into()))?
            }
            Kind::Boolean => json.as_bool().map(Value::from),
            Kind::Text => Some(text(json)?.into()),
            Kind::Hex => {
                let text = text(json)?.trim().to_ascii_lowercase();
                let digits = text.strip_prefix("0x").unwrap_or(&text);
                if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                    return Err(Error::BadQuery(format!("{:?} is not hex", excerpt(&text, 80))));
                }
                hex::decode(digits).ok().map(Value::from)
            }
            Kind::Ids => {
                let ids = list(json).iter().map(|id| Ok(self.floor(Kind::BigInt, id)?.0.cast_unsigned()));
                Some(codec::pack_ids(ids.collect::<Result<Vec<u64>>>()?.into_iter()).into())
            }
        })
    }

    /// The largest stored value that is not above this one, and whether they are equal. Stored values lie strictly
    /// between -1 and `i64::MAX`, so those two stand for everything beyond.
    fn floor(&self, kind: Kind, json: &Json) -> Result<(i64, bool)> {
        let Some(number) = parse_integer(json)? else { return Ok((-1, true)) };
        let (floor, rest) = if kind == Kind::Wei { number.div_rem(self.ladder.unit()) } else { (number, U256::ZERO) };
        Ok((floor.saturating_to(), rest.is_zero()))
    }
}

/// GraphQL lets one value stand for a list of one.
fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

/// PostgreSQL refuses NUL. No row holds it or its stand-in.
fn text(json: &Json) -> Result<String> {
    json.as_str().map(|text| text.replace('\0', "\u{1}")).ok_or_else(|| Error::BadQuery("a string is needed".into()))
}

fn join(mut parts: Vec<String>, word: &str) -> Option<String> {
    if parts.len() > 1 { Some(format!("({})", parts.join(&format!(" {word} ")))) } else { parts.pop() }
}
