//! ABI data as words that are parted by spaces, which `templates.js` reads.
//!
//! A word is hex without its leading zeros, or `new3` for the fourth id that the plan issues, or `pack` for the pack that
//! it creates. In an answer, `*` is any word. A call starts with its selector.

use alloy_primitives::{U256, hex, uint};
use shapes_plan::custody::PackId;

pub(super) const ANY: &str = "*";
/// Stand for ids that are not known yet, while data is encoded. They are arbitrary, so no seed or amount is near them.
const FIRST_NEW: U256 = uint!(0x5d1c_a7e4_90b3_62f8_0e47_d9a1_3bc6_f582_74e0_8a9d_c215_6fb3_0000_0000_0000_0000_U256);
pub(super) const NEW_PACK: U256 = FIRST_NEW.wrapping_sub(U256::ONE);

/// Stands for the id that a plan issues after so many others.
pub(super) fn new_id(place: U256) -> U256 {
    FIRST_NEW + place
}

pub(super) fn word(word: U256) -> String {
    match u32::try_from(word.wrapping_sub(FIRST_NEW)) {
        Ok(place) => format!("new{place}"),
        Err(_) if word == NEW_PACK => "pack".into(),
        Err(_) => format!("{word:x}"),
    }
}

pub(super) fn words(data: &[u8]) -> Vec<String> {
    data.chunks(32).map(U256::from_be_slice).map(word).collect()
}

pub(super) fn answer(data: &[u8]) -> String {
    words(data).join(" ")
}

pub(super) fn call(data: &[u8]) -> String {
    let (selector, arguments) = data.split_at(4);
    [vec![hex::encode(selector)], words(arguments)].concat().join(" ")
}

/// A call that may name the new pack. A pack's id is too short for a mark, so its word is the one that varies with it.
pub(super) fn call_with_pack(encode: impl Fn(PackId) -> Vec<u8>) -> String {
    let (one, other) = (call(&encode(PackId(1))), call(&encode(PackId(2))));
    let pairs = one.split(' ').zip(other.split(' '));
    pairs.map(|(one, other)| if one == other { one.into() } else { word(NEW_PACK) }).collect::<Vec<_>>().join(" ")
}
