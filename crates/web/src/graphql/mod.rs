//! The schema of the protocol's own indexer, with our additions.

mod answer;
mod changes;
mod collection;
mod custody;
mod definitions;
mod execute;
mod fate;
mod feed;
mod filter;
mod introspection;
mod limits;
mod lineage;
mod lists;
mod previews;
mod resolver;
mod selection;
mod socket;
mod statement;
mod text;
mod token;
mod transport;
mod validation;
mod variables;

pub(crate) use changes::{Changes, announce_changes};
pub(crate) use transport::{get, post};

use async_graphql::dynamic::{self, Scalar};
use definitions::{Field, Object, Type};
use lists::History;
use shapes_index::shapes::tables;
use std::{collections::HashMap, sync::LazyLock};

const QUERY: &str = "Query";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| parts().finish());

struct Schema {
    /// The library's copy, which validates requests and runs subscriptions.
    library: dynamic::Schema,
    /// The types by which queries run.
    objects: HashMap<String, Object>,
}

/// The schema's parts, as they are gathered.
struct SchemaParts {
    query: Object,
    types: Vec<Type>,
}

impl SchemaParts {
    fn add_query(mut self, field: Field) -> Self {
        self.query = self.query.field(field);
        self
    }

    fn add_type(mut self, kind: impl Into<Type>) -> Self {
        self.types.push(kind.into());
        self
    }

    fn finish(mut self) -> Schema {
        let mut builder = dynamic::Schema::build(QUERY, None, Some("Subscription"))
            .register(self.query.take_copy())
            .limit_directives(10)
            .extension(validation::OnlyValidate);
        let mut objects = vec![introspection::queries().into_iter().fold(self.query, Object::field)];
        for kind in self.types {
            match kind {
                Type::Object(mut object) => {
                    builder = builder.register(object.take_copy());
                    objects.push(object);
                }
                Type::Other(other) => builder = builder.register(*other),
            }
        }
        let library = builder.finish().expect("the schema is consistent");
        objects.extend(introspection::types(library.registry()));
        Schema { library, objects: objects.into_iter().map(|object| (object.name.clone(), object)).collect() }
    }
}

pub(crate) fn schema() -> dynamic::Schema {
    SCHEMA.library.clone()
}

fn parts() -> SchemaParts {
    let big_int = Scalar::new("BigInt")
        .description("A whole number: a decimal string in answers, a string or a number in requests.");
    SchemaParts { query: Object::new(QUERY), types: Vec::new() }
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
        .add_feed()
}
