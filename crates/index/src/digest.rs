//! A fingerprint of one block's logs, by which a second fetch is compared with the first.

use alloy_primitives::Address;
use alloy_sol_types::SolEvent;
use shapes_protocol::abi::IShapeCollection::MetadataCopySet;
use shapes_rpc::Log;

/// Zero for a block without logs. It tells two answers apart when a node errs, and is not meant to resist a forger.
///
/// Digests are stored, so the way to compute one must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest(pub(crate) i64);

impl Digest {
    pub(crate) const NONE: Self = Self(0);

    /// A digest covers each log's index, transaction, topics, data and address. Nearly every log is from `shapes`, so that
    /// address is implied, and only a log from elsewhere adds its own.
    pub(crate) fn of(logs: &[Log], shapes: Address) -> Self {
        Self::compute(logs, |log| log.address != shapes)
    }

    /// Whether this stored digest is of these logs.
    ///
    /// Release 0.1.0 left the address of a collection's text change out, and its digests are still in databases.
    pub(crate) fn matches(self, logs: &[Log], shapes: Address) -> bool {
        let as_first_released = |log: &Log| log.address != shapes && !log.is(MetadataCopySet::SIGNATURE_HASH);
        self == Self::of(logs, shapes) || self == Self::compute(logs, as_first_released)
    }

    fn compute(logs: &[Log], adds_address: impl Fn(&Log) -> bool) -> Self {
        if logs.is_empty() {
            return Self::NONE;
        }
        let mut state = 0;
        for log in logs {
            if adds_address(log) {
                absorb(&mut state, &log.address[..]);
            }
            absorb(&mut state, &log.index.to_le_bytes());
            absorb(&mut state, &log.tx_hash[..]);
            for topic in log.topics.iter() {
                absorb(&mut state, &topic[..]);
            }
            absorb(&mut state, log.data.as_deref().unwrap_or(b"?"));
        }
        Self(state.cast_signed() | 1)
    }
}

/// Mixes bytes in as little-endian words, the last of which may be short.
fn absorb(state: &mut u64, bytes: &[u8]) {
    let (words, rest) = bytes.as_chunks();
    let last = (!rest.is_empty()).then(|| rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)));
    for word in words.iter().map(|word| u64::from_le_bytes(*word)).chain(last) {
        *state = (state.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use shapes_testkit::{SHAPES, property_config};

    fn logs(addresses: &[Address]) -> Vec<Log> {
        let log = |(index, address): (u32, &Address)| Log { address: *address, index, ..Log::default() };
        (0..).zip(addresses).map(log).collect()
    }

    fn address() -> impl Strategy<Value = Address> {
        prop_oneof![Just(SHAPES), any::<[u8; 20]>().prop_map(Address::from)]
    }

    proptest! {
        #![proptest_config(property_config(256))]

        #[test]
        fn another_address_on_any_log_gives_another_digest(
            addresses in prop::collection::vec(address(), 1..6),
            place in any::<prop::sample::Index>(),
            other in address(),
        ) {
            let mut changed = addresses.clone();
            *place.get_mut(&mut changed) = other;
            let is_alike = Digest::of(&logs(&addresses), SHAPES).matches(&logs(&changed), SHAPES);
            prop_assert_eq!(is_alike, addresses == changed);
        }
    }

    #[test]
    fn a_text_change_matches_its_own_collection_or_a_digest_of_the_first_release() {
        let text_change = |collection| {
            let mut log = Log { address: Address::repeat_byte(collection), ..Log::default() };
            log.topics.push(MetadataCopySet::SIGNATURE_HASH).unwrap();
            [log]
        };
        assert!(!Digest::of(&text_change(1), SHAPES).matches(&text_change(2), SHAPES));
        let first_released = Digest::compute(&text_change(1), |_| false);
        assert!(first_released.matches(&text_change(1), SHAPES));
        assert!(!first_released.matches(&logs(&[Address::repeat_byte(1)]), SHAPES));
    }
}
