//! The schema of the protocol's own indexer, with our additions.

mod collection;
mod feed;
mod limits;
mod lineage;
mod lists;
mod resolver;
mod socket;
mod text;
mod token;
mod transport;
mod variables;

pub(crate) use feed::{Changes, announce_changes};
pub(crate) use transport::{get, post};

use async_graphql::dynamic::{Object, Scalar, Schema, Type};
use shapes_index::store::tables::{ACTIVITY, COLLECTION_OWNER, HOLDER, LINEAGE_EDGE, TOKEN};

/// The schema's parts, as they are gathered.
struct Parts {
    query: Object,
    types: Vec<Type>,
}

impl Parts {
    fn add_query(mut self, field: async_graphql::dynamic::Field) -> Self {
        self.query = self.query.field(field);
        self
    }

    fn add_type(mut self, kind: impl Into<Type>) -> Self {
        self.types.push(kind.into());
        self
    }
}

pub(crate) fn schema() -> Schema {
    let big_int = Scalar::new("BigInt")
        .description("A whole number: a decimal string in answers, a string or a number in requests.");
    let parts = Parts { query: Object::new("Query"), types: Vec::new() }
        .add_type(big_int)
        .add_type(Scalar::new("JSON"))
        .add_type(lists::page_info())
        .add_table(&TOKEN, true, token::fields())
        .add_table(&COLLECTION_OWNER, false, Vec::new())
        .add_table(&LINEAGE_EDGE, false, Vec::new())
        .add_table(&ACTIVITY, false, Vec::new())
        .add_table(&HOLDER, true, Vec::new())
        .add_token_types()
        .add_collection()
        .add_lineage()
        .add_feed();
    let builder = Schema::build("Query", None, Some("Subscription")).register(parts.query).limit_directives(10);
    parts
        .types
        .into_iter()
        .fold(builder, |builder, kind| builder.register(kind))
        .finish()
        .expect("the schema is consistent")
}
