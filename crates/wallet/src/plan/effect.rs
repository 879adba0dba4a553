use super::Step;
use shapes_protocol::Token;
use std::fmt;

/// What one step does.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The step.
    pub step: Step,
    /// The Shapes that it makes, changes or moves, as they come out. A mint's cannot be known beforehand.
    pub results: Vec<Token>,
    /// What a holder should know first.
    pub warnings: Vec<Warning>,
    /// About how much gas it needs.
    pub gas: u64,
    /// The backing that leaves the wallet.
    pub units_gone: u64,
}

/// Something that is lost, or cannot be taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's text says what it means")]
pub enum Warning {
    Split(u64),
    Strands { id: u64, records: usize, inputs: usize },
    BreaksComplete(u64),
    MovesOwnerToken { from: u64, to: Option<u64> },
    GivesOwnerToken,
    EndsOwnerToken(u64),
    Redeems(u64),
    BurnsBacking(u64),
    Gives,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Split(id) => write!(f, "A split cannot be undone: #{id} and its picture are gone for good."),
            Self::Strands { id, records, inputs } => write!(
                f,
                "It strands {records} compose record{} of #{id}: {inputs} absorbed Shape{} can never be restored.",
                if records == 1 { "" } else { "s" },
                if inputs == 1 { "" } else { "s" },
            ),
            Self::BreaksComplete(id) => write!(f, "It breaks #{id}, a Complete Shape."),
            Self::MovesOwnerToken { from, to: Some(to) } => write!(f, "The owner token moves from #{from} to #{to}."),
            Self::MovesOwnerToken { from, to: None } => {
                write!(f, "The owner token moves from #{from} to its first child.")
            }
            Self::GivesOwnerToken => {
                write!(f, "The owner token leaves this wallet: its recipient becomes the contract's owner.")
            }
            Self::EndsOwnerToken(id) => {
                write!(f, "#{id} is the owner token. It ends for good, and the contract is left without an owner.")
            }
            Self::Redeems(id) => write!(f, "A redeem cannot be undone: #{id} is destroyed, and its ETH paid out."),
            Self::BurnsBacking(id) => write!(f, "The ETH in #{id} is burned for good. Nobody can ever redeem it."),
            Self::Gives => write!(f, "Only the recipient can give back what is sent to another address."),
        }
    }
}
