//! The HTTP face of an index: GraphQL, REST, the explorer, token images, and the routes that operators watch. It only
//! reads. Apart from these stands [`SigningPage`], through which a command reaches the wallet in the user's browser.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod answer;
mod app;
mod assets;
mod auth;
mod explorer;
mod failure;
mod fate;
mod graphql;
mod metrics;
mod operations;
mod planning;
mod png;
mod readers;
mod rest;
mod sending_assets;
mod serving;
mod signing;
pub mod statement;
mod token_states;
mod tokens;
mod wording;

pub use app::Options;
pub use png::{PngError, png};
pub use serving::{Policy, RateLimit, serve};
pub use signing::{SigningError, SigningPage, Submitted};

use app::App;
use axum::{
    Router,
    extract::{DefaultBodyLimit, Request},
    http::{HeaderValue, Method, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use std::{sync::Arc, time::Duration};
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

/// The largest request body or WebSocket message.
const MAX_BODY: usize = 1 << 20;

/// Every route. Call it inside a runtime, and give it to [`serve`].
pub fn router(options: Options) -> Router {
    let app = App::start(options);
    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::ETAG, header::RETRY_AFTER])
        .max_age(Duration::from_secs(3_600));
    explorer::routes()
        .merge(rest::routes())
        .route("/graphql", axum::routing::post(graphql::post))
        .route("/status", get(operations::status))
        .route("/metrics", get(metrics::page))
        .route("/tokens/{id}/image.svg", get(tokens::image))
        .route("/tokens/{id}/image.png", get(tokens::png_image))
        .route("/tokens/{id}/metadata.json", get(tokens::metadata))
        .fallback(explorer::not_found)
        .layer(middleware::from_fn_with_state(Arc::clone(&app), auth::require_token))
        .route("/graphql", get(graphql::get))
        .route("/health", get(operations::health))
        .route("/ready", get(operations::ready))
        .route("/assets/{name}", get(assets::asset))
        .route("/cards/{name}", get(tokens::card))
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(middleware::from_fn(guard))
        .layer(cors)
        .with_state(app)
}

/// Applies the limit per client, and forbids sniffing. Each layer costs every request, so the two share one.
async fn guard(mut request: Request, next: Next) -> Response {
    let is_probe = matches!(request.uri().path(), "/health" | "/ready");
    let mut response = match if is_probe { Ok(None) } else { serving::limit_rate(&mut request) } {
        Ok(_seat) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// The GraphQL schema, in the schema definition language.
pub fn schema() -> String {
    graphql::schema().sdl()
}
