//! The calls that put Shapes into custody and take them out.

use super::{Lot, Terms};
use crate::{
    amount::{self, fewest_denominations, units_as_ether},
    ids, stored,
    words::{self, counted},
};
use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};
use shapes_protocol::{Denomination, Ladder, TokenId};
use std::fmt;

/// A longer list of Shapes is only counted.
const MOST_SHAPES_NAMED: usize = 12;

/// A pack's id in its contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackId(pub u64);

/// An auction's id in its house.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AuctionId(pub u64);

impl From<PackId> for U256 {
    fn from(id: PackId) -> Self {
        Self::from(id.0)
    }
}

impl From<AuctionId> for U256 {
    fn from(id: AuctionId) -> Self {
        Self::from(id.0)
    }
}

impl fmt::Display for PackId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for AuctionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One call to a packs contract or a house, or an approval of one. Its [`Step`](crate::Step) has the contract and the
/// Shapes. A `to` of `None` is the sender, and a `pack` of `None` is the one that an earlier step of the plan creates.
///
/// Its JSON is stored in journals, which later versions must still read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each is named after the contract's function and its arguments")]
pub enum Call {
    Approve,
    ApproveAll,
    ApproveLot {
        lot: Lot,
    },
    CreatePack {
        #[serde(with = "stored::denominations")]
        mints: Vec<Denomination>,
        to: Option<Address>,
    },
    AddToPack {
        pack: Option<PackId>,
        #[serde(with = "stored::denominations")]
        mints: Vec<Denomination>,
    },
    MergePacks {
        pack: PackId,
        sources: Vec<PackId>,
        shape_count: usize,
    },
    TransferPack {
        pack: Option<PackId>,
        to: Address,
    },
    OpenPack {
        pack: PackId,
        to: Option<Address>,
    },
    RedeemPack {
        pack: PackId,
        to: Option<Address>,
    },
    /// The sender becomes the claimant.
    Unseal {
        pack: PackId,
        shape_count: usize,
    },
    Claim {
        pack: PackId,
    },
    ClaimEth {
        pack: PackId,
        to: Option<Address>,
    },
    CreateAuction {
        lot: Lot,
        terms: Terms,
    },
    /// `total_units` is the bidder's whole escrow afterwards.
    Bid {
        auction: AuctionId,
        minted_units: u64,
        total_units: u64,
    },
    Settle {
        auction: AuctionId,
    },
    CancelAuction {
        auction: AuctionId,
    },
    ClaimLot {
        auction: AuctionId,
        lot: Lot,
    },
    Withdraw {
        auction: AuctionId,
    },
    ClaimProceeds {
        auction: AuctionId,
    },
}

/// What a call does with its step's Shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// They stay where they are.
    Still,
    /// They go into custody.
    In,
    /// They come out of custody.
    Out,
    /// They are destroyed, and their ETH is paid out.
    Redeemed,
}

/// The pack or the auction that a call is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// A pack.
    Pack(PackId),
    /// An auction.
    Auction(AuctionId),
}

impl Call {
    /// The operation's name.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Approve | Self::ApproveLot { .. } => "approve",
            Self::ApproveAll => "approve-operator",
            Self::CreatePack { .. } => "create-pack",
            Self::AddToPack { .. } => "add-to-pack",
            Self::MergePacks { .. } => "merge-packs",
            Self::TransferPack { .. } => "transfer-pack",
            Self::OpenPack { .. } => "open-pack",
            Self::RedeemPack { .. } => "redeem-pack",
            Self::Unseal { .. } => "unseal",
            Self::Claim { .. } => "claim",
            Self::ClaimEth { .. } => "claim-eth",
            Self::CreateAuction { .. } => "create-auction",
            Self::Bid { .. } => "bid",
            Self::Settle { .. } => "settle",
            Self::CancelAuction { .. } => "cancel-auction",
            Self::ClaimLot { .. } => "claim-lot",
            Self::Withdraw { .. } => "withdraw",
            Self::ClaimProceeds { .. } => "claim-proceeds",
        }
    }

    /// What the call does with its step's Shapes.
    pub const fn flow(&self) -> Flow {
        match self {
            Self::CreatePack { .. } | Self::AddToPack { .. } | Self::CreateAuction { .. } | Self::Bid { .. } => {
                Flow::In
            }
            Self::OpenPack { .. }
            | Self::Claim { .. }
            | Self::ClaimLot { .. }
            | Self::Withdraw { .. }
            | Self::ClaimProceeds { .. } => Flow::Out,
            Self::RedeemPack { .. } | Self::ClaimEth { .. } => Flow::Redeemed,
            Self::Approve
            | Self::ApproveAll
            | Self::ApproveLot { .. }
            | Self::MergePacks { .. }
            | Self::TransferPack { .. }
            | Self::Unseal { .. }
            | Self::Settle { .. }
            | Self::CancelAuction { .. } => Flow::Still,
        }
    }

    /// The pack or the auction that the call names, if its id is known.
    pub fn subject(&self) -> Option<Subject> {
        match *self {
            Self::AddToPack { pack, .. } | Self::TransferPack { pack, .. } => pack.map(Subject::Pack),
            Self::MergePacks { pack, .. }
            | Self::OpenPack { pack, .. }
            | Self::RedeemPack { pack, .. }
            | Self::Unseal { pack, .. }
            | Self::Claim { pack }
            | Self::ClaimEth { pack, .. } => Some(Subject::Pack(pack)),
            Self::Bid { auction, .. }
            | Self::Settle { auction }
            | Self::CancelAuction { auction }
            | Self::ClaimLot { auction, .. }
            | Self::Withdraw { auction }
            | Self::ClaimProceeds { auction } => Some(Subject::Auction(auction)),
            Self::Approve
            | Self::ApproveAll
            | Self::ApproveLot { .. }
            | Self::CreatePack { .. }
            | Self::CreateAuction { .. } => None,
        }
    }

    /// Whether the call makes a pack or an auction, whose id is known only once it is mined.
    pub const fn creates(&self) -> bool {
        matches!(self, Self::CreatePack { .. } | Self::CreateAuction { .. })
    }

    /// Whether the call is about the pack that an earlier step creates, and still lacks its id.
    pub const fn lacks_pack(&self) -> bool {
        matches!(self, Self::AddToPack { pack: None, .. } | Self::TransferPack { pack: None, .. })
    }

    /// Fills in the id of the pack that an earlier step has created.
    pub fn supply_pack(&mut self, created: PackId) {
        if let Self::AddToPack { pack, .. } | Self::TransferPack { pack, .. } = self {
            pack.get_or_insert(created);
        }
    }

    /// Whether the call can work only after this earlier one, to the same contract, is mined.
    pub fn builds_on(&self, earlier: &Self) -> bool {
        let is_approval = matches!(earlier, Self::Approve | Self::ApproveAll | Self::ApproveLot { .. });
        let has_same_subject = self.subject().is_some() && self.subject() == earlier.subject();
        (is_approval && self.flow() == Flow::In) || has_same_subject || self.lacks_pack()
    }

    /// The Shapes that the call mints into custody.
    pub fn mints(&self) -> Vec<Denomination> {
        match self {
            Self::CreatePack { mints, .. } | Self::AddToPack { mints, .. } => mints.clone(),
            Self::Bid { minted_units, .. } => fewest_denominations(*minted_units).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    pub(crate) const fn recipient(&self) -> Option<Address> {
        match *self {
            Self::CreatePack { to, .. }
            | Self::OpenPack { to, .. }
            | Self::RedeemPack { to, .. }
            | Self::ClaimEth { to, .. } => to,
            Self::TransferPack { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The contract that is called.
    pub(crate) const fn contract(&self, custodian: Address, shapes: Address) -> Address {
        match self {
            Self::Approve | Self::ApproveAll => shapes,
            Self::ApproveLot { lot } => lot.collection,
            _ => custodian,
        }
    }

    /// The call in words, without its recipient.
    pub(crate) fn describe(&self, custodian: Address, shapes: &[TokenId], ladder: Ladder) -> String {
        let pack_name = |pack: &Option<PackId>| pack.map_or_else(|| "the new pack".into(), |id| format!("pack {id}"));
        let named = match shapes.len() {
            0 => String::new(),
            1..=MOST_SHAPES_NAMED => ids::list(shapes),
            count => counted(count, "Shape"),
        };
        let put_in = match amount::list(&self.mints(), ladder) {
            minted if minted.is_empty() => named.clone(),
            minted if named.is_empty() => format!("a mint of {minted}"),
            minted => format!("{named} and a mint of {minted}"),
        };
        match self {
            Self::Approve => format!("approve {custodian} to take {named}"),
            Self::ApproveAll => format!("approve {custodian} as an operator"),
            Self::ApproveLot { lot } => format!("approve {custodian} to take {lot}"),
            Self::CreatePack { .. } => format!("create a pack of {put_in}"),
            Self::AddToPack { pack, .. } => format!("add {put_in} to {}", pack_name(pack)),
            Self::MergePacks { pack, sources, .. } => {
                let sources: Vec<String> = sources.iter().map(PackId::to_string).collect();
                format!(
                    "merge pack{} {} into pack {pack}",
                    if sources.len() == 1 { "" } else { "s" },
                    sources.join(", ")
                )
            }
            Self::TransferPack { pack, .. } => format!("transfer {}", pack_name(pack)),
            Self::OpenPack { pack, .. } => format!("open pack {pack}, which gives {named}"),
            Self::RedeemPack { pack, .. } => format!("redeem pack {pack}, which has {named}"),
            Self::Unseal { pack, shape_count } => {
                format!("unseal pack {pack}, which leaves a claim to {}", counted(*shape_count, "Shape"))
            }
            Self::Claim { pack } => format!("claim {named} from pack {pack}"),
            Self::ClaimEth { pack, .. } => format!("claim the ETH of {named} from pack {pack}"),
            Self::CreateAuction { lot, terms } => format!(
                "auction {lot} for {}, with a reserve of {} ETH",
                words::duration(terms.duration),
                units_as_ether(terms.reserve_units, ladder)
            ),
            Self::Bid { auction, total_units, .. } => {
                format!("bid {} ETH in auction {auction}, putting in {put_in}", units_as_ether(*total_units, ladder))
            }
            Self::Settle { auction } => format!("settle auction {auction}"),
            Self::CancelAuction { auction } => format!("cancel auction {auction}"),
            Self::ClaimLot { auction, lot } => format!("collect {lot}, the lot of auction {auction}"),
            Self::Withdraw { auction } => format!("collect {named}, outbid in auction {auction}"),
            Self::ClaimProceeds { auction } => format!("collect {named}, the proceeds of auction {auction}"),
        }
    }
}
