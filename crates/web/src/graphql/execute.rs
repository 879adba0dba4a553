//! Running a query, from its request to the JSON of its answer.

use super::{limits, resolver::RequestContext};
use crate::{app::App, failure::Failure};
use async_graphql::{Request, Response, ServerError};
use shapes_index::store::Deadline;
use std::{io::Write, sync::Arc, time::Instant};

/// More errors than this only repeat the first, once for each row.
const ERRORS_SHOWN: usize = 10;

/// Why a request has no data. An answer with any error has none, so that no client takes a part for the whole.
pub(super) struct Errors {
    pub(super) list: Vec<ServerError>,
    /// The request could not be parsed, is not valid, or is past a limit on its text.
    pub(super) is_before_execution: bool,
}

impl Errors {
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
    let outcome = run(app, request, deadline, out);
    app.counters.record(started.elapsed(), outcome.is_ok());
    outcome
}

fn run(app: &Arc<App>, mut request: Request, deadline: Deadline, out: &mut dyn Write) -> Result<(), Errors> {
    let admitted =
        limits::admit(&mut request).map_err(|error| Errors { list: vec![error], is_before_execution: true })?;
    let context = RequestContext::new(Arc::clone(app), admitted.cost, deadline);
    let mut response = futures_executor::block_on(app.schema.execute(request.data(context)));
    if response.is_err() {
        response.errors.truncate(ERRORS_SHOWN);
        let is_before_execution = response.errors.iter().all(|error| error.source.is_none());
        return Err(Errors { list: response.errors, is_before_execution });
    }
    serde_json::to_writer(out, &response)
        .map_err(|error| Errors { list: vec![ServerError::new(error.to_string(), None)], is_before_execution: false })
}
