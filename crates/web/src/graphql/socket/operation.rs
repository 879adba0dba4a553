//! One query or subscription of a socket. Each is a task, which waits while the socket has not taken its last result.

use crate::{
    answer::{Answer, AnswerWriter},
    app::App,
    failure::Failure,
    graphql::{execute::execute, limits, transport},
    readers::Lane,
    serving::{Connection, Hold},
};
use async_graphql::{Request, Response, ServerError};
use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use shapes_index::store::Deadline;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// Queries and subscriptions that one socket may have at once.
pub(crate) const MAX_OPERATIONS: usize = 100;
/// Reads that one socket may have at once, counting those whose results it has not taken yet.
const MAX_READS: usize = 4;
/// An event is built whole before it is counted, and no row has half as many fields.
const MAX_SUBSCRIPTION_COST: usize = 100;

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
    Subscription(BoxStream<'static, Response>, Hold),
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
        let start =
            self.context.app.readers.run(Lane::Quick, move |deadline| start(&context, &request, deadline)).await;
        drop(text);
        match start {
            Ok(Start::Subscription(events, _parsed)) => {
                drop(turn);
                self.follow(events).await;
            }
            Ok(Start::Answered(outcome)) => self.send(outcome).await,
            Err(failure) => self.send(self.context.refusal(failure.message)).await,
        }
        // After an error the socket has forgotten the operation, and so passes this over.
        self.send(Outcome::Complete).await;
    }

    async fn follow(&self, mut events: BoxStream<'static, Response>) {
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

fn start(context: &Arc<SocketContext>, text: &str, deadline: &Deadline) -> Result<Start, Failure> {
    let size = limits::size_when_parsed(text);
    limits::make_room_to_parse(size)?;
    let mut request: Request = transport::parse("the payload must be a request", text)?;
    let admitted = match limits::admit(&mut request) {
        Ok(admitted) => admitted,
        Err(error) => return Ok(Start::Answered(Outcome::Error(context.json(&[error])))),
    };
    if admitted.is_subscription {
        if admitted.cost > MAX_SUBSCRIPTION_COST {
            return Err(Failure::bad_request(format!("a subscription may select {MAX_SUBSCRIPTION_COST} fields")));
        }
        let mut events = context.app.schema.execute_stream(request.data(Arc::clone(context))).fuse();
        // The first poll validates the request, which must not hold up the threads that answer all others.
        let first = events.next().now_or_never().flatten();
        return Ok(Start::Subscription(stream::iter(first).chain(events).boxed(), context.connection.hold(size)));
    }
    let mut writer = AnswerWriter::new(&context.connection, deadline);
    Ok(Start::Answered(match execute(&context.app, request, deadline.clone(), &mut writer) {
        Ok(()) => Outcome::Next(writer.finish()),
        Err(errors) if errors.is_before_execution => Outcome::Error(context.json(&errors.list)),
        Err(errors) => Outcome::Next(Answer::new(errors.into_json(), &context.connection)),
    }))
}
