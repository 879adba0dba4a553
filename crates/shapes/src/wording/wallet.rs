//! Advice for the planner's and the wallet's errors.

use shapes_plan::PlanError;
use shapes_wallet::{Error, IndexFailure};

pub(super) fn plan_error(error: &PlanError) -> String {
    let advice = match error {
        PlanError::NotHeld(_) => "see `shapes list`",
        PlanError::NoComposeRecord(_) => "split it instead",
        PlanError::TreeToRecipient => "leave out --to, and transfer them after",
        PlanError::StepOverGasCap { .. } => "raise --gas-cap if the chain allows",
        PlanError::NeedsPermission(needed) => match (needed.use_owner_token, needed.break_complete) {
            (true, true) => "allow it with --use-owner-token and --break-complete",
            (true, false) => "allow it with --use-owner-token, or mint more",
            (false, _) => "allow it with --break-complete, or mint more",
        },
        PlanError::TooLittle { kept_shapes: 0, .. } => "mint more, or ask for less",
        PlanError::TooLittle { .. } => return format!("{error} apart from --keep; mint more, or ask for less"),
        PlanError::TooManyMints { .. } => "ask for less at a time",
        PlanError::TooFewSingles { .. } => "mint them first",
        PlanError::Rule { .. }
        | PlanError::ComposeOffLadder { .. }
        | PlanError::PiecesDoNotFit { .. }
        | PlanError::FailedCheck(_) => return error.to_string(),
    };
    format!("{error}; {advice}")
}

pub(super) fn wallet_error(error: &Error) -> String {
    let advice = match error {
        Error::UnknownDeployment { .. } => "give its --address",
        Error::NoContract { .. } => "check --address and --rpc-url",
        Error::Node(_) => "check --rpc-url, or start a local node with `shapes dev`",
        Error::NoAnswer { .. } => "try again",
        Error::Undecodable { .. } | Error::Impossible(_) => "try another --rpc-url",
        Error::IncompleteLogs { .. } => "give an --index-url, or another --rpc-url",
        Error::HeldByAnother { .. } => "see `shapes list`",
        Error::EarlierPending { .. } => "run this again once it is mined",
        Error::TooLittleForGas { .. } => "fund it, and run this again",
        Error::OverGasCap { gas_cap } => &format!("give a --gas-cap below {gas_cap}, for smaller stages"),
        Error::NonceTaken { .. } => "run this again to plan anew",
        Error::NodeCannotSign { .. } => "use --private-key, --keystore or --mnemonic",
        Error::RevertedWhenMined { .. } => "run this again",
        Error::NotMined { .. } => "it may be yet, so look before you repeat it",
        Error::SplitNotInReceipt { .. } => "check `shapes list`",
        Error::Plan(error) => return plan_error(error),
        Error::Setup(_)
        | Error::Threads(_)
        | Error::Reverted(_)
        | Error::TooLittleEther { .. }
        | Error::Signing(_)
        | Error::Rejected(_) => return error.to_string(),
    };
    format!("{error}; {advice}")
}

pub(crate) fn index_failure(failure: &IndexFailure) -> String {
    let cause = match failure {
        IndexFailure::NotAUrl => "at --index-url is not a URL",
        IndexFailure::Request(error) => &format!("at --index-url failed: {error}"),
        IndexFailure::NoList => "at --index-url gave no list of tokens",
        IndexFailure::Incomplete { .. } => "lacks some of this account's Shapes",
    };
    format!("the index {cause}; reading the logs instead")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wording::with_advice;
    use alloy_primitives::B256;
    use anyhow::anyhow;
    use shapes_protocol::Ladder;

    #[test]
    fn advice_follows_its_cause_under_any_context() {
        let too_little = |kept_shapes| PlanError::TooLittle {
            wanted_units: 5,
            usable_units: 1,
            kept_shapes,
            ladder: Ladder::MAINNET,
        };
        let reverted = Error::RevertedWhenMined { hash: B256::ZERO };
        for (error, ending) in [
            (anyhow!(too_little(0)), "holds 0.01 ETH in Shapes; mint more, or ask for less"),
            (anyhow!(too_little(2)), "holds 0.01 ETH in Shapes apart from --keep; mint more, or ask for less"),
            (anyhow!(Error::Plan(PlanError::NotHeld(7.into()))), "Shape #7 is not in this wallet; see `shapes list`"),
            (anyhow!(reverted).context("stopped"), "after it was simulated; run this again"),
            (anyhow!("inner").context("outer"), "outer: inner"),
        ] {
            let beginning = error.to_string();
            let message = format!("{:#}", with_advice(&error));
            assert!(message.starts_with(&beginning) && message.ends_with(ending), "{message}");
        }
    }
}
