//! A Shape as SVG, glyphs and metadata, byte for byte as the launch renderer draws it.

mod glyphs;
pub(crate) mod layout;
mod length;
pub(crate) mod metadata;
pub(crate) mod pack;
pub(crate) mod strip;
mod svg;

pub use glyphs::{glyph, module_sequence, unicode_card};
pub use layout::cell_square;
pub(crate) use length::decimal;
pub use metadata::{Metadata, MetadataText};
pub use svg::svg;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{B256, Denomination, Ladder, Shape, Token};
    use alloc::string::ToString;

    /// The hash was taken from a build that matched every recording of the contract, and guards clones without those.
    #[test]
    fn the_art_does_not_drift() {
        let text = MetadataText::default();
        let ladder = Ladder::MAINNET;
        let mut hasher = alloy_primitives::Keccak256::new();
        for (seed, denomination) in (0..90).zip(Denomination::ALL.into_iter().cycle()) {
            let token = Token::new(u64::from(seed), Shape::minted(B256::repeat_byte(seed), denomination));
            let is_owner_token = seed == 0;
            hasher.update(
                Metadata { ladder, text: &text, token, compose_depth: 0, is_owner_token, split_from: None }.json(),
            );
            hasher.update(unicode_card(&token.shape.effective_modules()));
        }
        assert_eq!(hasher.finalize().to_string(), "0x0f2a6610b82330b5cde0c7d40995a783e97c728c8a6a157191c5287eb94c8fbd");
    }
}
