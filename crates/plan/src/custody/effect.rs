//! What a call to a packs contract or a house does to a wallet, and what it costs.

use super::{Call, Flow, LotKind};
use crate::{Effect, Result, Wallet, Warning, gas};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Refusal, TokenId};
use std::collections::BTreeSet;

/// The gas for taking so many Shapes into custody, and for minting others there.
pub(super) fn intake_gas(shapes: usize, mints: &[Denomination]) -> u64 {
    let batches = mints.iter().collect::<BTreeSet<_>>().len();
    gas::INTAKE.of(shapes) + gas::MINT_INTO_CUSTODY.in_batches(batches, mints.len())
}

impl Call {
    fn gas(&self, shapes: usize) -> u64 {
        match *self {
            Self::Approve | Self::ApproveAll | Self::Settle { .. } | Self::CancelAuction { .. } => gas::SETTING,
            Self::ApproveLot { .. } | Self::TransferPack { .. } | Self::Unseal { .. } => gas::SETTING_WITH_CALL,
            Self::CreatePack { .. } | Self::AddToPack { .. } | Self::Bid { .. } => intake_gas(shapes, &self.mints()),
            Self::MergePacks { ref sources, shape_count, .. } => gas::MERGE.in_batches(sources.len(), shape_count),
            Self::CreateAuction { .. } => gas::CREATE_AUCTION,
            Self::ClaimLot { .. } => gas::RELEASE.of(1),
            Self::OpenPack { .. } | Self::Claim { .. } | Self::Withdraw { .. } | Self::ClaimProceeds { .. } => {
                gas::RELEASE.of(shapes)
            }
            Self::RedeemPack { .. } | Self::ClaimEth { .. } => gas::REDEEM_FROM_PACK.of(shapes),
        }
    }

    fn warnings(&self, custodian: Address) -> Vec<Warning> {
        match *self {
            Self::ApproveAll => vec![Warning::ApprovesOperator(custodian)],
            Self::MergePacks { ref sources, .. } => sources.iter().copied().map(Warning::EndsPack).collect(),
            Self::OpenPack { pack, .. } | Self::Unseal { pack, .. } => vec![Warning::EndsPack(pack)],
            Self::RedeemPack { pack, .. } => vec![Warning::EndsPack(pack), Warning::RedeemsPack(pack)],
            Self::ClaimEth { pack, .. } => vec![Warning::RedeemsPack(pack)],
            Self::CreateAuction { lot, .. } if lot.kind == LotKind::Unknown => {
                vec![Warning::UnknownCollection(lot.collection), Warning::CommitsLot]
            }
            Self::CreateAuction { .. } => vec![Warning::CommitsLot],
            Self::Bid { .. } => vec![Warning::CommitsBid],
            Self::ClaimLot { lot, .. } => Vec::from_iter(lot.warning()),
            _ => Vec::new(),
        }
    }
}

impl Wallet {
    pub(crate) fn call_custodian(
        &mut self,
        custodian: Address,
        call: &Call,
        shapes: &[TokenId],
        effect: &mut Effect,
    ) -> Result<()> {
        let tokens = shapes.iter().map(|id| self.token(*id)).collect::<Result<Vec<_>>>()?;
        // A Black Shape can be a lot, but is worth nothing in a pack or a bid.
        let needs_backing =
            !matches!(call, Call::ApproveLot { .. } | Call::CreateAuction { .. } | Call::ClaimLot { .. });
        if let Some(black) = tokens.iter().find(|token| needs_backing && token.shape.is_black) {
            return Err(self.refused(Refusal::TokenIsBlack(black.id)));
        }
        self.mint(call.mints().len() as u64, effect)?;
        effect.warnings.extend(call.warnings(custodian));
        for token in tokens {
            match call.flow() {
                Flow::Still => {}
                Flow::In => {
                    self.shapes.remove(&token.id);
                    effect.results.push(token);
                    effect.units_gone += u64::from(token.shape.backing_units());
                    effect.warnings.extend(self.is_owner_token(token.id).then_some(Warning::EntrustsOwnerToken));
                }
                Flow::Out => self.transfer(token.id, effect)?,
                Flow::Redeemed => self.redeem(token.id, effect)?,
            }
        }
        // One warning of the call stands for all the Shapes that it redeems.
        effect.warnings.retain(|warning| !matches!(warning, Warning::Redeems(_)));
        effect.gas = call.gas(shapes.len());
        Ok(())
    }
}
