use crate::{OrderKey, shapes::ledger::StackedRecord};
use alloy_primitives::map::HashMap;
use std::{mem, sync::Arc};

/// The newest committed records, in two generations: when the young one is full, the old one is dropped.
///
/// A record never changes, so none here can be stale.
pub(super) struct RecordCache {
    young: HashMap<OrderKey, Arc<StackedRecord>>,
    old: HashMap<OrderKey, Arc<StackedRecord>>,
    young_weight: usize,
    capacity: usize,
}

impl RecordCache {
    /// `capacity` is the weight of one generation.
    pub(super) fn new(capacity: usize) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), young_weight: 0, capacity }
    }

    pub(super) fn get(&self, key: OrderKey) -> Option<&Arc<StackedRecord>> {
        self.young.get(&key).or_else(|| self.old.get(&key))
    }

    pub(super) fn insert(&mut self, key: OrderKey, record: Arc<StackedRecord>) {
        if self.young_weight >= self.capacity {
            mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_weight = 0;
        }
        self.young_weight += record.weight();
        self.young.insert(key, record);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::B256;
    use shapes_protocol::{ComposeRecord, Denomination, Shape};

    #[test]
    fn it_forgets_the_old_and_gives_each_record_by_its_key() {
        let record = |below| {
            let record = ComposeRecord::new(Shape::minted(B256::ZERO, Denomination::MIN), Vec::new(), None);
            Arc::new(StackedRecord { below: Some(OrderKey(below)), record })
        };
        let mut cache = RecordCache::new(2 * record(0).weight());
        for key in 1..=5 {
            cache.insert(OrderKey(key), record(10 * key));
        }
        let found = [1, 2, 3, 4, 5].map(|key| cache.get(OrderKey(key)).cloned());
        assert_eq!(found, [None, None, Some(record(30)), Some(record(40)), Some(record(50))]);
    }
}
