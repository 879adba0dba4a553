//! The first fee, fee recipient, renderer and metadata text, which no event announces.
//!
//! Each is read in the newest block in which it still held, since few nodes keep old state.

use super::session::Session;
use crate::{
    Result, Settings,
    source::{Cause, Fault},
    store::InitialValues,
};
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use serde_json::json;
use shapes_protocol::abi::{IShapeCollection as Collection, IShapes as I};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_secs(600);

impl Session<'_> {
    pub(super) fn read_initial_values(&mut self) -> Result<()> {
        let (Some(position), true) =
            (self.writer.position(), self.initial_values_due.is_some_and(|due| due <= Instant::now()))
        else {
            return Ok(());
        };
        let (history, shapes) = (self.writer.settings_history()?, self.deployment.address);
        let before = |change: Option<u64>| change.map_or(position.number, |block| block.saturating_sub(1));
        let until = |is_set: fn(&Settings) -> bool| {
            before(history.iter().find(|(_, settings)| is_set(settings)).map(|(block, _)| *block))
        };
        let mut values: InitialValues = self.writer.get()?;
        let known = values.clone();
        if values.mint_fee.is_none() {
            values.mint_fee = self.view(shapes, I::mintFeeCall, until(|settings| settings.mint_fee.is_some()))?;
        }
        if values.fee_recipient.is_none() {
            values.fee_recipient =
                self.view(shapes, I::feeRecipientCall, until(|settings| settings.fee_recipient.is_some()))?;
        }
        if values.renderer.is_none() {
            values.renderer = self.view(shapes, I::rendererCall, until(|settings| settings.renderer.is_some()))?;
        }
        for collection in
            self.notes.collections.clone().into_iter().filter(|address| !known.texts.contains_key(address))
        {
            let block = before(self.writer.first_text_change(collection)?);
            if let Some(prefix) = self.view(collection, Collection::tokenNamePrefixCall, block)?
                && let Some(description) = self.view(collection, Collection::descriptionCall, block)?
                && let Some(owner_description) = self.view(collection, Collection::ownerTokenDescriptionCall, block)?
            {
                values.texts.insert(collection, [prefix, description, owner_description]);
            }
        }
        if values != known {
            self.writer.set(&values)?;
        }
        self.initial_values_due = Some(Instant::now() + RETRY);
        Ok(())
    }

    /// `None` where the node will not say.
    fn view<C: SolCall>(&mut self, to: Address, call: C, block: u64) -> Result<Option<C::Return>> {
        let provider = self.source.primary();
        let params = json!([{ "to": to, "data": Bytes::from(call.abi_encode()) }, format!("{block:#x}")]);
        match self.wait(provider.call::<Bytes>("eth_call", params))? {
            Err(Fault { cause: Cause::Refused(..) | Cause::Denied(_), .. }) => Ok(None),
            reply => Ok(reply?.and_then(|data| C::abi_decode_returns_validate(&data).ok())),
        }
    }
}
