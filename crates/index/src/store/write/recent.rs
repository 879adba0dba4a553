//! The tokens that the ledger has used, kept in memory. One that changed stays until that change is committed.

use crate::ledger::Standing;
use alloy_primitives::map::HashMap;

const SLOTS_PER_PAGE: usize = 256;

/// Ids have no gaps, so a token's slot is its id, wrapped round. Pages of slots are made when first used.
pub(super) struct RecentTokens {
    pages: Vec<Option<Box<[Option<Standing>; SLOTS_PER_PAGE]>>>,
    /// Tokens that lost their slot before they were committed.
    displaced: HashMap<u64, Standing>,
}

impl RecentTokens {
    pub(super) fn new(slots: usize) -> Self {
        Self { pages: vec![None; slots / SLOTS_PER_PAGE], displaced: HashMap::default() }
    }

    pub(super) fn clear(&mut self) {
        self.pages.fill(None);
        self.displaced.clear();
    }

    fn place(&self, id: u64) -> (usize, usize) {
        let slot = usize::try_from(id).unwrap_or(usize::MAX);
        (slot / SLOTS_PER_PAGE % self.pages.len(), slot % SLOTS_PER_PAGE)
    }

    pub(super) fn get(&self, id: u64) -> Option<&Standing> {
        let (page, slot) = self.place(id);
        let occupant = self.pages[page].as_ref().and_then(|page| page[slot].as_ref());
        occupant.filter(|token| token.id == id).or_else(|| self.displaced.get(&id))
    }

    /// `committed` is the newest block committed.
    pub(super) fn insert(&mut self, token: Standing, committed: Option<u64>) {
        let (page, slot) = self.place(token.id);
        let page = self.pages[page].get_or_insert_with(|| Box::new([None; SLOTS_PER_PAGE]));
        if let Some(other) = page[slot].replace(token).filter(|other| other.id != token.id) {
            self.displaced.remove(&token.id);
            if committed.is_none_or(|block| other.since > block) {
                self.displaced.insert(other.id, other);
            }
        }
    }

    pub(super) fn committed_through(&mut self, block: u64) {
        self.displaced.retain(|_, token| token.since > block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Descent;
    use shapes_protocol::{Denomination, Shape};

    #[test]
    fn it_keeps_every_uncommitted_change_and_never_gives_a_stale_one() {
        let (mut recent, mut newest, mut committed) = (RecentTokens::new(256), [0; 1_024], 0);
        let mut rng = fastrand::Rng::with_seed(1);
        for block in 1..3_000 {
            let id = rng.usize(..newest.len());
            newest[id] = block;
            let token = Standing {
                id: id as u64,
                shape: Shape::minted(Default::default(), Denomination::MIN),
                holder: Default::default(),
                live: true,
                depth: 0,
                birth: Descent { denomination: Denomination::MIN, split_origin: None },
                record: None,
                since: block,
            };
            recent.insert(token, Some(committed));
            if block % 700 == 0 {
                committed = block - 100;
                recent.committed_through(committed);
                assert!(recent.displaced.len() <= 100);
            }
            for (id, since) in (0..).zip(newest) {
                let found = recent.get(id).map(|token| token.since);
                assert!(found == Some(since) || (found.is_none() && since <= committed), "{id} in block {block}");
            }
        }
    }
}
