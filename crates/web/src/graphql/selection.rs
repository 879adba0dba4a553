//! What a query selects, with its fragments written out, its directives applied, and the fields of one name merged.
//!
//! This is worked out once for a request, and not for each row. The schema has no interfaces or unions, so every
//! fragment of a valid query applies.

use super::{
    Schema,
    definitions::{Field, Object},
};
use async_graphql::{
    Positioned, ServerError, Variables,
    parser::types::{self as parsed, Directive, ExecutableDocument, Selection, SelectionSet},
};
use async_graphql_value::{ConstValue, Value};
use std::collections::BTreeMap;

/// The places in a query that ask for one value. There is at least one.
type Mentions<'a> = Vec<&'a Positioned<parsed::Field>>;

/// The fields that are asked of an object.
pub(super) struct SelectedObject<'a> {
    pub(super) type_name: &'a str,
    pub(super) fields: Vec<SelectedField<'a>>,
}

pub(super) struct SelectedField<'a> {
    /// Its name in the answer.
    pub(super) key: &'a str,
    pub(super) mentions: Mentions<'a>,
    /// `None` for `__typename`.
    pub(super) definition: Option<&'a Field>,
    /// It has no fields if this is a scalar.
    pub(super) inner: SelectedObject<'a>,
}

impl SelectedField<'_> {
    pub(super) fn name(&self) -> &str {
        &self.mentions[0].node.name.node
    }
}

/// Takes a document that has passed the limits on its text, and so has no cycle of fragments.
pub(super) struct Selector<'a> {
    pub(super) document: &'a ExecutableDocument,
    /// Without them, no field is skipped.
    pub(super) variables: Option<&'a Variables>,
}

impl<'a> Selector<'a> {
    /// What these selection sets of a valid query ask of an object.
    pub(super) fn select(
        &self,
        schema: &'a Schema,
        object: &'a Object,
        sets: &[&'a SelectionSet],
    ) -> Result<SelectedObject<'a>, ServerError> {
        let mut fields = Vec::new();
        for mentions in self.merge(sets)? {
            let first = &mentions[0].node;
            let definition = object.find(&first.name.node);
            let inner = match definition.and_then(|field| schema.objects.get(field.kind.type_name())) {
                Some(object) => self.select(schema, object, &inner_sets(&mentions))?,
                None => SelectedObject { type_name: "", fields: Vec::new() },
            };
            fields.push(SelectedField { key: &first.response_key().node, mentions, definition, inner });
        }
        Ok(SelectedObject { type_name: &object.name, fields })
    }

    /// Fails if one name is given to different fields or arguments, at any depth. The query need not be valid.
    pub(super) fn check_merging(&self, sets: &[&'a SelectionSet]) -> Result<(), ServerError> {
        self.merge(sets)?.iter().try_for_each(|mentions| self.check_merging(&inner_sets(mentions)))
    }

    fn merge(&self, sets: &[&'a SelectionSet]) -> Result<Vec<Mentions<'a>>, ServerError> {
        let mut fields = Vec::new();
        sets.iter().for_each(|set| self.write_out(set, &mut fields));
        let mut merged: Vec<Mentions<'a>> = Vec::with_capacity(fields.len());
        let mut places = BTreeMap::new();
        for field in fields {
            let place = *places.entry(field.node.response_key().node.as_str()).or_insert(merged.len());
            match merged.get_mut(place) {
                Some(mentions) => {
                    check_same(mentions[0], field)?;
                    mentions.push(field);
                }
                None => merged.push(vec![field]),
            }
        }
        Ok(merged)
    }

    fn write_out(&self, set: &'a SelectionSet, fields: &mut Vec<&'a Positioned<parsed::Field>>) {
        for selection in &set.items {
            if selection.node.directives().iter().any(|directive| self.skips(&directive.node)) {
                continue;
            }
            match &selection.node {
                Selection::Field(field) => fields.push(field),
                Selection::InlineFragment(inline) => self.write_out(&inline.node.selection_set.node, fields),
                Selection::FragmentSpread(spread) => {
                    if let Some(fragment) = self.document.fragments.get(&spread.node.fragment_name.node) {
                        self.write_out(&fragment.node.selection_set.node, fields);
                    }
                }
            }
        }
    }

    fn skips(&self, directive: &Directive) -> bool {
        let (Some(variables), Some(condition)) = (self.variables, directive.get_argument("if")) else { return false };
        let holds = match &condition.node {
            Value::Variable(name) => matches!(variables.get(name), Some(ConstValue::Boolean(true))),
            value => matches!(value, Value::Boolean(true)),
        };
        directive.name.node == if holds { "skip" } else { "include" }
    }
}

fn inner_sets<'a>(mentions: &Mentions<'a>) -> Vec<&'a SelectionSet> {
    mentions.iter().map(|field| &field.node.selection_set.node).collect()
}

/// The library's validation misses a conflict between two fragments, or below two mentions of one field.
fn check_same(first: &Positioned<parsed::Field>, other: &Positioned<parsed::Field>) -> Result<(), ServerError> {
    let [name, other_name] = [first, other].map(|field| &field.node.name.node);
    let has_same_arguments = first.node.arguments.len() == other.node.arguments.len()
        && first.node.arguments.iter().all(|(name, value)| other.node.get_argument(&name.node) == Some(value));
    let reason = match (name == other_name, has_same_arguments) {
        (true, true) => return Ok(()),
        (true, false) => "they have differing arguments".into(),
        (false, _) => format!("\"{name}\" and \"{other_name}\" are different fields"),
    };
    let message = format!(
        "Fields \"{}\" conflict because {reason}. Use different aliases on the fields to fetch both if this was intentional.",
        first.node.response_key().node
    );
    Err(ServerError { locations: vec![first.pos, other.pos], ..ServerError::new(message, None) })
}
