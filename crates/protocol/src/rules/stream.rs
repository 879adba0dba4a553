use alloy_primitives::B256;

const INCREMENT: u32 = 0x6d2b_79f5;

/// The protocol's generator, mulberry32.
pub(super) struct Stream(u32);

impl Stream {
    pub(super) fn open(hash: B256) -> Self {
        let [.., a, b, c, d] = hash.0;
        Self(u32::from_be_bytes([a, b, c, d]).wrapping_add(1).wrapping_mul(INCREMENT))
    }

    pub(super) fn draw(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(INCREMENT);
        let a = self.0;
        let mut x = (a ^ a >> 15).wrapping_mul(a | 1);
        x ^= x.wrapping_add((x ^ x >> 7).wrapping_mul(x | 61));
        x ^ x >> 14
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.draw()) * bound as u128) >> 32) as usize
    }

    pub(super) fn chance(&mut self, percent: u8) -> bool {
        u64::from(self.draw()) * 100 < u64::from(percent) << 32
    }
}
