//! The types that all previews answer with.

use super::{
    outcome::{Origin, PreviewedToken, Transaction},
    warnings::Warning,
};
use crate::graphql::{
    definitions::{Field, Object},
    limits::cost_of_item,
    lists::column_field,
    resolver::{Resolved, ResolverContext, charge, child, object, objects, scalar, value},
    token::{TokenSource, shared_fields},
};
use shapes_index::{
    shapes::{Birth, tables::token as columns},
    store::{self, Cell, Snapshot},
};
use shapes_protocol::{ComposeRecord, Shape, SplitOrigin, art::Metadata};
use std::{any::Any, sync::Arc};

/// About as many as a picture has for each unit of its cost.
const CHARACTERS_PER_COST: usize = 256;

type Previewed = Arc<PreviewedToken>;

/// A list whose length the query does not state. It is paid for before any of its fields is worked out.
pub(super) fn charged_list<T: Any + Clone + Send + Sync>(context: &ResolverContext<'_>, items: &[T]) -> Resolved {
    charge(context, items.len() * cost_of_item(context.inner_fields()))?;
    objects(items.iter().cloned())
}

/// A text that grows with the number of Shapes, and that each of them may repeat.
fn charged_text(context: &ResolverContext<'_>, text: &str) -> Resolved {
    charge(context, text.len() / CHARACTERS_PER_COST)?;
    value(text)
}

/// The fields by which a previewed token and a payment's step both lead to their transaction.
pub(super) fn sending_fields<Parent: Any>(get: fn(&Parent) -> &Arc<Transaction>) -> [Field; 3] {
    [
        child("transaction", "previewTransaction!", move |parent, _| object(Arc::clone(get(parent))))
            .description("What to send."),
        child("calldata", "String!", move |parent, context| charged_text(context, &get(parent).data))
            .description("The transaction's `data`."),
        child("warnings", "[previewWarning!]!", move |parent, context| charged_list(context, &get(parent).warnings))
            .description("What the sender should know of the whole transaction, the gravest first."),
    ]
}

pub(super) fn transaction() -> Object {
    type Shared = Arc<Transaction>;
    let fields = [
        scalar("from", "String!", |it: &Shared| format!("{:#x}", it.from))
            .description("Who must send it: the holder of its Shapes."),
        scalar("to", "String!", |it: &Shared| format!("{:#x}", it.to)).description("The Shapes contract."),
        child("data", "String!", |it: &Shared, context| charged_text(context, &it.data)).description("The calldata."),
        scalar("value", "BigInt!", |it: &Shared| it.value.to_string()).description("The wei to send along."),
        scalar("estimatedGas", "BigInt!", |it: &Shared| it.gas.to_string())
            .description("The planner's rough figure. For a gas limit, ask a node."),
        scalar("kind", "String!", |it: &Shared| it.kind).description("split, compose, decompose or transfer."),
        child("description", "String!", |it: &Shared, context| charged_text(context, &it.description))
            .description("What it does, in a line."),
    ];
    fields.into_iter().fold(Object::new("previewTransaction").description("An unsigned call."), Object::field)
}

pub(super) fn warning() -> Object {
    Object::new("previewWarning")
        .description("Something that is lost, risked, or cannot be taken back.")
        .field(scalar("code", "String!", |it: &Warning| it.code).description("It stays the same between releases."))
        .field(scalar("message", "String!", |it: &Warning| it.message.clone()))
}

pub(super) fn token() -> Object {
    let block = scalar("block", "BigInt!", |it: &Previewed| it.transaction.block.to_string());
    let fields = column_fields()
        .into_iter()
        .chain(shared_fields::<Previewed>())
        .chain(sending_fields(|it: &Previewed| &it.transaction))
        .chain([block.description("The block whose state the preview starts from.")]);
    let about = "A Shape as `token` would give it once a transaction is mined. A new id holds only if nobody mints or splits first.";
    fields.fold(Object::new("previewToken").description(about), Object::field)
}

fn column_fields() -> Vec<Field> {
    vec![
        column(columns::ID, |it| it.token.id),
        column(columns::DENOMINATION, |it| it.token.shape.denomination),
        column(columns::BACKING_UNITS, |it| it.token.shape.backing_units().into()),
        column(columns::ORIGIN_COUNT, |it| it.token.shape.origin_count),
        column(columns::COMPOSE_DEPTH, |it| it.stack.len().try_into().unwrap_or(u32::MAX)),
        column(columns::GENE, |it| it.token.shape.gene),
        column(columns::MODULES, |it| it.token.shape.modules.map(|modules| modules.to_bytes())),
        column(columns::IS_BLACK, |it| it.token.shape.is_black),
        column(columns::LIVE, |_| true),
        column(columns::HOLDER, |it| it.holder),
        column(columns::SEED, |it| it.token.shape.seed),
        column(columns::MINT_DENOMINATION, |it| it.origin.first_denomination()),
        column_once_mined(columns::MINT_BLOCK, |birth| birth.block),
        column_once_mined(columns::MINT_TIME, |birth| birth.timestamp),
        column_once_mined(columns::MINT_TX_HASH, |birth| birth.tx_hash),
        column(columns::SPLIT_FROM, |it| it.origin.split_from().map(|(parent, _)| parent)),
        column(columns::SPLIT_ORIGIN, |it| it.origin.split_from().map(|(_, origin)| origin)),
        column(columns::FORMATION, |it| it.token.shape.formation().name().into()),
        column(columns::INK, |it| it.token.shape.gene.name().into()),
    ]
}

/// One of the columns of `token`, with the value that the index would store in it.
fn column<T: Cell + 'static>(field: store::Field<T>, get: fn(&PreviewedToken) -> T) -> Field {
    let column = field.column;
    column_field(&column, move |it: &Previewed, _| value(column.show(&get(it).into_value(), it.transaction.ladder)))
}

fn column_once_mined<T: Cell + 'static>(field: store::Field<T>, get: fn(&Birth) -> T) -> Field {
    let mut column = field.column;
    column.is_nullable = true;
    let field = column_field(&column, move |it: &Previewed, _| match &it.origin {
        Origin::Mined(state) => value(column.show(&get(&state.birth).into_value(), it.transaction.ladder)),
        Origin::Previewed(..) => Ok(None),
    });
    field.description("Null for a Shape that is yet to be made.")
}

impl TokenSource for Previewed {
    fn shape(&self) -> shapes_index::Result<Shape> {
        Ok(self.token.shape)
    }

    fn metadata(&self, snapshot: &mut Snapshot) -> shapes_index::Result<String> {
        snapshot.check_time()?;
        let metadata = Metadata {
            ladder: self.transaction.ladder,
            text: &snapshot.collection(None)?.text.clone().unwrap_or_default(),
            token: self.token,
            compose_depth: self.stack.len() as u64,
            is_owner_token: self.is_owner_token,
            split_from: self.origin.split_from(),
        };
        Ok(metadata.json())
    }

    fn compose_records(&self, _: &mut Snapshot) -> shapes_index::Result<Vec<ComposeRecord>> {
        Ok(self.stack.clone())
    }

    fn split_origin(&self, snapshot: &mut Snapshot) -> shapes_index::Result<Option<SplitOrigin>> {
        match &self.origin {
            Origin::Mined(state) => snapshot.split_origin(state),
            Origin::Previewed(split, _) => Ok(Some(*split)),
        }
    }
}
