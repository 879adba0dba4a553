//! The collection's own artwork.

use super::svg;
use crate::{
    Denomination, Shape,
    rules::hash::{hash, word},
};
use alloc::{format, string::String};
use alloy_primitives::B256;

const OPENING: &str = concat!(
    r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3840 3840" width="3840" height="3840" "#,
    r#"shape-rendering="geometricPrecision">"#,
    "<style>.s{animation:r 4500ms steps(18)infinite}@keyframes r{to{transform:translateX(-36000px)}}</style>",
    r#"<defs><clipPath id="c"><rect x="920" y="520" width="2000" height="2800" rx="40"/></clipPath>"#,
    r#"<filter id="d" x="-15%" y="-15%" width="130%" height="130%">"#,
    r##"<feDropShadow dx="0" dy="0" stdDeviation="44" flood-color="#000" flood-opacity="0.22"/></filter></defs>"##,
    r##"<rect width="3840" height="3840" fill="#fff"/>"##,
    r##"<rect x="920" y="520" width="2000" height="2800" rx="40" fill="#000" filter="url(#d)"/>"##,
    r#"<g clip-path="url(#c)"><g transform="translate(920,520)"><g class="s">"#,
);

/// The card of a fresh mint.
pub(crate) fn card(seed: B256, denomination: Denomination) -> String {
    svg(&Shape::minted(seed, denomination).effective_modules(), false)
}

/// An animation of 18 cards, two per denomination.
pub(crate) fn strip(root: B256) -> String {
    let mut out = String::from(OPENING);
    let frames = Denomination::ALL.into_iter().flat_map(|denomination| [(denomination, 0), (denomination, 1)]);
    for (position, (denomination, variant)) in frames.enumerate() {
        let seed = hash(&[&root[..], &word(denomination.index().into()), &word(variant)]);
        out += &format!(r#"<g transform="translate({},0)">{}</g>"#, position * 2_000, card(seed, denomination));
    }
    out + "</g></g></g></svg>"
}
