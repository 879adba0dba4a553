//! The previews of one operation. Each is one call of the contract, however large, as the contract's own previews are.

use super::{
    arguments,
    outcome::{Outcome, Simulation},
    state::State,
    types::charged_list,
};
use crate::graphql::{
    definitions::Field,
    resolver::{Resolved, ResolverContext, field, input, object},
};
use alloy_primitives::Address;
use async_graphql::{Result, dynamic::InputValue};
use shapes_plan::Step;
use shapes_protocol::TokenId;
use std::{iter, sync::Arc};

pub(super) fn split() -> Field {
    let query = field("previewSplit", "[previewToken!]!", |context| {
        let id = arguments::id(context, "id")?;
        let outputs = arguments::denominations(context, "denomIndexes")?;
        part_of(context, || preview(context, &[id], |to| Step::Split { id, outputs, to }))
    });
    let query = query
        .description("The children of a split, in the order of `denomIndexes`.")
        .argument(input("id", "BigInt!"))
        .argument(input("denomIndexes", "[Int!]!").description("Each child's place on the ladder, from 0 to 8."));
    list_inputs().into_iter().fold(query, Field::argument)
}

pub(super) fn compose() -> Field {
    let query = field("previewCompose", "previewToken!", |context| {
        let survivor = arguments::id(context, "survivorId")?;
        let inputs = arguments::ids(context, "burnIds")?;
        let ids: Vec<TokenId> = iter::once(survivor).chain(inputs.iter().copied()).collect();
        let outcome = preview(context, &ids, |_| Step::Compose { survivor, inputs })?;
        object(Arc::clone(&outcome.tokens[0]))
    });
    query
        .description("The survivor of a compose.")
        .argument(input("survivorId", "BigInt!"))
        .argument(input("burnIds", "[BigInt!]!").description("The Shapes that it absorbs."))
        .argument(from_input())
}

pub(super) fn decompose() -> Field {
    let query = field("previewDecompose", "[previewToken!]!", |context| {
        let id = arguments::id(context, "survivorId")?;
        part_of(context, || preview(context, &[id], |to| Step::Decompose { id, to }))
    });
    let query = query
        .description("What undoing the newest compose leaves: the survivor, and then the Shapes that come back.")
        .argument(input("survivorId", "BigInt!"));
    list_inputs().into_iter().fold(query, Field::argument)
}

fn from_input() -> InputValue {
    input("from", "String").description("Who will send it. The preview is refused unless that is the holder.")
}

/// The further arguments of the two operations that give Shapes out.
fn list_inputs() -> [InputValue; 4] {
    [
        from_input(),
        input("recipient", "String").description("Who gets the Shapes that come out, if not the holder."),
        input("limit", "Int").description("The most Shapes to answer with. The transaction stays whole."),
        input("offset", "Int").description("How many Shapes to skip."),
    ]
}

/// Runs a step on these Shapes, of which there is at least one. The step is made from its recipient.
fn preview(
    context: &ResolverContext<'_>,
    ids: &[TokenId],
    step: impl FnOnce(Option<Address>) -> Step,
) -> Result<Outcome> {
    let state = State::read(context)?;
    let tokens = state.held_tokens(ids, state.address("from")?)?;
    let holder = tokens[0].holder;
    let recipient = state.recipient("recipient")?.filter(|to| *to != holder);
    let wallet = state.wallet(tokens.clone())?;
    Simulation::new(&state, holder, wallet, &tokens).run(&[step(recipient)])
}

/// The Shapes that `limit` and `offset` ask for.
fn part_of(context: &ResolverContext<'_>, preview: impl FnOnce() -> Result<Outcome>) -> Resolved {
    let offset = arguments::count(context, "offset")?.unwrap_or(0);
    let limit = arguments::count(context, "limit")?.unwrap_or(usize::MAX);
    let tokens: Vec<_> = preview()?.tokens.into_iter().skip(offset).take(limit).collect();
    charged_list(context, &tokens)
}
