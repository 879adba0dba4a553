//! What a plan must leave alone.

use super::{Plan, Step, Wallet, Warning, gas, number, require, wallet::is_complete};
use crate::{Error, Result, amount::ether, error::refused};
use shapes_protocol::Token;
use std::collections::BTreeSet;

/// The holder's limits on a plan.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Never touched, and never counted.
    pub keep: BTreeSet<u64>,
    /// Whether the owner token may be used when nothing else will do.
    pub may_use_owner_token: bool,
    /// Whether a Complete Shape may be broken when nothing else will do.
    pub may_break_complete: bool,
    /// The most gas for one transaction.
    pub gas_cap: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self { keep: BTreeSet::new(), may_use_owner_token: false, may_break_complete: false, gas_cap: gas::CAP }
    }
}

/// What one attempt at a plan may do.
#[derive(Clone, Copy)]
pub(super) struct Leave {
    pub(super) owner_token: bool,
    pub(super) complete: bool,
}

/// A wallet's Shapes as one attempt sees them, the most expendable first.
pub(super) struct Stock {
    /// For any use.
    pub(super) free: Vec<Token>,
    /// Complete Shapes that may be given away, or composed into a larger Complete Shape.
    pub(super) whole: Vec<Token>,
}

/// In the order of preference.
const LEAVES: [Leave; 4] = [
    Leave { owner_token: false, complete: false },
    Leave { owner_token: false, complete: true },
    Leave { owner_token: true, complete: false },
    Leave { owner_token: true, complete: true },
];

impl Policy {
    fn grants(&self, leave: Leave) -> bool {
        (self.may_use_owner_token || !leave.owner_token) && (self.may_break_complete || !leave.complete)
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = Leave> {
        LEAVES.into_iter().filter(|leave| self.grants(*leave))
    }

    pub(super) fn stock(&self, wallet: &Wallet, leave: Leave) -> Stock {
        let is_owner_token = |id: u64| wallet.owner_token == Some(id);
        let mut usable: Vec<Token> = (wallet.shapes.iter())
            .filter(|(id, shape)| {
                !shape.is_black && !self.keep.contains(id) && (leave.owner_token || !is_owner_token(**id))
            })
            .map(|(id, shape)| Token::new(*id, *shape))
            .collect();
        usable.sort_by_cached_key(|token| {
            (is_owner_token(number(token)), is_complete(&token.shape), wallet.stack(number(token)).len())
        });
        let (free, whole) = usable.into_iter().partition(|token| leave.complete || !is_complete(&token.shape));
        Stock { free, whole }
    }

    /// The plan of the first attempt that finds one. Failing that, an error that names the flag that would help.
    pub(super) fn first_plan(
        &self,
        wallet: &Wallet,
        wanted_units: u64,
        attempt: impl Fn(Leave) -> Result<Option<Plan>>,
    ) -> Result<Plan> {
        for leave in self.leaves() {
            if let Some(plan) = attempt(leave)? {
                return self.require_kept(&plan, leave).map(|()| plan);
            }
        }
        for leave in LEAVES.into_iter().filter(|leave| !self.grants(*leave)) {
            if attempt(leave)?.is_some() {
                return Err(needs(leave));
            }
        }
        let usable: u64 =
            self.stock(wallet, LEAVES[3]).free.iter().map(|token| u64::from(token.shape.backing_units())).sum();
        let [wanted, usable] = [wanted_units, usable].map(|units| ether(wallet.ladder.units_to_wei(units)));
        let apart = if self.keep.is_empty() { "" } else { " apart from --keep" };
        Err(refused!(
            "that takes {wanted} ETH, and this wallet holds {usable} ETH in Shapes{apart}; mint more, or ask for less"
        ))
    }

    pub(super) fn require_kept(&self, plan: &Plan, leave: Leave) -> Result<()> {
        let guarded_owner = plan.before.owner_token.filter(|_| !leave.owner_token);
        let mut touched = plan.effects().map(|effect| &effect.step).flat_map(Step::ids);
        require(!touched.any(|id| self.keep.contains(&id) || guarded_owner == Some(id)), "it touches a Shape to keep")?;
        let was_complete = |id| plan.before.shapes.get(id).is_some_and(is_complete);
        let mut warnings = plan.effects().flat_map(|effect| &effect.warnings);
        let breaks = warnings.any(|warning| matches!(warning, Warning::BreaksComplete(id) if was_complete(id)));
        require(leave.complete || !breaks, "it breaks a Complete Shape")
    }
}

fn needs(leave: Leave) -> Error {
    match (leave.owner_token, leave.complete) {
        (true, true) => refused!(
            "that takes the owner token and breaking a Complete Shape; allow it with --use-owner-token and --break-complete"
        ),
        (true, false) => refused!("that takes the owner token; allow it with --use-owner-token, or mint more"),
        (false, _) => refused!("that takes breaking a Complete Shape; allow it with --break-complete, or mint more"),
    }
}
