//! The schema of the protocol's own indexer, with our additions.

mod collection;
mod custody;
mod execute;
mod fate;
mod feed;
mod filter;
mod limits;
mod lineage;
mod lists;
mod previews;
mod resolver;
mod socket;
mod statement;
mod text;
mod token;
mod transport;
mod variables;

pub(crate) use feed::{Changes, announce_changes};
pub(crate) use transport::{get, post};

use async_graphql::dynamic::{Object, Scalar, Schema, Type};
use lists::History;
use shapes_index::shapes::tables;

/// The schema's parts, as they are gathered.
struct SchemaParts {
    query: Object,
    types: Vec<Type>,
}

impl SchemaParts {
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
    let parts = SchemaParts { query: Object::new("Query"), types: Vec::new() }
        .add_type(big_int)
        .add_type(Scalar::new("JSON"))
        .add_type(lists::page_info())
        .add_list(&tables::token::LIST, History::Kept, token::fields())
        .add_list(&tables::collection_owner::LIST, History::None, Vec::new())
        .add_list(&tables::edge::LIST, History::None, Vec::new())
        .add_list(&tables::activity::LIST, History::None, Vec::new())
        .add_list(&tables::movement::LIST, History::Kept, Vec::new())
        .add_list(&tables::holder::LIST, History::Kept, Vec::new())
        .add_token_types()
        .add_fate()
        .add_custody()
        .add_collection()
        .add_lineage()
        .add_statement()
        .add_previews()
        .add_feed();
    let builder = Schema::build("Query", None, Some("Subscription")).register(parts.query).limit_directives(10);
    parts
        .types
        .into_iter()
        .fold(builder, |builder, kind| builder.register(kind))
        .finish()
        .expect("the schema is consistent")
}
