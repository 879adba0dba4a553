//! What a step does, and what a holder should know before agreeing to it.

use crate::{Pointer, Step, custody::PackId};
use alloy_primitives::Address;
use shapes_protocol::{Token, TokenId};
use std::{collections::BTreeSet, fmt};

/// What one step does.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The step.
    pub step: Step,
    /// The Shapes that the step makes, changes or moves, as they come out. A mint's cannot be known beforehand, nor
    /// can those that a plan makes from them, and so they are left out.
    pub results: Vec<Token>,
    /// The ids that the step brings to life, in the order of the contract's `Transfer` events from zero. A mint and a
    /// split get other ids than these if someone else mints or splits first.
    pub issued: Vec<TokenId>,
    /// What a holder should know first.
    pub warnings: Vec<Warning>,
    /// About how much gas the step needs.
    pub gas: u64,
    /// The backing that leaves the wallet.
    pub units_gone: u64,
}

/// The Shapes that these effects make or change and that no later one uses up, in their final state, by ascending id.
pub fn results<'a>(effects: impl DoubleEndedIterator<Item = &'a Effect>) -> Vec<Token> {
    let mut seen_later = BTreeSet::new();
    let mut results = Vec::new();
    for effect in effects.rev() {
        for token in &effect.results {
            if seen_later.insert(token.id) {
                results.push(*token);
            }
        }
        seen_later.extend(effect.step.ids());
    }
    results.sort_unstable_by_key(|token| token.id);
    results
}

/// The warnings of these effects, the gravest first, so that a long list never hides them.
pub fn warnings<'a>(effects: impl Iterator<Item = &'a Effect>) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = effects.flat_map(|effect| &effect.warnings).copied().collect();
    warnings.sort_by_key(Warning::rank);
    warnings.dedup();
    warnings
}

/// Something that is lost, risked, or cannot be taken back. Its text holds no advice, and so suits any caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's text says what it means")]
pub enum Warning {
    Split(TokenId),
    Strands {
        id: TokenId,
        records: usize,
        inputs: usize,
    },
    BreaksComplete(TokenId),
    /// A `to` of `None` is a split's first child, whose id is not known until it is mined.
    MovesOwnerToken {
        from: TokenId,
        to: Option<TokenId>,
    },
    GivesOwnerToken,
    EndsOwnerToken(TokenId),
    Redeems(TokenId),
    RedeemsPack(PackId),
    BurnsBacking(TokenId),
    Gives,
    ApprovesSpender {
        id: TokenId,
        spender: Address,
    },
    ApprovesOperator(Address),
    LocksPointer(Pointer),
    LocksPresentation,
    TransfersAdmin(Address),
    RenouncesAdmin,
    EntrustsOwnerToken,
    GivesPackedOwnerToken,
    EndsPack(PackId),
    CommitsLot,
    ReserveBelowBacking,
    CommitsBid,
    RaisesOwnBid,
    UnknownCollection(Address),
}

impl Warning {
    /// Its name for programs, which stays the same when its text changes.
    pub const fn code(&self) -> &'static str {
        match self {
            Self::Split(_) => "Split",
            Self::Strands { .. } => "Strands",
            Self::BreaksComplete(_) => "BreaksComplete",
            Self::MovesOwnerToken { .. } => "MovesOwnerToken",
            Self::GivesOwnerToken => "GivesOwnerToken",
            Self::EndsOwnerToken(_) => "EndsOwnerToken",
            Self::Redeems(_) => "Redeems",
            Self::RedeemsPack(_) => "RedeemsPack",
            Self::BurnsBacking(_) => "BurnsBacking",
            Self::Gives => "Gives",
            Self::ApprovesSpender { .. } => "ApprovesSpender",
            Self::ApprovesOperator(_) => "ApprovesOperator",
            Self::LocksPointer(_) => "LocksPointer",
            Self::LocksPresentation => "LocksPresentation",
            Self::TransfersAdmin(_) => "TransfersAdmin",
            Self::RenouncesAdmin => "RenouncesAdmin",
            Self::EntrustsOwnerToken => "EntrustsOwnerToken",
            Self::GivesPackedOwnerToken => "GivesPackedOwnerToken",
            Self::EndsPack(_) => "EndsPack",
            Self::CommitsLot => "CommitsLot",
            Self::ReserveBelowBacking => "ReserveBelowBacking",
            Self::CommitsBid => "CommitsBid",
            Self::RaisesOwnBid => "RaisesOwnBid",
            Self::UnknownCollection(_) => "UnknownCollection",
        }
    }

    /// Its place in a list, where the gravest come first.
    pub(crate) const fn rank(&self) -> u8 {
        match self {
            Self::EndsOwnerToken(_)
            | Self::GivesOwnerToken
            | Self::MovesOwnerToken { .. }
            | Self::ApprovesSpender { .. }
            | Self::ApprovesOperator(_)
            | Self::LocksPointer(_)
            | Self::LocksPresentation
            | Self::TransfersAdmin(_)
            | Self::RenouncesAdmin
            | Self::EntrustsOwnerToken
            | Self::GivesPackedOwnerToken
            | Self::UnknownCollection(_)
            | Self::ReserveBelowBacking
            | Self::BurnsBacking(_) => 0,
            Self::Gives | Self::CommitsLot | Self::CommitsBid | Self::RaisesOwnBid => 1,
            Self::BreaksComplete(_) | Self::EndsPack(_) => 2,
            Self::Strands { .. } => 3,
            Self::Split(_) | Self::Redeems(_) | Self::RedeemsPack(_) => 4,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Split(id) => write!(f, "A split cannot be undone: #{id} and its picture are gone for good."),
            Self::Strands { id, records, inputs } => write!(
                f,
                "It strands {records} compose record{} of #{id}: {inputs} absorbed Shape{} can never be restored.",
                if records == 1 { "" } else { "s" },
                if inputs == 1 { "" } else { "s" },
            ),
            Self::BreaksComplete(id) => write!(f, "It breaks #{id}, a Complete Shape."),
            Self::MovesOwnerToken { from, to: Some(to) } => write!(f, "The owner token moves from #{from} to #{to}."),
            Self::MovesOwnerToken { from, to: None } => {
                write!(f, "The owner token moves from #{from} to its first child.")
            }
            Self::GivesOwnerToken => {
                write!(f, "The owner token leaves this wallet: its recipient becomes the contract's owner.")
            }
            Self::EndsOwnerToken(id) => {
                write!(f, "#{id} is the owner token. It ends for good, and the contract is left without an owner.")
            }
            Self::Redeems(id) => write!(f, "A redeem cannot be undone: #{id} is destroyed, and its ETH paid out."),
            Self::RedeemsPack(pack) => {
                write!(f, "A redeem cannot be undone: the Shapes of pack {pack} are destroyed, and their ETH paid out.")
            }
            Self::BurnsBacking(id) => write!(f, "The ETH in #{id} is burned for good. Nobody can ever redeem it."),
            Self::Gives => write!(f, "Only the recipient can give back what is sent to another address."),
            Self::ApprovesSpender { id, spender } => {
                write!(f, "{spender} can take #{id} and its ETH, with all that is composed into it later.")
            }
            Self::ApprovesOperator(operator) => {
                write!(f, "{operator} can take every Shape of this account, now and later, until it is revoked.")
            }
            Self::LocksPointer(pointer) => {
                write!(f, "A lock cannot be undone: the {pointer} pointer is fixed for good.")
            }
            Self::LocksPresentation => {
                write!(f, "A lock cannot be undone: the renderer, the collection and its text are fixed for good.")
            }
            Self::TransfersAdmin(admin) => {
                write!(f, "{admin} becomes the admin at once, and only that account can give the role back.")
            }
            Self::RenouncesAdmin => {
                write!(f, "The contract is left without an admin for good: nobody can change its settings again.")
            }
            Self::EntrustsOwnerToken => {
                write!(f, "The owner token leaves this wallet: whatever holds it is the Shapes contract's owner.")
            }
            Self::GivesPackedOwnerToken => write!(f, "The owner token is in a pack that leaves this wallet."),
            Self::EndsPack(pack) => write!(f, "Pack {pack} is destroyed for good."),
            Self::CommitsLot => write!(f, "Once there is a bid, the auction cannot be cancelled."),
            Self::ReserveBelowBacking => {
                write!(f, "The reserve is below the ETH in the lot, so someone could win it for less and redeem it.")
            }
            Self::CommitsBid => write!(f, "A bid cannot be taken back unless it is outbid."),
            Self::RaisesOwnBid => write!(f, "This account leads already, so it raises its own bid."),
            Self::UnknownCollection(collection) => write!(
                f,
                "{collection} is an unknown collection, neither Shapes nor a known packs contract: its token may be \
                 an imitation, hold no ETH, or never leave the house."
            ),
        }
    }
}
