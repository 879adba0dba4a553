use alloy_primitives::map::HashMap;
use std::mem;

/// Keeps what was used lately, in two generations: when the young one is full, the old one is dropped.
pub(super) struct Cache<T> {
    young: HashMap<u64, T>,
    old: HashMap<u64, T>,
    weight: usize,
    capacity: usize,
    weigh: fn(&T) -> usize,
}

impl<T: Clone> Cache<T> {
    pub(super) fn new(capacity: usize, weigh: fn(&T) -> usize) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), weight: 0, capacity, weigh }
    }

    pub(super) fn get(&self, key: u64) -> Option<T> {
        self.young.get(&key).or_else(|| self.old.get(&key)).cloned()
    }

    pub(super) fn insert(&mut self, key: u64, value: T) {
        if self.weight >= self.capacity {
            mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.weight = 0;
        }
        let weight = (self.weigh)(&value);
        if self.young.insert(key, value).is_none() {
            self.weight += weight;
        }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.capacity, self.weigh);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_forgets_the_old_and_never_gives_a_stale_value() {
        let mut cache = Cache::new(2, |_| 1);
        for (key, value) in [(1, "a"), (2, "b"), (1, "c"), (3, "d"), (4, "e")] {
            cache.insert(key, value);
        }
        assert_eq!([1, 2, 3, 4].map(|key| cache.get(key)), [Some("c"), None, Some("d"), Some("e")]);
    }
}
