use crate::TokenId;

/// Why a rule turns its arguments down. The contracts revert with the error of the same meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Refusal {
    #[error("denomination index {0} is above 8")]
    DenominationIndexOutOfRange(u8),
    #[error("no denomination is worth {units} units")]
    OffLadder { units: u64 },
    #[error("ink gene {0} is above 6")]
    InvalidGene(u8),
    #[error("the card needs {expected} modules, not {actual}")]
    InvalidModuleLength { expected: usize, actual: usize },
    #[error("byte {byte:#04x} in cell {index} is no module")]
    InvalidModuleByte { index: usize, byte: u8 },
    #[error("a compose needs at least one input")]
    NoComposeInputs,
    #[error("Shape {0} is listed twice")]
    DuplicateComposeInput(TokenId),
    #[error("Shape {0} cannot absorb itself")]
    CannotComposeWithSelf(TokenId),
    #[error("Shape {0} is Black")]
    TokenIsBlack(TokenId),
    #[error("a split needs at least two outputs")]
    SplitTooFewOutputs,
    #[error("the outputs sum to {output_units} units, but the parent has {parent_units}")]
    SplitSumMismatch { parent_units: u64, output_units: u64 },
    #[error("Shape {0} is not a Complete Shape of the highest denomination")]
    NotApexComplete(TokenId),
}
