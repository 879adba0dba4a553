//! JSON-RPC by POST, and the upgrade to a WebSocket.

use super::{MAX_REQUEST, RpcError, RpcServer, reply, socket};
use axum::{
    Router,
    body::Bytes,
    extract::{
        DefaultBodyLimit, State, WebSocketUpgrade, rejection::BytesRejection, ws::rejection::WebSocketUpgradeRejection,
    },
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::Value;
use tower_http::cors::CorsLayer;

impl RpcServer {
    /// JSON-RPC by POST, and by WebSocket on the same port.
    pub fn into_router(self) -> Router {
        Router::new()
            .route("/", post(answer).get(upgrade))
            .layer(DefaultBodyLimit::max(MAX_REQUEST))
            .layer(CorsLayer::very_permissive().allow_credentials(false).allow_private_network(true))
            .with_state(self)
    }
}

async fn answer(State(server): State<RpcServer>, body: Result<Bytes, BytesRejection>) -> Response {
    let (status, reply) = match body {
        Ok(body) => {
            let work =
                tokio::task::spawn_blocking(move || reply(&body, |method, params| server.dispatch(method, params)));
            let reply = work.await.unwrap_or_else(|error| Some(RpcError::internal(error).to_reply(&Value::Null)));
            (StatusCode::OK, reply)
        }
        Err(rejection) => {
            let error = RpcError::invalid_request(format!("the body is cut short or over {MAX_REQUEST} bytes"));
            (rejection.status(), Some(error.to_reply(&Value::Null)))
        }
    };
    match reply {
        Some(reply) => (status, [(header::CONTENT_TYPE, "application/json")], reply).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn upgrade(
    State(server): State<RpcServer>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    match upgrade {
        Ok(upgrade) => upgrade.max_message_size(MAX_REQUEST).on_upgrade(|socket| socket::serve(server, socket)),
        Err(_) => "This is a Shapes dev chain. Send JSON-RPC by POST or over a WebSocket.\n".into_response(),
    }
}
