//! A contract's revert, decoded and in plain words.

use crate::{amount::ether, custody, fate::never_issued};
use alloy_sol_types::{SolError, SolInterface};
use shapes_protocol::{
    Denomination, Ladder, TokenId,
    abi::{
        IShapeAuctionHouse::IShapeAuctionHouseErrors, IShapeCollection::InvalidCopy, IShapePacks::IShapePacksErrors,
        IShapes::IShapesErrors as E,
    },
};
use std::fmt;

/// The most characters of another contract's message that are kept.
const LONGEST_MESSAGE: usize = 200;

/// A call that reverted. Its message says what went wrong and what to do, in words that suit any caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revert {
    /// What the revert data holds.
    pub reason: RevertReason,
    ladder: Ladder,
    /// How many ids the contract had issued, which its errors do not tell.
    issued: Option<u64>,
}

/// What a revert's data holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RevertReason {
    /// One of the Shapes contract's errors.
    Shapes(Box<E>),
    /// An error of a packs contract that Shapes does not have.
    Packs(Box<IShapePacksErrors>),
    /// An error of an auction house that neither of those has.
    House(Box<IShapeAuctionHouseErrors>),
    /// The collection refuses this field of its text. Its other errors are the same as those of Shapes.
    InvalidCopy(u8),
    /// Another contract's `Error(string)`.
    Message(String),
    /// Anything else, or no data.
    Unknown,
}

impl Revert {
    /// Reads revert data, from a contract with this ladder.
    pub fn decode(data: &[u8], ladder: Ladder) -> Self {
        let reason = if let Ok(error) = E::abi_decode(data) {
            RevertReason::Shapes(Box::new(error))
        } else if let Ok(error) = IShapePacksErrors::abi_decode(data) {
            RevertReason::Packs(Box::new(error))
        } else if let Ok(error) = IShapeAuctionHouseErrors::abi_decode(data) {
            RevertReason::House(Box::new(error))
        } else if let Ok(error) = InvalidCopy::abi_decode(data) {
            RevertReason::InvalidCopy(error.field)
        } else if let Ok(revert) = alloy_sol_types::Revert::abi_decode(data) {
            RevertReason::Message(revert.reason.chars().take(LONGEST_MESSAGE).collect())
        } else {
            RevertReason::Unknown
        };
        Self { reason, ladder, issued: None }
    }

    /// The id that is not live, if that is the reason.
    pub fn missing_shape(&self) -> Option<TokenId> {
        let RevertReason::Shapes(error) = &self.reason else { return None };
        if let E::ERC721NonexistentToken(error) = &**error { Some(TokenId(error.tokenId)) } else { None }
    }

    /// The same revert, able to tell a Shape that has ended from an id that was never issued.
    #[must_use]
    pub fn with_issued(self, issued: u64) -> Self {
        Self { issued: Some(issued), ..self }
    }

    /// The Shape that is known to have been live once, if its end is the reason.
    pub fn ended_shape(&self) -> Option<TokenId> {
        self.missing_shape().filter(|id| self.issued.is_some_and(|issued| *id < issued.into()))
    }
}

impl fmt::Display for Revert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            RevertReason::Shapes(error) => f.write_str(&explain(error, self.ladder, self.issued)),
            RevertReason::Packs(error) => f.write_str(&custody::explain_packs_error(error)),
            RevertReason::House(error) => f.write_str(&custody::explain_house_error(error, self.ladder)),
            RevertReason::InvalidCopy(field) => f.write_str(&explain_invalid_copy(*field)),
            RevertReason::Message(message) => {
                write!(f, "a contract refused, saying {message:?}; if it is the recipient, choose another")
            }
            RevertReason::Unknown => {
                f.write_str("a contract refused without a known reason; if the recipient is a contract, choose another")
            }
        }
    }
}

fn explain_invalid_copy(field: u8) -> String {
    let (name, most_bytes) = match field {
        0 => ("the name prefix", "64"),
        1 => ("the description", "2,048"),
        _ => ("the owner token's description", "2,048"),
    };
    format!(
        "{name} may have at most {most_bytes} bytes, and no double quote, backslash or control character; reword it"
    )
}

fn explain(error: &E, ladder: Ladder, issued: Option<u64>) -> String {
    match error {
        E::ERC721NonexistentToken(e) => match (TokenId(e.tokenId), issued) {
            (id, Some(issued)) if id >= issued.into() => never_issued(id, issued),
            (id, Some(_)) => format!("Shape #{id} is not live any more; look it up to see what became of it"),
            (id, None) => format!("Shape #{id} is not live; check the id"),
        },
        E::NotShapeOwner(e) => format!("{} does not hold Shape #{}; use the account that does", e.caller, e.tokenId),
        E::ERC721InsufficientApproval(e) => format!(
            "{} does not hold Shape #{} and has no approval for it; use the account that holds it, or get its approval",
            e.operator, e.tokenId
        ),
        E::ERC721InvalidApprover(e) => {
            format!("{} is neither the Shape's holder nor its holder's operator; use an account that is", e.approver)
        }
        E::ERC721InvalidOperator(_) => "the zero address cannot be an operator; give another".into(),
        E::ERC721IncorrectOwner(e) => format!("Shape #{} is held by {}; use that account", e.tokenId, e.owner),
        E::ERC721InvalidReceiver(e) => {
            format!(
                "{} cannot receive Shapes: it is zero, or a contract that does not accept ERC-721 tokens; choose another recipient",
                e.receiver
            )
        }
        E::ERC721InvalidOwner(_) => "the zero address holds nothing; give another".into(),
        E::SelfCustodyRejected(_) => "the Shapes contract cannot hold a Shape; choose another recipient".into(),
        E::InvalidRecipient(_) => "the zero address cannot be paid; choose another recipient".into(),
        E::EthTransferFailed(e) => {
            format!("{} does not accept the {} ETH; choose another recipient", e.to, ether(e.amountWei))
        }
        E::IncorrectPayment(e) => {
            format!(
                "the mint now costs {} ETH, not {}, as the fee has changed; try again",
                ether(e.expected),
                ether(e.provided)
            )
        }
        E::MintNotOpen(_) => "minting has not opened yet; try again after the contract's mintStart".into(),
        E::TokenIsBlack(e) => format!("Shape #{} is Black: it holds no ETH, and can only be transferred", e.tokenId),
        E::NoComposeRecord(e) => format!("Shape #{} has no compose record to undo; split it instead", e.survivorId),
        E::NotApexComplete(e) => {
            format!(
                "Shape #{} is not a Complete Shape of {} ETH, so its backing cannot be burned",
                e.tokenId,
                ether(ladder.wei(Denomination::MAX))
            )
        }
        E::UnsupportedDenomination(e) => {
            format!(
                "no Shape holds {} ETH; the Shapes may have changed since the preview, so preview again",
                ether(e.amountWei)
            )
        }
        E::SplitSumMismatch(e) => {
            format!("the Shape now holds {} ETH, not {}; preview again", ether(e.inputBacking), ether(e.outputSum))
        }
        E::CollectionNotSet(_) => {
            "the contract has no collection yet, and so no metadata; ask for the SVG, or have the admin set one".into()
        }
        E::AdminUnauthorizedAccount(e) => {
            format!("{} is not the contract's admin; use the account that is, if there still is one", e.account)
        }
        E::AdminInvalidAdmin(_) => "the zero address cannot be the admin; give another, or renounce the role".into(),
        E::AdminInvalidFeeRecipient(e) => {
            format!("{} cannot receive fees: it is zero, or the Shapes contract; give another", e.recipient)
        }
        E::MintFeeAboveCap(e) => format!(
            "a mint fee of {} ETH is above the cap of {}; ask for less",
            ether(e.fee),
            ladder.label(Denomination::MIN)
        ),
        E::NoFeesPending(_) => "no fees are owed to that address; give one that is or was the fee recipient".into(),
        E::InvalidPointer(_) => "there is no such pointer; choose positions or market".into(),
        E::InvalidPointerTarget(_) => {
            "that address is not a contract with the interface that this pointer needs; give another".into()
        }
        E::PointerIsLocked(_) => "that pointer is locked, and can never change again".into(),
        E::PresentationIsLocked(_) => {
            "the renderer, the collection and its text are locked, and can never change again".into()
        }
        E::UnsupportedRenderer(e) => {
            format!("{} is not a contract with a renderer's interfaces; give another", e.renderer)
        }
        E::UnsupportedCollection(e) => {
            format!("{} is not a collection contract made for this Shapes contract; give another", e.collection)
        }
        E::ReentrancyGuardReentrantCall(_) => {
            "the recipient tried to start another operation midway; choose another".into()
        }
        other => {
            let name = E::name_by_selector(other.selector()).unwrap_or("an unknown error");
            format!("the contract refused with {name}; check the Shapes and amounts, and try again")
        }
    }
}
