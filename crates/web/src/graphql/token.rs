//! What a token has beyond its row.

use super::{
    SchemaParts,
    definitions::{Field, Object},
    fate,
    lists::Item,
    resolver::{child, object, objects, read, scalar, spend, value},
};
use crate::failure::Failure;
use alloy_primitives::hex;
use async_graphql::Result;
use shapes_index::{
    shapes::{TokenState, tables::token},
    store::{FromRow, Snapshot},
};
use shapes_protocol::{ComposeRecord, Shape, SplitOrigin, Token, art};
use std::any::Any;

/// A token as the index has it, or as a preview foresees it.
pub(super) trait TokenSource: Any {
    fn shape(&self) -> shapes_index::Result<Shape>;
    fn metadata(&self, snapshot: &mut Snapshot) -> shapes_index::Result<String>;
    fn compose_records(&self, snapshot: &mut Snapshot) -> shapes_index::Result<Vec<ComposeRecord>>;
    fn split_origin(&self, snapshot: &mut Snapshot) -> shapes_index::Result<Option<SplitOrigin>>;
}

impl TokenSource for Item {
    fn shape(&self) -> shapes_index::Result<Shape> {
        Ok(TokenState::from_row(self.row())?.shape)
    }

    fn metadata(&self, snapshot: &mut Snapshot) -> shapes_index::Result<String> {
        snapshot.metadata(&TokenState::from_row(self.row())?, self.block)
    }

    fn compose_records(&self, snapshot: &mut Snapshot) -> shapes_index::Result<Vec<ComposeRecord>> {
        snapshot.compose_records(&TokenState::from_row(self.row())?)
    }

    fn split_origin(&self, snapshot: &mut Snapshot) -> shapes_index::Result<Option<SplitOrigin>> {
        snapshot.split_origin(&TokenState::from_row(self.row())?)
    }
}

/// The fields that indexed and previewed tokens share.
pub(super) fn shared_fields<T: TokenSource>() -> Vec<Field> {
    vec![
        child("effectiveModules", "String!", |token: &T, _| value(effective_modules(&shape(token)?)))
            .description("The modules shown, stored or drawn from the seed."),
        child("svg", "String!", |token: &T, _| {
            let shape = shape(token)?;
            value(art::svg(&shape.effective_modules(), shape.is_black))
        })
        .description("The card, as the launch renderer draws it."),
        child("metadata", "String!", |token: &T, context| value(read(context, |snapshot| token.metadata(snapshot))?))
            .description("What metadataJSON returns."),
        child("composeRecords", "[composeRecord!]!", |token: &T, context| {
            // Once the budget is spent, no more stacks are read.
            spend(context, 0)?;
            let records = read(context, |snapshot| token.compose_records(snapshot))?;
            spend(context, records.iter().map(|record| record.inputs.len()).sum())?;
            objects(records)
        })
        .description("Its stack, oldest first."),
        child("splitOrigin", "splitOrigin", |token: &T, context| {
            read(context, |snapshot| token.split_origin(snapshot))?.map_or(Ok(None), object)
        })
        .description("Set for the child of a split."),
    ]
}

/// The fields of an indexed token.
pub(super) fn fields() -> Vec<Field> {
    let custody = child("custody", "custody", |item: &Item, context| {
        let read_all = || {
            read(context, |snapshot| {
                let tokens = item.batch.rows.iter().map(TokenState::from_row);
                snapshot.custody_of_each(&tokens.collect::<shapes_index::Result<Vec<_>>>()?, item.block)
            })
        };
        let all = item.batch.custody.get_or_init(read_all).as_ref().map_err(Clone::clone)?;
        all.get(&item.row().get(token::ID).map_err(Failure::from)?).copied().map_or(Ok(None), object)
    });
    let fate = child("fate", "fate", |item: &Item, context| {
        fate::resolve(&TokenState::from_row(item.row()).map_err(Failure::from)?, item.block, context)
    });
    let mut fields = shared_fields::<Item>();
    fields.push(custody.description("Null unless a followed contract holds it."));
    fields.push(fate.description("What became of it. Null while it is live."));
    fields
}

fn shape(token: &impl TokenSource) -> Result<Shape> {
    Ok(token.shape().map_err(Failure::from)?)
}

fn stored_modules(shape: &Shape) -> String {
    hex::encode_prefixed(shape.stored_bytes())
}

fn effective_modules(shape: &Shape) -> String {
    hex::encode_prefixed(shape.effective_modules().to_bytes())
}

impl SchemaParts {
    pub(super) fn add_token_types(self) -> Self {
        let record = Object::new("composeRecord")
            .field(scalar("survivorDenominationIndex", "Int!", |r: &ComposeRecord| r.survivor.denomination.index()))
            .field(scalar("survivorOriginCount", "Int!", |r: &ComposeRecord| r.survivor.origin_count))
            .field(scalar("survivorInkGene", "Int!", |r: &ComposeRecord| r.survivor.gene.index()))
            .field(scalar("survivorModules", "String!", |r: &ComposeRecord| stored_modules(&r.survivor)))
            .field(scalar("ownerTokenFrom", "BigInt", |r: &ComposeRecord| r.owner_token_from.map(|id| id.to_string())))
            .field(child("inputs", "[composeInput!]!", |record: &ComposeRecord, context| {
                spend(context, record.inputs.len() * context.inner_fields().len())?;
                objects(record.inputs.iter().copied())
            }));
        let input = Object::new("composeInput")
            .field(scalar("id", "BigInt!", |input: &Token| input.id.to_string()))
            .field(scalar("seed", "String!", |input: &Token| input.shape.seed.to_string()))
            .field(scalar("denominationIndex", "Int!", |input: &Token| input.shape.denomination.index()))
            .field(scalar("originCount", "Int!", |input: &Token| input.shape.origin_count))
            .field(scalar("inkGene", "Int!", |input: &Token| input.shape.gene.index()))
            .field(scalar("modules", "String!", |input: &Token| stored_modules(&input.shape)));
        let origin = Object::new("splitOrigin")
            .field(scalar("parentSeed", "String!", |o: &SplitOrigin| o.parent.shape.seed.to_string()))
            .field(scalar("parentId", "BigInt!", |o: &SplitOrigin| o.parent.id.to_string()))
            .field(scalar("parentDenomIndex", "Int!", |o: &SplitOrigin| o.parent.shape.denomination.index()))
            .field(scalar("originDenomIndex", "Int!", |o: &SplitOrigin| o.origin_denomination.index()))
            .field(scalar("parentInkGene", "Int!", |o: &SplitOrigin| o.parent.shape.gene.index()))
            .field(scalar("parentModules", "String!", |o: &SplitOrigin| effective_modules(&o.parent.shape)))
            .field(scalar("childIndex", "Int!", |o: &SplitOrigin| o.child_index));
        self.add_type(record).add_type(input).add_type(origin)
    }
}
