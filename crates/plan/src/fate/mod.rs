//! What became of a Shape that is not live: how it ended, whether it can come back, and where its backing is.
//!
//! Only each Shape's *last* ending counts. A decompose undoes the newest record alone, so what a Shape was born with, and
//! what it absorbed and never gave back, stays in it through any absorption and revival of its own.
//!
//! An index and a node each supply a [`History`], and the rules here are the same for both.

mod backing;
#[cfg(test)]
mod tests;
mod words;

pub use backing::{Backing, MOST_SHAPES, MOST_STEPS, Share, ShareStatus};
pub use words::never_issued;

use alloy_primitives::{Address, B256};
use shapes_protocol::{ComposeRecord, Denomination, TokenId};

/// What is known of Shapes at the end of one block.
pub trait History {
    /// Why a read fails.
    type Error;

    /// The status of each of these issued ids, in their order. An ending may lack its moment and its payee.
    fn statuses(&mut self, ids: &[TokenId]) -> Result<Vec<Status>, Self::Error>;

    /// How many records of the survivor's stack lie at or above the one that holds the input, if one does.
    fn decomposes_to_free(&mut self, input: TokenId, survivor: TokenId) -> Result<Option<u32>, Self::Error>;

    /// Whether a live Shape lies for good in a contract that was sent it unasked, if that is known.
    fn is_stranded(&mut self, id: TokenId) -> Result<Option<bool>, Self::Error>;
}

/// [`History::decomposes_to_free`], for a source that has the survivor's stack, oldest first.
pub fn records_down_to(input: TokenId, stack: &[ComposeRecord]) -> Option<u32> {
    let holds_input = |record: &ComposeRecord| record.inputs.iter().any(|it| it.id == input);
    (1..).zip(stack.iter().rev()).find_map(|(count, record)| holds_input(record).then_some(count))
}

/// Whether a Shape is live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is live, and holds its backing.
    Live,
    /// It is live, and its backing is burned.
    Black,
    /// It is not live.
    Ended(Ending),
    /// It is not live, and the source does not show why.
    Unknown,
}

/// The operation that last ended a Shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// What the operation made of it.
    pub outcome: Outcome,
    /// Its backing at that moment, which is zero for a Black Shape.
    pub units: Option<u64>,
    /// When that was.
    pub moment: Option<Moment>,
}

/// What a Shape turned into.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the protocol's own")]
pub enum Outcome {
    Absorbed { survivor: TokenId },
    Split { children: Vec<Child> },
    Redeemed { payee: Option<Address> },
}

/// A Shape that a split issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child {
    /// Its id.
    pub id: TokenId,
    /// The backing that it was born with.
    pub units: Option<u64>,
}

/// Where on the chain something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// The block.
    pub block: u64,
    /// The block's time.
    pub time: u64,
    /// The transaction.
    pub transaction: Option<B256>,
}

/// Whether a Shape can be live again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WayBack {
    /// These decomposes revive it, in this order. The first is of a live Shape.
    Open(Vec<Decomposes>),
    /// Nothing does, because of what happened to this Shape: itself, or one that it lies inside.
    Barred(TokenId, Bar),
    /// It lies inside this Shape, of which too little is known.
    Unknown(TokenId),
}

/// Some decomposes of one Shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decomposes {
    /// The Shape.
    pub survivor: TokenId,
    /// How many of its records must be undone.
    pub count: u32,
}

/// Why a Shape can never be decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the protocol's own")]
pub enum Bar {
    Split,
    Redeemed,
    Black,
    Stranded,
}

/// All that became of a Shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fate {
    /// The Shape.
    pub id: TokenId,
    /// How it ended.
    pub ending: Ending,
    /// Whether it can come back.
    pub way_back: WayBack,
    /// Where its backing is.
    pub backing: Backing,
}

impl Fate {
    /// Follows a Shape from its ending to the present of the history.
    pub fn trace<H: History>(history: &mut H, id: TokenId, ending: Ending) -> Result<Self, H::Error> {
        let way_back = WayBack::find(history, id, &ending)?;
        let backing = Backing::trace(history, id, &ending)?;
        Ok(Self { id, ending, way_back, backing })
    }
}

impl Outcome {
    /// `absorbed`, `split` or `redeemed`.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Absorbed { .. } => "absorbed",
            Self::Split { .. } => "split",
            Self::Redeemed { .. } => "redeemed",
        }
    }

    /// The Shape that absorbed it, if one did.
    pub const fn survivor(&self) -> Option<TokenId> {
        if let Self::Absorbed { survivor } = self { Some(*survivor) } else { None }
    }

    /// The Shapes that it was split into, if it was.
    pub fn children(&self) -> &[Child] {
        if let Self::Split { children } = self { children } else { &[] }
    }

    /// Who was paid its backing, if it was redeemed and that is known.
    pub const fn payee(&self) -> Option<Address> {
        if let Self::Redeemed { payee } = self { *payee } else { None }
    }
}

impl WayBack {
    /// Goes from survivor to survivor, up to one that is live or that nothing revives.
    pub fn find<H: History>(history: &mut H, id: TokenId, ending: &Ending) -> Result<Self, H::Error> {
        let mut steps = Vec::new();
        let mut inner = id;
        let mut outcome = ending.outcome.clone();
        // A survivor stands higher on the ladder than its input, which bounds what a wrong source can make us read.
        for _ in Denomination::ALL {
            let survivor = match outcome {
                Outcome::Absorbed { survivor } => survivor,
                Outcome::Split { .. } => return Ok(Self::Barred(inner, Bar::Split)),
                Outcome::Redeemed { .. } => return Ok(Self::Barred(inner, Bar::Redeemed)),
            };
            let Some(count) = history.decomposes_to_free(inner, survivor)? else { return Ok(Self::Unknown(survivor)) };
            steps.insert(0, Decomposes { survivor, count });
            outcome = match history.statuses(&[survivor])?.pop().unwrap_or(Status::Unknown) {
                Status::Live => {
                    return Ok(match history.is_stranded(survivor)? {
                        Some(false) => Self::Open(steps),
                        Some(true) => Self::Barred(survivor, Bar::Stranded),
                        None => Self::Unknown(survivor),
                    });
                }
                Status::Black => return Ok(Self::Barred(survivor, Bar::Black)),
                Status::Unknown => return Ok(Self::Unknown(survivor)),
                Status::Ended(ending) => ending.outcome,
            };
            inner = survivor;
        }
        Ok(Self::Unknown(inner))
    }

    /// Whether the Shape can come back, if that is known.
    pub const fn is_open(&self) -> Option<bool> {
        match self {
            Self::Open(_) => Some(true),
            Self::Barred(..) => Some(false),
            Self::Unknown(_) => None,
        }
    }

    /// The decomposes that revive the Shape, if any do.
    pub fn steps(&self) -> &[Decomposes] {
        if let Self::Open(steps) = self { steps } else { &[] }
    }

    /// The Shape whose fate is why it cannot come back.
    pub const fn barred_by(&self) -> Option<TokenId> {
        if let Self::Barred(id, _) = self { Some(*id) } else { None }
    }
}
