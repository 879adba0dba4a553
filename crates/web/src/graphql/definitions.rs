//! The schema's object types, each field with its resolver.
//!
//! The library gets a copy, by which it validates requests and describes the schema. It also runs the fields of a
//! subscription's events, which take no arguments and read nothing.

use super::resolver::ResolverContext;
use async_graphql::{
    Error, Result, Value,
    dynamic::{self, FieldFuture, FieldValue, InputValue, TypeRef},
};
use serde_json::Value as Json;
use shapes_index::store::{self, Column};
use shapes_protocol::Ladder;
use std::{any::Any, io, sync::Arc};

/// What a field resolves to, unless that is null.
pub(super) enum Output<'a> {
    /// A scalar, or a list of them.
    Value(Json),
    /// A stored value, which is written without a copy.
    Cell(&'a Column, &'a store::Value, &'a Ladder),
    /// JSON that may be too large to hold as a tree.
    Written(WriteJson),
    /// The parent of the fields inside.
    Object(Box<dyn Any + Send + Sync>),
    Objects(Vec<Box<dyn Any + Send + Sync>>),
}

type WriteJson = Box<dyn FnOnce(&mut dyn io::Write) -> io::Result<()>>;
type Resolver = dyn for<'a> Fn(&'a dyn Any, &ResolverContext<'_>) -> Result<Option<Output<'a>>> + Send + Sync;

pub(super) struct Field {
    pub(super) name: String,
    pub(super) kind: TypeRef,
    /// If it shows one column of its parent's row, that column's place.
    pub(super) place: Option<usize>,
    pub(super) resolve: Arc<Resolver>,
    description: Option<String>,
    arguments: Vec<InputValue>,
    parent_in: for<'a> fn(&'a FieldValue<'a>) -> Option<&'a dyn Any>,
}

impl Field {
    /// A field of an object that is a `Parent`.
    pub(super) fn new<Parent: Any>(
        name: &str,
        kind: TypeRef,
        resolve: impl for<'a> Fn(&'a Parent, &ResolverContext<'_>) -> Result<Option<Output<'a>>> + Send + Sync + 'static,
    ) -> Self {
        let resolve: Arc<Resolver> = Arc::new(move |parent, context| {
            resolve(parent.downcast_ref().ok_or("internal: a field's parent is of another type")?, context)
        });
        Self {
            name: name.into(),
            kind,
            place: None,
            resolve,
            description: None,
            arguments: Vec::new(),
            parent_in: |value| Some(value.downcast_ref::<Parent>()?),
        }
    }

    pub(super) fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    pub(super) fn argument(mut self, argument: InputValue) -> Self {
        self.arguments.push(argument);
        self
    }

    /// The library's copy, which takes the description and the arguments with it.
    fn take_copy(&mut self) -> dynamic::Field {
        let (resolve, parent_in) = (Arc::clone(&self.resolve), self.parent_in);
        let mut copy = dynamic::Field::new(&self.name, self.kind.clone(), move |context| {
            let output = resolve(parent_in(context.parent_value).unwrap_or(&()), &ResolverContext::OF_AN_EVENT);
            match output.and_then(|output| output.map(in_an_event).transpose()) {
                Ok(value) => FieldFuture::Value(value),
                Err(error) => FieldFuture::new(async { Result::<Option<Value>>::Err(error) }),
            }
        });
        if let Some(description) = self.description.take() {
            copy = copy.description(description);
        }
        self.arguments.drain(..).fold(copy, dynamic::Field::argument)
    }
}

fn in_an_event(output: Output<'_>) -> Result<FieldValue<'static>> {
    Ok(match output {
        Output::Value(json) => Value::from_json(json)?.into(),
        Output::Cell(column, value, ladder) => Value::from_json(column.show(value, *ladder))?.into(),
        Output::Object(object) => FieldValue::boxed_any(object),
        Output::Objects(objects) => FieldValue::list(objects.into_iter().map(FieldValue::boxed_any)),
        Output::Written(_) => return Err(Error::new("internal: an event cannot have this field")),
    })
}

pub(super) struct Object {
    pub(super) name: String,
    description: Option<String>,
    fields: Vec<Field>,
}

impl Object {
    pub(super) fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), description: None, fields: Vec::new() }
    }

    pub(super) fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    pub(super) fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    pub(super) fn find(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The library's copy, which takes the descriptions and the arguments with it.
    pub(super) fn take_copy(&mut self) -> dynamic::Object {
        let mut copy = dynamic::Object::new(&self.name);
        if let Some(description) = self.description.take() {
            copy = copy.description(description);
        }
        self.fields.iter_mut().map(Field::take_copy).fold(copy, dynamic::Object::field)
    }
}

/// Any type of the schema.
pub(super) enum Type {
    Object(Object),
    /// A scalar, an input or the subscriptions, which only the library needs.
    Other(Box<dynamic::Type>),
}

impl From<Object> for Type {
    fn from(object: Object) -> Self {
        Self::Object(object)
    }
}

impl<T: Into<dynamic::Type>> From<T> for Type {
    fn from(kind: T) -> Self {
        Self::Other(Box::new(kind.into()))
    }
}
