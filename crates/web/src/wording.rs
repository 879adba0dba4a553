//! The server's words for the libraries' errors. Those state a cause, and this adds what to do.

use shapes_index::{Error, Refusal};
use shapes_plan::PlanError;

/// For the log: the cause, and what the operator can do about a database that changed under a running server.
pub(crate) fn index_error(error: &Error) -> String {
    let advice = match error {
        Error::Refused(Refusal::NewerFormat { .. }) => "upgrade shapes",
        Error::Refused(Refusal::OlderFormat { .. }) => "run `shapes index` on it, which migrates it",
        Error::Refused(Refusal::Damaged(_)) => "index again into a new one",
        Error::Refused(Refusal::NotADatabase { .. } | Refusal::ForeignTable { .. }) => "serve another database",
        _ => return error.to_string(),
    };
    format!("{error}; {advice}")
}

/// The cause, and what a holder can do about it in the workbench, which has no commands or flags.
pub(crate) fn plan_error(error: &PlanError) -> String {
    match error {
        PlanError::NoComposeRecord(_) => format!("{error}; split it instead"),
        PlanError::NotHeld(_)
        | PlanError::Rule { .. }
        | PlanError::TreeToRecipient
        | PlanError::StepOverGasCap { .. }
        | PlanError::NeedsPermission(_)
        | PlanError::TooLittle { .. }
        | PlanError::TooManyMints { .. }
        | PlanError::ComposeOffLadder { .. }
        | PlanError::TooFewSingles { .. }
        | PlanError::PiecesDoNotFit { .. }
        | PlanError::Custody(_)
        | PlanError::FailedCheck(_) => error.to_string(),
    }
}
