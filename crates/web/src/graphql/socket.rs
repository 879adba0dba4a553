//! GraphQL over WebSocket, in both the `graphql-transport-ws` protocol and the older `graphql-ws`.

use super::{limits, text, transport};
use crate::{MAX_BODY, app::App};
use async_graphql::{
    Data, Executor, Request, Response, ServerError,
    http::{ALL_WEBSOCKET_PROTOCOLS, WebSocket as GraphQlSocket, WebSocketProtocols, WsMessage},
};
use axum::{
    extract::{
        WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket},
    },
    http::HeaderMap,
};
use futures_util::{
    SinkExt, StreamExt, future,
    stream::{self, BoxStream},
};
use std::{pin::pin, sync::Arc};

pub(super) fn accept(app: Arc<App>, headers: &HeaderMap, upgrade: WebSocketUpgrade) -> axum::response::Response {
    let is_authorized = app.authorize_headers(headers).is_ok();
    upgrade
        .protocols(ALL_WEBSOCKET_PROTOCOLS)
        .max_message_size(MAX_BODY)
        .on_upgrade(move |socket| serve(app, socket, is_authorized))
}

async fn serve(app: Arc<App>, socket: WebSocket, is_authorized: bool) {
    let protocol =
        socket.protocol().and_then(|name| name.to_str().ok()?.parse().ok()).unwrap_or(WebSocketProtocols::GraphQLWS);
    let (mut outgoing, incoming) = socket.split();
    let incoming = incoming.take_while(|message| future::ready(message.is_ok())).filter_map(|message| {
        future::ready(match message {
            // What is nested too deep becomes a message that cannot be parsed, and so closes the socket.
            Ok(Message::Text(message)) => Some(text::prepare(&message).map(String::from).unwrap_or_default()),
            _ => None,
        })
    });
    // A browser cannot set a WebSocket's headers, so the token may come in the first message.
    let replies =
        GraphQlSocket::new(SocketExecutor(Arc::clone(&app)), incoming, protocol).on_connection_init(move |payload| {
            let given = ["Authorization", "authorization"].into_iter().find_map(|name| payload[name].as_str());
            let outcome = if is_authorized { Ok(()) } else { app.authorize(given) };
            future::ready(outcome.map(|()| Data::default()).map_err(Into::into))
        });
    let mut replies = pin!(replies);
    while let Some(message) = replies.next().await {
        let message = match message {
            WsMessage::Text(text) => Message::text(text),
            WsMessage::Close(code, reason) => {
                let reason = &reason[..reason.floor_char_boundary(120)];
                Message::Close(Some(CloseFrame { code, reason: reason.into() }))
            }
        };
        if outgoing.send(message).await.is_err() {
            break;
        }
    }
}

#[derive(Clone)]
struct SocketExecutor(Arc<App>);

impl Executor for SocketExecutor {
    async fn execute(&self, request: Request) -> Response {
        let app = Arc::clone(&self.0);
        let outcome = self.0.run_blocking(move || Ok(transport::respond(&app, request).0)).await;
        let outcome = outcome.map(|json| serde_json::from_slice::<Response>(&json).expect("an answer is JSON"));
        outcome.unwrap_or_else(|failure| Response::from_errors(vec![ServerError::new(failure.message, None)]))
    }

    fn execute_stream(&self, mut request: Request, _: Option<Arc<Data>>) -> BoxStream<'static, Response> {
        let executor = self.clone();
        match limits::admit(&mut request) {
            Ok(admitted) if admitted.is_subscription => {
                executor.0.schema.execute_stream(request.data(Arc::clone(&executor.0))).boxed()
            }
            _ => stream::once(async move { executor.execute(request).await }).boxed(),
        }
    }
}
