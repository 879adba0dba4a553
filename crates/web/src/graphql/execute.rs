//! Running a query, from its request to the JSON of its answer.

use super::{
    QUERY, SCHEMA,
    answer::{self, ERRORS_SHOWN},
    limits,
    resolver::RequestContext,
    selection::Selector,
    validation::validate,
};
use crate::{app::App, failure::Failure};
use async_graphql::{Request, Response, ServerError, parser::types::OperationType};
use shapes_index::store::Deadline;
use std::{io::Write, sync::Arc, time::Instant};

/// A syntax error quotes its line, which may be the whole request.
const MAX_MESSAGE_BYTES: usize = 8_192;

/// Why a request has no data. An answer with any error has none, so that no client takes a part for the whole.
pub(super) struct Errors {
    pub(super) list: Vec<ServerError>,
    /// The request could not be parsed, is not valid, or is past a limit on its text.
    pub(super) is_before_execution: bool,
}

impl Errors {
    fn new(mut list: Vec<ServerError>, is_before_execution: bool) -> Self {
        list.truncate(ERRORS_SHOWN);
        list.shrink_to_fit();
        for ServerError { message, .. } in list.iter_mut().filter(|error| error.message.len() > MAX_MESSAGE_BYTES) {
            let start = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES / 2)];
            let end = &message[message.floor_char_boundary(message.len() - MAX_MESSAGE_BYTES / 2)..];
            *message = format!("{start}…{end}");
        }
        Self { list, is_before_execution }
    }

    /// Whether rows are lacking that the index may soon have.
    pub(super) fn is_incomplete(&self) -> bool {
        self.list.iter().filter_map(|error| error.source::<Failure>()).any(|failure| failure.is_incomplete)
    }

    /// The whole answer, with null for its data.
    pub(super) fn into_json(self) -> Vec<u8> {
        serde_json::to_vec(&Response::from_errors(self.list)).expect("an answer is JSON")
    }
}

/// Runs a query, blocks meanwhile, and writes `{"data":…}` in pieces. On errors, what was written is to be dropped.
///
/// If `out` fails, its error's text is the request's error.
pub(super) fn execute(app: &Arc<App>, request: Request, deadline: Deadline, out: &mut dyn Write) -> Result<(), Errors> {
    let started = Instant::now();
    let outcome = run(app, request, deadline.clone(), out);
    // A cancelled run has no answer: its client has gone, or it runs again.
    if !deadline.is_cancelled() {
        app.counters.record(started.elapsed(), outcome.is_ok());
    }
    outcome
}

fn run(app: &App, mut request: Request, deadline: Deadline, out: &mut dyn Write) -> Result<(), Errors> {
    let refusal = |error| Errors::new(vec![error], true);
    let cost = limits::admit(&mut request).map_err(refusal)?.cost;
    // Validation uses the request up.
    let document = request.parsed_query().map_err(refusal)?.clone();
    let variables = request.variables.clone();
    let name = request.operation_name.clone();
    validate(&SCHEMA.library, request).map_err(|errors| Errors::new(errors, true))?;

    let mut operations = document.operations.iter();
    let chosen = operations.find(|(own, _)| name.is_none() || own.map(|own| own.as_str()) == name.as_deref());
    let operation = &chosen.expect("a valid request has its operation").1.node;
    if operation.ty != OperationType::Query {
        return Err(refusal(ServerError::new("Subscriptions are not supported on this transport.", None)));
    }
    let selector = Selector { document: &document, variables: Some(&variables) };
    let root = selector.select(&SCHEMA, &SCHEMA.objects[QUERY], &[&operation.selection_set.node]).map_err(refusal)?;
    let context = RequestContext::new(app, &variables, cost, deadline);
    answer::write(&context, &root, out).map_err(|errors| Errors::new(errors, false))
}
