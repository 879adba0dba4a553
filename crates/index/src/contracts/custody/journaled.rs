use std::{collections::BTreeMap, mem};

/// A map that knows what the present block has changed, so that the changes can be written or undone.
pub(crate) struct Journaled<K, V> {
    now: BTreeMap<K, V>,
    /// What each changed key had before the block.
    before: BTreeMap<K, Option<V>>,
}

impl<K: Ord + Copy, V: Clone> Journaled<K, V> {
    pub(crate) fn new(now: BTreeMap<K, V>) -> Self {
        Self { now, before: BTreeMap::new() }
    }

    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.now.get(&key)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.now.iter()
    }

    pub(crate) fn count(&self) -> u64 {
        self.now.len() as u64
    }

    pub(crate) fn set(&mut self, key: K, value: V) {
        let former = self.now.insert(key, value);
        self.before.entry(key).or_insert(former);
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let former = self.now.remove(&key)?;
        self.before.entry(key).or_insert_with(|| Some(former.clone()));
        Some(former)
    }

    pub(crate) fn undo(&mut self) {
        for (key, former) in mem::take(&mut self.before) {
            match former {
                Some(former) => self.now.insert(key, former),
                None => self.now.remove(&key),
            };
        }
    }

    /// Ends the block, and gives what each key that it changed has now.
    pub(crate) fn keep(&mut self) -> impl Iterator<Item = (K, Option<&V>)> {
        mem::take(&mut self.before).into_keys().map(|key| (key, self.now.get(&key)))
    }
}
