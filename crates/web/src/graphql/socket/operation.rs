//! One query or subscription of a socket. Each is a task, which waits while the socket has not taken its last result.

use crate::{
    answer::{Answer, AnswerWriter},
    app::App,
    failure::Failure,
    graphql::{execute::execute, limits, transport},
    serving::{Connection, Hold},
};
use async_graphql::{Request, ServerError};
use futures_util::StreamExt;
use shapes_index::store::Deadline;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// Queries and subscriptions that one socket may have at once.
pub(crate) const MAX_OPERATIONS: usize = 100;
/// Reads that one socket may have at once, counting those whose results it has not taken yet.
const MAX_READS: usize = 4;
/// An event is built whole before it is counted, and no row has half as many fields.
const MAX_SUBSCRIPTION_COST: usize = 100;
/// Measured on parsed requests, which a subscription keeps.
const PARSED_BYTES_PER_WORD: usize = 256;

/// What the operations of one socket share.
pub(crate) struct SocketContext {
    pub(crate) app: Arc<App>,
    pub(crate) connection: Arc<Connection>,
    /// Each root field of a subscription takes one.
    pub(crate) subscriptions: Arc<Semaphore>,
    reads: Arc<Semaphore>,
}

impl SocketContext {
    pub(super) fn new(app: Arc<App>, connection: Arc<Connection>) -> Arc<Self> {
        let [subscriptions, reads] = [MAX_OPERATIONS, MAX_READS].map(|count| Arc::new(Semaphore::new(count)));
        Arc::new(Self { app, connection, subscriptions, reads })
    }

    pub(crate) async fn turn_to_read(&self) -> OwnedSemaphorePermit {
        Arc::clone(&self.reads).acquire_owned().await.expect("the semaphore is never closed")
    }

    fn json(&self, value: &impl serde::Serialize) -> Answer {
        Answer::new(serde_json::to_vec(value).expect("an answer is JSON"), &self.connection)
    }

    pub(super) fn refusal(&self, message: String) -> Outcome {
        Outcome::Error(self.json(&[ServerError::new(message, None)]))
    }
}

pub(super) enum Outcome {
    Next(Answer),
    /// A list of errors, which ends the operation.
    Error(Answer),
    Complete,
}

/// Which operation an outcome is of. A client may use an id again once it has completed that operation.
pub(super) type Serial = u64;

/// What a request turns out to be.
enum Start {
    Subscription(Box<Request>, Hold),
    Answered(Outcome),
}

pub(super) struct Operation {
    pub(super) context: Arc<SocketContext>,
    pub(super) serial: Serial,
    pub(super) outcomes: mpsc::Sender<(Serial, Outcome)>,
}

impl Operation {
    pub(super) async fn run(self, request: Arc<str>, text: Hold) {
        let turn = self.context.turn_to_read().await;
        let context = Arc::clone(&self.context);
        let lane = transport::lane_for(request.len());
        let start = self.context.app.readers.run(lane, move |deadline| start(&context, &request, deadline)).await;
        drop(text);
        match start {
            Ok(Start::Subscription(request, _parsed)) => {
                drop(turn);
                self.follow(*request).await;
            }
            Ok(Start::Answered(outcome)) => self.send(outcome).await,
            Err(failure) => self.send(self.context.refusal(failure.message)).await,
        }
        // After an error the socket has forgotten the operation, and so passes this over.
        self.send(Outcome::Complete).await;
    }

    async fn follow(&self, request: Request) {
        let mut events = self.context.app.schema.execute_stream(request.data(Arc::clone(&self.context)));
        while let Some(event) = events.next().await {
            if event.is_err() {
                return self.send(Outcome::Error(self.context.json(&event.errors))).await;
            }
            let json = self.context.json(&event);
            drop(event);
            self.send(Outcome::Next(json)).await;
        }
    }

    /// A socket that has ended also ends this task.
    async fn send(&self, outcome: Outcome) {
        drop(self.outcomes.send((self.serial, outcome)).await);
    }
}

fn start(context: &SocketContext, text: &str, deadline: &Deadline) -> Result<Start, Failure> {
    let mut request: Request = transport::parse("the payload must be a request", text)?;
    let admitted = match limits::admit(&mut request) {
        Ok(admitted) => admitted,
        Err(error) => return Ok(Start::Answered(Outcome::Error(context.json(&[error])))),
    };
    if admitted.is_subscription {
        if admitted.cost > MAX_SUBSCRIPTION_COST {
            return Err(Failure::bad_request(format!("a subscription may select {MAX_SUBSCRIPTION_COST} fields")));
        }
        return Ok(Start::Subscription(Box::new(request), context.connection.hold(size_when_parsed(text))));
    }
    let mut writer = AnswerWriter::new(&context.connection, deadline);
    Ok(Start::Answered(match execute(&context.app, request, deadline.clone(), &mut writer) {
        Ok(()) => Outcome::Next(writer.finish()),
        Err(errors) if errors.is_before_execution => Outcome::Error(context.json(&errors.list)),
        Err(errors) => Outcome::Next(Answer::new(errors.into_json(), &context.connection)),
    }))
}

fn size_when_parsed(text: &str) -> usize {
    let words = text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
    let brackets = text.bytes().filter(|byte| b"[{\"".contains(byte)).count();
    4 * text.len() + PARSED_BYTES_PER_WORD * (words.count() + brackets) / 2
}
