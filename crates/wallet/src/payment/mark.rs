//! The bytes that end the calldata of each of a payment's transfers. The contract ignores them.
//!
//! They let the chain itself show how far a payment has got. Payees are paid in order, so the newest mark says it all.

use alloy_primitives::B128;

const TAG: &[u8; 7] = b"shapes\x00";
const WITHOUT_NAME: u8 = 1;
const WITH_NAME: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    /// Stands for the id or the list that names the payment.
    pub(super) name: Option<B128>,
    /// The whole payment, in units.
    pub(super) total: u64,
    /// What is not yet transferred, after the marked transfer.
    pub(super) owed: u64,
}

impl Mark {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        let name = self.name.as_ref().map_or(&[][..], |name| &name[..]);
        let version = if self.name.is_some() { WITH_NAME } else { WITHOUT_NAME };
        [name, &self.total.to_be_bytes(), &self.owed.to_be_bytes(), TAG, &[version]].concat()
    }

    pub(super) fn read(calldata: &[u8]) -> Option<Self> {
        let (version, rest) = calldata.split_last()?;
        let (rest, owed) = rest.strip_suffix(TAG)?.split_last_chunk()?;
        let (rest, total) = rest.split_last_chunk()?;
        let name = match *version {
            WITHOUT_NAME => None,
            WITH_NAME => Some(B128::new(*rest.last_chunk()?)),
            _ => return None,
        };
        let mark = Self { name, total: u64::from_be_bytes(*total), owed: u64::from_be_bytes(*owed) };
        (mark.owed < mark.total).then_some(mark)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::hex;

    #[test]
    fn each_version_keeps_its_released_form() {
        for (name, bytes) in [
            (None, "000000000000012c00000000000000027368617065730001"),
            (
                Some(B128::repeat_byte(0xab)),
                "abababababababababababababababab000000000000012c00000000000000027368617065730002",
            ),
        ] {
            let mark = Mark { name, total: 300, owed: 2 };
            assert_eq!(hex::encode(mark.to_bytes()), bytes);
            assert_eq!(Mark::read(&[vec![7; 100], mark.to_bytes()].concat()), Some(mark));
        }
        assert_eq!(Mark::read(&[7; 100]), None);
    }
}
