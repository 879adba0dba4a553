//! The server's words for the libraries' errors. Those state a cause, and this adds what to do.

use shapes_index::{Error, Refusal};
use shapes_plan::{PlanError, Revert, RevertReason, custody::CustodyError};
use shapes_protocol::abi::IShapes::IShapesErrors;

/// For the log: the cause, and what the operator can do about a database that changed under a running server.
pub(crate) fn index_error(error: &Error) -> String {
    let advice = match error {
        Error::Refused(Refusal::NewerFormat { .. }) => "upgrade shapes",
        Error::Refused(Refusal::OlderFormat { .. }) => "run `shapes index` on it, which migrates it",
        _ if error.is_damage() => "restore it, or index again into a new one",
        Error::Refused(Refusal::StaleLog { .. }) => {
            "stop all that use it, delete its -wal and -shm files, and start again"
        }
        Error::Refused(Refusal::NotADatabase { .. } | Refusal::ForeignTable { .. }) => {
            "restore it, or serve another database"
        }
        _ => return error.to_string(),
    };
    format!("{error}; {advice}")
}

/// The cause, and what a holder can do about it in the workbench. It never points to a step that cannot be undone.
pub(crate) fn plan_error(error: &PlanError) -> String {
    match error {
        PlanError::NeedsPermission(_) | PlanError::Custody(CustodyError::HoldsOwnerToken { .. }) => {
            format!("{error}; the plan does that only if you allow it under “More options”")
        }
        PlanError::TooLittle { kept_shapes: 1.., .. } => format!("{error}, besides those that it keeps"),
        PlanError::NoComposeRecord(_)
        | PlanError::NotHeld(_)
        | PlanError::Rule { .. }
        | PlanError::TreeToRecipient
        | PlanError::StepOverGasCap { .. }
        | PlanError::TooLittle { .. }
        | PlanError::TooManyMints { .. }
        | PlanError::ComposeOffLadder { .. }
        | PlanError::TooFewSingles { .. }
        | PlanError::PiecesDoNotFit { .. }
        | PlanError::Custody(_)
        | PlanError::FailedCheck(_) => error.to_string(),
    }
}

/// A revert as the workbench meets it. The step was possible in the preview, so the command line's advice can mislead.
pub(crate) fn revert(revert: &Revert) -> String {
    let RevertReason::Shapes(error) = &revert.reason else { return revert.to_string() };
    match &**error {
        IShapesErrors::NoComposeRecord(e) => format!("Shape #{} has no compose record to undo", e.survivorId),
        IShapesErrors::ERC721InsufficientApproval(e) => {
            format!("{} is not approved to take token #{}", e.operator, e.tokenId)
        }
        _ => revert.to_string(),
    }
}
