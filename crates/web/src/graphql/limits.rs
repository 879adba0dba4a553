//! What a query costs. One that asks for too much is refused from its text alone, before it runs.
//!
//! The text does not tell how long a preview's lists are, so a preview adds their cost before it fills them.

use super::{
    selection::{SelectedField, Selector},
    text, variables,
};
use crate::{
    failure::Failure,
    readers::{Demand, demand},
};
use async_graphql::{
    Name, Positioned, Request, ServerError, Variables,
    parser::{
        parse_query,
        types::{Directive, ExecutableDocument, Field, OperationType, Selection, SelectionSet},
    },
};
use async_graphql_value::{ConstValue, Value};
use shapes_index::store::{DEFAULT_LIMIT, MAX_LIMIT};
use std::{collections::HashMap, mem};

const MAX_DEPTH: usize = 24;
/// With fragments written out.
const MAX_SELECTIONS: usize = 10_000;
const MAX_ALIASES: usize = 200;
const MAX_VARIABLES: usize = 500;
/// About the number of values in the answer.
pub(super) const MAX_COST: usize = 150_000;
/// The values that arguments may hold in all, counting a variable at each use.
const MAX_ARGUMENT_VALUES: usize = 100_000;
/// Validation can report an error for each use of a variable, so a use counts as at least so many values.
const VALUES_OF_A_VARIABLE: usize = 10;
/// Twice as many as any field takes.
const MAX_ARGUMENTS: usize = 16;
/// An event is built whole before it is counted, and each copy of a large mint's ids takes a megabyte.
const MAX_ID_LISTS_PER_EVENT: usize = 4;
/// Validation reports a conflict of two fields for each argument, and again for each fragment around them. A query with
/// more selections than this is refused at its first conflict instead.
const FEW_SELECTIONS: usize = 100;

/// Measured, for parsing and validating a name, a value or a bracket.
const PARSED_BYTES_PER_WORD: usize = 400;
/// Parsing cannot be interrupted, and so much takes about as long as a quick read may.
const LONG_PARSE_BYTES: usize = 1 << 20;
const LARGE_PARSE_BYTES: usize = 8 << 20;
/// Nor can validation, which goes over a fragment or a variable at each use.
const LONG_VALIDATION_VALUES: usize = 2_500;

/// About the memory that a request takes once it is parsed.
pub(super) fn size_when_parsed(text: &str) -> usize {
    let is_word = |run: &&[u8]| run[0].is_ascii_alphanumeric() || b"[{\"".contains(&run[0]);
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
    4 * text.len() + PARSED_BYTES_PER_WORD * runs.filter(is_word).count()
}

/// Call it before parsing a request, with the result of [`size_when_parsed`].
pub(super) fn make_room_to_parse(size: usize) -> Result<(), Failure> {
    match size {
        LARGE_PARSE_BYTES.. => demand(Demand::Memory),
        LONG_PARSE_BYTES.. => demand(Demand::Time),
        _ => Ok(()),
    }
}

/// A request that may run.
pub(super) struct Admitted {
    pub(super) is_subscription: bool,
    /// As far as its text tells.
    pub(super) cost: usize,
}

/// Parses and checks a request.
pub(super) fn admit(request: &mut Request) -> Result<Admitted, ServerError> {
    let refusal = |message| ServerError::new(message, None);
    let variable_values = request.variables.values().map(size).sum::<Result<usize, _>>().map_err(refusal)?;
    let mut document = parse_query(text::prepare_query(&request.query, variable_values).map_err(refusal)?)?;
    let mut meter = CostMeter::new(&document, &request.variables).map_err(refusal)?;
    let name = request.operation_name.clone().filter(|name| !name.is_empty());
    let mut admitted = Admitted { is_subscription: false, cost: 0 };
    for (own_name, operation) in document.operations.iter() {
        if operation.node.variable_definitions.len() > MAX_VARIABLES {
            return Err(refusal(format!("a query may have at most {MAX_VARIABLES} variables")));
        }
        meter.count_directives(&operation.node.directives).map_err(refusal)?;
        let cost = meter.cost(&operation.node.selection_set.node, 1, 0).map_err(refusal)?;
        if cost > MAX_COST {
            return Err(refusal(format!(
                "the query costs {cost}, and the most is {MAX_COST}; lower its limits or ask for fewer fields"
            )));
        }
        let is_subscription = operation.node.ty == OperationType::Subscription;
        let id_lists = mem::take(&mut meter.id_lists);
        if is_subscription && id_lists > MAX_ID_LISTS_PER_EVENT {
            return Err(refusal(format!("a subscription may select tokenIds at most {MAX_ID_LISTS_PER_EVENT} times")));
        }
        if name.is_none() || own_name.map(|own| own.as_str()) == name.as_deref() {
            admitted = Admitted { is_subscription, cost };
        }
    }
    // Validation walks fragments that no operation uses too.
    for fragment in document.fragments.values() {
        meter.aliases = 0;
        meter.count_directives(&fragment.node.directives).map_err(refusal)?;
        meter.cost(&fragment.node.selection_set.node, 1, 0).map_err(refusal)?;
    }
    if meter.argument_values + meter.selections > LONG_VALIDATION_VALUES {
        demand(Demand::Time).map_err(|failure| refusal(failure.message))?;
    }
    if meter.selections > FEW_SELECTIONS {
        check_merging(&document)?;
    }
    variables::settle(&mut document, name.as_deref(), &mut request.variables).map_err(refusal)?;
    request.operation_name = name;
    request.set_parsed_query(document);
    Ok(admitted)
}

fn check_merging(document: &ExecutableDocument) -> Result<(), ServerError> {
    let selector = Selector { document, variables: None };
    let operations = document.operations.iter().map(|(_, operation)| &operation.node.selection_set.node);
    let fragments = document.fragments.values().map(|fragment| &fragment.node.selection_set.node);
    operations.chain(fragments).try_for_each(|set| selector.check_merging(&[set]))
}

/// The cost of one item with these fields, in which every nested list counts as one item.
pub(super) fn cost_of_item(fields: &[SelectedField<'_>]) -> usize {
    fields.iter().map(|field| field.mentions.len() * own_cost(field.name()) + cost_of_item(&field.inner.fields)).sum()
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
    /// How many values each variable holds, given or by default.
    sizes: HashMap<&'a Name, usize>,
    selections: usize,
    aliases: usize,
    /// How often `tokenIds` is selected.
    id_lists: usize,
    argument_values: usize,
}

impl<'a> CostMeter<'a> {
    fn new(document: &'a ExecutableDocument, variables: &'a Variables) -> Result<Self, String> {
        let definitions = document.operations.iter().flat_map(|(_, operation)| &operation.node.variable_definitions);
        let defaults = definitions.filter_map(|it| Some((&it.node.name.node, &it.node.default_value.as_ref()?.node)));
        let mut sizes = HashMap::new();
        for (name, value) in variables.iter().chain(defaults) {
            let largest = sizes.entry(name).or_default();
            *largest = size(value)?.max(*largest);
        }
        Ok(Self { document, variables, sizes, selections: 0, aliases: 0, id_lists: 0, argument_values: 0 })
    }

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
            self.count_directives(selection.node.directives())?;
            total = total.saturating_add(match &selection.node {
                Selection::Field(field) => self.field_cost(&field.node, page_size, depth)?,
                Selection::InlineFragment(inline) => {
                    self.cost(&inline.node.selection_set.node, page_size, depth + 1)?
                }
                Selection::FragmentSpread(spread) => match self.document.fragments.get(&spread.node.fragment_name.node)
                {
                    Some(fragment) => {
                        self.count_directives(&fragment.node.directives)?;
                        self.cost(&fragment.node.selection_set.node, page_size, depth + 1)?
                    }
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
        self.count_arguments(&field.arguments)?;
        let name = field.name.node.as_str();
        self.id_lists += usize::from(name == "tokenIds");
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

    fn count_directives(&mut self, directives: &[Positioned<Directive>]) -> Result<(), String> {
        self.add_values(directives.len())?;
        directives.iter().try_for_each(|directive| self.count_arguments(&directive.node.arguments))
    }

    fn count_arguments(&mut self, arguments: &[(Positioned<Name>, Positioned<Value>)]) -> Result<(), String> {
        if arguments.len() > MAX_ARGUMENTS {
            return Err(format!("a field or a directive may have at most {MAX_ARGUMENTS} arguments"));
        }
        arguments.iter().try_for_each(|(_, value)| self.count_values(&value.node))
    }

    fn count_values(&mut self, value: &Value) -> Result<(), String> {
        match value {
            Value::List(items) => items.iter().try_for_each(|item| self.count_values(item))?,
            Value::Object(fields) => fields.values().try_for_each(|field| self.count_values(field))?,
            _ => {}
        }
        self.add_values(match value {
            Value::Variable(name) => self.sizes.get(name).copied().unwrap_or(0).max(VALUES_OF_A_VARIABLE),
            Value::String(text) => size_of_text(text),
            _ => 1,
        })
    }

    fn add_values(&mut self, count: usize) -> Result<(), String> {
        self.argument_values += count;
        if self.argument_values > MAX_ARGUMENT_VALUES {
            return Err(format!("a query's arguments may hold at most {MAX_ARGUMENT_VALUES} values"));
        }
        Ok(())
    }
}

/// How many values a variable counts as. Errors quote the names in it, so it fails if one is too long.
fn size(value: &ConstValue) -> Result<usize, String> {
    Ok(match value {
        ConstValue::List(items) => 1 + items.iter().map(size).sum::<Result<usize, _>>()?,
        ConstValue::Object(fields) => {
            fields.keys().try_for_each(|name| text::check_name(name.len()))?;
            1 + fields.values().map(size).sum::<Result<usize, _>>()?
        }
        ConstValue::String(text) => size_of_text(text),
        _ => 1,
    })
}

fn size_of_text(text: &str) -> usize {
    1 + text.len() / 128
}
