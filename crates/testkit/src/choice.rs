//! Histories as plain data, which proptest can generate and shrink.

use proptest::{collection::vec, prelude::*, sample::select};

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is named after the function that it calls")]
pub enum OperationKind {
    Mint,
    Compose,
    Decompose,
    Split,
    Transfer,
    Redeem,
    Approve,
    SetApprovalForAll,
    SetMintFee,
    SetFeeRecipient,
    WithdrawFees,
    SetMetadataCopy,
    SetCollection,
    SetRenderer,
    RefreshMetadata,
    SetPointer,
    LockPointer,
    LockPresentation,
    CreatePack,
    AddToPack,
    MergePacks,
    Unseal,
    Claim,
    ClaimEth,
    OpenPack,
    RedeemPack,
    TransferPack,
    ApprovePack,
    CreateAuction,
    Bid,
    Settle,
    CancelAuction,
    ClaimLot,
    Withdraw,
    ClaimProceeds,
    /// Sends a Shape or a pack to a contract that does not expect it.
    Strand,
    /// Several operations on packs and auctions in one transaction.
    Batch,
}

use OperationKind as Kind;

/// The operations on tokens and fees, with their weights.
pub(crate) const TOKEN_KINDS: [(Kind, u8); 11] = [
    (Kind::Mint, 14),
    (Kind::Compose, 26),
    (Kind::Decompose, 22),
    (Kind::Split, 12),
    (Kind::Transfer, 14),
    (Kind::Redeem, 5),
    (Kind::Approve, 3),
    (Kind::SetApprovalForAll, 1),
    (Kind::SetMintFee, 1),
    (Kind::SetFeeRecipient, 1),
    (Kind::WithdrawFees, 1),
];

/// The changes to the text, the collection, the renderer and the pointers, with their weights.
pub(crate) const PRESENTATION_KINDS: [(Kind, u8); 7] = [
    (Kind::SetMetadataCopy, 16),
    (Kind::SetCollection, 10),
    (Kind::SetRenderer, 4),
    (Kind::RefreshMetadata, 2),
    (Kind::SetPointer, 8),
    (Kind::LockPointer, 3),
    (Kind::LockPresentation, 2),
];

/// The operations on packs and auctions, with their weights.
pub(crate) const CUSTODY_KINDS: [(Kind, u8); 19] = [
    (Kind::CreatePack, 14),
    (Kind::AddToPack, 5),
    (Kind::MergePacks, 5),
    (Kind::Unseal, 5),
    (Kind::Claim, 5),
    (Kind::ClaimEth, 4),
    (Kind::OpenPack, 3),
    (Kind::RedeemPack, 3),
    (Kind::TransferPack, 4),
    (Kind::ApprovePack, 1),
    (Kind::CreateAuction, 8),
    (Kind::Bid, 24),
    (Kind::Settle, 4),
    (Kind::CancelAuction, 2),
    (Kind::ClaimLot, 6),
    (Kind::Withdraw, 5),
    (Kind::ClaimProceeds, 5),
    (Kind::Strand, 3),
    (Kind::Batch, 8),
];

/// Each kind as many times as its weight.
pub(crate) fn repeat_by_weight(kinds: &[(Kind, u8)]) -> Vec<Kind> {
    kinds.iter().flat_map(|(kind, weight)| std::iter::repeat_n(*kind, usize::from(*weight))).collect()
}

/// One step of a history. It means something in any state, so a history stays valid when steps are taken out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// What to do. Where that is impossible, as after a lock or with no token to act on, the step is a mint.
    pub kind: OperationKind,
    /// Decides the accounts, tokens and other arguments.
    pub seed: u64,
}

/// Histories of up to `longest` steps, for [`World::play`](crate::World::play). They shrink to fewer steps, and each
/// step to a mint.
pub fn histories(longest: usize) -> impl Strategy<Value = Vec<Choice>> {
    histories_of(shapes_kinds(), longest)
}

/// Histories in which two steps in three are about packs and auctions, for traffic
/// [`with_custody`](crate::Traffic::with_custody).
pub fn histories_with_custody(longest: usize) -> impl Strategy<Value = Vec<Choice>> {
    histories_of(prop_oneof![1 => shapes_kinds(), 2 => select(repeat_by_weight(&CUSTODY_KINDS))], longest)
}

fn shapes_kinds() -> impl Strategy<Value = Kind> {
    prop_oneof![
        9 => select(repeat_by_weight(&TOKEN_KINDS)),
        1 => select(repeat_by_weight(&PRESENTATION_KINDS)),
    ]
}

fn histories_of(kind: impl Strategy<Value = Kind>, longest: usize) -> impl Strategy<Value = Vec<Choice>> {
    // A smaller seed gives no simpler operation.
    let seed = any::<u64>().no_shrink();
    vec((kind, seed).prop_map(|(kind, seed)| Choice { kind, seed }), 0..=longest)
}
