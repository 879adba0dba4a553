//! One WebSocket: calls as over HTTP, and subscriptions.

use super::{
    Answer, Params, RpcError, answer,
    filters::{Interest, new_id},
    reply,
};
use crate::{Node, node::Notice};
use alloy_primitives::U128;
use axum::extract::ws::{Message, WebSocket};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tokio::sync::broadcast::Receiver;

const MOST_SUBSCRIPTIONS: usize = 1_000;

struct Session {
    node: Node,
    subscriptions: BTreeMap<U128, Interest>,
    /// Present while there are subscriptions.
    notices: Option<Receiver<Notice>>,
}

impl Session {
    fn dispatch(&mut self, method: &str, params: &Params) -> Answer {
        match method {
            "eth_subscribe" if self.subscriptions.len() >= MOST_SUBSCRIPTIONS => {
                Err(RpcError::over_limit(format!("a connection holds at most {MOST_SUBSCRIPTIONS} subscriptions")))
            }
            "eth_subscribe" => {
                let interest = match params.get::<String>(0)?.as_str() {
                    "newHeads" => Interest::Headers,
                    "logs" => Interest::Logs(params.optional(1)?.unwrap_or_default()),
                    "newPendingTransactions" => Interest::Transactions,
                    _ => return Err(RpcError::invalid_params("subscribe to newHeads, logs or newPendingTransactions")),
                };
                let id = new_id();
                self.subscriptions.insert(id, interest);
                self.notices.get_or_insert_with(|| self.node.read().notices.subscribe());
                answer(id)
            }
            "eth_unsubscribe" => {
                let was_known = self.subscriptions.remove(&params.get(0)?).is_some();
                self.notices.take_if(|_| self.subscriptions.is_empty());
                answer(was_known)
            }
            _ => self.node.dispatch(method, params),
        }
    }

    fn announcements(&self, notice: &Notice) -> Vec<String> {
        let news = self
            .subscriptions
            .iter()
            .flat_map(|(id, interest)| interest.news(notice).into_iter().map(move |news| (id, news)));
        news.map(|(id, result)| {
            json!({ "jsonrpc": "2.0", "method": "eth_subscription", "params": { "subscription": id, "result": result } })
                .to_string()
        })
        .collect()
    }
}

pub(super) async fn serve(node: Node, mut socket: WebSocket) {
    let mut session = Session { node, subscriptions: BTreeMap::new(), notices: None };
    loop {
        let next_notice = async {
            match &mut session.notices {
                Some(notices) => notices.recv().await,
                None => std::future::pending().await,
            }
        };
        let messages = tokio::select! {
            // Notices go first, so that a new subscription hears nothing from before it.
            biased;
            notice = next_notice => match notice {
                Ok(notice) => session.announcements(&notice),
                // It has missed something. Closing says so.
                Err(_) => return,
            },
            message = socket.recv() => match message {
                Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                    let work = tokio::task::spawn_blocking(move || {
                        (reply(&message.into_data(), |method, params| session.dispatch(method, params)), session)
                    });
                    let Ok((reply, resumed)) = work.await else { return };
                    session = resumed;
                    reply.into_iter().collect()
                }
                Some(Ok(_)) => Vec::new(),
                Some(Err(error)) => {
                    drop(socket.send(RpcError::invalid_request(error).envelope(&Value::Null).into()).await);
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
