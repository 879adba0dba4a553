//! Why there is no preview. A code is the name of the error that the contract would give, where it has one.

use crate::{graphql::resolver::refusal, planning::BadRecipient};
use async_graphql::Error;
use shapes_plan::{PlanError, gas};
use shapes_protocol::Refusal;
use std::fmt::Display;

pub(super) fn bad_argument(name: &str, problem: impl Display) -> Error {
    refusal("BadArgument", format!("{name}: {problem}"))
}

pub(super) fn bad_recipient(name: &str, problem: BadRecipient) -> Error {
    let code = match problem {
        BadRecipient::Zero => "ERC721InvalidReceiver",
        BadRecipient::Shapes => "SelfCustodyRejected",
        BadRecipient::Custodian => "RecipientIsCustodian",
    };
    refusal(code, format!("{name}: {problem}"))
}

pub(super) fn of_plan(error: PlanError) -> Error {
    let code = match &error {
        PlanError::Rule { refusal, .. } => rule_code(*refusal),
        PlanError::NotHeld(_) => "NotShapeOwner",
        PlanError::NoComposeRecord(_) => "NoComposeRecord",
        PlanError::ComposeOffLadder { .. } => "UnsupportedDenomination",
        PlanError::StepOverGasCap { .. } => "OverGasCap",
        PlanError::NeedsPermission(_) => "NeedsPermission",
        PlanError::TooLittle { .. } => "TooLittle",
        PlanError::TreeToRecipient
        | PlanError::TooFewSingles { .. }
        | PlanError::PiecesDoNotFit { .. }
        | PlanError::TooManyMints { .. }
        | PlanError::Custody(_)
        | PlanError::FailedCheck(_) => NO_PLAN,
    };
    refusal(code, format!("{error}{}", advice(&error)))
}

/// For causes that no preview should meet.
const NO_PLAN: &str = "NoPlan";

const fn rule_code(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::NoComposeInputs => "NoComposeInputs",
        Refusal::DuplicateComposeInput(_) => "DuplicateComposeInput",
        Refusal::CannotComposeWithSelf(_) => "CannotComposeWithSelf",
        Refusal::TokenIsBlack(_) => "TokenIsBlack",
        Refusal::SplitTooFewOutputs => "SplitTooFewOutputs",
        Refusal::SplitSumMismatch { .. } => "SplitSumMismatch",
        _ => NO_PLAN,
    }
}

const fn advice(error: &PlanError) -> &'static str {
    match error {
        PlanError::NeedsPermission(needed) => match (needed.use_owner_token, needed.break_complete) {
            (true, true) => "; allow it with `useOwnerToken: true` and `breakComplete: true`",
            (true, false) => "; allow it with `useOwnerToken: true`",
            (false, _) => "; allow it with `breakComplete: true`",
        },
        PlanError::TooLittle { kept_shapes: 0, .. } => ", besides any that are Black, in a pack or in an auction",
        PlanError::TooLittle { .. } => ", besides those in `keep` and any that are Black, in a pack or in an auction",
        PlanError::StepOverGasCap { gas_cap: ..gas::CAP, .. } => "; raise `gasCap`",
        _ => "",
    }
}
