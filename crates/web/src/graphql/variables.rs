//! Variables that a request leaves out.
//!
//! The specification treats what uses one as left out too. The library refuses it instead, and ignores defaults in
//! `@skip` and `@include`, so both are settled before it sees the document.

use async_graphql::{
    Name, Variables,
    parser::types::{DocumentOperations, ExecutableDocument, OperationDefinition, Selection, SelectionSet},
};
use async_graphql_value::Value;

pub(super) fn settle(
    document: &mut ExecutableDocument,
    operation_name: Option<&str>,
    variables: &mut Variables,
) -> Result<(), String> {
    let mut operations = document.operations.iter();
    let chosen = operations.find(|(name, _)| operation_name.is_none() || name.map(Name::as_str) == operation_name);
    let mut absent = Vec::new();
    for definition in chosen.iter().flat_map(|(_, operation)| &operation.node.variable_definitions) {
        let definition = &definition.node;
        let name = &definition.name.node;
        match &definition.default_value {
            _ if variables.contains_key(name) => {}
            Some(default) => {
                variables.insert(name.clone(), default.node.clone());
            }
            None if definition.var_type.node.nullable => absent.push(name.clone()),
            None => return Err(format!("the variable ${name} is required")),
        }
    }
    if absent.is_empty() {
        return Ok(());
    }
    let prune_operation = |operation: &mut OperationDefinition| {
        operation.variable_definitions.retain(|definition| !absent.contains(&definition.node.name.node));
        prune(&mut operation.selection_set.node, &absent);
    };
    match &mut document.operations {
        DocumentOperations::Single(operation) => prune_operation(&mut operation.node),
        DocumentOperations::Multiple(operations) => {
            operations.values_mut().for_each(|operation| prune_operation(&mut operation.node))
        }
    }
    document.fragments.values_mut().for_each(|fragment| prune(&mut fragment.node.selection_set.node, &absent));
    Ok(())
}

/// Takes out every argument that is an absent variable.
fn prune(selections: &mut SelectionSet, absent: &[Name]) {
    for selection in &mut selections.items {
        match &mut selection.node {
            Selection::Field(field) => {
                field.node.arguments.retain_mut(|(_, value)| keep(&mut value.node, absent));
                prune(&mut field.node.selection_set.node, absent);
            }
            Selection::InlineFragment(fragment) => prune(&mut fragment.node.selection_set.node, absent),
            Selection::FragmentSpread(_) => {}
        }
    }
}

/// Takes the absent variables out of a value, and says whether the value itself remains.
fn keep(value: &mut Value, absent: &[Name]) -> bool {
    match value {
        Value::Variable(name) => return !absent.contains(name),
        Value::Object(fields) => fields.retain(|_, value| keep(value, absent)),
        Value::List(items) => {
            for item in items {
                if !keep(item, absent) {
                    *item = Value::Null;
                }
            }
        }
        _ => {}
    }
    true
}
