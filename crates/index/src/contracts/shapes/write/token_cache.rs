//! The tokens that the ledger has used, kept in memory. One that changed stays until that change is committed.

use crate::shapes::ledger::{IssuedId, LedgerToken};
use alloy_primitives::map::HashMap;

const SLOTS_PER_PAGE: usize = 256;

/// Ids have no gaps, so a token's slot is its id, wrapped round. Pages of slots are made when first used.
pub(super) struct TokenCache {
    pages: Vec<Option<Box<[Option<LedgerToken>; SLOTS_PER_PAGE]>>>,
    /// Tokens that lost their slot before they were committed.
    displaced: HashMap<IssuedId, LedgerToken>,
    /// The newest block committed.
    committed: Option<u64>,
}

impl TokenCache {
    pub(super) fn new(slots: usize, committed: Option<u64>) -> Self {
        Self { pages: vec![None; slots / SLOTS_PER_PAGE], displaced: HashMap::default(), committed }
    }

    /// The page, and the slot in it.
    fn place(&self, id: IssuedId) -> (usize, usize) {
        let slot = usize::try_from(id.0).unwrap_or(usize::MAX);
        (slot / SLOTS_PER_PAGE % self.pages.len(), slot % SLOTS_PER_PAGE)
    }

    pub(super) fn get(&self, id: IssuedId) -> Option<&LedgerToken> {
        let (page, slot) = self.place(id);
        let occupant = self.pages[page].as_ref().and_then(|page| page[slot].as_ref());
        occupant.filter(|token| token.id == id).or_else(|| self.displaced.get(&id))
    }

    pub(super) fn insert(&mut self, token: LedgerToken) {
        let (page, slot) = self.place(token.id);
        let page = self.pages[page].get_or_insert_with(|| Box::new([None; SLOTS_PER_PAGE]));
        let former = page[slot].replace(token);
        if let Some(other) = former.filter(|other| other.id != token.id) {
            self.displaced.remove(&token.id);
            if self.committed.is_none_or(|block| other.since > block) {
                self.displaced.insert(other.id, other);
            }
        }
    }

    pub(super) fn committed_through(&mut self, block: u64) {
        self.committed = Some(block);
        self.displaced.retain(|_, token| token.since > block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use shapes_protocol::{Denomination, Shape};
    use shapes_testkit::property_config;
    use std::collections::BTreeMap;

    fn changed_in(block: u64, id: IssuedId) -> LedgerToken {
        LedgerToken {
            id,
            shape: Shape::minted(Default::default(), Denomination::MIN),
            holder: Default::default(),
            live: true,
            depth: 0,
            mint_denomination: Denomination::MIN,
            origin_denomination: None,
            record: None,
            since: block,
        }
    }

    /// Four ids to each of a few slots, so that most changes displace another token.
    fn crowded_id() -> impl Strategy<Value = IssuedId> {
        (0..4u64, 0..6u64).prop_map(|(round, slot)| IssuedId(round * 256 + slot))
    }

    proptest! {
        #![proptest_config(property_config(128))]

        /// Each block changes one token, and is sometimes followed by a commit that lags by some blocks.
        #[test]
        fn it_keeps_every_uncommitted_change_and_never_gives_a_stale_one(
            blocks in prop::collection::vec((crowded_id(), prop::option::weighted(0.1, 0..20u64)), 1..200),
        ) {
            let mut cache = TokenCache::new(256, Some(0));
            let mut newest = BTreeMap::new();
            let mut committed = 0;
            for (block, (id, commit_lag)) in (1u64..).zip(blocks) {
                newest.insert(id, block);
                cache.insert(changed_in(block, id));
                if let Some(lag) = commit_lag {
                    committed = committed.max(block.saturating_sub(lag));
                    cache.committed_through(committed);
                    prop_assert!(cache.displaced.len() as u64 <= block - committed);
                }
                for (id, since) in &newest {
                    let found = cache.get(*id).map(|token| token.since);
                    prop_assert!(found == Some(*since) || (found.is_none() && *since <= committed));
                }
            }
        }
    }
}
