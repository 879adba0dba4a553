//! Operations on packs and auctions.

mod auctions;
mod batches;
mod packs;
mod state;

pub(super) use state::Custody;

use super::{draw, random_account, tokens::Tokens};
use crate::{AUCTION_HOUSE, Action, Batch, Operation, OperationKind as Kind, PACKS, SMART_WALLET, Target};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use fastrand::Rng;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Denomination,
    abi::{IShapePacks, IShapes},
};

/// The seconds from one block to the next, unless an auction calls for a longer wait.
const BLOCK_TIME: u64 = 12;
/// Who uses packs and auctions.
const ACTORS: [Address; 6] = [
    ACCOUNTS[0].address,
    ACCOUNTS[1].address,
    ACCOUNTS[2].address,
    ACCOUNTS[3].address,
    ACCOUNTS[4].address,
    SMART_WALLET,
];

/// What one action is drawn from.
pub(super) struct Draw<'a> {
    pub(super) custody: &'a Custody,
    pub(super) tokens: &'a Tokens,
    pub(super) rng: &'a mut Rng,
}

impl Draw<'_> {
    /// An approval that the other actions rely on, while one is missing.
    pub(super) fn missing_approval(&mut self) -> Option<Action> {
        let shapes = self.custody.shapes;
        let needed = [(shapes, PACKS), (shapes, AUCTION_HOUSE), (PACKS, AUCTION_HOUSE)];
        let mut all = ACTORS.into_iter().flat_map(|owner| needed.map(|(token, operator)| (token, owner, operator)));
        let (token, owner, operator) = all.find(|approval| !self.custody.operators.contains(approval))?;
        Some(self.call(owner, token, IShapes::setApprovalForAllCall { operator, approved: true }))
    }

    /// `None` if nobody can do it now, or if the kind is not about packs or auctions.
    pub(super) fn action(&mut self, kind: Kind) -> Option<Action> {
        match kind {
            Kind::CreatePack => Some(self.create_pack()),
            Kind::AddToPack => self.add_to_pack(),
            Kind::MergePacks => self.merge_packs(),
            Kind::Unseal => self.unseal(),
            Kind::Claim => self.claim(),
            Kind::ClaimEth => self.claim_eth(),
            Kind::OpenPack => self.open_pack(),
            Kind::RedeemPack => self.redeem_pack(),
            Kind::TransferPack => self.transfer_pack(),
            Kind::ApprovePack => self.approve_pack(),
            Kind::CreateAuction => self.create_auction(),
            Kind::Bid => self.bid(),
            Kind::Settle => self.settle(),
            Kind::CancelAuction => self.cancel_auction(),
            Kind::ClaimLot => self.claim_lot(),
            Kind::Withdraw => self.withdraw(),
            Kind::ClaimProceeds => self.claim_proceeds(),
            Kind::Strand => self.strand(),
            Kind::Batch => self.batch(),
            _ => None,
        }
    }

    /// Sends a Shape to a contract that does not expect it, directly or out of a pack, or a pack to the house.
    fn strand(&mut self) -> Option<Action> {
        match self.rng.u8(..6) {
            0 => {
                let (id, owner) = self.owned_pack()?;
                let open = self.call(owner, PACKS, IShapePacks::openToCall { packId: id, to: AUCTION_HOUSE });
                Some(Action { strands: self.custody.packs[&id].contents.clone(), ..open })
            }
            1 => {
                let (id, from) = self.owned_pack()?;
                Some(self.call(from, PACKS, IShapePacks::transferFromCall { from, to: AUCTION_HOUSE, tokenId: id }))
            }
            _ => {
                let from = self.actor();
                let to = draw(&[PACKS, AUCTION_HOUSE], self.rng);
                let (id, _) = self.shapes_of(from, 1).pop()?;
                let transfer =
                    self.call(from, self.custody.shapes, IShapes::transferFromCall { from, to, tokenId: id });
                Some(Action { strands: vec![id], ..transfer })
            }
        }
    }

    fn actor(&mut self) -> Address {
        draw(&ACTORS, self.rng)
    }

    fn next_block_time(&self) -> u64 {
        self.custody.now + BLOCK_TIME
    }

    /// Up to `most` of a holder's smaller Shapes, each with its units.
    fn shapes_of(&mut self, holder: Address, most: usize) -> Vec<(U256, u64)> {
        let mut shapes = Vec::new();
        for denomination in &Denomination::ALL[..4] {
            let ids = self.tokens.holdings.pick(holder, denomination.index(), most, self.rng);
            shapes.extend(ids.into_iter().map(|id| (id.0, u64::from(denomination.units()))));
        }
        self.rng.shuffle(&mut shapes);
        shapes.truncate(most);
        shapes
    }

    fn call(&mut self, caller: Address, to: Address, call: impl SolCall) -> Action {
        self.pay(caller, to, U256::ZERO, call)
    }

    fn pay(&mut self, caller: Address, to: Address, value: U256, call: impl SolCall) -> Action {
        if caller == SMART_WALLET {
            return self.run(Batch::default().pay(to, value, &call.abi_encode()));
        }
        let to = if to == self.custody.shapes { Target::Shapes } else { Target::Other(to) };
        self.in_next_block(Operation { to, value, ..Operation::new(caller, call) })
    }

    fn run(&mut self, batch: Batch) -> Action {
        let operation = batch.sent_by(random_account(self.rng));
        self.in_next_block(operation)
    }

    fn in_next_block(&self, operation: Operation) -> Action {
        Action { time: Some(self.next_block_time()), ..operation.into() }
    }
}
