//! What a plan must leave alone.

use crate::{Plan, PlanError, Result, Wallet, checks, gas, wallet::is_complete};
use shapes_protocol::{Shape, Token, TokenId};
use std::collections::BTreeSet;

/// The holder's limits on a plan.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Shapes that are never touched, and never counted.
    pub keep: BTreeSet<TokenId>,
    /// What a plan may do when nothing else will do.
    pub permissions: Permissions,
    /// The most gas for one transaction.
    pub gas_cap: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self { keep: BTreeSet::new(), permissions: Permissions::NONE, gas_cap: gas::CAP }
    }
}

/// What a plan may do to the Shapes that are otherwise guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    /// Whether the owner token may be used.
    pub use_owner_token: bool,
    /// Whether a Complete Shape may be broken.
    pub break_complete: bool,
}

impl Permissions {
    pub(crate) const NONE: Self = Self { use_owner_token: false, break_complete: false };
    pub(crate) const ALL: Self = Self { use_owner_token: true, break_complete: true };

    /// Every set of permissions, the least harmful first.
    const IN_ORDER: [Self; 4] = [
        Self::NONE,
        Self { use_owner_token: false, break_complete: true },
        Self { use_owner_token: true, break_complete: false },
        Self::ALL,
    ];

    fn include(self, other: Self) -> bool {
        (self.use_owner_token || !other.use_owner_token) && (self.break_complete || !other.break_complete)
    }
}

/// The Shapes that one attempt at a plan may use, the most expendable first.
pub(crate) struct UsableShapes {
    /// Shapes for any use.
    pub(crate) free: Vec<Token>,
    /// Complete Shapes that may be given away, or composed into a larger Complete Shape.
    pub(crate) complete: Vec<Token>,
}

impl Policy {
    /// The permissions of each attempt that the policy allows, in the order in which to make them.
    pub(crate) fn attempts(&self) -> impl Iterator<Item = Permissions> {
        Permissions::IN_ORDER.into_iter().filter(|attempt| self.permissions.include(*attempt))
    }

    pub(crate) fn usable_shapes(&self, wallet: &Wallet, permissions: Permissions) -> UsableShapes {
        let mut usable: Vec<Token> = wallet
            .tokens()
            .filter(|token| !token.shape.is_black && !self.keep.contains(&token.id))
            .filter(|token| permissions.use_owner_token || !wallet.is_owner_token(token.id))
            .collect();
        usable.sort_by_cached_key(|token| {
            (wallet.is_owner_token(token.id), is_complete(&token.shape), wallet.stack(token.id).len())
        });
        let (free, complete) =
            usable.into_iter().partition(|token| permissions.break_complete || !is_complete(&token.shape));
        UsableShapes { free, complete }
    }

    /// The owner token, if it may stand for a target.
    pub(crate) fn countable_owner_token(&self, wallet: &Wallet) -> Option<Shape> {
        let id = wallet.owner_token.filter(|id| !self.keep.contains(id))?;
        wallet.shapes.get(&id).copied().filter(|shape| !shape.is_black)
    }

    /// The plan of the first attempt that finds one. Failing that, the error names the permission that would help, or
    /// else how little the wallet holds.
    pub(crate) fn first_plan(
        &self,
        wallet: &Wallet,
        wanted_units: u64,
        attempt: impl Fn(Permissions) -> Result<Option<Plan>>,
    ) -> Result<Plan> {
        if let Some(plan) = self.find_plan(attempt)? {
            return Ok(plan);
        }
        let usable = self.usable_shapes(wallet, Permissions::ALL).free;
        let usable_units = usable.iter().map(|token| u64::from(token.shape.backing_units())).sum();
        Err(PlanError::TooLittle { wanted_units, usable_units, kept_shapes: self.keep.len(), ladder: wallet.ladder })
    }

    /// The plan of the first attempt that finds one, an error if it takes another permission, or `None` if none helps.
    pub(crate) fn find_plan(&self, attempt: impl Fn(Permissions) -> Result<Option<Plan>>) -> Result<Option<Plan>> {
        for permissions in self.attempts() {
            if let Some(plan) = attempt(permissions)? {
                checks::respects(&plan, self, permissions)?;
                return Ok(Some(plan));
            }
        }
        for permissions in Permissions::IN_ORDER {
            if !self.permissions.include(permissions) && attempt(permissions)?.is_some() {
                return Err(PlanError::NeedsPermission(permissions));
            }
        }
        Ok(None)
    }
}
