//! A pack's picture and metadata. They are this implementation's own design.

use super::{decimal, metadata::svg_uri, svg};
use crate::{Denomination, Ladder, Modules};
use alloc::{format, string::String, vec};
use alloy_primitives::U256;

/// More cards than this would not fit the picture.
pub(crate) const MOST_CARDS_SHOWN: usize = 5;
const DEGREES_BETWEEN_CARDS: isize = 10;

pub(crate) struct PackMetadata<'a> {
    pub(crate) ladder: Ladder,
    pub(crate) id: U256,
    /// How many Shapes it has of each denomination.
    pub(crate) makeup: [u32; 9],
    /// The cards to draw, from front to back.
    pub(crate) shown: &'a [Modules],
}

impl PackMetadata<'_> {
    pub(crate) fn json(&self) -> String {
        let held = || Denomination::ALL.into_iter().zip(self.makeup).filter(|(_, count)| *count > 0);
        let wei = held().map(|(denomination, count)| self.ladder.wei(denomination) * U256::from(count)).sum();
        let value = format!("{} ETH", decimal(wei, 18));
        let shape_count: u64 = held().map(|(_, count)| u64::from(count)).sum();

        let mut attributes = vec![
            format!(r#"{{"trait_type":"ETH Value","value":"{value}"}}"#),
            format!(r#"{{"trait_type":"Shapes","value":{shape_count}}}"#),
        ];
        for (denomination, count) in held() {
            attributes
                .push(format!(r#"{{"trait_type":"{} Shapes","value":{count}}}"#, self.ladder.label(denomination)));
        }
        format!(
            r#"{{"name":"Shape Pack {}","description":"A sealed pack of Shapes worth {value}.","image":"{}","attributes":[{}]}}"#,
            self.id,
            svg_uri(&self.svg(&value)),
            attributes.join(",")
        )
    }

    /// The cards as a fan, above a caption.
    fn svg(&self, caption: &str) -> String {
        let mut out = String::from(concat!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3840 3840" width="3840" height="3840">"#,
            r##"<rect width="3840" height="3840" fill="#fff"/>"##,
        ));
        let first_angle = (1 - self.shown.len().cast_signed()) * DEGREES_BETWEEN_CARDS / 2;
        for (position, modules) in (0..).zip(self.shown.iter().rev()) {
            let angle = first_angle + position * DEGREES_BETWEEN_CARDS;
            out += &format!(r#"<g transform="rotate({angle} 1920 3900) translate(1220 800) scale(.7)">"#);
            out += r##"<rect x="-24" y="-24" width="2048" height="2848" fill="#fff"/>"##;
            out += &svg(modules, false);
            out += "</g>";
        }
        out += r#"<text x="1920" y="3450" font-family="monospace" font-size="220" text-anchor="middle">"#;
        out + caption + "</text></svg>"
    }
}
