//! Following a Shape's backing through absorptions and splits.
//!
//! ETH has no identity, so when a Shape that holds it among other backing is split, no rule says which child gets it.
//! Every amount is therefore a pair of bounds, which hold however the splits are taken to have dealt it out.

use super::{Child, Ending, History, Outcome, Status};
use alloy_primitives::map::{HashMap, HashSet};
use shapes_protocol::TokenId;
use std::{collections::BTreeMap, mem};

/// A trace reaches at most this many Shapes, unless the Shape's own split had more children.
pub const MOST_SHAPES: usize = 2_000;
/// A trace goes through at most this many absorptions and splits in a row.
pub const MOST_STEPS: usize = 200;
const SHAPES_PER_READ: usize = 256;

/// Where the backing is that a Shape had when it ended. That of a redeemed Shape has left, and has no shares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backing {
    /// Each Shape in which some of it may have come to rest, by id.
    pub shares: Vec<Share>,
    /// Whether the trace stopped at a limit, and so left shares [unknown](ShareStatus::Unknown).
    pub is_cut: bool,
    /// How many Shapes the trace reached.
    pub shapes_reached: usize,
    /// All of it.
    pub(super) units: u64,
}

/// The part of some backing that came to rest in one Shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The Shape.
    pub id: TokenId,
    /// What became of the part there.
    pub status: ShareStatus,
    /// The part is at least this.
    pub least_units: u64,
    /// The part is at most this.
    pub most_units: u64,
}

/// What became of a [`Share`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShareStatus {
    /// Its Shape is live, and holds it.
    Live,
    /// Its Shape was redeemed, so it was paid out.
    Redeemed,
    /// Its Shape turned Black.
    Burned,
    /// It reached its Shape, and was followed no further.
    Unknown,
}

impl ShareStatus {
    /// Every status, in the order in which they are told.
    pub const ALL: [Self; 4] = [Self::Live, Self::Redeemed, Self::Burned, Self::Unknown];

    /// The status in one word.
    pub const fn name(self) -> &'static str {
        ["live", "redeemed", "burned", "unknown"][self as usize]
    }

    fn of(status: Option<&Status>) -> Self {
        match status {
            Some(Status::Live) => Self::Live,
            Some(Status::Black | Status::Ended(Ending { units: Some(0), .. })) => Self::Burned,
            Some(Status::Ended(Ending { outcome: Outcome::Redeemed { .. }, .. })) => Self::Redeemed,
            _ => Self::Unknown,
        }
    }
}

/// An amount of units that lies between two others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bounds {
    pub(super) least: u64,
    pub(super) most: u64,
}

impl Bounds {
    const fn exactly(units: u64) -> Self {
        Self { least: units, most: units }
    }

    const fn plus(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }

    /// These bounds of a part, narrowed by the fact that all parts, whose bounds sum to `all`, make up `units`.
    fn narrowed(self, all: Self, units: u64) -> Self {
        Self {
            least: self.least.max(units.saturating_sub(all.most - self.most)),
            most: self.most.min(units.saturating_sub(all.least - self.least)),
        }
    }
}

impl Share {
    const fn bounds(&self) -> Bounds {
        Bounds { least: self.least_units, most: self.most_units }
    }
}

impl Backing {
    /// Follows the backing of a Shape that ended so.
    pub fn trace<H: History>(history: &mut H, id: TokenId, ending: &Ending) -> Result<Self, H::Error> {
        let Some(units) = ending.units.filter(|_| !matches!(ending.outcome, Outcome::Redeemed { .. })) else {
            return Ok(Self::default());
        };
        let descent = Descent::read(history, id, ending)?;
        let resting = descent.pour(id, units);
        let all = resting.values().copied().fold(Bounds::default(), Bounds::plus);
        let share = |(id, bounds): (TokenId, Bounds)| {
            let Bounds { least, most } = bounds.narrowed(all, units);
            Share { id, status: ShareStatus::of(descent.statuses.get(&id)), least_units: least, most_units: most }
        };
        let shares = resting.into_iter().map(share).collect();
        Ok(Self { shares, is_cut: descent.is_cut, shapes_reached: descent.reached.len(), units })
    }

    pub(super) fn shares_with(&self, status: ShareStatus) -> impl Iterator<Item = &Share> {
        self.shares.iter().filter(move |share| share.status == status)
    }

    /// How much the shares with this status have together.
    pub(super) fn total(&self, status: ShareStatus) -> Bounds {
        let all = self.shares.iter().map(Share::bounds).fold(Bounds::default(), Bounds::plus);
        self.shares_with(status).map(Share::bounds).fold(Bounds::default(), Bounds::plus).narrowed(all, self.units)
    }
}

/// The Shapes that the backing has passed through.
struct Descent {
    reached: HashSet<TokenId>,
    /// A Shape that is reached and is not here was left unread, or unfollowed, at a limit.
    statuses: HashMap<TokenId, Status>,
    is_cut: bool,
}

/// The Shapes that a Shape's backing went to.
fn successors(status: Option<&Status>) -> Vec<TokenId> {
    let Some(Status::Ended(Ending { outcome, .. })) = status else { return Vec::new() };
    outcome.survivor().into_iter().chain(outcome.children().iter().map(|child| child.id)).collect()
}

impl Descent {
    fn read<H: History>(history: &mut H, id: TokenId, ending: &Ending) -> Result<Self, H::Error> {
        let first = Status::Ended(ending.clone());
        let mut unread = successors(Some(&first));
        let reached = unread.iter().copied().chain([id]).collect();
        let mut descent = Self { reached, statuses: HashMap::from_iter([(id, first)]), is_cut: false };
        for _ in 0..MOST_STEPS {
            for ids in mem::take(&mut unread).chunks(SHAPES_PER_READ) {
                if descent.is_cut {
                    return Ok(descent);
                }
                for (id, status) in ids.iter().zip(history.statuses(ids)?) {
                    unread.extend(descent.add(*id, status));
                }
            }
        }
        descent.is_cut |= !unread.is_empty();
        Ok(descent)
    }

    /// Gives the Shapes that are newly reached.
    fn add(&mut self, id: TokenId, status: Status) -> Vec<TokenId> {
        let mut new = successors(Some(&status));
        new.retain(|next| !self.reached.contains(next));
        if !new.is_empty() && self.reached.len() + new.len() > MOST_SHAPES {
            self.is_cut = true;
            return Vec::new();
        }
        self.reached.extend(&new);
        self.statuses.insert(id, status);
        new
    }

    /// Lets the backing run down from the first Shape, and gives what stays in each Shape that it does not leave.
    fn pour(&self, first: TokenId, units: u64) -> BTreeMap<TokenId, Bounds> {
        let mut awaited: HashMap<TokenId, usize> = HashMap::default();
        for next in self.statuses.values().flat_map(|status| successors(Some(status))) {
            *awaited.entry(next).or_default() += 1;
        }
        let mut held = BTreeMap::from([(first, Bounds::exactly(units))]);
        // A Shape passes its backing on once all of it has arrived. In a loop, which only a wrong source has, it stays.
        let mut ready = Vec::from_iter((!awaited.contains_key(&first)).then_some(first));
        while let Some(id) = ready.pop() {
            let Some(Status::Ended(ending)) = self.statuses.get(&id) else { continue };
            let inflow = held[&id];
            let outflows = match &ending.outcome {
                Outcome::Absorbed { survivor } => vec![(*survivor, inflow)],
                Outcome::Split { children } => deal(inflow, ending.units, children),
                Outcome::Redeemed { .. } => continue,
            };
            held.remove(&id);
            for (next, outflow) in outflows {
                let bounds = held.entry(next).or_default();
                *bounds = bounds.plus(outflow);
                bounds.most = bounds.most.min(units);
                let count = awaited.entry(next).or_default();
                *count -= 1;
                ready.extend((*count == 0).then_some(next));
            }
        }
        held
    }
}

/// How much each child of a split gets of a part of its parent: at most its fill, and at least what the others leave.
fn deal(part: Bounds, parent_units: Option<u64>, children: &[Child]) -> Vec<(TokenId, Bounds)> {
    let size = |child: &Child| child.units.map_or(Bounds { least: 1, most: u32::MAX.into() }, Bounds::exactly);
    let all = children.iter().map(size).fold(Bounds::default(), Bounds::plus);
    let whole = parent_units.unwrap_or(all.most);
    let share = |child: &Child| {
        let size = size(child).narrowed(all, whole);
        let least = part.least.saturating_sub(whole.saturating_sub(size.least));
        (child.id, Bounds { least, most: part.most.min(size.most) })
    };
    children.iter().map(share).collect()
}
