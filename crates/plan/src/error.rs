//! Why there is no plan.

use crate::{
    FailedCheck, Permissions,
    amount::{MOST_SHAPES, units_as_ether, units_of},
    custody::CustodyError,
    words::{count, counted},
};
use shapes_protocol::{Denomination, Ladder, Refusal, TokenId};

/// The result of planning.
pub type Result<T, E = PlanError> = std::result::Result<T, E>;

/// Why there is no plan. A message states the cause, and leaves advice to the caller.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum PlanError {
    #[error("Shape #{0} is not in this wallet")]
    NotHeld(TokenId),
    #[error("Shape #{0} has no compose record to undo")]
    NoComposeRecord(TokenId),
    /// One of the protocol's rules refuses a step.
    #[error("{}", describe_refusal(*.refusal, *.ladder))]
    Rule { refusal: Refusal, ladder: Ladder },
    /// `with_fewer` is the rung below, if two or more of the Shapes make it.
    #[error("{}", describe_off_ladder(*.units, *.with_fewer, *.ladder))]
    ComposeOffLadder { units: u64, with_fewer: Option<Denomination>, ladder: Ladder },
    #[error("a tree unwinds only if you receive its Shapes")]
    TreeToRecipient,
    #[error("one step needs about {gas} gas, and a transaction may use {gas_cap}")]
    StepOverGasCap { gas: u64, gas_cap: u64 },
    /// There is a plan, but only with permissions that the policy does not give.
    #[error("that takes {}", describe_permissions(*.0))]
    NeedsPermission(Permissions),
    /// `usable_units` leaves out the Shapes that the policy keeps, of which there are `kept_shapes`.
    #[error(
        "that takes {} ETH, and this wallet holds {} ETH in Shapes",
        units_as_ether(*.wanted_units, *.ladder),
        units_as_ether(*.usable_units, *.ladder)
    )]
    TooLittle { wanted_units: u64, usable_units: u64, kept_shapes: usize, ladder: Ladder },
    #[error(
        "a Complete Shape takes a mint for each {}, and this wallet is short of {}",
        .ladder.label(Denomination::MIN),
        counted(*.missing, "such mint")
    )]
    TooFewSingles { missing: u64, ladder: Ladder },
    /// What an interrupted job has made so far cannot become what it was to make.
    #[error(
        "the Shapes made so far, which hold {} ETH, do not fit the {} ETH of Shapes to be made",
        units_as_ether(*.piece_units, *.ladder),
        units_as_ether(*.wanted_units, *.ladder)
    )]
    PiecesDoNotFit { piece_units: u64, wanted_units: u64, ladder: Ladder },
    #[error("that takes {} mints, and a plan may make at most {}", count(*.mints), count(MOST_SHAPES as u64))]
    TooManyMints { mints: u64 },
    #[error("{0}")]
    Custody(CustodyError),
    #[error("the plan failed its own check ({0}); nothing was sent, please report this")]
    FailedCheck(FailedCheck),
}

impl From<FailedCheck> for PlanError {
    fn from(check: FailedCheck) -> Self {
        Self::FailedCheck(check)
    }
}

impl From<CustodyError> for PlanError {
    fn from(error: CustodyError) -> Self {
        Self::Custody(error)
    }
}

fn describe_permissions(needed: Permissions) -> &'static str {
    match (needed.use_owner_token, needed.break_complete) {
        (true, true) => "the owner token and breaking a Complete Shape",
        (true, false) => "the owner token",
        (false, _) => "breaking a Complete Shape",
    }
}

fn describe_off_ladder(units: u64, with_fewer: Option<Denomination>, ladder: Ladder) -> String {
    let ether = |units| units_as_ether(units, ladder);
    let way =
        |verb, rung| format!("{verb} {} ETH to make {}", ether(units.abs_diff(units_of(rung))), ladder.label(rung));
    let above = Denomination::ALL.into_iter().find(|rung| units_of(*rung) > units);
    let ways = match (above, with_fewer) {
        (Some(above), Some(below)) => format!("{}, or {}", way("add", above), way("take away", below)),
        (Some(above), None) => way("add", above),
        (None, Some(below)) => way("take away", below),
        (None, None) => format!("the largest is {}", ladder.label(Denomination::MAX)),
    };
    format!("together these Shapes hold {} ETH, which no one Shape does; {ways}", ether(units))
}

/// The rules count in units, and a holder in ETH.
fn describe_refusal(refusal: Refusal, ladder: Ladder) -> String {
    let ether = |units| units_as_ether(units, ladder);
    match refusal {
        Refusal::OffLadder { units } => describe_off_ladder(units, None, ladder),
        Refusal::SplitSumMismatch { parent_units, output_units } => format!(
            "the Shape holds {} ETH, but the pieces add up to {} ETH; {} {} ETH",
            ether(parent_units),
            ether(output_units),
            if output_units < parent_units { "add" } else { "take away" },
            ether(parent_units.abs_diff(output_units)),
        ),
        Refusal::TokenIsBlack(id) => format!("Shape #{id} is Black: it holds no ETH, and can only be transferred"),
        Refusal::NotApexComplete(id) => format!(
            "only a Complete Shape of {}, made of 10,000 mints, can burn its backing, and #{id} is not one",
            ladder.label(Denomination::MAX)
        ),
        Refusal::NoComposeInputs => "a compose needs at least two Shapes; the first one survives".into(),
        refusal => refusal.to_string(),
    }
}
