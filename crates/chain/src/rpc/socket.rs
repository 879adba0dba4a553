//! One WebSocket: calls as over HTTP, and subscriptions.

use super::{
    Answer, Params, RpcError, RpcServer, answer,
    filters::{FilterKind, new_id},
    reply,
};
use crate::node::ChainEvent;
use alloy_primitives::U128;
use axum::extract::ws::{Message, WebSocket};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tokio::sync::broadcast::Receiver;

const MOST_SUBSCRIPTIONS: usize = 1_000;

struct Connection {
    server: RpcServer,
    subscriptions: BTreeMap<U128, FilterKind>,
    /// Present while there are subscriptions.
    events: Option<Receiver<ChainEvent>>,
}

impl Connection {
    fn dispatch(&mut self, method: &str, params: &Params) -> Answer {
        match method {
            "eth_subscribe" if self.subscriptions.len() >= MOST_SUBSCRIPTIONS => {
                Err(RpcError::over_limit(format!("a connection holds at most {MOST_SUBSCRIPTIONS} subscriptions")))
            }
            "eth_subscribe" => {
                let kind = match params.get::<String>(0)?.as_str() {
                    "newHeads" => FilterKind::Headers,
                    "logs" => FilterKind::Logs(params.optional(1)?.unwrap_or_default()),
                    "newPendingTransactions" => FilterKind::Transactions,
                    _ => return Err(RpcError::invalid_params("subscribe to newHeads, logs or newPendingTransactions")),
                };
                let id = new_id();
                self.subscriptions.insert(id, kind);
                if self.events.is_none() {
                    self.events = Some(self.server.node.read().events.subscribe());
                }
                answer(id)
            }
            "eth_unsubscribe" => {
                let removed = self.subscriptions.remove(&params.get(0)?);
                if self.subscriptions.is_empty() {
                    self.events = None;
                }
                answer(removed.is_some())
            }
            _ => self.server.dispatch(method, params),
        }
    }

    /// What the subscriptions are sent for an event.
    fn messages_for(&self, event: &ChainEvent) -> Vec<String> {
        let mut messages = Vec::new();
        for (id, kind) in &self.subscriptions {
            for result in kind.notifications(event) {
                let params = json!({ "subscription": id, "result": result });
                messages.push(json!({ "jsonrpc": "2.0", "method": "eth_subscription", "params": params }).to_string());
            }
        }
        messages
    }
}

pub(super) async fn serve(server: RpcServer, mut socket: WebSocket) {
    let mut connection = Connection { server, subscriptions: BTreeMap::new(), events: None };
    loop {
        let next_event = async {
            match &mut connection.events {
                Some(events) => events.recv().await,
                None => std::future::pending().await,
            }
        };
        let messages = tokio::select! {
            // The chain's events go first, so that a new subscription hears nothing from before it.
            biased;
            event = next_event => match event {
                Ok(event) => connection.messages_for(&event),
                // The connection has missed an event, and closing it tells the client so.
                Err(_) => return,
            },
            message = socket.recv() => match message {
                Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                    // A call may block, so the connection moves to another thread, and comes back with the reply.
                    let work = tokio::task::spawn_blocking(move || {
                        let reply = reply(&message.into_data(), |method, params| connection.dispatch(method, params));
                        (reply, connection)
                    });
                    let Ok((reply, resumed)) = work.await else { return };
                    connection = resumed;
                    reply.into_iter().collect()
                }
                Some(Ok(_)) => Vec::new(),
                Some(Err(error)) => {
                    drop(socket.send(RpcError::invalid_request(error).to_reply(&Value::Null).into()).await);
                    return;
                }
                None => return,
            },
        };
        for message in messages {
            if socket.send(message.into()).await.is_err() {
                return;
            }
        }
    }
}
