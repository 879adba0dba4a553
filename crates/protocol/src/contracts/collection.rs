use super::{
    Contract, Failure, Halt, Host,
    codec::{self, answer, answer_text},
    failure::{Abort, Result, require},
    gas,
    renderer::ERC165_ID,
    storage::Slot,
};
use crate::{
    Denomination, Ladder,
    abi::{
        IShapeCollection::{self as I, IShapeCollectionCalls as Calls},
        IShapes,
    },
    art::{
        MetadataText,
        metadata::{json_uri, svg_uri},
        strip,
    },
    rules::hash::{hash, word},
};
use alloc::{format, string::String, vec::Vec};
use alloy_primitives::{Address, B256};
use alloy_sol_types::{SolCall, SolEvent, sol};

pub(super) const INTERFACE_ID: u32 = 0x8d32_a84b;

const NAME_PREFIX: Slot<Vec<u8>> = Slot::at(0);
const DESCRIPTION: Slot<Vec<u8>> = Slot::at(1);
const OWNER_TOKEN_DESCRIPTION: Slot<Vec<u8>> = Slot::at(2);

/// The contract that holds the metadata text and draws the collection's own artwork.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    ladder: Ladder,
    shapes: Address,
    renderer: Address,
}

impl Collection {
    /// The collection of the Shapes contract at `shapes`, with the launch renderer at `renderer`.
    pub const fn new(ladder: Ladder, shapes: Address, renderer: Address) -> Self {
        Self { ladder, shapes, renderer }
    }

    /// The constructor: stores the first text, without an event.
    pub fn deploy(&self, host: &mut dyn Host, text: &MetadataText) -> core::result::Result<(), Failure> {
        let fields = [&text.name_prefix, &text.description, &text.owner_token_description].map(String::as_bytes);
        store_text(host, fields).map_err(|abort| abort.into_failure(self.ladder))?;
        Ok(())
    }

    fn dispatch(&self, host: &mut dyn Host, data: &[u8]) -> Result<Vec<u8>> {
        let (selector, arguments) = codec::function_of::<Calls>(data).ok_or(Abort::EMPTY)?;
        codec::refuse_value(host)?;
        // A Solidity string may hold any bytes, which the generated decoder would refuse with another error.
        if selector == I::setMetadataCopyCall::SELECTOR {
            let (prefix, description, owner_description) = codec::decode::<sol!((bytes, bytes, bytes))>(arguments)?;
            self.set_text(host, [&prefix, &description, &owner_description])?;
            return Ok(Vec::new());
        }
        match codec::decode_call(selector, arguments)? {
            Calls::card(c) => {
                let seed = hash(&[&block_seed(host)?[..], &[c.denomIndex]]);
                card(host, seed, c.denomIndex)
            }
            Calls::cardFor(c) => card(host, c.cardSeed, c.denomIndex),
            Calls::image(_) => answer_text(current_image(host)?),
            Calls::imageFor(c) => answer_text(image(host, c.root)?),
            Calls::json(_) => answer_text(json(host)?),
            Calls::contractURI(_) => answer_text(json_uri(&json(host)?)),
            Calls::seed(c) => answer(&c, block_seed(host)?),
            Calls::tokenNamePrefix(_) => answer_text(NAME_PREFIX.read(host)?),
            Calls::description(_) => answer_text(DESCRIPTION.read(host)?),
            Calls::ownerTokenDescription(_) => answer_text(OWNER_TOKEN_DESCRIPTION.read(host)?),
            Calls::shapes(c) => answer(&c, self.shapes),
            Calls::renderer(c) => answer(&c, self.renderer),
            Calls::supportsInterface(c) => {
                answer(&c, matches!(u32::from_be_bytes(c.interfaceId.0), ERC165_ID | INTERFACE_ID))
            }
            Calls::setMetadataCopy(_) => unreachable!("answered above"),
        }
    }

    fn set_text(&self, host: &mut dyn Host, fields: [&[u8]; 3]) -> Result<()> {
        let account = host.message().caller;
        let admin = codec::view(host, self.shapes, &IShapes::adminCall)?;
        require(account == admin, I::AdminUnauthorizedAccount { account })?;
        require(!codec::view(host, self.shapes, &IShapes::presentationLockedCall)?, I::PresentationIsLocked)?;
        let text = store_text(host, fields)?;
        let event = I::MetadataCopySet {
            tokenNamePrefix: text.name_prefix,
            description: text.description,
            ownerTokenDescription: text.owner_token_description,
        };
        Ok(host.log(event.encode_log_data())?)
    }
}

impl Contract for Collection {
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> core::result::Result<Vec<u8>, Failure> {
        codec::run(host, self.ladder, data, |host| self.dispatch(host, data))
    }
}

fn store_text(host: &mut dyn Host, [prefix, description, owner_description]: [&[u8]; 3]) -> Result<MetadataText> {
    let text = MetadataText::checked(prefix, description, owner_description)
        .map_err(|field| Abort::with(I::InvalidCopy { field }))?;
    NAME_PREFIX.write(host, prefix)?;
    DESCRIPTION.write(host, description)?;
    OWNER_TOKEN_DESCRIPTION.write(host, owner_description)?;
    Ok(text)
}

fn block_seed(host: &mut dyn Host) -> core::result::Result<B256, Halt> {
    let block = host.block()?;
    Ok(hash(&[&block.prev_randao[..], &word(block.number)]))
}

fn card(host: &mut dyn Host, seed: B256, index: u8) -> Result<Vec<u8>> {
    let denomination = Denomination::from_index(index)?;
    host.charge(gas::each(denomination.cells(), gas::DRAW_CELL))?;
    answer_text(strip::card(seed, denomination))
}

fn image(host: &mut dyn Host, root: B256) -> Result<String> {
    let cells = Denomination::ALL.iter().map(|denomination| 2 * denomination.cells()).sum();
    host.charge(gas::each(cells, gas::DRAW_CELL))?;
    Ok(strip::strip(root))
}

fn current_image(host: &mut dyn Host) -> Result<String> {
    let root = block_seed(host)?;
    image(host, root)
}

fn json(host: &mut dyn Host) -> Result<Vec<u8>> {
    let ending = format!(r#"","image":"{}"}}"#, svg_uri(&current_image(host)?));
    Ok([br#"{"name":"Shapes","description":""#, &DESCRIPTION.read(host)?[..], ending.as_bytes()].concat())
}
