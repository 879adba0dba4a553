//! Which Shapes the graph shows, and the links between them.
//!
//! Ancestors and descendants are reached by splits and by composes that still stand. Each of those ends the Shape that
//! its backing leaves, so they never lead in a circle. A compose that was undone is only a link, and leads no further.

use crate::failure::Failure;
use shapes_index::shapes::{EdgeKind, Relative, Way};
use shapes_protocol::TokenId;
use std::{cmp::Reverse, collections::BTreeMap};

/// How many generations are shown each way, and how many cards and folds each has room for.
const GENERATIONS: usize = 3;
const GENERATION_ROOM: usize = 12;
const SIBLING_ROOM: usize = 10;
/// For the other parties to the Shape's own undone composes, each way.
const REVIVAL_ROOM: usize = 6;
const WAYS: [Way; 2] = [Way::Ancestry, Way::Descent];

/// Gives the relatives of some Shapes, as `Snapshot::relatives` does.
type Read<'a> = &'a mut dyn FnMut(&[TokenId]) -> Result<Vec<Relative>, Failure>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Member {
    Card(TokenId),
    /// So many more relatives of a Shape.
    Fold {
        of: TokenId,
        hidden: usize,
    },
}

impl Member {
    pub(super) const fn id(&self) -> Option<TokenId> {
        match self {
            Self::Card(id) => Some(*id),
            Self::Fold { .. } => None,
        }
    }
}

/// Backing went from one member to another. Each is named by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    /// `None` if one end is a fold.
    pub(super) kind: Option<EdgeKind>,
}

/// The first member is the Shape whose family it is. No links lead in a circle.
#[derive(Debug)]
pub(super) struct Family {
    pub(super) members: Vec<Member>,
    pub(super) links: Vec<Link>,
}

impl Family {
    pub(super) fn gather(centre: TokenId, read: Read<'_>) -> Result<Self, Failure> {
        let mut choice = Choice { read, relatives: BTreeMap::new(), shown: vec![centre], followed: Vec::new() };
        for way in WAYS {
            choice.follow(centre, way)?;
        }
        let parent = choice.relatives_of(centre).find(|it| it.way == Way::Ancestry && it.kind == EdgeKind::Split);
        if let Some(parent) = parent.map(|parent| parent.id) {
            choice.show(choice.hidden(parent, Way::Descent, stands), SIBLING_ROOM);
            choice.followed.push((parent, Way::Descent));
        }
        for way in WAYS {
            choice.show(choice.hidden(centre, way, |it| !stands(it)), REVIVAL_ROOM);
        }
        choice.read_shown()?;
        Ok(choice.into_family())
    }

    fn leads(&self, from: usize, to: usize) -> bool {
        let mut reached = vec![from];
        let mut next = 0;
        while let Some(&member) = reached.get(next) {
            for link in self.links.iter().filter(|link| link.from == member) {
                if !reached.contains(&link.to) {
                    reached.push(link.to);
                }
            }
            next += 1;
        }
        reached.contains(&to)
    }
}

fn stands(relative: &Relative) -> bool {
    relative.kind != EdgeKind::Revival
}

struct Choice<'a> {
    read: Read<'a>,
    /// Of each Shape that has been read.
    relatives: BTreeMap<TokenId, Vec<Relative>>,
    shown: Vec<TokenId>,
    /// The Shapes whose relatives of one way are either shown or folded.
    followed: Vec<(TokenId, Way)>,
}

impl Choice<'_> {
    fn follow(&mut self, centre: TokenId, way: Way) -> Result<(), Failure> {
        let mut generation = vec![centre];
        self.followed.push((centre, way));
        for _ in 0..GENERATIONS {
            self.read_shown()?;
            // Those that need little room go first, and leave the rest to the others.
            generation.sort_by_cached_key(|id| self.hidden(*id, way, stands).len());
            let first_new = self.shown.len();
            let mut room = GENERATION_ROOM;
            for (done, id) in generation.iter().enumerate() {
                let share = (room / (generation.len() - done)).max(1);
                let hidden = self.hidden(*id, way, stands);
                room = room.saturating_sub(hidden.len().min(share));
                self.show(hidden, share);
            }
            generation = self.shown[first_new..].to_vec();
            self.followed.extend(generation.iter().map(|id| (*id, way)));
        }
        Ok(())
    }

    fn read_shown(&mut self) -> Result<(), Failure> {
        let unread: Vec<TokenId> = self.shown.iter().copied().filter(|id| !self.relatives.contains_key(id)).collect();
        self.relatives.extend(unread.iter().map(|id| (*id, Vec::new())));
        if !unread.is_empty() {
            for relative in (self.read)(&unread)? {
                self.relatives.entry(relative.of).or_default().push(relative);
            }
        }
        Ok(())
    }

    fn relatives_of(&self, id: TokenId) -> impl Iterator<Item = &Relative> {
        self.relatives.get(&id).into_iter().flatten()
    }

    /// The relatives that are not shown yet: a split's parent first, and then the newest.
    fn hidden(&self, of: TokenId, way: Way, is_wanted: impl Fn(&Relative) -> bool) -> Vec<TokenId> {
        let is_hidden = |it: &&Relative| it.way == way && is_wanted(it) && !self.shown.contains(&it.id);
        let mut hidden: Vec<&Relative> = self.relatives_of(of).filter(is_hidden).collect();
        hidden.sort_by_key(|it| (it.kind != EdgeKind::Split, Reverse(it.block), it.id));
        hidden.iter().map(|it| it.id).collect()
    }

    /// Shows as many as there is room for. If that is not all, one place is left for their fold.
    fn show(&mut self, mut ids: Vec<TokenId>, room: usize) {
        if ids.len() > room {
            ids.truncate(room - 1);
        }
        ids.sort_unstable();
        self.shown.extend(ids);
    }

    fn into_family(self) -> Family {
        let index: BTreeMap<TokenId, usize> = self.shown.iter().copied().zip(0..).collect();
        let mut family = Family { members: self.shown.iter().copied().map(Member::Card).collect(), links: Vec::new() };
        let mut flows: Vec<&Relative> = self.relatives.values().flatten().filter(|it| it.way == Way::Descent).collect();
        // An undone compose can close a circle, and is then left out. The Shape's own are the last to be.
        flows.sort_by_key(|it| (!stands(it), it.of != self.shown[0] && it.id != self.shown[0]));
        for flow in flows {
            if let (Some(&from), Some(&to)) = (index.get(&flow.of), index.get(&flow.id))
                && !family.leads(to, from)
            {
                family.links.push(Link { from, to, kind: Some(flow.kind) });
            }
        }
        for &(of, way) in &self.followed {
            let hidden = self.hidden(of, way, |it| stands(it) || of == self.shown[0]).len();
            if hidden > 0 {
                let fold = family.members.len();
                let (from, to) = if way == Way::Ancestry { (fold, index[&of]) } else { (index[&of], fold) };
                family.members.push(Member::Fold { of, hidden });
                family.links.push(Link { from, to, kind: None });
            }
        }
        family
    }
}
