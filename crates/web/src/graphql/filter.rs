//! A list's `where` argument: its input type, and the [`Filter`] that a value of it stands for.

use super::{lists::scalar_name, resolver::input};
use async_graphql::{Error, Result, dynamic::InputObject};
use serde_json::Value as Json;
use shapes_index::{
    excerpt,
    shapes::tables::activity,
    store::{Column, Comparison, Filter, Kind, List, Operand, Test, TextPlace, one_or_many, parse_text},
};

const MAX_NESTING: usize = 16;

/// What a suffix on a field's name asks. One that starts with `_not` asks the opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Equals,
    In,
    Has,
    Compares(Comparison),
    /// A suffix that ends with `_nocase` ignores case.
    Text(TextPlace),
}

type Operators = &'static [(&'static str, Operator)];

const EQUALITY: Operators = &[("", Operator::Equals), ("_not", Operator::Equals)];
const MEMBERSHIP: Operators = &[("_in", Operator::In), ("_not_in", Operator::In)];
const HOLDING: Operators = &[("_has", Operator::Has), ("_not_has", Operator::Has)];
const ORDER: Operators = &[
    ("_gt", Operator::Compares(Comparison::Greater)),
    ("_lt", Operator::Compares(Comparison::Less)),
    ("_gte", Operator::Compares(Comparison::AtLeast)),
    ("_lte", Operator::Compares(Comparison::AtMost)),
];
const TEXT: Operators = &[
    ("_contains", Operator::Text(TextPlace::Anywhere)),
    ("_not_contains", Operator::Text(TextPlace::Anywhere)),
    ("_starts_with", Operator::Text(TextPlace::Start)),
    ("_ends_with", Operator::Text(TextPlace::End)),
    ("_not_starts_with", Operator::Text(TextPlace::Start)),
    ("_not_ends_with", Operator::Text(TextPlace::End)),
];
const TEXT_IN_ANY_CASE: Operators = &[
    ("_contains_nocase", Operator::Text(TextPlace::Anywhere)),
    ("_not_contains_nocase", Operator::Text(TextPlace::Anywhere)),
    ("_starts_with_nocase", Operator::Text(TextPlace::Start)),
    ("_ends_with_nocase", Operator::Text(TextPlace::End)),
    ("_not_starts_with_nocase", Operator::Text(TextPlace::Start)),
    ("_not_ends_with_nocase", Operator::Text(TextPlace::End)),
];

fn operators(kind: Kind) -> impl Iterator<Item = (&'static str, Operator)> {
    let groups: &[Operators] = match kind {
        Kind::Int | Kind::BigInt | Kind::Word | Kind::Wei => &[EQUALITY, MEMBERSHIP, ORDER],
        Kind::Boolean => &[EQUALITY, MEMBERSHIP],
        Kind::Hex => &[EQUALITY, MEMBERSHIP, TEXT],
        Kind::Text => &[EQUALITY, MEMBERSHIP, TEXT, TEXT_IN_ANY_CASE],
        Kind::Ids => &[EQUALITY, HOLDING],
    };
    groups.iter().copied().flatten().copied()
}

pub(super) fn input_type(list: &List) -> InputObject {
    let name = format!("{}Filter", list.type_name);
    let mut filter =
        InputObject::new(&name).field(input("AND", &format!("[{name}]"))).field(input("OR", &format!("[{name}]")));
    for (_, column) in list.fields() {
        let scalar = scalar_name(column.kind);
        for (suffix, operator) in operators(column.kind) {
            let takes_list = operator == Operator::In || (column.kind == Kind::Ids && operator == Operator::Equals);
            let kind = if takes_list { format!("[{scalar}]") } else { scalar.into() };
            filter = filter.field(input(&format!("{}{suffix}", column.field), &kind));
        }
    }
    filter
}

pub(super) fn parse(list: &List, argument: &Json) -> Result<Filter> {
    Ok(conjunction(list, argument, 0)?.unwrap_or_default())
}

/// `None` for a value that asks nothing. Inside an `OR` it is left out, and does not let every row pass.
fn conjunction(list: &List, object: &Json, depth: usize) -> Result<Option<Filter>> {
    if depth > MAX_NESTING {
        return Err(Error::new(format!("a filter may nest AND and OR at most {MAX_NESTING} deep")));
    }
    let mut all = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        let join = match name.as_str() {
            "AND" => Filter::All,
            "OR" => Filter::Any,
            _ => {
                all.push(condition(list, name, value)?);
                continue;
            }
        };
        let parts = one_or_many(value).iter().map(|part| conjunction(list, part, depth + 1));
        let parts: Vec<Filter> = parts.filter_map(Result::transpose).collect::<Result<_>>()?;
        if !parts.is_empty() {
            all.push(join(parts));
        }
    }
    Ok((!all.is_empty()).then_some(Filter::All(all)))
}

fn condition(list: &List, name: &str, value: &Json) -> Result<Filter> {
    let (field, suffix) = name.split_at(name.find('_').unwrap_or(name.len()));
    let unknown = || Error::new(format!("there is no filter {:?}", excerpt(name, 80)));
    let column = *list.field(field).ok_or_else(unknown)?;
    let (_, operator) = operators(column.kind).find(|(known, _)| *known == suffix).ok_or_else(unknown)?;
    let test = match (operator, value) {
        (Operator::Equals, Json::Null) => Test::IsNull,
        (_, Json::Null) => return Ok(Filter::NOTHING),
        (Operator::Equals, Json::String(text)) if suffix.is_empty() && is_answered_as_by_ponder(&column, text) => {
            Test::Equals(Operand::parse(column.kind, value)?)
        }
        _ => test(&column, operator, suffix, value).map_err(|error| Error::new(format!("{name}: {error}")))?,
    };
    Ok(if suffix.starts_with("_not") { Filter::Fails(column, test) } else { Filter::Passes(column, test) })
}

/// The protocol's own indexer is known to answer `activitys(where: {kind})` with no rows, and no error, for a kind in
/// another case and for text that is not a word. Its clients must get the same, so there only other words are refused.
fn is_answered_as_by_ponder(column: &Column, text: &str) -> bool {
    let is_word = text.trim().chars().all(|it| it.is_alphanumeric() || "_- ".contains(it));
    *column == activity::KIND.column && (!is_word || column.names.iter().any(|name| name.eq_ignore_ascii_case(text)))
}

fn test(column: &Column, operator: Operator, suffix: &str, value: &Json) -> shapes_index::Result<Test> {
    let operand = |value| Operand::parse_for(column, value);
    Ok(match operator {
        Operator::Equals => Test::Equals(operand(value)?),
        Operator::In => Test::In(one_or_many(value).iter().map(operand).collect::<shapes_index::Result<_>>()?),
        Operator::Has => Test::Has(Operand::parse(Kind::BigInt, value)?),
        Operator::Compares(comparison) => Test::Compares(comparison, operand(value)?),
        Operator::Text(place) => {
            Test::Text { part: parse_text(value)?, place, ignores_case: suffix.ends_with("_nocase") }
        }
    })
}

/// The filter for one row, by the `id` argument.
pub(super) fn by_id(list: &List, id: &Json) -> Result<Filter> {
    condition(list, "id", id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use shapes_index::shapes::tables::token::{self, LIST};

    #[test]
    fn a_where_builds_the_filter_that_code_would() {
        let live = Filter::All(vec![token::LIVE.is(true)]);
        let small = Filter::All(vec![token::ORIGIN_COUNT.at_most(3)]);
        assert_eq!(parse(&LIST, &Json::Null).unwrap(), Filter::EVERYTHING);
        assert_eq!(parse(&LIST, &json!({ "OR": [], "AND": [{}] })).unwrap(), Filter::EVERYTHING);
        assert_eq!(
            parse(&LIST, &json!({ "OR": [{ "live": true }, {}, { "originCount_lte": 3 }] })).unwrap(),
            Filter::All(vec![live.or(small)])
        );
        assert_eq!(by_id(&LIST, &json!("0x10")).unwrap(), token::ID.is(16.into()));
    }

    #[test]
    fn a_bad_value_is_refused_by_its_field() {
        let refusal = |filter| parse(&LIST, &filter).unwrap_err().message;
        assert_eq!(refusal(json!({ "owner_in": ["0xzz"] })), "owner_in: \"0xzz\" is not hex");
        assert_eq!(refusal(json!({ "live_gt": true })), "there is no filter \"live_gt\"");
    }
}
