use super::{
    Contract, Failure, Host,
    codec::{self, answer, answer_text},
    failure::{Abort, Result},
    gas,
};
use crate::{
    Denomination, Gene, Ladder, Modules,
    abi::IShapeRenderer::{self as I, IShapeRendererCalls as Calls},
    art::{
        self,
        layout::Layout,
        metadata::{Document, json_uri},
    },
    rules::genetics::modules_from_seed,
};
use alloc::vec::Vec;
use alloy_primitives::{B256, U256, keccak256};
use alloy_sol_types::{SolCall, sol};

pub(super) const INTERFACE_IDS: [u32; 2] = [0xefb4_cd24, 0xfeff_f92f];
pub(super) const ERC165_ID: u32 = 0x01ff_c9a7;

/// The arguments of `metadataJSON` and `tokenURI`, with their strings as bytes.
pub(super) type SeededMetadata = sol!((bytes32, uint256, uint256, uint256, bool, uint8, uint256, bytes, bytes, bool));
/// The arguments of `metadataJSONSampled` and `tokenURISampled`, with their strings as bytes.
pub(super) type SampledMetadata =
    sol!((bytes, uint256, uint256, uint256, bool, uint8, uint256, bytes, bytes, (bool, uint8, uint8), bool));

/// The launch renderer. It has no state.
#[derive(Clone, Copy, Debug)]
pub struct Renderer {
    ladder: Ladder,
}

impl Renderer {
    /// The renderer for a ladder.
    pub const fn new(ladder: Ladder) -> Self {
        Self { ladder }
    }
}

impl Contract for Renderer {
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> core::result::Result<Vec<u8>, Failure> {
        codec::run(host, self.ladder, data, |host| Drawing { host, ladder: self.ladder }.dispatch(data))
    }
}

/// Where a picture comes from.
enum Source<'a> {
    Seed(B256),
    Stored(&'a [u8]),
}

/// A picture, with the gene that it was asked for.
struct Card {
    modules: Modules,
    gene: Gene,
}

/// One call to the renderer in progress.
struct Drawing<'a> {
    host: &'a mut dyn Host,
    ladder: Ladder,
}

impl Drawing<'_> {
    fn dispatch(&mut self, data: &[u8]) -> Result<Vec<u8>> {
        use Source::{Seed, Stored};
        let (selector, arguments) = codec::function_of::<Calls>(data).ok_or(Abort::EMPTY)?;
        codec::refuse_value(self.host)?;
        match selector {
            I::metadataJSONCall::SELECTOR => return answer_text(self.seeded_metadata(arguments)?),
            I::metadataJSONSampledCall::SELECTOR => return answer_text(self.sampled_metadata(arguments)?),
            I::tokenURICall::SELECTOR => return answer_text(json_uri(&self.seeded_metadata(arguments)?)),
            I::tokenURISampledCall::SELECTOR => return answer_text(json_uri(&self.sampled_metadata(arguments)?)),
            _ => {}
        }
        match codec::decode_call(selector, arguments)? {
            Calls::renderSVG(c) => {
                answer_text(art::svg(&self.card(Seed(c.seed), c.amountWei, c.inkGene)?.modules, c.inverted))
            }
            Calls::renderSVGSampled(c) => {
                answer_text(art::svg(&self.card(Stored(&c.modules), c.amountWei, c.inkGene)?.modules, c.inverted))
            }
            Calls::renderUnicode(c) => {
                answer_text(art::unicode_card(&self.card(Seed(c.seed), c.amountWei, c.inkGene)?.modules))
            }
            Calls::renderUnicodeSampled(c) => {
                answer_text(art::unicode_card(&self.card(Stored(&c.modules), c.amountWei, c.inkGene)?.modules))
            }
            Calls::moduleSequence(c) => {
                answer_text(art::module_sequence(&self.card(Seed(c.seed), c.amountWei, c.inkGene)?.modules))
            }
            Calls::moduleSequenceSampled(c) => {
                answer_text(art::module_sequence(&self.card(Stored(&c.modules), c.amountWei, c.inkGene)?.modules))
            }
            Calls::cardGeometry(c) => geometry(self.card(Seed(c.seed), c.amountWei, c.inkGene)?),
            Calls::cardGeometrySampled(c) => geometry(self.card(Stored(&c.modules), c.amountWei, c.inkGene)?),
            Calls::moduleAt(c) => module_at(&self.card(Seed(c.seed), c.amountWei, c.inkGene)?.modules, c.index),
            Calls::moduleAtSampled(c) => {
                module_at(&self.card(Stored(&c.modules), c.amountWei, c.inkGene)?.modules, c.index)
            }
            Calls::grammarVersion(c) => answer(&c, 2u32),
            Calls::grammarHash(c) => answer(&c, keccak256("Shapes/canonical-geometry/v2")),
            Calls::supportsInterface(c) => {
                let id = u32::from_be_bytes(c.interfaceId.0);
                answer(&c, id == ERC165_ID || INTERFACE_IDS.contains(&id))
            }
            Calls::metadataJSON(_) | Calls::metadataJSONSampled(_) | Calls::tokenURI(_) | Calls::tokenURISampled(_) => {
                unreachable!("answered above")
            }
        }
    }

    /// Checks the amount, the number of modules, the gene and each byte, in that order.
    fn card(&mut self, source: Source<'_>, amount: U256, gene: u8) -> Result<Card> {
        let denomination = self
            .ladder
            .denomination(amount)
            .ok_or_else(|| Abort::with(I::UnsupportedDenomination { amountWei: amount }))?;
        if let Source::Stored(bytes) = source {
            Modules::check_length(denomination, bytes.len())?;
        }
        let gene = Gene::from_index(gene)?;
        self.host.charge(gas::each(denomination.cells(), gas::DRAW_CELL))?;
        let modules = match source {
            Source::Seed(seed) => modules_from_seed(seed, denomination, gene),
            Source::Stored(bytes) => Modules::from_bytes(denomination, bytes)?,
        };
        Ok(Card { modules, gene })
    }

    fn seeded_metadata(&mut self, arguments: &[u8]) -> Result<Vec<u8>> {
        let (seed, amount, id, origins, is_black, gene, compose_depth, prefix, description, is_owner_token) =
            codec::decode::<SeededMetadata>(arguments)?;
        let Card { modules, gene } = self.card(Source::Seed(seed), amount, gene)?;
        let document = Document {
            ladder: self.ladder,
            modules,
            gene,
            id,
            origins,
            is_black,
            compose_depth,
            name_prefix: &prefix,
            description: &description,
            is_owner_token,
            split_from: None,
        };
        document.json().ok_or_else(Abort::overflow)
    }

    fn sampled_metadata(&mut self, arguments: &[u8]) -> Result<Vec<u8>> {
        let (stored, amount, id, origins, is_black, gene, compose_depth, prefix, description, split, is_owner_token) =
            codec::decode::<SampledMetadata>(arguments)?;
        let Card { modules, gene } = self.card(Source::Stored(&stored), amount, gene)?;
        let split_from = match split {
            (true, parent, origin) => Some((Denomination::from_index(parent)?, Denomination::from_index(origin)?)),
            (false, ..) => None,
        };
        let document = Document {
            ladder: self.ladder,
            modules,
            gene,
            id,
            origins,
            is_black,
            compose_depth,
            name_prefix: &prefix,
            description: &description,
            is_owner_token,
            split_from,
        };
        document.json().ok_or_else(Abort::overflow)
    }
}

fn geometry(Card { modules, gene }: Card) -> Result<Vec<u8>> {
    let denomination = modules.denomination();
    let layout = Layout::new(denomination);
    Ok(I::cardGeometryCall::abi_encode_returns(&I::cardGeometryReturn {
        denominationIndex: denomination.index(),
        cols: U256::from(denomination.columns()),
        rows: U256::from(denomination.rows()),
        cell: layout.cell.wide(),
        target: layout.target.wide(),
        weight: layout.weight.wide(),
        solidProbability: U256::from(u64::from(gene.percent_solid()) * 10u64.pow(16)),
        moduleCount: U256::from(modules.len()),
    }))
}

fn module_at(modules: &Modules, index: U256) -> Result<Vec<u8>> {
    let cell: usize = index.saturating_to();
    let module = *modules
        .get(cell)
        .ok_or_else(|| Abort::with(I::ModuleIndexOutOfRange { index, count: U256::from(modules.len()) }))?;
    let mark = Layout::new(modules.denomination()).mark(cell, module);
    Ok(I::moduleAtCall::abi_encode_returns(&I::moduleAtReturn {
        kind: module.kind() as u8,
        solid: module.is_solid(),
        rotation: mark.degrees(),
        cx: mark.x.wide(),
        cy: mark.y.wide(),
        size: mark.size.wide(),
        weight: mark.weight.wide(),
    }))
}
