//! A [`Filter`] as SQL. Values are parameters, but for flags and single digits.

use super::{Comparison, Filter, Operand, Test, TextPlace};
use crate::{
    Error, Result,
    store::{Column, Kind, Lead, Value, sql::Dialect},
};
use shapes_protocol::Ladder;

const MAX_CONDITIONS: usize = 500;
const MAX_VALUES: usize = 20_000;
/// With [`MAX_VALUES`], this stays under SQLite's limit on parameters. A longer filter is answered by a scan.
const MOST_VALUES_FOR_LEADS: usize = 10_000;
/// A list of more values than this is searched for between its least and its largest.
const MOST_SPANS: usize = 50;

const ALWAYS: &str = "1 = 1";
const NEVER: &str = "1 = 0";

/// Writes conditions, and collects their parameters.
#[derive(Clone, Debug)]
pub(super) struct Conditions {
    dialect: Dialect,
    ladder: Ladder,
    format: u32,
    count: usize,
    /// How many of the parameters are not the filter's own, and so do not count against its limit.
    values_for_leads: usize,
    pub(super) parameters: Vec<Value>,
}

impl Conditions {
    pub(super) fn new(dialect: Dialect, ladder: Ladder, format: u32) -> Self {
        Self { dialect, ladder, format, count: 0, values_for_leads: 0, parameters: Vec::new() }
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
        if self.count > MAX_CONDITIONS || self.parameters.len() - self.values_for_leads + values > MAX_VALUES {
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
                // Denominations and genes are few and far from equally common. With a parameter for one, PostgreSQL
                // would plan the statement anew each time.
                Some(Value::Int(index @ 0..10)) if column.kind == Kind::Int && self.dialect == Dialect::Postgres => {
                    format!("{name} = {index}")
                }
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
                let on_lead = self.lead_beyond(column, &floor, sign.starts_with('>'));
                format!("({on_lead}{name} {sign} {})", self.bind(floor))
            }
            Test::Has(operand) => match (self.search(column), operand.exactly(self.ladder)) {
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
        let on_lead = self.lead_among(column, std::slice::from_ref(&value));
        let value = self.bind(value);
        let is_equal = format!("({on_lead}{} = {value})", column.name);
        match self.search(column).filter(|_| column.kind != Kind::Ids) {
            Some(search) => format!("({} AND {is_equal})", search.replace('?', &value)),
            None => is_equal,
        }
    }

    fn among(&mut self, column: &Column, operands: &[Operand]) -> String {
        let name = column.name;
        let values: Vec<Value> = operands.iter().filter_map(|operand| self.stored(column, operand)).collect();
        if values.is_empty() {
            return NEVER.into();
        }
        let on_lead = self.lead_among(column, &values);
        let member = |value| if value == Value::Null { "NULL".into() } else { self.bind(value) };
        let members: Vec<String> = values.into_iter().map(member).collect();
        format!("({on_lead}{name} IN ({}))", members.join(", "))
    }

    fn search(&self, column: &Column) -> Option<&'static str> {
        column.search_in_format_1.filter(|_| self.format == 1).or(column.search)
    }

    pub(super) fn lead(&self, column: &Column) -> Option<Lead> {
        column.lead.filter(|_| self.format > 1)
    }

    fn bind_for_lead(&mut self, value: Value) -> String {
        self.values_for_leads += 1;
        self.bind(value)
    }

    /// What holds of the lead in all rows from this value up, or down, and then `AND`. It may be empty.
    pub(super) fn lead_beyond(&mut self, column: &Column, value: &Value, is_upward: bool) -> String {
        let Some(lead) = self.lead(column) else { return String::new() };
        let Some((least, most)) = lead.span(value) else { return String::new() };
        let (sign, bound) = if is_upward { (">=", least) } else { ("<=", most) };
        format!("{} {sign} {} AND ", lead.name(), self.bind_for_lead(bound))
    }

    /// What holds of the lead in all rows with one of these values, and then `AND`. It may be empty.
    fn lead_among(&mut self, column: &Column, values: &[Value]) -> String {
        let has_room = self.values_for_leads + values.len() <= MOST_VALUES_FOR_LEADS;
        // A null leaves the outcome unknown, which no other condition may turn into a failure.
        let is_usable = has_room && !values.contains(&Value::Null);
        let Some(lead) = self.lead(column).filter(|_| is_usable) else { return String::new() };
        let mut spans: Vec<_> = values.iter().filter_map(|value| lead.span(value)).collect();
        if spans.is_empty() {
            return format!("{NEVER} AND ");
        }
        let name = lead.name();
        if matches!(lead, Lead::Hash(_)) {
            let hashes: Vec<String> = spans.into_iter().map(|(hash, _)| self.bind_for_lead(hash)).collect();
            return format!("{name} IN ({}) AND ", hashes.join(", "));
        }
        if spans.len() > MOST_SPANS {
            spans.sort_unstable();
            spans = vec![(spans[0].0.clone(), spans[spans.len() - 1].1.clone())];
        }
        let between =
            |(least, most)| format!("{name} BETWEEN {} AND {}", self.bind_for_lead(least), self.bind_for_lead(most));
        format!("({}) AND ", spans.into_iter().map(between).collect::<Vec<_>>().join(" OR "))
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
