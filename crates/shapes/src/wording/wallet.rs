//! Advice for the planner's and the wallet's errors.

use crate::wallet::DEFAULT_RPC_URL;
use shapes_plan::{
    PlanError,
    custody::{CustodyError, PackHolder},
};
use shapes_protocol::custody::CustodyRefusal;
use shapes_rpc::Cause;
use shapes_wallet::{CustodianKind, Doubt, Error, IndexFailure, JournalError};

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
        PlanError::Custody(error) => advise_on_custody(error),
        PlanError::Rule { .. }
        | PlanError::ComposeOffLadder { .. }
        | PlanError::PiecesDoNotFit { .. }
        | PlanError::FailedCheck(_) => return error.to_string(),
    };
    format!("{error}; {advice}")
}

fn advise_on_custody(error: &CustodyError) -> &'static str {
    match *error {
        CustodyError::Rule { refusal, .. } => match refusal {
            CustodyRefusal::PackBelowMinimum { .. } => "put more in",
            CustodyRefusal::DurationOutOfRange => "give another --duration",
            CustodyRefusal::ExtensionWindowTooLong => "give a shorter --extension, or a longer --duration",
            CustodyRefusal::StartTooFar => "give an earlier --start",
            CustodyRefusal::SellerCannotBid => "`shapes auction cancel` takes the lot back while there is no bid",
            CustodyRefusal::NotStarted { .. } => "bid then",
            CustodyRefusal::BidTooLow { .. } => "bid at least that",
            CustodyRefusal::TooManyCards(_) => {
                "those in escrow count too, so use larger Shapes or a rounder amount, or collect outbid cards first"
            }
            _ => "`shapes auction collect` fetches whatever it owes you",
        },
        CustodyError::UnusablePack { holder: PackHolder::Owner(owner), account, .. } if owner == account => {
            "use `shapes pack open` or `shapes pack redeem`"
        }
        CustodyError::UnusablePack { holder: PackHolder::Claimant(claimant), account, .. } if claimant == account => {
            "take its Shapes with `shapes pack claim`"
        }
        CustodyError::UnusablePack { .. } => "see `shapes list`",
        CustodyError::HoldsOwnerToken { .. } => "allow it with --use-owner-token, or take the Shapes out instead",
        CustodyError::ClaimForAnother { is_sealed: true, .. } => {
            "give it whole with `shapes pack transfer`, or leave out --to and transfer them after"
        }
        CustodyError::ClaimForAnother { is_sealed: false, .. } => "leave out --to, and transfer them after",
        CustodyError::CardsAboveBid { .. } => "bid more, or name fewer --cards",
        CustodyError::NoBid(_) => "its seller can end it with `shapes auction cancel`",
        CustodyError::StillRunning { .. } => "run this again once there is a later block",
        CustodyError::NotSeller { .. } => "use that account",
        CustodyError::HasBid(_) => "once it ends, `shapes auction collect` fetches the proceeds",
    }
}

pub(super) fn wallet_error(error: &Error) -> String {
    let advice = match error {
        Error::UnknownDeployment { .. } => "give its --address",
        Error::NoContract { .. } => "check --address and --rpc-url",
        Error::NoCustodian { kind, .. } | Error::CustodianOfOtherShapes { kind, .. } => match kind {
            CustodianKind::Packs => "check --packs, --address and --rpc-url",
            CustodianKind::House => "check --auction-house, --address and --rpc-url",
        },
        Error::NoSuchPack { .. } => "check the id, and --packs",
        Error::NoSuchAuction { .. } => "see `shapes auction list --all`",
        Error::NotACollection(_) => "check --collection",
        Error::TokenNotHeld { .. } => "check the id, and --collection",
        Error::Node(fault) => match fault.cause {
            Cause::Unreachable(_) if fault.node == DEFAULT_RPC_URL => {
                "give an --rpc-url, or start a local node with `shapes dev`"
            }
            Cause::Unreachable(_) => "check --rpc-url",
            // Its own words hold the advice.
            Cause::Denied(_) => return error.to_string(),
            _ => "run this again, or give another --rpc-url",
        },
        Error::NoAnswer { .. } | Error::NodeBehind { .. } => "run this again, or give another --rpc-url",
        Error::Undecodable { .. } | Error::Impossible(_) | Error::NotShown => "try another --rpc-url",
        Error::IncompleteLogs { .. } => "give an --index-url, or another --rpc-url",
        Error::FutureBlock { .. } => "give an earlier --block, or check --rpc-url",
        Error::FutureDate { .. } => "give an earlier --date, or leave it out",
        Error::BeforeDeployment { .. } | Error::NotDeployedYet { .. } => "give a later --block or --date",
        Error::UnknownBlock(_) => "give the block's number, or check --rpc-url",
        Error::StatePruned { .. } => "give an --index-url, or the --rpc-url of an archive node",
        Error::BlockReplaced { .. } => "run this again",
        Error::Index(IndexFailure::Behind { .. }) => "wait for it, or give the --rpc-url of an archive node",
        Error::Index(IndexFailure::NotFollowed) => "run the index with it, or give the --rpc-url of an archive node",
        Error::Index(_) => "check --index-url, or give the --rpc-url of an archive node",
        Error::Reverted(revert) if let Some(id) = revert.ended_shape() => {
            return format!("Shape #{id} is not live any more; `shapes show {id}` says what became of it");
        }
        Error::HeldByAnother { .. } => "see `shapes list`",
        Error::Journal(JournalError::Locked) => "wait for it or stop it, which is safe, and run this again",
        Error::Journal(JournalError::Unusable { .. }) => {
            "mend that, or set XDG_STATE_HOME to a directory that can be written"
        }
        Error::Journal(JournalError::Damaged { .. }) => {
            "restore a copy, or check `shapes list` for what is unfinished and move the file away"
        }
        Error::Journal(JournalError::Newer { .. }) => "upgrade shapes",
        Error::NoSigner { .. } | Error::NodeCannotSign { .. } => {
            "use --private-key, --keystore, --mnemonic or --browser"
        }
        Error::TooLittleForGas { .. } => "fund it or set a lower --gas-price, and run this again",
        Error::OverGasCap { .. } => "it cannot be made smaller, so raise --gas-cap if the chain allows",
        Error::OverAllowance | Error::BaseFeeRose { .. } => "run this again to see the new price, and to go on",
        Error::TipAboveMaxFee { .. } => "lower --priority-gas-price, or raise --gas-price",
        Error::EarlierPending { .. } => {
            "run this again once it is mined, or use `shapes pending` with --speed-up or --cancel"
        }
        Error::NonceTaken { .. } => "run this again to plan anew",
        Error::RevertedWhenMined { .. } | Error::Unconfirmed { .. } => "run this again",
        Error::Replaced { .. } => "run this again if you still want it",
        Error::Unknown { cause, .. } => match cause.as_deref() {
            Some(Error::NotShown) => {
                "run this again with the --rpc-url of an archive node, or check `shapes list` and give it up with `shapes pending --forget`"
            }
            Some(Error::Voided) => "run `shapes pending --cancel` now, and then this again",
            _ => "run the same command again to finish it, which repeats nothing, or see `shapes pending`",
        },
        Error::Underbid { .. } => "raise --gas-price and --priority-gas-price, or leave them out",
        Error::CallNotShown { .. } => "speed it up where it was sent, or use --cancel",
        Error::ContractAccount => "reject it in the contract's own wallet, and then run `shapes pending --forget`",
        Error::UnfinishedPayment { doubt: Doubt::OldAndInFull, .. } => {
            "give --resume in place of --new to finish it, or run `shapes pending --forget` first to pay in full"
        }
        Error::UnfinishedPayment { .. } => "add --resume to pay the rest, or --new to pay in full",
        Error::NothingToResume => "leave out --resume to pay in full",
        Error::IdInUse { .. } => "give each payment an --id of its own",
        Error::OverlappingPayment { .. } => {
            "finish that first, or give it up with `shapes pending --forget` to pay this in full"
        }
        Error::Overpaid { .. } => "ask the payee for the difference, and run `shapes pending --forget`",
        Error::Setup(_)
        | Error::Threads(_)
        | Error::Reverted(_)
        | Error::TooLittleEther { .. }
        | Error::Signing(_)
        | Error::Wallet(_)
        | Error::Voided
        | Error::TooLateToCancel { .. }
        | Error::Rejected(_) => return error.to_string(),
    };
    format!("{error}; {advice}")
}

pub(crate) fn index_failure(failure: &IndexFailure) -> String {
    let cause = match failure {
        IndexFailure::NotAUrl => "at --index-url is not a URL",
        IndexFailure::Request(error) => &format!("at --index-url failed: {error}"),
        IndexFailure::Threads(error) => &format!("at --index-url could not be asked: {error}"),
        IndexFailure::Refused(message) => &format!("at --index-url refused: {message}"),
        IndexFailure::NoList => "at --index-url did not give the list that was asked for",
        IndexFailure::Incomplete
        | IndexFailure::OtherContract { .. }
        | IndexFailure::OtherBlocks { .. }
        | IndexFailure::Behind { .. }
        | IndexFailure::NotFollowed => return format!("{failure}; asking the node instead"),
    };
    format!("the index {cause}; asking the node instead")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wording::with_advice;
    use alloy_primitives::B256;
    use anyhow::anyhow;
    use shapes_protocol::Ladder;
    use shapes_rpc::Fault;

    #[test]
    fn a_dev_chain_is_advised_only_when_the_default_url_cannot_be_reached() {
        let advises =
            |node: &str, cause| wallet_error(&Error::Node(Fault { node: node.into(), cause })).contains("shapes dev");
        assert!(advises(DEFAULT_RPC_URL, Cause::Unreachable("refused".into())));
        assert!(!advises(DEFAULT_RPC_URL, Cause::RateLimited));
        assert!(!advises("https://node.example", Cause::Unreachable("refused".into())));
    }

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
            (anyhow!(PlanError::NotHeld(7.into())), "Shape #7 is not in this wallet; see `shapes list`"),
            (anyhow!(reverted).context("stopped"), "after it was simulated; run this again"),
            (anyhow!("inner").context("outer"), "outer: inner"),
        ] {
            let beginning = error.to_string();
            let message = format!("{:#}", with_advice(&error));
            assert!(message.starts_with(&beginning) && message.ends_with(ending), "{message}");
        }
    }
}
