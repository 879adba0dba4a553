//! From calldata to the function that answers it.

use super::{Frame, admin::Pointer, state::*};
use crate::{
    Denomination, Formation,
    abi::IShapes::{self as I, IShapesCalls as Calls},
    child_seed,
    contracts::{
        codec::{self, answer, answer_text, done},
        erc721::{self, HOLDER, OPERATOR},
        failure::{Abort, Result},
    },
};
use alloc::vec::Vec;
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;

const PAYABLE: [[u8; 4]; 4] =
    [I::mintCall::SELECTOR, I::mintToCall::SELECTOR, I::mintBatchCall::SELECTOR, I::mintBatchToCall::SELECTOR];

/// The ids of the contract's own interfaces.
const INTERFACE_IDS: [u32; 6] = [
    0x0ce8_a022,
    0xd07d_718a,
    0xec6e_0ab9,
    0x32b5_6359,
    0xa43a_fc62, // the whole interface as published, inherited functions included
    0xa1c8_92cd, // the whole interface as Solidity computes its id
];

impl Frame<'_> {
    pub(super) fn dispatch(&mut self, data: &[u8]) -> Result<Vec<u8>> {
        let (selector, arguments) =
            codec::function_of::<Calls>(data).ok_or_else(|| Abort::with(I::DirectDepositRejected))?;
        if !PAYABLE.contains(&selector) {
            codec::refuse_value(self.host)?;
        }
        let caller = self.message.caller;
        let ladder = self.ladder;
        match codec::decode_call(selector, arguments)? {
            // Operations, under the lock.
            Calls::mint(c) => answer(&c, self.locked(|f| f.mint(c.amountWei, U256::ONE, caller))?),
            Calls::mintTo(c) => answer(&c, self.locked(|f| f.mint(c.amountWei, U256::ONE, c.to))?),
            Calls::mintBatch(c) => answer(&c, self.locked(|f| f.mint(c.amountWei, c.quantity, caller))?),
            Calls::mintBatchTo(c) => answer(&c, self.locked(|f| f.mint(c.amountWei, c.quantity, c.to))?),
            Calls::compose(c) => answer(&c, self.locked(|f| f.compose(c.survivorId, &c.burnIds))?),
            Calls::composeMany(c) => {
                answer(&c, self.locked(|f| f.batch(&c.calls, |f, call| f.compose(call.survivorId, &call.burnIds)))?)
            }
            Calls::decompose(c) => answer(&c, self.locked(|f| f.decompose(c.survivorId, caller))?),
            Calls::decomposeTo(c) => answer(&c, self.locked(|f| f.decompose(c.survivorId, c.recipient))?),
            Calls::decomposeMany(c) => {
                answer(&c, self.locked(|f| f.batch(&c.survivorIds, |f, id| f.decompose(*id, caller)))?)
            }
            Calls::decomposeManyTo(c) => {
                answer(&c, self.locked(|f| f.batch(&c.survivorIds, |f, id| f.decompose(*id, c.recipient)))?)
            }
            Calls::split(c) => answer(&c, self.locked(|f| f.split(c.tokenId, &c.outDenoms, caller))?),
            Calls::splitTo(c) => answer(&c, self.locked(|f| f.split(c.tokenId, &c.outDenoms, c.recipient))?),
            Calls::redeem(c) => done(self.locked(|f| f.redeem(&[c.tokenId], caller))),
            Calls::redeemTo(c) => done(self.locked(|f| f.redeem(&[c.tokenId], c.recipient))),
            Calls::redeemBatch(c) => answer(&c, self.locked(|f| f.redeem(&c.tokenIds, caller))?),
            Calls::redeemBatchTo(c) => answer(&c, self.locked(|f| f.redeem(&c.tokenIds, c.recipient))?),
            Calls::burn(c) => done(self.locked(|f| f.burn(c.tokenId.into()))),
            Calls::burnBacking(c) => done(self.locked(|f| f.burn_backing(c.tokenId.into()))),
            Calls::withdrawFees(c) => done(self.locked(|f| f.withdraw_fees(c.recipient))),

            // ERC-721.
            Calls::transferFrom(c) => done(self.transfer(c.from, c.to, c.tokenId.into())),
            Calls::safeTransferFrom_0(c) => done(self.safe_transfer(c.from, c.to, c.tokenId.into(), Bytes::new())),
            Calls::safeTransferFrom_1(c) => done(self.safe_transfer(c.from, c.to, c.tokenId.into(), c.data)),
            Calls::approve(c) => done(self.approve(c.to, c.tokenId.into())),
            Calls::setApprovalForAll(c) => done(self.set_operator(c.operator, c.approved)),
            Calls::ownerOf(c) => answer(&c, self.holder(c.tokenId.into())?),
            Calls::balanceOf(c) => answer(&c, self.balance(c.owner)?),
            Calls::getApproved(c) => answer(&c, self.approved(c.tokenId.into())?),
            Calls::isApprovedForAll(c) => answer(&c, OPERATOR.entry(c.owner).entry(c.operator).get(self.host)?),
            Calls::name(_) => answer_text("Shapes"),
            Calls::symbol(_) => answer_text("SHAPE"),
            Calls::royaltyInfo(c) => answer(&c, (Address::ZERO, U256::ZERO)),
            Calls::supportsInterface(c) => answer(&c, erc721::supports(c.interfaceId, &INTERFACE_IDS)),

            // Administration.
            Calls::transferAdmin(c) => done(self.as_admin(|f| f.transfer_admin(c.newAdmin))),
            Calls::renounceAdmin(_) => done(self.as_admin(|f| f.replace_admin(Address::ZERO))),
            Calls::setFeeRecipient(c) => done(self.as_admin(|f| f.set_fee_recipient(c.newRecipient))),
            Calls::setMintFee(c) => done(self.as_admin(|f| f.set_mint_fee(c.newFee))),
            Calls::setRenderer(c) => done(self.as_admin(|f| f.set_renderer(c.newRenderer))),
            Calls::setCollection(c) => done(self.as_admin(|f| f.set_collection(c.newCollection))),
            Calls::lockPresentation(_) => done(self.as_admin(Self::lock_presentation)),
            Calls::refreshMetadata(_) => done(self.as_admin(Self::refresh_metadata)),
            Calls::setPointer(c) => done(self.as_admin(|f| f.set_pointer(c.pointer, c.target))),
            Calls::lockPointer(c) => done(self.as_admin(|f| f.lock_pointer(c.pointer))),
            Calls::attestArtist(c) => done(self.attest(c.releaseHash, c.signature)),

            // One token.
            Calls::exists(c) => answer(&c, !HOLDER.entry(c.tokenId).get(self.host)?.is_zero()),
            Calls::shapeState(c) => {
                let shape = self.live(c.tokenId)?;
                answer(&c, self.shape_state(&shape))
            }
            Calls::backingOf(c) => answer(&c, ladder.units_to_wei(self.live(c.tokenId)?.backing_units().into())),
            Calls::valueOf(c) => answer(&c, ladder.units_to_wei(self.live(c.tokenId)?.backing_units().into())),
            Calls::denomIndexOf(c) => answer(&c, self.live(c.tokenId)?.denomination.index()),
            Calls::seedOf(c) => answer(&c, self.live(c.tokenId)?.seed),
            Calls::originCountOf(c) => answer(&c, U256::from(self.live(c.tokenId)?.origin_count)),
            Calls::inkGeneOf(c) => answer(&c, self.live(c.tokenId)?.gene.index()),
            Calls::formationOf(c) => answer(&c, self.live(c.tokenId)?.formation().index()),
            Calls::isComplete(c) => answer(&c, self.live(c.tokenId)?.formation() == Formation::Complete),
            Calls::isBlackShape(c) => answer(&c, self.live(c.tokenId)?.is_black),
            Calls::modulesOf(c) => answer(&c, self.live(c.tokenId)?.stored_bytes()),
            Calls::effectiveModulesOf(c) => answer(&c, self.live(c.tokenId)?.effective_modules().to_bytes()),
            Calls::composeDepth(c) => answer(&c, U256::from(self.stack_depth(c.survivorId.into())?)),
            Calls::composeRecordAt(c) => answer(&c, self.record_view(c.survivorId, c.depth)?),
            Calls::splitOriginOf(c) => answer(&c, self.split_origin_view(c.childId)?),
            Calls::previewCompose(c) => answer(&c, self.preview_compose(c.survivorId, &c.burnIds)?),
            Calls::previewSplit(c) => answer(&c, self.preview_split(c.tokenId, &c.outDenoms)?),
            Calls::svg(c) => answer_text(self.svg(c.tokenId)?),
            Calls::unicodeCard(c) => answer_text(self.unicode_card(c.tokenId)?),
            Calls::geometryOf(c) => answer(&c, self.geometry(c.tokenId)?),
            Calls::moduleAt(c) => answer(&c, self.module_at(c.tokenId, c.index)?),
            Calls::metadataJSON(c) => answer_text(self.metadata_json(c.tokenId)?),
            Calls::tokenURI(c) => answer_text(self.token_uri(c.tokenId)?),
            Calls::positionOf(c) => answer(&c, self.position_of(c.tokenId)?),

            // The whole collection.
            Calls::totalMinted(c) => answer(&c, TOTAL_MINTED.get(self.host)?),
            Calls::totalSupply(c) => answer(&c, TOTAL_SUPPLY.get(self.host)?),
            Calls::blackShapeCount(c) => answer(&c, BLACK_COUNT.get(self.host)?),
            Calls::redeemableBacking(c) => answer(&c, REDEEMABLE_BACKING.get(self.host)?),
            Calls::burnedBacking(c) => answer(&c, BURNED_BACKING.get(self.host)?),
            Calls::pendingFees(c) => answer(&c, PENDING_FEES.get(self.host)?),
            Calls::feesOwedTo(c) => answer(&c, FEES_OWED.entry(c.recipient).get(self.host)?),
            Calls::ownerToken(c) => answer(&c, self.owner_token()?.ok_or_else(|| Abort::with(I::NoOwnerToken))?.0),
            Calls::owner(c) => match self.owner_token()? {
                Some(id) => answer(&c, HOLDER.entry(id.0).get(self.host)?),
                None => answer(&c, Address::ZERO),
            },
            Calls::admin(c) => answer(&c, ADMIN.get(self.host)?),
            Calls::mintFee(c) => answer(&c, MINT_FEE.get(self.host)?),
            Calls::feeRecipient(c) => answer(&c, FEE_RECIPIENT.get(self.host)?),
            Calls::mintStart(c) => answer(&c, MINT_START.get(self.host)?),
            Calls::renderer(c) => answer(&c, RENDERER.get(self.host)?),
            Calls::collection(c) => answer(&c, COLLECTION.get(self.host)?),
            Calls::presentationLocked(c) => answer(&c, PRESENTATION_LOCKED.get(self.host)?),
            Calls::contractURI(_) => answer_text(self.contract_uri()?),
            Calls::positions(c) => answer(&c, self.pointer(Pointer::Positions)?),
            Calls::market(c) => answer(&c, self.pointer(Pointer::Market)?),
            Calls::artist(c) => answer(&c, ARTIST.get(self.host)?),
            Calls::artistReleaseHash(c) => answer(&c, RELEASE_HASH.get(self.host)?),
            Calls::artistSignature(c) => answer(&c, ARTIST_SIGNATURE.read(self.host)?),
            Calls::artistAttestationDigest(c) => answer(&c, self.attestation_digest(c.releaseHash)?),

            // Pure.
            Calls::unit(c) => answer(&c, ladder.unit()),
            Calls::denominationCount(c) => answer(&c, Denomination::MAX.index() + 1),
            Calls::denominationAt(c) => answer(&c, ladder.wei(Denomination::from_index(c.index)?)),
            Calls::isSupportedDenomination(c) => answer(&c, ladder.denomination(c.amountWei).is_some()),
            Calls::childSeed(c) => answer(&c, child_seed(c.parentSeed, c.childIndex)),
        }
    }
}
