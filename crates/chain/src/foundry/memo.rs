//! What a call has seen so far. The stub carries it from one question to the next, so that we keep nothing.

use super::{Code, QuestionError};
use alloy_primitives::{Bytes, U256};
use alloy_rlp::{RlpDecodable, RlpEncodable};

/// A word of storage, whether an account has code, or whether a call succeeded and with what data.
#[derive(Clone, Debug, RlpEncodable, RlpDecodable)]
pub(super) struct Observation {
    pub(super) word: U256,
    pub(super) data: Bytes,
}

/// All that one run observed, in order: facts, and then guesses.
#[derive(RlpEncodable, RlpDecodable)]
pub(super) struct Memo {
    pub(super) fact_count: usize,
    pub(super) observations: Vec<Observation>,
}

impl From<U256> for Observation {
    fn from(word: U256) -> Self {
        Self { word, data: Bytes::new() }
    }
}

/// The earlier facts, the guesses that proved right, and the fact that one did not match.
pub(super) fn facts(surprise: &Code::Surprise) -> Result<Vec<Observation>, QuestionError> {
    if surprise.memo.is_empty() {
        return Ok(Vec::new());
    }
    let Memo { fact_count, mut observations } =
        alloy_rlp::decode_exact(&surprise.memo).map_err(|_| QuestionError::Unknown)?;
    observations.truncate(fact_count.saturating_add(surprise.rightGuesses.saturating_to()));
    observations.push(Observation { word: surprise.word, data: surprise.data.clone() });
    Ok(observations)
}
