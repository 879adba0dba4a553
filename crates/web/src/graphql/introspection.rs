//! `__schema` and `__type`. The library describes the schema once, and requests select from that description, under the
//! same limits as any other answer. Nothing is deprecated, so `includeDeprecated` changes nothing.

use super::{
    SCHEMA,
    definitions::{Field, Object},
    resolver::{Resolved, child, field, object, objects, text_argument, value},
};
use async_graphql::registry::{MetaField, MetaType, MetaTypeName, Registry};
use serde_json::Value as Json;
use std::sync::LazyLock;

/// Enough for a type such as `[BigInt!]!`.
const REFERENCE: &str = "{ kind name ofType { kind name ofType { kind name ofType { kind name } } } }";

/// All of `__schema`. Only its `types` are given in full, and all else refers to them by name.
static DESCRIPTION: LazyLock<Json> = LazyLock::new(|| {
    let query = format!("{{ __schema {} }}", everything_of(SCHEMA.library.registry(), "__Schema"));
    let data =
        futures_executor::block_on(SCHEMA.library.execute(query)).into_result().expect("the query is valid").data;
    data.into_json().expect("an answer is JSON")["__schema"].take()
});

fn fields_of<'a>(registry: &'a Registry, type_name: &str) -> impl Iterator<Item = &'a MetaField> + use<'a> {
    registry.types.get(type_name).and_then(MetaType::fields).into_iter().flat_map(|fields| fields.values())
}

/// The selection set for all fields of a type. It is empty for a scalar.
fn everything_of(registry: &Registry, type_name: &str) -> String {
    let select = |field: &MetaField| match MetaTypeName::concrete_typename(&field.ty) {
        "__Type" if field.name != "types" => format!("{} {REFERENCE} ", field.name),
        inner => format!("{} {} ", field.name, everything_of(registry, inner)),
    };
    let fields: String = fields_of(registry, type_name).map(select).collect();
    if fields.is_empty() { fields } else { format!("{{ {fields}}}") }
}

fn named_type(name: &str) -> Option<&'static Json> {
    DESCRIPTION["types"].as_array()?.iter().find(|kind| kind["name"] == name)
}

pub(super) fn queries() -> [Field; 2] {
    [
        field("__schema", "__Schema!", |_| object(&*DESCRIPTION)),
        field("__type", "__Type", |context| {
            named_type(&text_argument(context, "name")?.unwrap_or_default()).map_or(Ok(None), object)
        }),
    ]
}

/// The object types that describe a schema.
pub(super) fn types(registry: &Registry) -> impl Iterator<Item = Object> {
    let own = registry.types.values().filter(|kind| kind.name().starts_with("__") && kind.fields().is_some());
    own.map(move |kind| {
        let fields = fields_of(registry, kind.name()).map(|field| {
            let name = field.name.clone();
            let is_type = MetaTypeName::concrete_typename(&field.ty) == "__Type";
            child(&field.name, &field.ty, move |part: &&'static Json, _| resolve(&part[&name], is_type))
        });
        fields.fold(Object::new(kind.name()), Object::field)
    })
}

fn resolve(part: &'static Json, is_type: bool) -> Resolved {
    let in_full = |part: &'static Json| part["name"].as_str().filter(|_| is_type).and_then(named_type).unwrap_or(part);
    match part {
        Json::Object(_) => object(in_full(part)),
        Json::Array(parts) if parts.iter().all(Json::is_object) => objects(parts.iter().map(in_full)),
        scalar => value(scalar.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_leaves_nothing_out() {
        let everything = DESCRIPTION.to_string();
        assert!(!SCHEMA.library.sdl().contains("@deprecated("));
        // A wrapper whose inner type was cut off would have neither a name nor an `ofType`.
        assert!(everything.contains(r#""name":null,"ofType""#) && !everything.contains(r#""name":null}"#));
    }
}
