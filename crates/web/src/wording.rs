//! The workbench's words for the planner's refusals. They never name a command or a flag.

use shapes_plan::PlanError;

/// The cause, and what a holder can do about it in the workbench.
pub(crate) fn plan_error(error: &PlanError) -> String {
    match error {
        PlanError::NoComposeRecord(_) => format!("{error}; split it instead"),
        PlanError::NotHeld(_)
        | PlanError::Rule { .. }
        | PlanError::TreeToRecipient
        | PlanError::StepOverGasCap { .. }
        | PlanError::NeedsPermission(_)
        | PlanError::TooLittle { .. }
        | PlanError::FailedCheck(_) => error.to_string(),
    }
}
