//! Settings and fees. Most of these events repeat the value that they replace, and so check the ones before.

use super::{Ledger, TextChange, cursor::Cursor};
use crate::{OrderKey, Result, contradiction::decode_strictly};
use alloy_primitives::U256;
use shapes_protocol::{
    abi::{IShapeCollection::IShapeCollectionEvents, IShapes as I},
    art::MetadataText,
    events::{self, Event},
};
use shapes_rpc::Log;

pub(super) fn text_change(log: &Log) -> Result<TextChange> {
    let IShapeCollectionEvents::MetadataCopySet(set) = decode_strictly(log)?;
    let text = MetadataText {
        name_prefix: set.tokenNamePrefix,
        description: set.description,
        owner_token_description: set.ownerTokenDescription,
    };
    Ok(TextChange { order_key: OrderKey::of(log), collection: log.address, text })
}

impl Ledger<'_> {
    /// Checks and applies the event if it is administration, and says whether it was.
    pub(super) fn administration(&mut self, cursor: &mut Cursor<'_>, event: &Event) -> Result<bool> {
        let minted = self.effects.totals.minted;
        let known = self.settings();
        let locked = match event {
            Event::RendererUpdated(_) | Event::CollectionUpdated(_) | Event::PresentationLocked(_) => {
                known.presentation_locked
            }
            Event::PositionsSet(_) | Event::PositionsLocked(_) => known.positions_locked,
            Event::MarketSet(_) | Event::MarketLocked(_) => known.market_locked,
            Event::ArtistAttested(_) => known.artist_release_hash.is_some(),
            _ => false,
        };
        if locked {
            return Err(cursor.contradiction(None, "no change to a locked setting"));
        }
        match event {
            Event::AdminTransferred(e) => {
                cursor.expect([Event::AdminTransferred(I::AdminTransferred { previousAdmin: known.admin, ..*e })])?;
                self.settings_mut().admin = e.newAdmin;
            }
            Event::MintFeeUpdated(e) => {
                let previous = known.charged_fee.unwrap_or(e.previousFee);
                let fee = e.newFee.min(self.ladder.unit());
                cursor.expect([Event::MintFeeUpdated(I::MintFeeUpdated { previousFee: previous, newFee: fee })])?;
                let settings = self.settings_mut();
                settings.mint_fee = Some(fee);
                settings.charged_fee = Some(fee);
            }
            Event::FeeRecipientUpdated(e) => self.change_fee_recipient(cursor, e)?,
            Event::FeesWithdrawn(e) => self.withdraw_fees(cursor, e)?,
            Event::RendererUpdated(e) => {
                cursor.expect(events::set_renderer(e.renderer, minted))?;
                self.settings_mut().renderer = Some(e.renderer);
            }
            Event::CollectionUpdated(e) => {
                cursor.expect(events::set_collection(e.collection, minted))?;
                self.settings_mut().collection = Some(e.collection);
            }
            Event::BatchMetadataUpdate(_) => cursor.expect(events::refresh_metadata(minted))?,
            Event::PresentationLocked(e) => {
                let renderer = known.renderer.unwrap_or(e.renderer);
                let collection = known.collection.unwrap_or_default();
                cursor.expect([Event::PresentationLocked(I::PresentationLocked { renderer, collection })])?;
                let settings = self.settings_mut();
                settings.renderer = Some(renderer);
                settings.presentation_locked = true;
            }
            Event::PositionsSet(e) => {
                cursor.skip();
                self.settings_mut().positions = Some(e.positions).filter(|target| !target.is_zero());
            }
            Event::MarketSet(e) => {
                cursor.skip();
                self.settings_mut().market = Some(e.market).filter(|target| !target.is_zero());
            }
            Event::PositionsLocked(_) => {
                let positions = known.positions.unwrap_or_default();
                cursor.expect([Event::PositionsLocked(I::PositionsLocked { positions })])?;
                self.settings_mut().positions_locked = true;
            }
            Event::MarketLocked(_) => {
                cursor.expect([Event::MarketLocked(I::MarketLocked { market: known.market.unwrap_or_default() })])?;
                self.settings_mut().market_locked = true;
            }
            Event::ArtistAttested(e) => {
                cursor.expect([Event::ArtistAttested(I::ArtistAttested { artist: known.artist, ..e.clone() })])?;
                let settings = self.settings_mut();
                settings.artist_release_hash = Some(e.releaseHash);
                settings.artist_signature = Some(e.signature.clone());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn change_fee_recipient(&mut self, cursor: &mut Cursor<'_>, event: &I::FeeRecipientUpdated) -> Result<()> {
        let previous = self.settings().fee_recipient.unwrap_or(event.previousRecipient);
        cursor
            .expect([Event::FeeRecipientUpdated(I::FeeRecipientUpdated { previousRecipient: previous, ..*event })])?;
        let owed = self.owed_to_present_recipient();
        let settings = self.settings_mut();
        if !owed.is_zero() {
            settings.owed_to_former_recipients.insert(previous, owed);
        }
        settings.owed_to_former_recipients.remove(&event.newRecipient);
        settings.fee_recipient = Some(event.newRecipient);
        Ok(())
    }

    fn withdraw_fees(&mut self, cursor: &mut Cursor<'_>, event: &I::FeesWithdrawn) -> Result<()> {
        let owed_as_former = self.settings().owed_to_former_recipients.get(&event.recipient).copied();
        let (recipient, owed) = match owed_as_former {
            Some(owed) => (event.recipient, owed),
            None => (self.settings().fee_recipient.unwrap_or(event.recipient), self.owed_to_present_recipient()),
        };
        cursor.expect([Event::FeesWithdrawn(I::FeesWithdrawn { recipient, amountWei: owed })])?;
        if owed_as_former.is_some() {
            self.settings_mut().owed_to_former_recipients.remove(&recipient);
        }
        self.effects.totals.pending_fees -= owed;
        Ok(())
    }

    fn owed_to_present_recipient(&self) -> U256 {
        self.effects.totals.pending_fees - self.settings().owed_to_former_recipients.values().sum::<U256>()
    }
}
