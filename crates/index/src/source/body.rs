//! Receiving a reply, within a limit.

use super::{Cause, compact, provider::Setback};
use crate::block::Log;
use reqwest::Response;

/// Most logs take a little more JSON than this.
const BYTES_PER_LOG: usize = 560;

#[derive(Default)]
pub(super) struct Body {
    pub(super) text: Vec<u8>,
    /// Those that were taken out of the text.
    pub(super) logs: Vec<Log>,
}

pub(super) async fn read_body(mut response: Response, most_bytes: usize, skims_logs: bool) -> Result<Body, Setback> {
    let announced = response.content_length().map_or(0, |length| usize::try_from(length).unwrap_or(usize::MAX));
    if announced > most_bytes {
        return Err(Setback::GiveUp(Cause::TooLarge));
    }
    let (mut body, mut received) = (Body::default(), 0);
    if skims_logs {
        body.logs.reserve(announced / BYTES_PER_LOG)
    } else {
        body.text.reserve(announced)
    }
    while let Some(chunk) = response.chunk().await.map_err(transport_setback)? {
        received += chunk.len();
        if received > most_bytes {
            return Err(Setback::GiveUp(Cause::TooLarge));
        }
        body.text.extend_from_slice(&chunk);
        if skims_logs {
            compact::skim(&mut body.text, &mut body.logs);
        }
    }
    Ok(body)
}

pub(super) fn transport_setback(error: reqwest::Error) -> Setback {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    let text = root.map(ToString::to_string).unwrap_or_default();
    match (error.is_connect(), error.is_timeout()) {
        (true, true) => Setback::GiveUp(Cause::Unreachable(text)),
        (true, false) => Setback::Retry(Cause::Unreachable(text)),
        (false, true) => Setback::GiveUp(Cause::TimedOut),
        (false, false) => Setback::Retry(Cause::Garbled(text)),
    }
}
