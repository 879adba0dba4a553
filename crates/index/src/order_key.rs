use shapes_rpc::Log;

/// A log's place among all logs: its block in the upper 32 bits, and its index in the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OrderKey(pub u64);

impl OrderKey {
    /// The lowest key that a log of this block can have.
    pub const fn first_of(block: u64) -> Self {
        Self(block << 32)
    }

    /// The lowest key above this one.
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub(crate) fn of(log: &Log) -> Self {
        Self(Self::first_of(log.block_number).0 | u64::from(log.index))
    }

    pub(crate) const fn block(self) -> u64 {
        self.0 >> 32
    }

    pub(crate) const fn log_index(self) -> u64 {
        self.0 & 0xffff_ffff
    }

    /// A key in the same block that no log has, for the second row that is made from one log.
    pub(crate) const fn twin(self) -> Self {
        Self(self.0 | 1 << 31)
    }
}

// Every key must fit a signed 64-bit column, the first key after the highest block included.
const _: () = assert!(shapes_rpc::MAX_BLOCK < (1 << 31) - 1 && shapes_rpc::MAX_LOG_INDEX < 1 << 31);
