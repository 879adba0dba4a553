//! What resolvers share. They do not wait: a request runs on a thread of its own, over one snapshot.

use super::{
    definitions::{Field, Output},
    limits::MAX_COST,
    selection::SelectedField,
};
use crate::{app::App, failure::Failure};
use async_graphql::{
    Error, ErrorExtensions, Result, Variables,
    dynamic::{self, InputValue, TypeRef},
};
use serde::Serialize;
use serde_json::Value as Json;
use shapes_index::store::{Deadline, Snapshot, parse_integer};
use std::{
    any::Any,
    cell::{Cell, RefCell},
};

/// How much a request may take from lists whose length it cannot state: record inputs and token ids.
const LIST_BUDGET: usize = 250_000;

/// One request's view of the database.
pub(super) struct RequestContext<'a> {
    pub(super) app: &'a App,
    pub(super) deadline: Deadline,
    variables: &'a Variables,
    /// Opened on first use, so that introspection needs no database.
    snapshot: RefCell<Option<Result<Snapshot, Failure>>>,
    spent: Cell<usize>,
    /// The cost of its text, and what its previews have added.
    cost: Cell<usize>,
}

impl<'a> RequestContext<'a> {
    pub(super) fn new(app: &'a App, variables: &'a Variables, cost: usize, deadline: Deadline) -> Self {
        Self { app, deadline, variables, snapshot: RefCell::default(), spent: 0.into(), cost: cost.into() }
    }
}

/// The request that a field is resolved for, and the field as it was selected.
pub(super) struct ResolverContext<'a>(Option<(&'a RequestContext<'a>, &'a SelectedField<'a>)>);

impl<'a> ResolverContext<'a> {
    /// The fields of a subscription's event have no request.
    pub(super) const OF_AN_EVENT: Self = Self(None);

    pub(super) fn new(request: &'a RequestContext<'a>, field: &'a SelectedField<'a>) -> Self {
        Self(Some((request, field)))
    }

    pub(super) fn request(&self) -> Result<&'a RequestContext<'a>> {
        Ok(self.0.ok_or("internal: an event cannot have this field")?.0)
    }

    /// The fields that are selected inside this one.
    pub(super) fn inner_fields(&self) -> &'a [SelectedField<'a>] {
        self.0.map_or(&[], |(_, field)| &field.inner.fields)
    }
}

/// The first job of a request may be run a second time, if its connection turns out to be stale.
pub(super) fn read<T>(
    context: &ResolverContext<'_>,
    mut job: impl FnMut(&mut Snapshot) -> shapes_index::Result<T>,
) -> Result<T> {
    let request = context.request()?;
    let mut snapshot = request.snapshot.borrow_mut();
    let outcome = match &mut *snapshot {
        Some(opened) => job(opened.as_mut().map_err(|failure| failure.clone())?),
        None => {
            let opened = request.app.options.reader.snapshot_and_read(&request.deadline, job).map_err(Failure::from);
            let (opened, outcome) = opened.inspect_err(|failure| *snapshot = Some(Err(failure.clone())))?;
            *snapshot = Some(Ok(opened));
            outcome
        }
    };
    Ok(outcome.map_err(Failure::from)?)
}

/// Takes from the request's [`LIST_BUDGET`].
pub(super) fn spend(context: &ResolverContext<'_>, cost: usize) -> Result<()> {
    // A subscription has no budget, since its events come one at a time.
    let Some((request, _)) = context.0 else { return Ok(()) };
    request.spent.update(|spent| spent + cost);
    if request.spent.get() > LIST_BUDGET {
        return Err(refusal(
            "TooLarge",
            "the answer holds too many record inputs or token ids, or too long statements; lower the limit, or ask for less at once",
        ));
    }
    Ok(())
}

/// Adds to the request's cost what its text did not tell.
pub(super) fn charge(context: &ResolverContext<'_>, cost: usize) -> Result<()> {
    let total = &context.request()?.cost;
    total.update(|total| total + cost);
    if total.get() > MAX_COST {
        let advice = "ask for fewer fields or previews, or for a part of the Shapes with `limit` and `offset`";
        return Err(refusal("TooLarge", format!("the query costs more than {MAX_COST}, which is the most; {advice}")));
    }
    Ok(())
}

/// An error that a program can tell from others by its `extensions.code`.
pub(super) fn refusal(code: &'static str, message: impl Into<String>) -> Error {
    with_code(code, Error::new(message))
}

pub(super) fn with_code(code: &'static str, error: Error) -> Error {
    error.extend_with(|_, extensions| extensions.set("code", code))
}

/// A type as GraphQL writes it: `[BigInt!]!`.
pub(super) fn type_ref(written: &str) -> TypeRef {
    if let Some(inner) = written.strip_suffix('!') {
        TypeRef::NonNull(type_ref(inner).into())
    } else if let Some(inner) = written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        TypeRef::List(type_ref(inner).into())
    } else {
        TypeRef::named(written)
    }
}

pub(super) type Resolved = Result<Option<Output<'static>>>;

/// A field of `Query`, or of an object that holds nothing.
pub(super) fn field(
    name: &str,
    kind: &str,
    resolve: impl Fn(&ResolverContext<'_>) -> Resolved + Send + Sync + 'static,
) -> Field {
    child(name, kind, move |(): &(), context| resolve(context))
}

/// A field of an object that is a `Parent`.
pub(super) fn child<Parent: Any>(
    name: &str,
    kind: &str,
    resolve: impl Fn(&Parent, &ResolverContext<'_>) -> Resolved + Send + Sync + 'static,
) -> Field {
    Field::new::<Parent>(name, type_ref(kind), move |parent, context| resolve(parent, context))
}

/// A scalar that the parent already holds.
pub(super) fn scalar<Parent: Any, T: Into<Json> + 'static>(name: &str, kind: &str, get: fn(&Parent) -> T) -> Field {
    child(name, kind, move |parent, _| value(get(parent)))
}

pub(super) fn value(json: impl Into<Json>) -> Resolved {
    Ok(Some(json.into()).filter(|json| !json.is_null()).map(Output::Value))
}

/// A `JSON` value that may be large.
pub(super) fn serialized(value: impl Serialize + 'static) -> Resolved {
    Ok(Some(Output::Written(Box::new(move |out| Ok(serde_json::to_writer(out, &value)?)))))
}

pub(super) fn object(object: impl Any + Send + Sync) -> Resolved {
    Ok(Some(Output::Object(Box::new(object))))
}

pub(super) fn objects<T: Any + Send + Sync>(objects: impl IntoIterator<Item = T>) -> Resolved {
    Ok(Some(Output::Objects(objects.into_iter().map(|object| Box::new(object) as _).collect())))
}

pub(super) fn input(name: &str, kind: &str) -> InputValue {
    InputValue::new(name, type_ref(kind))
}

pub(super) fn block_input() -> InputValue {
    input("block", "BigInt").description("Answer as of the end of this block.")
}

/// The context of a query's field, or of a subscription.
pub(super) trait Arguments {
    fn get(&self, name: &str) -> Option<async_graphql::Value>;
}

impl Arguments for ResolverContext<'_> {
    fn get(&self, name: &str) -> Option<async_graphql::Value> {
        let (request, field) = self.0?;
        let value = field.mentions[0].node.get_argument(name)?.node.clone();
        value.into_const_with(|variable| request.variables.get(&variable).cloned().ok_or(())).ok()
    }
}

impl Arguments for dynamic::ResolverContext<'_> {
    fn get(&self, name: &str) -> Option<async_graphql::Value> {
        self.args.get(name).map(|value| value.as_value().clone())
    }
}

/// An argument that is left out is null.
pub(super) fn argument(context: &impl Arguments, name: &str) -> Result<Json> {
    Ok(context.get(name).map(async_graphql::Value::into_json).transpose()?.unwrap_or_default())
}

pub(super) fn text_argument(context: &impl Arguments, name: &str) -> Result<Option<String>> {
    Ok(argument(context, name)?.as_str().map(String::from))
}

/// A number too large for the store is as good as its largest.
pub(super) fn count_argument(context: &impl Arguments, name: &str) -> Result<Option<u64>> {
    match argument(context, name)? {
        Json::Null => Ok(None),
        json => match parse_integer(&json).map_err(|error| Error::new(format!("{name}: {error}")))? {
            Some(number) => Ok(Some(number.saturating_to::<i64>().cast_unsigned())),
            None => Err(Error::new(format!("{name} cannot be negative"))),
        },
    }
}
