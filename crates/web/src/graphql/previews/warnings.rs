//! The planner's warnings, and those about cases that the wallet handles by itself and a client must be told of.

use super::state::State;
use alloy_primitives::Address;
use shapes_plan::{gas, words::count};

#[derive(Clone)]
pub(super) struct Warning {
    pub(super) code: &'static str,
    pub(super) message: String,
}

impl From<shapes_plan::Warning> for Warning {
    fn from(warning: shapes_plan::Warning) -> Self {
        Self { code: warning.code(), message: warning.to_string() }
    }
}

impl Warning {
    /// What keeps a transaction of this sender, which needs so much gas, from doing what its preview says.
    pub(super) fn obstacles(state: &State<'_>, sender: Address, needed: u64) -> Vec<Self> {
        let in_custody = state.is_custodian(sender).then(|| Self::in_custody(sender));
        let index_stopped = state.has_stopped.then(|| Self::index_stopped(state.collection.block));
        let over_gas_cap = (needed > gas::budget(gas::CAP)).then(|| Self::over_gas_cap(needed));
        [index_stopped, in_custody, over_gas_cap].into_iter().flatten().collect()
    }

    fn index_stopped(block: u64) -> Self {
        let message =
            format!("This index stopped at block {block}. The Shapes may have changed since, so do not send this.");
        Self { code: "IndexStopped", message }
    }

    fn in_custody(custodian: Address) -> Self {
        let message = format!(
            "Nobody can send this now: the holder, {custodian}, is a packs contract or an auction house, which a Shape \
             must leave first."
        );
        Self { code: "InCustody", message }
    }

    fn over_gas_cap(needed: u64) -> Self {
        let (needed, cap) = (count(needed), count(gas::CAP));
        let message =
            format!("It needs about {needed} gas, and so may not fit the {cap} that Ethereum allows a transaction.");
        Self { code: "OverGasCap", message }
    }

    pub(super) fn needs_another_round() -> Self {
        let message = "Some steps name Shapes whose ids are certain only once a split is mined. If anyone mints or splits \
                       first, they fail or send the wrong Shapes.";
        Self { code: "NeedsAnotherRound", message: message.into() }
    }
}
