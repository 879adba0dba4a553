//! What the Solidity contracts spend beyond the storage, logs and calls that a host prices.
//!
//! Our storage is more compact than theirs and our code is not metered, so these make up the difference. They are
//! tuned so that whole operations cost what the protocol's designer measured.

pub(super) const PER_CALL: u64 = 300;
pub(super) const PER_DATA_WORD: u64 = 6;

pub(super) const MINT: u64 = 19_000;
pub(super) const MINT_TOKEN: u64 = 3_700;
pub(super) const COMPOSE: u64 = 390_000;
pub(super) const COMPOSE_INPUT: u64 = 80_200;
pub(super) const DECOMPOSE_INPUT: u64 = 27_000;
pub(super) const SPLIT: u64 = 70_000;
pub(super) const SPLIT_CHILD: u64 = 43_800;

/// Previews sample as their operations do, but store nothing.
pub(super) const PREVIEW_TOKEN: u64 = 20_000;
pub(super) const DRAW_CELL: u64 = 4_000;

pub(super) fn each(count: usize, cost: u64) -> u64 {
    (count as u64).saturating_mul(cost)
}
