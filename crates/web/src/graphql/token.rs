//! What a token has beyond its row.

use super::{
    SchemaParts, fate,
    lists::Item,
    resolver::{Resolved, child, object, objects, read, scalar, spend, value},
};
use crate::failure::Failure;
use alloy_primitives::hex;
use async_graphql::dynamic::{Field, Object, ResolverContext};
use shapes_index::{shapes::TokenState, store::FromRow};
use shapes_protocol::{ComposeRecord, Shape, SplitOrigin, Token, art};

fn of_token(
    name: &str,
    kind: &str,
    about: &str,
    resolve: fn(&TokenState, Option<u64>, &ResolverContext<'_>) -> Resolved,
) -> Field {
    let field = child(name, kind, move |item: &Item, context| {
        let token = TokenState::from_row(&item.row).map_err(Failure::from)?;
        resolve(&token, item.block, context)
    });
    field.description(about)
}

pub(super) fn fields() -> Vec<Field> {
    vec![
        of_token("effectiveModules", "String!", "The modules shown, stored or drawn from the seed.", |token, _, _| {
            value(effective_modules(&token.shape))
        }),
        of_token("svg", "String!", "The card, as the launch renderer draws it.", |token, _, _| {
            value(art::svg(&token.shape.effective_modules(), token.shape.is_black))
        }),
        of_token("metadata", "String!", "What metadataJSON returns.", |token, block, context| {
            value(read(context, |snapshot| snapshot.metadata(token, block))?)
        }),
        of_token("composeRecords", "[composeRecord!]!", "Its stack, oldest first.", |token, _, context| {
            // Once the budget is spent, no more stacks are read.
            spend(context, 0)?;
            let records = read(context, |snapshot| snapshot.compose_records(token))?;
            spend(context, records.iter().map(|record| record.inputs.len()).sum())?;
            objects(records)
        }),
        of_token("custody", "custody", "Null unless a followed contract holds it.", |token, block, context| {
            read(context, |snapshot| snapshot.custody(token, block))?.map_or(Ok(None), object)
        }),
        of_token("fate", "fate", "What became of it. Null while it is live.", fate::resolve),
        of_token("splitOrigin", "splitOrigin", "Set for the child of a split.", |token, _, context| {
            read(context, |snapshot| snapshot.split_origin(token))?.map_or(Ok(None), object)
        }),
    ]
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
                spend(context, record.inputs.len() * context.field().selection_set().count())?;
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
