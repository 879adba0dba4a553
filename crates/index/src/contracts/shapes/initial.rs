//! The first fee, fee recipient, renderer and metadata text, which no event announces.
//!
//! Each is read in the newest block in which it still held, since few nodes keep old state.

use super::{Addresses, Settings, codec::StoredText, read::lookup::settings_history, tables::metadata_text};
use crate::{
    OrderKey, Result,
    store::{
        meta::{self, Meta},
        sql::Connection,
        values,
    },
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use shapes_protocol::abi::{IShapeCollection as Collection, IShapes as I};
use shapes_rpc::{Fault, Provider, call_params};
use std::collections::BTreeMap;

/// The values that held from the start, as far as `eth_call` has told them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct InitialValues {
    pub(super) mint_fee: Option<U256>,
    pub(super) fee_recipient: Option<Address>,
    pub(super) renderer: Option<Address>,
    pub(super) texts: BTreeMap<Address, StoredText>,
}

impl Meta for InitialValues {
    const NAME: &str = "initial";
}

impl InitialValues {
    /// These values, with the gaps filled from the others.
    pub(crate) fn or(self, others: &Self) -> Self {
        Self {
            mint_fee: self.mint_fee.or(others.mint_fee),
            fee_recipient: self.fee_recipient.or(others.fee_recipient),
            renderer: self.renderer.or(others.renderer),
            texts: others.texts.clone().into_iter().chain(self.texts).collect(),
        }
    }
}

/// What is known, and the block at which to ask for each value if it is not.
pub(crate) struct InitialCalls {
    known: InitialValues,
    shapes: Address,
    mint_fee_block: u64,
    fee_recipient_block: u64,
    renderer_block: u64,
    /// For the collections whose first text is not known.
    text_blocks: Vec<(Address, u64)>,
}

impl InitialCalls {
    pub(crate) fn plan(db: &mut dyn Connection, addresses: &Addresses, tip: u64) -> Result<Self> {
        let known: InitialValues = meta::get(db)?.unwrap_or_default();
        let history = settings_history(db)?;
        let just_before = |change: Option<u64>| change.map_or(tip, |block| block.saturating_sub(1));
        let last_before = |is_set: fn(&Settings) -> bool| {
            just_before(history.iter().find(|(_, settings)| is_set(settings)).map(|(block, _)| *block))
        };
        let mut text_blocks = Vec::new();
        for collection in addresses.collections.iter().filter(|address| !known.texts.contains_key(*address)) {
            text_blocks.push((*collection, just_before(first_text_change(db, *collection)?)));
        }
        Ok(Self {
            known,
            shapes: addresses.shapes,
            mint_fee_block: last_before(|settings| settings.mint_fee.is_some()),
            fee_recipient_block: last_before(|settings| settings.fee_recipient.is_some()),
            renderer_block: last_before(|settings| settings.renderer.is_some()),
            text_blocks,
        })
    }

    /// Gives all that is known afterwards, or `None` if nothing is new. `fallback` has what the node will not say.
    pub(crate) async fn ask(self, node: &Provider, fallback: &InitialValues) -> Result<Option<InitialValues>, Fault> {
        let Self { known, shapes, .. } = &self;
        let texts = self.text_blocks.iter().map(|(collection, block)| first_text(node, *collection, *block));
        let (mint_fee, fee_recipient, renderer, texts) = tokio::try_join!(
            view_unless(known.mint_fee, node, *shapes, I::mintFeeCall, self.mint_fee_block),
            view_unless(known.fee_recipient, node, *shapes, I::feeRecipientCall, self.fee_recipient_block),
            view_unless(known.renderer, node, *shapes, I::rendererCall, self.renderer_block),
            try_join_all(texts),
        )?;
        let texts = texts.into_iter().flatten().collect();
        let values = InitialValues { mint_fee, fee_recipient, renderer, texts }.or(known).or(fallback);
        Ok((values != *known).then_some(values))
    }
}

async fn first_text(node: &Provider, collection: Address, block: u64) -> Result<Option<(Address, StoredText)>, Fault> {
    let Some(prefix) = view(node, collection, Collection::tokenNamePrefixCall, block).await? else { return Ok(None) };
    let (description, of_owner) = tokio::try_join!(
        view(node, collection, Collection::descriptionCall, block),
        view(node, collection, Collection::ownerTokenDescriptionCall, block),
    )?;
    Ok(description.zip(of_owner).map(|(description, of_owner)| (collection, [prefix, description, of_owner])))
}

async fn view_unless<C: SolCall>(
    known: Option<C::Return>,
    node: &Provider,
    to: Address,
    call: C,
    block: u64,
) -> Result<Option<C::Return>, Fault> {
    if known.is_some() { Ok(known) } else { view(node, to, call, block).await }
}

/// `None` where the node will not say.
async fn view<C: SolCall>(node: &Provider, to: Address, call: C, block: u64) -> Result<Option<C::Return>, Fault> {
    let output = node.call_if_allowed::<Bytes>("eth_call", call_params(to, &call.abi_encode(), block)).await?;
    Ok(output.and_then(|data| C::abi_decode_returns_validate(&data).ok()))
}

/// The block in which a collection first changed its text.
fn first_text_change(db: &mut dyn Connection, collection: Address) -> Result<Option<u64>> {
    let from = "metadata_text WHERE collection = ?1 ORDER BY order_key LIMIT 1";
    let row = db.select_one(&[&[metadata_text::ORDER_KEY.column]], from, &values![collection])?;
    row.map(|row| row.get(metadata_text::ORDER_KEY).map(OrderKey::block)).transpose()
}
