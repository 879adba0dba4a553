use super::{MAX_REQUEST, RpcError, reply, socket};
use crate::Node;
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

impl Node {
    /// JSON-RPC by POST, and by WebSocket on the same port.
    pub fn router(&self) -> Router {
        Router::new()
            .route("/", post(answer).get(upgrade))
            .layer(DefaultBodyLimit::max(MAX_REQUEST))
            .layer(CorsLayer::very_permissive().allow_credentials(false).allow_private_network(true))
            .with_state(self.clone())
    }
}

async fn answer(State(node): State<Node>, body: Result<Bytes, BytesRejection>) -> Response {
    let (status, reply) = match body {
        Ok(body) => {
            let work =
                tokio::task::spawn_blocking(move || reply(&body, |method, params| node.dispatch(method, params)));
            (StatusCode::OK, work.await.unwrap_or_else(|error| Some(RpcError::internal(error).envelope(&Value::Null))))
        }
        Err(rejection) => {
            let error = RpcError::invalid_request(format!("the body is cut short or over {MAX_REQUEST} bytes"));
            (rejection.status(), Some(error.envelope(&Value::Null)))
        }
    };
    match reply {
        Some(reply) => (status, [(header::CONTENT_TYPE, "application/json")], reply).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn upgrade(State(node): State<Node>, upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>) -> Response {
    match upgrade {
        Ok(upgrade) => upgrade.max_message_size(MAX_REQUEST).on_upgrade(|socket| socket::serve(node, socket)),
        Err(_) => "This is a Shapes dev chain. Send JSON-RPC by POST or over a WebSocket.\n".into_response(),
    }
}
