//! Goals whose every result is Complete.
//!
//! Only Shapes with an origin for each unit compose into a Complete one, and a Complete one decomposes and splits into
//! nothing else. No Shape of the smallest rung is Complete, so there a target means a Direct one, which has its origin.

use crate::{
    Draft, Permissions, Plan, PlanError, Policy, Result, Step, Wallet,
    amount::MOST_SHAPES,
    checks,
    pool::{Pool, Profile, covers, less, profile, shortfall},
    wallet::has_all_origins,
};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Token};

/// Ends with a Complete Shape for each target, made from the wallet's Direct singles and Complete Shapes.
pub fn reshape_complete(wallet: &Wallet, targets: &[Denomination], policy: &Policy) -> Result<Plan> {
    let mut targets = targets.to_vec();
    targets.sort_unstable();
    let plan = policy.find_plan(|permissions| {
        let mut attempt = Attempt::new(wallet, &targets, policy, permissions);
        if attempt.missing_singles() > 0 {
            return Ok(None);
        }
        let mut draft = Draft::new(wallet, policy.gas_cap);
        draft.make_change(&mut attempt.pool, &profile_of(&attempt.targets))?;
        for &target in &attempt.targets {
            draft.gather(&mut attempt.pool, target)?;
        }
        draft.finish().map(Some)
    })?;
    let Some(plan) = plan else {
        let missing = Attempt::new(wallet, &targets, policy, policy.permissions).missing_singles();
        return Err(PlanError::TooFewSingles { missing, ladder: wallet.ladder });
    };
    checks::reaches_complete(&plan, &targets)?;
    Ok(plan)
}

/// What [`reshape_complete`] has and needs under one set of permissions.
struct Attempt {
    pool: Pool,
    /// Smallest first.
    targets: Vec<Denomination>,
    may_break: bool,
}

impl Attempt {
    fn new(wallet: &Wallet, targets: &[Denomination], policy: &Policy, permissions: Permissions) -> Self {
        let usable = policy.usable_shapes(wallet, permissions);
        let pool = Pool::new(usable.free.iter().chain(&usable.complete).filter(|token| has_all_origins(&token.shape)));
        let mut targets = targets.to_vec();
        // Untouched, the owner token can still be one of the Shapes asked for.
        if !permissions.use_owner_token
            && let Some(owner_token) = policy.countable_owner_token(wallet).filter(has_all_origins)
            && let Ok(place) = targets.binary_search(&owner_token.denomination)
        {
            targets.remove(place);
        }
        Self { pool, targets, may_break: permissions.break_complete }
    }

    /// A minted single counts at every rung, so the largest shortfall is how many it takes.
    fn missing_singles(&self) -> u64 {
        let wanted = profile_of(&self.targets);
        if self.may_break {
            units_in(&wanted).saturating_sub(self.pool.units())
        } else {
            shortfall(&self.pool.profile(), &wanted)
        }
    }
}

/// Mints the smallest Shapes and composes them into a Complete Shape for each target. With `to`, the transfers come
/// last, in the order of the targets.
///
/// `wallet` holds only what an interrupted run of the same job has made so far, and only the rest is minted.
pub fn mint_complete(wallet: &Wallet, targets: &[Denomination], to: Option<Address>, gas_cap: u64) -> Result<Plan> {
    let pieces: Vec<Token> = wallet.tokens().collect();
    let mut pool = Pool::new(pieces.iter());
    let wanted = profile_of(targets);
    let misfit =
        PlanError::PiecesDoNotFit { piece_units: pool.units(), wanted_units: units_in(&wanted), ladder: wallet.ladder };
    let Some(mints) = units_in(&wanted).checked_sub(pool.units()) else { return Err(misfit) };
    let from_pieces = less(&wanted, &profile([(Denomination::MIN, mints)]));
    if !covers(&pool.profile(), &from_pieces) || !wallet.shapes.values().all(has_all_origins) {
        return Err(misfit);
    }
    let count = usize::try_from(mints).ok().filter(|count| *count <= MOST_SHAPES);
    let count = count.ok_or(PlanError::TooManyMints { mints })?;

    let mut draft = Draft::new(wallet, gas_cap);
    draft.mint(&vec![Denomination::MIN; count], None)?;
    let minted: Vec<Token> = draft.wallet.tokens().filter(|token| token.id >= wallet.next_id).collect();
    pool.add_reserve(Pool::new(minted.iter()));

    // The smallest go first, so that a finished one is not composed into a larger one.
    let mut ascending: Vec<usize> = (0..targets.len()).collect();
    ascending.sort_by_key(|place| targets[*place]);
    let mut finished = vec![None; targets.len()];
    for place in ascending {
        finished[place] = draft.gather(&mut pool, targets[place])?;
    }
    checks::holds_complete(&draft.wallet, targets, &finished)?;
    if let Some(to) = to {
        draft.extend(finished.into_iter().flatten().map(|id| Step::Transfer { id, to }))?;
    }
    draft.finish()
}

fn profile_of(targets: &[Denomination]) -> Profile {
    profile(targets.iter().map(|target| (*target, 1)))
}

fn units_in(profile: &Profile) -> u64 {
    profile[usize::from(Denomination::MAX.index())]
}
