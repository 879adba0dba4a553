//! Approvals and the admin's settings: the calls that change no Shape.

use crate::{Warning, amount::ether, gas, stored, words::quoted};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use serde::{Deserialize, Serialize};
use shapes_protocol::{
    TokenId,
    abi::{IShapeCollection, IShapes as I},
};
use std::fmt;

/// One call that changes a setting. Its JSON is stored in journals, as a [`Step`](crate::Step)'s is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each is named after what it sets")]
pub enum Setting {
    /// A `spender` of `None` revokes the approval.
    Approve {
        #[serde(with = "stored::id")]
        id: TokenId,
        spender: Option<Address>,
    },
    Operator {
        operator: Address,
        is_approved: bool,
    },
    MintFee {
        #[serde(with = "stored::decimal")]
        wei: U256,
    },
    FeeRecipient {
        recipient: Address,
    },
    /// Pays `recipient` the fees that are owed to it. Anyone may send this.
    WithdrawFees {
        recipient: Address,
    },
    /// A `target` of `None` clears the pointer.
    Pointer {
        pointer: Pointer,
        target: Option<Address>,
    },
    LockPointer {
        pointer: Pointer,
    },
    Renderer {
        address: Address,
    },
    Collection {
        address: Address,
    },
    /// The metadata's text, which the contract at `collection` holds.
    Text {
        collection: Address,
        name_prefix: String,
        description: String,
        owner_token_description: String,
    },
    RefreshMetadata,
    LockPresentation,
    TransferAdmin {
        admin: Address,
    },
    RenounceAdmin,
}

/// One of the two addresses by which the contract points to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Pointer {
    /// The contract that `positionOf` asks.
    Positions,
    /// The market.
    Market,
}

impl Pointer {
    /// The pointer's number in the ABI.
    pub const fn index(self) -> u8 {
        match self {
            Self::Positions => 0,
            Self::Market => 1,
        }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Positions => "positions",
            Self::Market => "market",
        })
    }
}

impl Setting {
    /// The operation's name.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Approve { spender: Some(_), .. } => "approve",
            Self::Approve { spender: None, .. } => "revoke",
            Self::Operator { is_approved: true, .. } => "approve-operator",
            Self::Operator { is_approved: false, .. } => "revoke-operator",
            Self::MintFee { .. } => "set-mint-fee",
            Self::FeeRecipient { .. } => "set-fee-recipient",
            Self::WithdrawFees { .. } => "withdraw-fees",
            Self::Pointer { .. } => "set-pointer",
            Self::LockPointer { .. } => "lock-pointer",
            Self::Renderer { .. } => "set-renderer",
            Self::Collection { .. } => "set-collection",
            Self::Text { .. } => "set-text",
            Self::RefreshMetadata => "refresh-metadata",
            Self::LockPresentation => "lock-presentation",
            Self::TransferAdmin { .. } => "transfer-admin",
            Self::RenounceAdmin => "renounce-admin",
        }
    }

    /// The call in words.
    pub fn describe(&self) -> String {
        match self {
            Self::Approve { id, spender: Some(spender) } => format!("approve {spender} to transfer #{id}"),
            Self::Approve { id, spender: None } => format!("revoke the approval of #{id}"),
            Self::Operator { operator, is_approved: true } => format!("approve {operator} as an operator"),
            Self::Operator { operator, is_approved: false } => format!("revoke {operator} as an operator"),
            Self::MintFee { wei } => format!("set the mint fee to {} ETH", ether(*wei)),
            Self::FeeRecipient { recipient } => format!("set the fee recipient to {recipient}"),
            Self::WithdrawFees { recipient } => format!("withdraw the fees owed to {recipient}"),
            Self::Pointer { pointer, target: Some(target) } => format!("set the {pointer} pointer to {target}"),
            Self::Pointer { pointer, target: None } => format!("clear the {pointer} pointer"),
            Self::LockPointer { pointer } => format!("lock the {pointer} pointer"),
            Self::Renderer { address } => format!("set the renderer to {address}"),
            Self::Collection { address } => format!("set the collection to {address}"),
            Self::Text { name_prefix, description, owner_token_description, .. } => format!(
                "set the name prefix to {}, the description to {} and the owner token's description to {}",
                quoted(name_prefix),
                quoted(description),
                quoted(owner_token_description),
            ),
            Self::RefreshMetadata => "announce that all metadata should be read again".into(),
            Self::LockPresentation => "lock the renderer, the collection and its text".into(),
            Self::TransferAdmin { admin } => format!("make {admin} the admin"),
            Self::RenounceAdmin => "renounce the admin's role".into(),
        }
    }

    pub(crate) fn calldata(&self) -> Vec<u8> {
        match *self {
            Self::Approve { id, spender } => {
                I::approveCall { to: spender.unwrap_or_default(), tokenId: id.0 }.abi_encode()
            }
            Self::Operator { operator, is_approved } => {
                I::setApprovalForAllCall { operator, approved: is_approved }.abi_encode()
            }
            Self::MintFee { wei } => I::setMintFeeCall { newFee: wei }.abi_encode(),
            Self::FeeRecipient { recipient } => I::setFeeRecipientCall { newRecipient: recipient }.abi_encode(),
            Self::WithdrawFees { recipient } => I::withdrawFeesCall { recipient }.abi_encode(),
            Self::Pointer { pointer, target } => {
                I::setPointerCall { pointer: pointer.index(), target: target.unwrap_or_default() }.abi_encode()
            }
            Self::LockPointer { pointer } => I::lockPointerCall { pointer: pointer.index() }.abi_encode(),
            Self::Renderer { address } => I::setRendererCall { newRenderer: address }.abi_encode(),
            Self::Collection { address } => I::setCollectionCall { newCollection: address }.abi_encode(),
            Self::Text { ref name_prefix, ref description, ref owner_token_description, .. } => {
                IShapeCollection::setMetadataCopyCall {
                    newPrefix: name_prefix.clone(),
                    newDescription: description.clone(),
                    newOwnerTokenDescription: owner_token_description.clone(),
                }
                .abi_encode()
            }
            Self::RefreshMetadata => I::refreshMetadataCall {}.abi_encode(),
            Self::LockPresentation => I::lockPresentationCall {}.abi_encode(),
            Self::TransferAdmin { admin } => I::transferAdminCall { newAdmin: admin }.abi_encode(),
            Self::RenounceAdmin => I::renounceAdminCall {}.abi_encode(),
        }
    }

    pub(crate) fn gas(&self) -> u64 {
        match self {
            Self::Text { name_prefix, description, owner_token_description, .. } => {
                gas::TEXT.of(name_prefix.len() + description.len() + owner_token_description.len())
            }
            Self::WithdrawFees { .. } | Self::Pointer { .. } | Self::Renderer { .. } | Self::Collection { .. } => {
                gas::SETTING_WITH_CALL
            }
            _ => gas::SETTING,
        }
    }

    /// What cannot be undone, or hands over power.
    pub(crate) const fn warning(&self) -> Option<Warning> {
        match *self {
            Self::Approve { id, spender: Some(spender) } => Some(Warning::ApprovesSpender { id, spender }),
            Self::Operator { operator, is_approved: true } => Some(Warning::ApprovesOperator(operator)),
            Self::LockPointer { pointer } => Some(Warning::LocksPointer(pointer)),
            Self::LockPresentation => Some(Warning::LocksPresentation),
            Self::TransferAdmin { admin } => Some(Warning::TransfersAdmin(admin)),
            Self::RenounceAdmin => Some(Warning::RenouncesAdmin),
            _ => None,
        }
    }
}
