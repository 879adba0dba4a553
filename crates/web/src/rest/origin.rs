//! The scheme and host by which the client reached this server.

use crate::failure::Failure;
use axum::http::{HeaderMap, header, uri::Authority};

const FORWARDED_HOST: &str = "x-forwarded-host";
const FORWARDED_PROTO: &str = "x-forwarded-proto";
/// The headers beside `Host` that the origin depends on, as `Vary` lists them.
pub(crate) const FORWARDING_HEADERS: &str = "x-forwarded-host, x-forwarded-proto";

/// The longest domain name, and a port.
const LONGEST_HOST: usize = 253 + 6;

/// Such as `https://shapes.example`. What a proxy has forwarded counts only if it is well formed.
pub(crate) fn of(headers: &HeaderMap) -> Result<String, Failure> {
    // Each proxy on the way adds its own value, so the client's is the first.
    let first = |name: &str| headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim);
    let is_secure = first(FORWARDED_PROTO).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"));
    let host = [FORWARDED_HOST, header::HOST.as_str()].into_iter().filter_map(first).find(|host| is_host(host));
    let host = host.ok_or_else(|| Failure::bad_request("the Host header must be a host, with or without a port"))?;
    Ok(format!("{}://{host}", if is_secure { "https" } else { "http" }))
}

fn is_host(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte));
    let is_whole = |it: Authority| !it.host().is_empty() && (it.host() == text || it.port_u16().is_some());
    text.len() <= LONGEST_HOST && is_plain && text.parse().is_ok_and(is_whole)
}
