//! GraphQL over WebSocket, in both the `graphql-transport-ws` protocol and the older `graphql-ws`.

mod messages;
mod operation;
mod upgrade;

pub(super) use operation::{MAX_OPERATIONS, SocketContext};
pub(super) use upgrade::is_asked_for;

use crate::{
    answer::Answer,
    app::App,
    failure::Failure,
    serving::{Connection, Hold, Seat},
};
use axum::{body::Bytes, extract::Request, response::Response};
use futures_util::{SinkExt, StreamExt};
use messages::{ClientMessage, Closing, Protocol};
use operation::{Operation, Outcome, Serial};
use serde_json::{json, value::RawValue};
use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};
use tokio::{
    sync::mpsc,
    task::AbortHandle,
    time::{Instant, MissedTickBehavior, interval_at, sleep, timeout},
};
use tokio_tungstenite::tungstenite::{
    Error, Message,
    protocol::{
        CloseFrame,
        frame::{
            Frame,
            coding::{Data, OpCode},
        },
    },
};
use upgrade::{Socket, UNCOUNTED_BUFFER};

const INITIALISATION_LIMIT: Duration = Duration::from_secs(5);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(12);
/// A client that says nothing after this many pings is taken for dead.
const MOST_UNANSWERED_PINGS: u32 = 2;
/// A send that took this long had to wait for the client, which therefore reads, and has yet to reach our pings.
const BLOCKED_SEND: Duration = Duration::from_millis(500);
/// How long the client has to take our close frame and send its own.
const CLOSING_LIMIT: Duration = Duration::from_secs(2);
/// A close frame has room for no more.
const MAX_REASON_BYTES: usize = 123;

pub(super) fn accept(app: Arc<App>, connection: Arc<Connection>, mut request: Request) -> Result<Response, Failure> {
    let (response, protocol) = upgrade::handshake(request.headers())?;
    let has_token = app.authorize_headers(request.headers()).is_ok();
    let seat = request.extensions_mut().remove::<Arc<Seat>>();
    let upgrading = hyper::upgrade::on(request);
    tokio::spawn(async move {
        let Ok(upgraded) = upgrading.await else { return };
        let (outcomes, inbox) = mpsc::channel(1);
        let mut session = Session {
            socket: upgrade::open(upgraded, &connection).await,
            protocol: protocol.unwrap_or(Protocol::Transport),
            write_buffer: connection.hold(0),
            context: SocketContext::new(app, connection),
            seat,
            has_token,
            is_initialised: false,
            unanswered_pings: 0,
            operations: HashMap::new(),
            last_serial: 0,
            outcomes,
        };
        let closing = if protocol.is_some() { session.run(inbox).await } else { Closing::UnknownProtocol };
        session.operations.clear();
        drop(timeout(CLOSING_LIMIT, session.close(closing)).await);
    });
    Ok(response)
}

struct Session {
    socket: Socket,
    protocol: Protocol,
    /// The library keeps that buffer at the size of the largest frame so far.
    write_buffer: Hold,
    context: Arc<SocketContext>,
    seat: Option<Arc<Seat>>,
    /// The upgrade's headers had the bearer token, or none is needed.
    has_token: bool,
    is_initialised: bool,
    unanswered_pings: u32,
    operations: HashMap<Serial, Running>,
    last_serial: Serial,
    outcomes: mpsc::Sender<(Serial, Outcome)>,
}

/// Dropping it ends the operation, and its reads.
struct Running {
    id: String,
    task: AbortHandle,
    _seat: Option<Seat>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl From<Error> for Closing {
    fn from(error: Error) -> Self {
        match error {
            Error::Capacity(_) => Self::TooLong,
            Error::Utf8(_) => Self::BadMessage("it must be UTF-8"),
            _ => Self::Gone,
        }
    }
}

impl Session {
    async fn run(&mut self, mut inbox: mpsc::Receiver<(Serial, Outcome)>) -> Closing {
        let mut initialisation_limit = pin!(sleep(INITIALISATION_LIMIT));
        let mut keep_alive = interval_at(Instant::now() + KEEP_ALIVE_INTERVAL, KEEP_ALIVE_INTERVAL);
        keep_alive.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            self.context.connection.set_has_operations(!self.operations.is_empty());
            let step = tokio::select! {
                message = self.socket.next() => self.receive(message).await,
                Some((serial, outcome)) = inbox.recv() => self.pass_on(serial, outcome).await,
                _ = keep_alive.tick() => self.keep_alive().await,
                () = &mut initialisation_limit, if !self.is_initialised => Err(Closing::NoInitialisation),
            };
            if let Err(closing) = step {
                return closing;
            }
        }
    }

    async fn receive(&mut self, message: Option<Result<Message, Error>>) -> Result<(), Closing> {
        self.unanswered_pings = 0;
        let bytes = match message.ok_or(Closing::Gone)?? {
            message @ (Message::Text(_) | Message::Binary(_)) => message.into_data(),
            // The library has queued the pong. Without this wait, a client that never reads would pile them up.
            Message::Ping(_) => return Ok(self.socket.flush().await?),
            Message::Close(_) => return Err(Closing::Gone),
            Message::Pong(_) | Message::Frame(_) => return Ok(()),
        };
        match ClientMessage::read(&bytes, self.protocol)? {
            ClientMessage::Init { authorization } => self.initialise(authorization.as_deref()).await,
            ClientMessage::Ping { payload: None } => self.say("pong").await,
            ClientMessage::Ping { payload: Some(json) } => {
                self.send(vec![format!(r#"{{"type":"pong","payload":{json}}}"#).into()]).await
            }
            ClientMessage::Pong => Ok(()),
            ClientMessage::Subscribe { id, request } => self.start(id, request).await,
            ClientMessage::Complete { id } => match self.stop(&id) && self.protocol == Protocol::Legacy {
                true => self.tell(&id, Outcome::Complete).await,
                false => Ok(()),
            },
            ClientMessage::Terminate => Err(Closing::Terminated),
        }
    }

    /// A browser cannot set a WebSocket's headers, so the token may come in the first message.
    async fn initialise(&mut self, authorization: Option<&str>) -> Result<(), Closing> {
        if self.is_initialised {
            return Err(Closing::SecondInitialisation);
        }
        if !self.has_token {
            self.context.app.authorize(authorization).map_err(|failure| Closing::Forbidden(failure.message))?;
        }
        self.is_initialised = true;
        self.say("connection_ack").await?;
        // The older client starts its watch for a dead server at the first of these.
        if self.protocol == Protocol::Legacy { self.say("ka").await } else { Ok(()) }
    }

    async fn start(&mut self, id: String, request: &RawValue) -> Result<(), Closing> {
        if !self.is_initialised {
            return Err(Closing::NotInitialised);
        }
        // In the older protocol, a new operation replaces the one with its id.
        if self.stop(&id) && self.protocol == Protocol::Transport {
            return Err(Closing::IdInUse(id));
        }
        let seat = match self.admit() {
            Ok(seat) => seat,
            Err(message) => return self.tell(&id, self.context.refusal(message)).await,
        };
        self.last_serial += 1;
        let (context, serial) = (Arc::clone(&self.context), self.last_serial);
        let text = context.connection.hold(request.get().len() + id.len());
        let operation = Operation { context, serial, outcomes: self.outcomes.clone() };
        let task = tokio::spawn(operation.run(request.get().into(), text)).abort_handle();
        self.operations.insert(serial, Running { id, task, _seat: seat });
        Ok(())
    }

    fn admit(&self) -> Result<Option<Seat>, String> {
        if self.operations.len() >= MAX_OPERATIONS {
            return Err(format!("a socket may have {MAX_OPERATIONS} operations at once; complete one first"));
        }
        self.seat.as_ref().map(|seat| seat.another()).transpose().map_err(|failure| failure.message)
    }

    /// Says whether there was such an operation.
    fn stop(&mut self, id: &str) -> bool {
        self.operations.extract_if(|_, running| running.id == id).next().is_some()
    }

    async fn pass_on(&mut self, serial: Serial, outcome: Outcome) -> Result<(), Closing> {
        let Some(id) = self.operations.get(&serial).map(|running| running.id.clone()) else { return Ok(()) };
        if !matches!(outcome, Outcome::Next(_)) {
            self.operations.remove(&serial);
        }
        self.tell(&id, outcome).await
    }

    async fn tell(&mut self, id: &str, outcome: Outcome) -> Result<(), Closing> {
        let start = |kind: &str| format!(r#"{{"type":"{kind}","id":{}"#, json!(id));
        let message = |kind, [before, after]: [&'static str; 2], payload: Answer| {
            let start = Bytes::from(format!(r#"{},"payload":{before}"#, start(kind)));
            [start].into_iter().chain(payload.into_pieces()).chain([after.into()]).collect()
        };
        let complete = || vec![Bytes::from(start("complete") + "}")];
        match (outcome, self.protocol) {
            (Outcome::Next(json), Protocol::Transport) => self.send(message("next", ["", "}"], json)).await,
            (Outcome::Next(json), Protocol::Legacy) => self.send(message("data", ["", "}"], json)).await,
            (Outcome::Error(list), Protocol::Transport) => self.send(message("error", ["", "}"], list)).await,
            (Outcome::Error(list), Protocol::Legacy) => {
                self.send(message("data", [r#"{"data":null,"errors":"#, "}}"], list)).await?;
                self.send(complete()).await
            }
            (Outcome::Complete, _) => self.send(complete()).await,
        }
    }

    /// Every client answers a ping frame, but a page cannot see one, so the protocol's own message goes too.
    async fn keep_alive(&mut self) -> Result<(), Closing> {
        if self.unanswered_pings >= MOST_UNANSWERED_PINGS {
            return Err(Closing::Silent);
        }
        self.unanswered_pings += 1;
        self.socket.send(Message::Ping(Bytes::new())).await?;
        self.say(if self.protocol == Protocol::Transport { "ping" } else { "ka" }).await
    }

    async fn say(&mut self, kind: &str) -> Result<(), Closing> {
        self.send(vec![json!({ "type": kind }).to_string().into()]).await
    }

    /// Sends one message. A large one goes as a frame for each piece.
    async fn send(&mut self, mut pieces: Vec<Bytes>) -> Result<(), Closing> {
        let started = Instant::now();
        let answer = self.context.connection.begin_answer(pieces.iter().map(Bytes::len).sum());
        // An answer of one piece, between its start and its end.
        if pieces.len() == 3 {
            pieces = vec![pieces.concat().into()];
        }
        let last = pieces.len() - 1;
        for (place, piece) in pieces.into_iter().enumerate() {
            self.write_buffer.grow_to(piece.len().saturating_sub(UNCOUNTED_BUFFER));
            let kind = OpCode::Data(if place == 0 { Data::Text } else { Data::Continue });
            self.socket.send(Message::Frame(Frame::message(piece, kind, place == last))).await?;
        }
        drop(answer);
        self.socket.flush().await?;
        if started.elapsed() > BLOCKED_SEND {
            self.unanswered_pings = 0;
        }
        Ok(())
    }

    async fn close(&mut self, closing: Closing) -> Result<(), Closing> {
        let Some((code, reason)) = closing.code_and_reason() else { return Ok(self.socket.flush().await?) };
        if self.protocol == Protocol::Legacy && code >= 4400 {
            let message = if let Closing::Forbidden(message) = &closing { message } else { &reason };
            let error = json!({ "type": "connection_error", "payload": { "message": message } });
            self.send(vec![error.to_string().into()]).await?;
        }
        let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
        self.socket.close(Some(CloseFrame { code: code.into(), reason })).await?;
        // Closing with unread bytes would reset the connection, and the client might never see the code.
        while self.socket.next().await.transpose()?.is_some() {}
        Ok(())
    }
}
