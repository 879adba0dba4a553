//! A Shape as SVG, glyphs and metadata, byte for byte as the launch renderer draws it.

mod glyphs;
pub(crate) mod layout;
mod length;
pub(crate) mod metadata;
pub(crate) mod strip;
mod svg;

pub use glyphs::{glyph, module_sequence, unicode_card};
pub use layout::cell_square;
pub(crate) use length::decimal;
pub use metadata::{Metadata, MetadataText};
pub use svg::svg;
