//! Files inside the binary.

use crate::{failure::Failure, sending_assets::SENDING_ASSETS};
use axum::{
    extract::Path,
    http::{HeaderMap, header},
    response::{Html, IntoResponse, Response},
};
use flate2::read::GzDecoder;
use std::{io::Read, sync::OnceLock};

pub(crate) const SCRIPT: &str = "text/javascript; charset=utf-8";
pub(crate) const STYLE: &str = "text/css; charset=utf-8";
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// A file's name under `/assets`, its content type and its bytes, which may be gzipped.
pub(crate) type Asset = (&'static str, &'static str, &'static [u8]);

const ASSETS: &[Asset] = &[
    ("graphiql.js", SCRIPT, include_bytes!("../vendor/graphiql/graphiql.js.gz")),
    ("graphiql.css", STYLE, include_bytes!("../vendor/graphiql/graphiql.css.gz")),
    ("react.js", SCRIPT, include_bytes!("../vendor/graphiql/react.js.gz")),
    ("react-dom.js", SCRIPT, include_bytes!("../vendor/graphiql/react-dom.js.gz")),
    ("explorer.css", STYLE, include_bytes!("../assets/explorer.css")),
    ("countdown.js", SCRIPT, include_bytes!("../assets/countdown.js")),
    ("live.js", SCRIPT, include_bytes!("../assets/live.js")),
    ("patch.js", SCRIPT, include_bytes!("../assets/patch.js")),
    ("graphiql-page.css", STYLE, include_bytes!("../assets/graphiql-page.css")),
    ("start-graphiql.js", SCRIPT, include_bytes!("../assets/start-graphiql.js")),
];

/// For clients that take no gzip. Unpacking for each would hold up the threads that answer all others.
static UNPACKED: [OnceLock<Vec<u8>>; ASSETS.len() + SENDING_ASSETS.len()] = [const { OnceLock::new() }; _];

pub(crate) async fn asset(Path(name): Path<String>, request: HeaderMap) -> Result<Response, Failure> {
    let found = ASSETS.iter().chain(SENDING_ASSETS).zip(&UNPACKED).find(|(asset, _)| asset.0 == name);
    let ((_, kind, bytes), unpacked) = found.ok_or_else(|| Failure::not_found("there is no such file"))?;
    let headers =
        [(header::CONTENT_TYPE, *kind), (header::CACHE_CONTROL, "max-age=300"), (header::VARY, "accept-encoding")];
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(match bytes.starts_with(GZIP_MAGIC) {
        false => (headers, *bytes).into_response(),
        true if accepted.contains("gzip") => (headers, [(header::CONTENT_ENCODING, "gzip")], *bytes).into_response(),
        true => (headers, unpacked.get_or_init(|| unpack(bytes)).as_slice()).into_response(),
    })
}

fn unpack(gzipped: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    GzDecoder::new(gzipped).read_to_end(&mut plain).expect("the embedded files are whole");
    plain
}

pub(crate) fn graphiql() -> Response {
    let policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src data:; img-src 'self' data:; frame-ancestors 'none'";
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(include_str!("../assets/graphiql.html"))).into_response()
}
