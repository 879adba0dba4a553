//! Typed places in a contract's storage.

use super::{Halt, Host};
use crate::rules::hash::hash;
use alloc::vec::Vec;
use alloy_primitives::{Address, B256, U256};
use core::marker::PhantomData;

/// A value that fits one storage word.
pub(super) trait Word: Sized {
    fn pack(self) -> U256;
    fn unpack(word: U256) -> Self;
}

macro_rules! words {
    ($($type:ty: $pack:expr, $unpack:expr;)*) => {$(
        impl Word for $type {
            fn pack(self) -> U256 {
                $pack(self)
            }

            fn unpack(word: U256) -> Self {
                $unpack(word)
            }
        }
    )*};
}

words! {
    U256: core::convert::identity, core::convert::identity;
    B256: |hash: B256| hash.into(), B256::from;
    Address: |address: Address| address.into_word().into(), |word: U256| Address::from_word(word.into());
    u64: U256::from, |word: U256| word.saturating_to();
    bool: U256::from, |word: U256| !word.is_zero();
}

/// The place of one `T`.
pub(super) struct Slot<T>(U256, PhantomData<T>);

impl<T> Slot<T> {
    pub(super) const fn at(number: u64) -> Self {
        Self(U256::from_limbs([number, 0, 0, 0]), PhantomData)
    }

    /// The entry for `key` of the mapping that starts here.
    pub(super) fn entry(&self, key: impl Word) -> Self {
        Self(hash(&[&key.pack().to_be_bytes::<32>(), &self.0.to_be_bytes::<32>()]).into(), PhantomData)
    }

    /// A later word of the struct that starts here.
    pub(super) fn field<F>(&self, offset: u64) -> Slot<F> {
        Slot(self.0.wrapping_add(U256::from(offset)), PhantomData)
    }
}

impl<T: Word> Slot<T> {
    pub(super) fn get(&self, host: &mut dyn Host) -> Result<T, Halt> {
        host.load(self.0).map(T::unpack)
    }

    pub(super) fn set(&self, host: &mut dyn Host, value: T) -> Result<(), Halt> {
        host.store(self.0, value.pack())
    }
}

/// Counters. The rules keep them in range, so wrapping only spares a panic on storage that was forced by hand.
impl Slot<U256> {
    pub(super) fn add(&self, host: &mut dyn Host, amount: U256) -> Result<(), Halt> {
        let sum = self.get(host)?.wrapping_add(amount);
        self.set(host, sum)
    }

    pub(super) fn subtract(&self, host: &mut dyn Host, amount: U256) -> Result<(), Halt> {
        self.add(host, amount.wrapping_neg())
    }
}

/// Bytes of any length: the length here, and the words in a mapping.
impl Slot<Vec<u8>> {
    pub(super) fn read(&self, host: &mut dyn Host) -> Result<Vec<u8>, Halt> {
        let length: usize = host.load(self.0)?.saturating_to();
        let words = self.entry(0u64);
        let mut bytes = Vec::new();
        for offset in 0..length.div_ceil(32) as u64 {
            bytes.extend(words.field::<B256>(offset).get(host)?);
        }
        bytes.truncate(length);
        Ok(bytes)
    }

    pub(super) fn write(&self, host: &mut dyn Host, bytes: &[u8]) -> Result<(), Halt> {
        host.store(self.0, U256::from(bytes.len()))?;
        let words = self.entry(0u64);
        for (offset, chunk) in (0..).zip(bytes.chunks(32)) {
            words.field(offset).set(host, B256::right_padding_from(chunk))?;
        }
        Ok(())
    }
}
