use serde::Deserialize;
use serde_json::value::RawValue;

/// A node that did not give a usable answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{node} {cause}")]
pub struct Fault {
    /// The node, without credentials.
    pub node: String,
    /// What went wrong.
    pub cause: Cause,
}

/// What went wrong with a node.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Cause {
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("did not answer in time")]
    TimedOut,
    #[error("answers HTTP {0}; check the URL and its key")]
    Denied(u16),
    #[error("keeps asking us to slow down")]
    RateLimited,
    #[error("sent a reply that is too large")]
    TooLarge,
    #[error("sent an unusable reply: {0}")]
    Garbled(String),
    #[error("refused {0}: {1}")]
    Refused(&'static str, RpcError),
    #[error("has no answer to {0} yet")]
    Behind(&'static str),
    #[error("changed its chain in the middle of a fetch")]
    Moved,
    #[error("and its cross-check disagree about the logs of block {0}")]
    Disagreement(u64),
    #[error("serves {0}")]
    OtherChain(String),
}

impl Fault {
    /// Whether asking for less might help. Providers word and number their limits in every way, so any refusal may be one.
    pub(super) fn may_be_a_limit(&self) -> bool {
        matches!(self.cause, Cause::TooLarge | Cause::TimedOut | Cause::Refused(..)) && !self.is_unsupported()
    }

    /// Whether the node lacks the method.
    pub fn is_unsupported(&self) -> bool {
        matches!(&self.cause, Cause::Refused(_, error) if error.code == -32601)
    }
}

/// A JSON-RPC error object.
#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct RpcError {
    /// Its code.
    #[serde(default)]
    pub code: i64,
    /// Its message.
    #[serde(default)]
    pub message: String,
    /// Its data, unparsed.
    pub data: Option<Box<RawValue>>,
}

impl RpcError {
    /// Infura uses -32005 both for this and for a range that is too wide, so the words decide.
    pub(super) fn is_rate_limit(&self) -> bool {
        let message = self.message.to_ascii_lowercase();
        let signs = [
            "rate limit",
            "rate-limit",
            "ratelimit",
            "too many requests",
            "request rate",
            "per second",
            "slow down",
            "throttl",
        ];
        self.code == 429 || signs.iter().any(|sign| message.contains(sign))
    }

    /// The end of a range that the node says would work: in `data` from Infura, in the text from Alchemy.
    pub(super) fn suggested_end(&self) -> Option<u64> {
        #[derive(Deserialize)]
        struct Range {
            to: alloy_primitives::U64,
        }
        let in_data = self.data.as_ref().and_then(|data| serde_json::from_str::<Range>(data.get()).ok());
        in_data.map(|range| range.to.to()).or_else(|| {
            let (_, end) = self.message.rsplit_once('[')?.1.split_once(']')?.0.split_once(',')?;
            u64::from_str_radix(end.trim().strip_prefix("0x")?, 16).ok()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_are_read_by_their_words_and_data() {
        for (body, is_rate_limit, end) in [
            (r#"{"code":-32005,"message":"rate limit exceeded"}"#, true, None),
            (r#"{"code":429,"message":"capacity"}"#, true, None),
            (
                r#"{"code":-32005,"message":"more than 10000 results","data":{"from":"0x1","to":"0x20"}}"#,
                false,
                Some(32),
            ),
            (r#"{"code":-32602,"message":"this block range should work: [0x1, 0xff]"}"#, false, Some(255)),
            (r#"{"code":-32603,"message":"internal error","data":"[]"}"#, false, None),
        ] {
            let error: RpcError = serde_json::from_str(body).unwrap();
            assert_eq!((error.is_rate_limit(), error.suggested_end()), (is_rate_limit, end), "{body}");
        }
    }
}
