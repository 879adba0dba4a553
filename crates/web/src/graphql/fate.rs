//! What became of a token that is not live. The way back and the backing are traced only if they are asked for.

use super::{
    SchemaParts,
    definitions::{Field, Object},
    resolver::{Resolved, ResolverContext, child, object, objects, read, scalar, spend, value},
};
use crate::fate::IndexedHistory;
use async_graphql::Result;
use serde_json::Value as Json;
use shapes_index::shapes::TokenState;
use shapes_plan::fate::{Backing, Child, Decomposes, Ending, MOST_SHAPES, MOST_STEPS, Moment, Share, WayBack};
use shapes_protocol::{Ladder, TokenId};
use std::sync::OnceLock;

/// It allows a request 25,000 Shapes in its traces.
const COST_OF_A_SHAPE: usize = 10;

struct Ended {
    id: TokenId,
    block: Option<u64>,
    ladder: Ladder,
    ending: Ending,
    way_back: OnceLock<Result<WayBack>>,
    backing: OnceLock<Result<Backing>>,
}

pub(super) fn resolve(token: &TokenState, block: Option<u64>, context: &ResolverContext<'_>) -> Resolved {
    let (ladder, ending) = read(context, |snapshot| {
        Ok((snapshot.deployment().ladder, IndexedHistory { snapshot, block }.ending(token)?))
    })?;
    let Some(ending) = ending else { return Ok(None) };
    spend(context, ending.outcome.children().len())?;
    object(Ended { id: token.id, block, ladder, ending, way_back: OnceLock::new(), backing: OnceLock::new() })
}

impl Ended {
    fn way_back(&self, context: &ResolverContext<'_>) -> Result<&WayBack> {
        let Self { id, block, ref ending, .. } = *self;
        let find = || read(context, |snapshot| WayBack::find(&mut IndexedHistory { snapshot, block }, id, ending));
        self.way_back.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    fn backing(&self, context: &ResolverContext<'_>) -> Result<&Backing> {
        let Self { id, block, ref ending, .. } = *self;
        let trace = || {
            // Once the budget is spent, nothing more is traced.
            spend(context, 0)?;
            let backing =
                read(context, |snapshot| Backing::trace(&mut IndexedHistory { snapshot, block }, id, ending))?;
            spend(context, backing.shapes_reached * COST_OF_A_SHAPE)?;
            Ok(backing)
        };
        self.backing.get_or_init(trace).as_ref().map_err(Clone::clone)
    }

    /// A list whose length no query states.
    fn list<T: Copy + Send + Sync + 'static>(&self, items: &[T], context: &ResolverContext<'_>) -> Resolved {
        spend(context, items.len() * context.inner_fields().len())?;
        objects(items.iter().map(|item| (*item, self.ladder)))
    }
}

fn wei(units: impl Into<Option<u64>>, ladder: Ladder) -> Option<String> {
    units.into().map(|units| ladder.units_to_wei(units).to_string())
}

fn of_moment(name: &str, kind: &str, get: fn(Moment) -> Json) -> Field {
    child(name, kind, move |it: &Ended, _| value(it.ending.moment.map(get)))
}

fn fate_type() -> Object {
    let limits = format!("Whether `backing` stopped at its limit of {MOST_SHAPES} Shapes or {MOST_STEPS} steps.");
    let fields = [
        scalar("kind", "String!", |it: &Ended| it.ending.outcome.name()).description("absorbed, split or redeemed."),
        of_moment("blockNumber", "BigInt!", |moment| moment.block.to_string().into()),
        of_moment("timestamp", "BigInt!", |moment| moment.time.to_string().into()),
        of_moment("txHash", "String", |moment| moment.transaction.map(|hash| hash.to_string()).into())
            .description("Null only for a redeem from a pack, while its block lacks its movements."),
        scalar("backingWei", "BigInt!", |it: &Ended| wei(it.ending.units, it.ladder))
            .description("What it held then, and so what a redeem paid."),
        scalar("survivorId", "BigInt", |it: &Ended| it.ending.outcome.survivor().map(|id| id.to_string()))
            .description("The Shape that absorbed it."),
        child("children", "[fateChild!]!", |it: &Ended, context| it.list(it.ending.outcome.children(), context))
            .description("The Shapes that it was split into."),
        scalar("payee", "String", |it: &Ended| it.ending.outcome.payee().map(|payee| format!("{payee:#x}")))
            .description("Whom its redeem paid. Null where `txHash` is."),
        child("canReturn", "Boolean", |it: &Ended, context| value(it.way_back(context)?.is_open()))
            .description("Null only if it lies inside a Shape that a contract with incomplete rows holds."),
        child("returnSteps", "[returnStep!]!", |it: &Ended, context| it.list(it.way_back(context)?.steps(), context))
            .description("The decomposes that revive it, in order."),
        child("returnBarredBy", "BigInt", |it: &Ended, context| {
            value(it.way_back(context)?.barred_by().map(|id| id.to_string()))
        })
        .description("Itself, or a Shape that was split, redeemed, made Black or stranded with it inside."),
        child("backing", "[backingShare!]!", |it: &Ended, context| it.list(&it.backing(context)?.shares, context))
            .description("The Shapes in which its backing has come to rest, by id. Empty if it was redeemed."),
        child("backingTruncated", "Boolean!", |it: &Ended, context| value(it.backing(context)?.is_cut))
            .description(limits),
    ];
    fields.into_iter().fold(Object::new("fate").description("The operation that last ended a token."), Object::field)
}

impl SchemaParts {
    pub(super) fn add_fate(self) -> Self {
        let split_child = Object::new("fateChild")
            .description("A child of a split, as it was born.")
            .field(scalar("id", "BigInt!", |(it, _): &(Child, Ladder)| it.id.to_string()))
            .field(scalar("backingWei", "BigInt!", |(it, ladder): &(Child, Ladder)| wei(it.units, *ladder)));
        let step = Object::new("returnStep")
            .field(scalar("survivorId", "BigInt!", |(it, _): &(Decomposes, Ladder)| it.survivor.to_string()))
            .field(scalar("decomposes", "Int!", |(it, _): &(Decomposes, Ladder)| it.count));
        let status = scalar("status", "String!", |(it, _): &(Share, Ladder)| it.status.name());
        let share = Object::new("backingShare")
            .description("A part of a token's backing. The bounds differ where it was split among other backing.")
            .field(scalar("id", "BigInt!", |(it, _): &(Share, Ladder)| it.id.to_string()))
            .field(status.description("live, redeemed, burned, or unknown where the trace stopped."))
            .field(scalar("leastWei", "BigInt!", |(it, ladder): &(Share, Ladder)| wei(it.least_units, *ladder)))
            .field(scalar("mostWei", "BigInt!", |(it, ladder): &(Share, Ladder)| wei(it.most_units, *ladder)));
        self.add_type(fate_type()).add_type(split_child).add_type(step).add_type(share)
    }
}
