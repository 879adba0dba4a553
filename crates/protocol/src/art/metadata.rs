use super::{decimal, module_sequence, svg};
use crate::{Denomination, Formation, Gene, Kind, Ladder, Modules, Token};
use alloc::{
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use alloy_primitives::U256;
use base64::{Engine, engine::general_purpose::STANDARD};
use core::cmp::Reverse;

/// The words in a token's metadata. The collection contract holds them, and its admin can change them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataText {
    /// Goes before the id in a token's name.
    pub name_prefix: String,
    /// Describes every token but the owner token.
    pub description: String,
    /// Describes the owner token.
    pub owner_token_description: String,
}

impl MetadataText {
    /// Reads the three fields as the collection does, or gives the number of the first one that it refuses.
    ///
    /// Metadata holds this text unescaped, so nothing that JSON would escape is allowed.
    pub fn checked(name_prefix: &[u8], description: &[u8], owner_token_description: &[u8]) -> Result<Self, u8> {
        let field = |number: u8, bytes: &[u8], most: usize| {
            let plain = bytes.len() <= most && bytes.iter().all(|byte| !matches!(byte, b'"' | b'\\' | ..0x20));
            str::from_utf8(bytes).ok().filter(|_| plain).map(String::from).ok_or(number)
        };
        Ok(Self {
            name_prefix: field(0, name_prefix, 64)?,
            description: field(1, description, 2_048)?,
            owner_token_description: field(2, owner_token_description, 2_048)?,
        })
    }
}

/// This implementation's own words, not those of any live deployment.
impl Default for MetadataText {
    fn default() -> Self {
        Self {
            name_prefix: "Shape ".into(),
            description: "An exact amount of ETH, drawn as a card.".into(),
            owner_token_description: "An exact amount of ETH, drawn as a card. Its holder is the contract's owner."
                .into(),
        }
    }
}

/// Everything that a token's metadata depends on.
#[derive(Clone, Copy, Debug)]
pub struct Metadata<'a> {
    /// The deployment's ladder.
    pub ladder: Ladder,
    /// The collection's text. It is not escaped: see [`MetadataText::checked`].
    pub text: &'a MetadataText,
    /// The token.
    pub token: Token,
    /// The number of compose records on the token's stack.
    pub compose_depth: u64,
    /// Whether the token is the owner token.
    pub is_owner_token: bool,
    /// For a split child: its parent's denomination, and its origin denomination.
    pub split_from: Option<(Denomination, Denomination)>,
}

impl Metadata<'_> {
    /// What `metadataJSON` returns.
    pub fn json(&self) -> String {
        let Token { id, shape } = self.token;
        let description = if self.is_owner_token { &self.text.owner_token_description } else { &self.text.description };
        let document = Document {
            ladder: self.ladder,
            modules: shape.effective_modules(),
            gene: shape.gene,
            id: id.0,
            origins: U256::from(shape.origin_count),
            is_black: shape.is_black,
            compose_depth: U256::from(self.compose_depth),
            name_prefix: self.text.name_prefix.as_bytes(),
            description: description.as_bytes(),
            is_owner_token: self.is_owner_token,
            split_from: self.split_from,
        };
        let json = document.json().expect("a 32-bit origin count cannot overflow the density");
        String::from_utf8(json).expect("every part is text")
    }
}

/// Metadata as the renderer takes it: numbers of 256 bits, and text that may be any bytes.
pub(crate) struct Document<'a> {
    pub(crate) ladder: Ladder,
    pub(crate) modules: Modules,
    pub(crate) gene: Gene,
    pub(crate) id: U256,
    pub(crate) origins: U256,
    pub(crate) is_black: bool,
    pub(crate) compose_depth: U256,
    pub(crate) name_prefix: &'a [u8],
    pub(crate) description: &'a [u8],
    pub(crate) is_owner_token: bool,
    pub(crate) split_from: Option<(Denomination, Denomination)>,
}

impl Document<'_> {
    /// `None` when the origin density overflows.
    pub(crate) fn json(&self) -> Option<Vec<u8>> {
        let title = if self.is_owner_token { ", Contract Owner" } else { "" };
        let name_end = format!(r#"{}{title}","description":""#, self.id);
        let image = svg_uri(&svg(&self.modules, self.is_black));
        let rest = format!(r#"","image":"{image}","attributes":[{}]}}"#, self.attributes()?.join(","));
        Some([br#"{"name":""#, self.name_prefix, name_end.as_bytes(), self.description, rest.as_bytes()].concat())
    }

    fn attributes(&self) -> Option<Vec<String>> {
        let denomination = self.modules.denomination();
        let formation = Formation::of(denomination, self.origins, self.is_black);
        let density = self.origins.checked_mul(U256::from(10_000))? / U256::from(denomination.units());
        let count = |kind: Kind| self.modules.iter().filter(|module| module.kind() == kind).count();
        let commonest = Kind::ALL.into_iter().min_by_key(|kind| Reverse(count(*kind)))?;
        let variety = Kind::ALL.into_iter().filter(|kind| count(*kind) > 0).count();

        let named = |name: &str, value: &str| format!(r#"{{"trait_type":"{name}","value":"{value}"}}"#);
        let mut attributes = vec![
            named("ETH Value", &self.ladder.label(denomination)),
            named("Grid", &format!("{}x{}", denomination.columns(), denomination.rows())),
            named("Fill", self.fill()),
            named("Ink", self.gene.name()),
            named("Modules", &module_sequence(&self.modules)),
            named("Module Count", &self.modules.len().to_string()),
            named("Primitive", commonest.name()),
            named("Variety", &variety.to_string()),
            named("Ink Tier", self.gene.tier()),
            named("Formation", formation.name()),
            named("Independent Origins", &self.origins.to_string()),
            named("Origin Density", &format!("{}%", decimal(density, 2))),
            named("Complete", &(formation == Formation::Complete).to_string()),
            named("Black", &self.is_black.to_string()),
            named("Compose Depth", &self.compose_depth.to_string()),
        ];
        if self.is_owner_token {
            attributes.push(r#"{"value":"Contract Owner"}"#.into());
        }
        if let Some((parent, origin)) = self.split_from {
            attributes.push(named("Split From", &self.ladder.label(parent)));
            attributes.push(named("Split Origin", &self.ladder.label(origin)));
        }
        Some(attributes)
    }

    fn fill(&self) -> &'static str {
        let shown_solid =
            self.modules.iter().filter(|module| module.is_solid() && !matches!(module.kind(), Kind::Arc | Kind::Line));
        match shown_solid.count() {
            0 => "Outline",
            count if count == self.modules.len() => "Solid",
            _ => "Mixed",
        }
    }
}

pub(crate) fn svg_uri(svg: &str) -> String {
    format!("data:image/svg+xml;base64,{}", STANDARD.encode(svg))
}

pub(crate) fn json_uri(json: &[u8]) -> String {
    format!("data:application/json;base64,{}", STANDARD.encode(json))
}
