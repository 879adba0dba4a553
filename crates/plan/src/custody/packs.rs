//! Filling, merging and emptying packs, in stages if need be.

use super::{Approvals, Call, CustodyError, Funds, PackId, effect::intake_gas};
use crate::{Draft, Plan, Policy, Result, Wallet, Warning, amount::units_of, gas};
use alloy_primitives::Address;
use shapes_protocol::{
    Denomination, TokenId,
    custody::{MIN_PACK_UNITS, check_pack_value, next_claimed},
};

/// A pack, or what is left of one.
#[derive(Clone, Debug)]
pub struct Pack {
    /// The packs contract.
    pub contract: Address,
    /// The pack's id there.
    pub id: PackId,
    /// Whose its Shapes are.
    pub holder: PackHolder,
    /// Its Shapes, in the contract's order.
    pub shapes: Vec<TokenId>,
    /// Their backing.
    pub units: u64,
}

/// Whose a pack's Shapes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackHolder {
    /// The pack is live, and this account owns it.
    Owner(Address),
    /// The pack is unsealed, and this account may claim what is left.
    Claimant(Address),
    /// The pack was emptied, or merged into another.
    Nobody,
}

/// The pack that is filled.
#[derive(Clone, Copy, Debug)]
pub struct PackTarget {
    /// The packs contract.
    pub contract: Address,
    /// `None` for a new pack.
    pub pack: Option<PackId>,
    /// Who gets the pack once it is full, if not the sender.
    pub to: Option<Address>,
}

/// In what form a pack's Shapes leave it, and for whom if not the sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Exit {
    Shapes { to: Option<Address> },
    Ether { to: Option<Address>, may_end_owner_token: bool },
}

impl Pack {
    /// Fails unless the pack is live and the account's.
    pub fn check_owner(&self, account: Address) -> Result<()> {
        if self.holder == PackHolder::Owner(account) { Ok(()) } else { Err(self.unusable(account).into()) }
    }

    /// Fails unless the pack is unsealed, and its claim the account's.
    pub fn check_claimant(&self, account: Address) -> Result<()> {
        if self.holder == PackHolder::Claimant(account) { Ok(()) } else { Err(self.unusable(account).into()) }
    }

    const fn unusable(&self, account: Address) -> CustodyError {
        CustodyError::UnusablePack { contract: self.contract, pack: self.id, holder: self.holder, account }
    }
}

/// What one transaction puts into a pack.
#[derive(Default)]
struct Intake {
    shapes: Vec<TokenId>,
    mints: Vec<Denomination>,
}

/// Parts what goes into a pack, in its order, into intakes that fit the budget.
fn intakes(shapes: &[TokenId], mints: &[Denomination], budget: u64) -> Vec<Intake> {
    let pulled = shapes.iter().map(|id| (Some(*id), None));
    let minted = mints.iter().map(|rung| (None, Some(*rung)));
    let mut intakes: Vec<Intake> = Vec::new();
    for (shape, mint) in pulled.chain(minted) {
        let has_room = |last: &&mut Intake| {
            // With this many Shapes, whatever they are, the first intake is enough for a pack.
            let is_too_small = ((last.shapes.len() + last.mints.len()) as u64) < MIN_PACK_UNITS;
            let mints: Vec<Denomination> = last.mints.iter().copied().chain(mint).collect();
            is_too_small || intake_gas(last.shapes.len() + usize::from(shape.is_some()), &mints) <= budget
        };
        match intakes.last_mut().filter(has_room) {
            Some(last) => {
                last.shapes.extend(shape);
                last.mints.extend(mint);
            }
            None => intakes.push(Intake { shapes: Vec::from_iter(shape), mints: Vec::from_iter(mint) }),
        }
    }
    intakes
}

/// Puts the funds into a pack. What one transaction cannot take is added by later ones.
pub fn fill(
    wallet: &Wallet,
    target: PackTarget,
    funds: &Funds,
    approvals: &Approvals,
    policy: &Policy,
) -> Result<Plan> {
    let PackTarget { contract, pack, to } = target;
    let mut draft = Draft::new(wallet, policy.gas_cap);
    let shapes = [funds.named.clone(), draft.make_exact(funds, contract, policy)?].concat();
    draft.approve(contract, &shapes, approvals)?;
    if pack.is_none() {
        let units = draft.wallet.units_in(&shapes)? + funds.mints.iter().copied().map(units_of).sum::<u64>();
        check_pack_value(units).map_err(wallet.refusing())?;
    }
    let intakes = intakes(&shapes, &funds.mints, draft.budget());
    // Only its owner can add to a pack, so one that is made in stages is given away last.
    let is_delivered_at_once = pack.is_none() && intakes.len() == 1;
    for (stage, Intake { shapes, mints }) in intakes.into_iter().enumerate() {
        let call = match (pack, stage) {
            (None, 0) => Call::CreatePack { mints, to: to.filter(|_| is_delivered_at_once) },
            _ => Call::AddToPack { pack, mints },
        };
        draft.call(contract, call, shapes)?;
    }
    if let Some(to) = to.filter(|_| !is_delivered_at_once) {
        draft.call(contract, Call::TransferPack { pack, to }, Vec::new())?;
    }
    draft.finish()
}

/// Merges the account's packs into another of them, as many in each transaction as fit.
pub fn merge(wallet: &Wallet, target: &Pack, sources: &[Pack], account: Address, gas_cap: u64) -> Result<Plan> {
    target.check_owner(account)?;
    let mut draft = Draft::new(wallet, gas_cap);
    let mut stages: Vec<(Vec<PackId>, usize)> = Vec::new();
    for source in sources {
        source.check_owner(account)?;
        let size = source.shapes.len();
        match stages.last_mut() {
            Some((ids, count)) if gas::MERGE.in_batches(ids.len() + 1, *count + size) <= draft.budget() => {
                ids.push(source.id);
                *count += size;
            }
            _ => stages.push((vec![source.id], size)),
        }
    }
    for (sources, shape_count) in stages {
        draft.call(target.contract, Call::MergePacks { pack: target.id, sources, shape_count }, Vec::new())?;
    }
    draft.finish()
}

/// Transfers the account's packs.
pub fn give(wallet: &Wallet, packs: &[Pack], account: Address, to: Address, gas_cap: u64) -> Result<Plan> {
    let mut draft = Draft::new(wallet, gas_cap);
    for pack in packs {
        pack.check_owner(account)?;
        draft.call(pack.contract, Call::TransferPack { pack: Some(pack.id), to }, Vec::new())?;
    }
    let mut plan = draft.finish()?;
    let holds_owner_token = packs.iter().flat_map(|pack| &pack.shapes).any(|id| wallet.is_owner_token(*id));
    plan.warn(holds_owner_token.then_some(Warning::GivesPackedOwnerToken));
    Ok(plan)
}

/// Empties packs that the account owns or has the claim to.
pub fn unpack(wallet: &Wallet, packs: &[Pack], exit: Exit, account: Address, gas_cap: u64) -> Result<Plan> {
    let mut draft = Draft::new(wallet, gas_cap);
    for pack in packs {
        pack.check_owner(account).or_else(|_| pack.check_claimant(account))?;
        let owner_token = wallet.owner_token.filter(|id| pack.shapes.contains(id));
        if let (Exit::Ether { may_end_owner_token: false, .. }, Some(id)) = (exit, owner_token) {
            return Err(CustodyError::HoldsOwnerToken { pack: pack.id, id }.into());
        }
        draft.empty_pack(pack, exit)?;
    }
    draft.finish()
}

/// Destroys the account's packs, and leaves it a claim to the Shapes of each.
pub fn unseal(wallet: &Wallet, packs: &[Pack], account: Address, gas_cap: u64) -> Result<Plan> {
    let mut draft = Draft::new(wallet, gas_cap);
    for pack in packs {
        pack.check_owner(account)?;
        draft.call(pack.contract, Call::Unseal { pack: pack.id, shape_count: pack.shapes.len() }, Vec::new())?;
    }
    draft.finish()
}

impl Exit {
    /// Who gets the Shapes or the ETH, if not the sender.
    pub const fn recipient(self) -> Option<Address> {
        match self {
            Self::Shapes { to } | Self::Ether { to, .. } => to,
        }
    }

    const fn cost(self) -> gas::Cost {
        match self {
            Self::Shapes { .. } => gas::RELEASE,
            Self::Ether { .. } => gas::REDEEM_FROM_PACK,
        }
    }
}

impl Draft<'_> {
    fn empty_pack(&mut self, Pack { contract, id, holder, shapes, .. }: &Pack, exit: Exit) -> Result<()> {
        let pack = *id;
        let is_sealed = matches!(holder, PackHolder::Owner(_));
        if is_sealed && exit.cost().of(shapes.len()) <= self.budget() {
            let call = match exit {
                Exit::Shapes { to } => Call::OpenPack { pack, to },
                Exit::Ether { to, .. } => Call::RedeemPack { pack, to },
            };
            return self.call(*contract, call, shapes.clone());
        }
        if let Exit::Shapes { to: Some(_) } = exit {
            return Err(CustodyError::ClaimForAnother { pack, is_sealed }.into());
        }
        if is_sealed {
            self.call(*contract, Call::Unseal { pack, shape_count: shapes.len() }, Vec::new())?;
        }
        self.claim(*contract, pack, shapes, exit)
    }

    /// Takes all that is left of an unsealed pack, in as few transactions as fit.
    pub(super) fn claim(&mut self, contract: Address, pack: PackId, mut left: &[TokenId], exit: Exit) -> Result<()> {
        let most = exit.cost().most_within(self.budget());
        while !left.is_empty() {
            let claimed: Vec<TokenId> = next_claimed(left.iter().copied(), most).collect();
            left = &left[..left.len() - claimed.len()];
            let call = match exit {
                Exit::Shapes { .. } => Call::Claim { pack },
                Exit::Ether { to, .. } => Call::ClaimEth { pack, to },
            };
            self.call(contract, call, claimed)?;
        }
        Ok(())
    }
}
