//! What a query costs. One that asks for too much is refused from its text alone, before it runs.
//!
//! The text does not tell how long a preview's lists are, so a preview adds their cost before it fills them.

use super::{text, variables};
use async_graphql::{
    Request, SelectionField, ServerError, Variables,
    parser::{
        parse_query,
        types::{ExecutableDocument, Field, OperationType, Selection, SelectionSet},
    },
};
use async_graphql_value::{ConstValue, Value};
use shapes_index::store::{DEFAULT_LIMIT, MAX_LIMIT};

const MAX_DEPTH: usize = 24;
/// With fragments written out.
const MAX_SELECTIONS: usize = 10_000;
const MAX_ALIASES: usize = 200;
const MAX_VARIABLES: usize = 500;
/// About the number of values in the answer.
pub(super) const MAX_COST: usize = 150_000;
/// The values that arguments may hold in all, counting a variable at each use.
const MAX_ARGUMENT_VALUES: usize = 100_000;

/// A request that may run.
pub(super) struct Admitted {
    pub(super) is_subscription: bool,
    /// As far as its text tells.
    pub(super) cost: usize,
}

/// Parses and checks a request.
pub(super) fn admit(request: &mut Request) -> Result<Admitted, ServerError> {
    let refusal = |message| ServerError::new(message, None);
    let mut document = parse_query(text::prepare(&request.query).map_err(refusal)?)?;
    let mut meter =
        CostMeter { document: &document, variables: &request.variables, selections: 0, aliases: 0, argument_values: 0 };
    let name = request.operation_name.clone().filter(|name| !name.is_empty());
    let mut admitted = Admitted { is_subscription: false, cost: 0 };
    for (own_name, operation) in document.operations.iter() {
        if operation.node.variable_definitions.len() > MAX_VARIABLES {
            return Err(refusal(format!("a query may have at most {MAX_VARIABLES} variables")));
        }
        let cost = meter.cost(&operation.node.selection_set.node, 1, 0).map_err(refusal)?;
        if cost > MAX_COST {
            return Err(refusal(format!(
                "the query costs {cost}, and the most is {MAX_COST}; lower its limits or ask for fewer fields"
            )));
        }
        if name.is_none() || own_name.map(|own| own.as_str()) == name.as_deref() {
            admitted = Admitted { is_subscription: operation.node.ty == OperationType::Subscription, cost };
        }
    }
    // Validation walks fragments that no operation uses too.
    for fragment in document.fragments.values() {
        meter.aliases = 0;
        meter.cost(&fragment.node.selection_set.node, 1, 0).map_err(refusal)?;
    }
    variables::settle(&mut document, name.as_deref(), &mut request.variables).map_err(refusal)?;
    request.operation_name = name;
    request.set_parsed_query(document);
    Ok(admitted)
}

/// The cost of one item of a running field, in which every nested list counts as one item.
pub(super) fn cost_of_item(field: SelectionField<'_>) -> usize {
    field.selection_set().map(|inner| own_cost(inner.name()) + cost_of_item(inner)).sum()
}

/// A field's cost, without that of the fields inside it.
fn own_cost(name: &str) -> usize {
    match name {
        "svg" => 20,
        "metadata" => 40,
        "composeRecords" | "splitOrigin" => 5,
        "fate" | "canReturn" | "returnSteps" | "returnBarredBy" | "backing" | "backingTruncated" => 10,
        "totalCount" | "truncated" => 500,
        "previewSplit" | "previewCompose" | "previewDecompose" => 500,
        "planPayment" => 5_000,
        _ => 1,
    }
}

struct CostMeter<'a> {
    document: &'a ExecutableDocument,
    variables: &'a Variables,
    selections: usize,
    aliases: usize,
    argument_values: usize,
}

impl CostMeter<'_> {
    /// `page_size` is how many `items` the field above would give.
    fn cost(&mut self, selections: &SelectionSet, page_size: usize, depth: usize) -> Result<usize, String> {
        if depth > MAX_DEPTH {
            return Err(format!("a query may nest fields and fragments at most {MAX_DEPTH} deep"));
        }
        let mut total = 0usize;
        for selection in &selections.items {
            self.selections += 1;
            if self.selections > MAX_SELECTIONS {
                return Err(format!(
                    "a query may select at most {MAX_SELECTIONS} fields, with its fragments written out"
                ));
            }
            total = total.saturating_add(match &selection.node {
                Selection::Field(field) => self.field_cost(&field.node, page_size, depth)?,
                Selection::InlineFragment(inline) => {
                    self.cost(&inline.node.selection_set.node, page_size, depth + 1)?
                }
                Selection::FragmentSpread(spread) => match self.document.fragments.get(&spread.node.fragment_name.node)
                {
                    Some(fragment) => self.cost(&fragment.node.selection_set.node, page_size, depth + 1)?,
                    None => 0,
                },
            });
        }
        Ok(total)
    }

    fn field_cost(&mut self, field: &Field, page_size: usize, depth: usize) -> Result<usize, String> {
        self.aliases += usize::from(field.alias.is_some());
        if self.aliases > MAX_ALIASES {
            return Err(format!("a query may have at most {MAX_ALIASES} aliases"));
        }
        field.arguments.iter().try_for_each(|(_, value)| self.count_values(&value.node))?;
        let name = field.name.node.as_str();
        let repeats: usize = match name {
            "items" => page_size,
            // The lists of introspection, which can nest without end.
            "types" => 20,
            "fields" | "inputFields" => 10,
            _ => 1,
        };
        let below = self.cost(&field.selection_set.node, self.page_size(field), depth + 1)?;
        Ok(repeats.saturating_mul(below).saturating_add(own_cost(name)))
    }

    fn page_size(&self, field: &Field) -> usize {
        let limit = match field.get_argument("limit").map(|limit| &limit.node) {
            None | Some(Value::Null) => return DEFAULT_LIMIT,
            Some(Value::Number(number)) => number.as_u64(),
            Some(Value::Variable(name)) => match self.variables.get(name) {
                Some(ConstValue::Number(number)) => number.as_u64(),
                _ => None,
            },
            Some(_) => None,
        };
        limit.and_then(|limit| usize::try_from(limit).ok()).map_or(MAX_LIMIT, |limit| limit.min(MAX_LIMIT))
    }

    fn count_values(&mut self, value: &Value) -> Result<(), String> {
        fn size(value: &ConstValue) -> usize {
            match value {
                ConstValue::List(items) => 1 + items.iter().map(size).sum::<usize>(),
                ConstValue::Object(fields) => 1 + fields.values().map(size).sum::<usize>(),
                ConstValue::String(text) => 1 + text.len() / 128,
                _ => 1,
            }
        }
        match value {
            Value::List(items) => items.iter().try_for_each(|item| self.count_values(item))?,
            Value::Object(fields) => fields.values().try_for_each(|field| self.count_values(field))?,
            Value::Variable(name) => self.argument_values += self.variables.get(name).map_or(1, size),
            Value::String(text) => self.argument_values += 1 + text.len() / 128,
            _ => self.argument_values += 1,
        }
        if self.argument_values > MAX_ARGUMENT_VALUES {
            return Err(format!("a query's arguments may hold at most {MAX_ARGUMENT_VALUES} values"));
        }
        Ok(())
    }
}
