use crate::Shape;
use alloy_primitives::U256;
use core::fmt;

/// An ERC-721 token id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId(pub U256);

impl TokenId {
    /// Reads an id from an event or a record, where 2^256−1 means "no token".
    pub fn from_word(word: U256) -> Option<Self> {
        (word != U256::MAX).then_some(Self(word))
    }

    /// The inverse of [`from_word`](Self::from_word).
    pub fn to_word(id: Option<Self>) -> U256 {
        id.map_or(U256::MAX, |id| id.0)
    }

    /// This id and those after it, as a mint or a split issues them.
    pub fn onwards(self) -> impl Iterator<Item = Self> {
        (0u64..).map(move |offset| Self(self.0 + U256::from(offset)))
    }
}

impl From<u64> for TokenId {
    fn from(id: u64) -> Self {
        Self(U256::from(id))
    }
}

impl From<U256> for TokenId {
    fn from(id: U256) -> Self {
        Self(id)
    }
}

impl fmt::Display for TokenId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A Shape with its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// The Shape's id.
    pub id: TokenId,
    /// The Shape's state.
    pub shape: Shape,
}

impl Token {
    /// Pairs an id with a state.
    pub fn new(id: impl Into<TokenId>, shape: Shape) -> Self {
        Self { id: id.into(), shape }
    }
}
