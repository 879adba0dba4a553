//! What resolvers share. They do not wait: a request runs on a thread of its own, over one snapshot.

use super::limits::MAX_COST;
use crate::{app::App, failure::Failure};
use async_graphql::{
    Error, ErrorExtensions, Result, Value,
    dynamic::{Field, FieldFuture, FieldValue, InputValue, ResolverContext, TypeRef},
};
use serde_json::Value as Json;
use shapes_index::store::{Deadline, Snapshot, parse_integer};
use std::{
    any::Any,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// How much a request may take from lists whose length it cannot state: record inputs and token ids.
const LIST_BUDGET: usize = 250_000;

/// One request's view of the database.
pub(super) struct RequestContext {
    pub(super) app: Arc<App>,
    /// Opened on first use, so that introspection needs no database.
    snapshot: Mutex<Option<Result<Snapshot, Failure>>>,
    deadline: Deadline,
    spent: AtomicUsize,
    /// The cost of its text, and what its previews have added.
    cost: AtomicUsize,
}

impl RequestContext {
    pub(super) fn new(app: Arc<App>, cost: usize, deadline: Deadline) -> Self {
        Self { app, deadline, snapshot: Mutex::default(), spent: 0.into(), cost: cost.into() }
    }
}

pub(super) fn read<T>(
    context: &ResolverContext<'_>,
    job: impl FnOnce(&mut Snapshot) -> shapes_index::Result<T>,
) -> Result<T> {
    let request = context.data::<RequestContext>()?;
    let mut snapshot = request.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
    let open = || request.app.options.reader.snapshot_until(request.deadline.clone()).map_err(Failure::from);
    let opened = snapshot.get_or_insert_with(open);
    let snapshot = opened.as_mut().map_err(|failure| failure.clone())?;
    Ok(job(snapshot).map_err(Failure::from)?)
}

/// Takes from the request's [`LIST_BUDGET`].
pub(super) fn spend(context: &ResolverContext<'_>, cost: usize) -> Result<()> {
    // A subscription has no budget, since its events come one at a time.
    let Some(request) = context.data_opt::<RequestContext>() else { return Ok(()) };
    let spent_before = request.spent.fetch_add(cost, Relaxed);
    if spent_before + cost > LIST_BUDGET {
        return Err(refusal("TooLarge", "the answer holds too many record inputs or token ids; lower the limit"));
    }
    Ok(())
}

/// Adds to the request's cost what its text did not tell.
pub(super) fn charge(context: &ResolverContext<'_>, cost: usize) -> Result<()> {
    let cost_before = context.data::<RequestContext>()?.cost.fetch_add(cost, Relaxed);
    if cost_before + cost > MAX_COST {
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

pub(super) type Resolved = Result<Option<FieldValue<'static>>>;

pub(super) fn field(
    name: &str,
    kind: &str,
    resolve: impl Fn(&ResolverContext<'_>) -> Resolved + Send + Sync + 'static,
) -> Field {
    Field::new(name, type_ref(kind), move |context| match resolve(&context) {
        Ok(value) => FieldFuture::Value(value),
        Err(error) => FieldFuture::new(async { Resolved::Err(error) }),
    })
}

/// A field of an object that is a `Parent`.
pub(super) fn child<Parent: Any>(
    name: &str,
    kind: &str,
    resolve: impl Fn(&Parent, &ResolverContext<'_>) -> Resolved + Send + Sync + 'static,
) -> Field {
    field(name, kind, move |context| resolve(context.parent_value.try_downcast_ref()?, context))
}

/// A scalar that the parent already holds.
pub(super) fn scalar<Parent: Any, T: Into<Json> + 'static>(name: &str, kind: &str, get: fn(&Parent) -> T) -> Field {
    child(name, kind, move |parent, _| value(get(parent)))
}

pub(super) fn value(json: impl Into<Json>) -> Resolved {
    Ok(match json.into() {
        Json::Null => None,
        Json::String(text) => Some(Value::String(text).into()),
        Json::Number(number) => Some(Value::Number(number).into()),
        json => Some(Value::from_json(json)?.into()),
    })
}

pub(super) fn object(object: impl Any + Send + Sync) -> Resolved {
    Ok(Some(FieldValue::owned_any(object)))
}

pub(super) fn objects<T: Any + Send + Sync>(objects: impl IntoIterator<Item = T>) -> Resolved {
    Ok(Some(FieldValue::list(objects.into_iter().map(FieldValue::owned_any))))
}

pub(super) fn input(name: &str, kind: &str) -> InputValue {
    InputValue::new(name, type_ref(kind))
}

pub(super) fn block_input() -> InputValue {
    input("block", "BigInt").description("Answer as of the end of this block.")
}

/// An argument that is left out is null.
pub(super) fn argument(context: &ResolverContext<'_>, name: &str) -> Result<Json> {
    Ok(context.args.get(name).map(|value| value.as_value().clone().into_json()).transpose()?.unwrap_or_default())
}

pub(super) fn text_argument(context: &ResolverContext<'_>, name: &str) -> Result<Option<String>> {
    Ok(argument(context, name)?.as_str().map(String::from))
}

/// A number too large for the store is as good as its largest.
pub(super) fn count_argument(context: &ResolverContext<'_>, name: &str) -> Result<Option<u64>> {
    match argument(context, name)? {
        Json::Null => Ok(None),
        json => match parse_integer(&json).map_err(|error| Error::new(format!("{name}: {error}")))? {
            Some(number) => Ok(Some(number.saturating_to::<i64>().cast_unsigned())),
            None => Err(Error::new(format!("{name} cannot be negative"))),
        },
    }
}
