//! Checks a packs contract's events against the Shapes that came and went, and applies them.

use super::{Pack, tables::pack};
use crate::{
    Result,
    contradiction::decode_strictly,
    custody::{Checked, Custodian, HandoverKind, Journaled, Place, Rules, Transaction, require},
    shapes::{Activity, ActivityKind, ledger::Move},
    store::{FromRow, NewRows, sql::Connection, values},
};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use shapes_protocol::{
    TokenId,
    abi::IShapePacks::{self as I, IShapePacksEvents as Event},
    custody::{check_pack_value, next_claimed},
};
use shapes_rpc::Log;
use std::collections::BTreeSet;

/// Whether a row of this transaction names its sender, as that of a claim does unless the pack was just unsealed.
pub(crate) fn needs_sender(logs: &[Log]) -> bool {
    let mut unsealed = BTreeSet::new();
    for log in logs {
        let pack = (log.address, log.topics.get(1));
        if log.is(I::PackUnsealed::SIGNATURE_HASH) {
            unsealed.insert(pack);
        } else if (log.is(I::ShapesClaimed::SIGNATURE_HASH) || log.is(I::EthClaimed::SIGNATURE_HASH))
            && !unsealed.contains(&pack)
        {
            return true;
        }
    }
    false
}

/// The real contract has an admin, whose events are among those that are passed over.
fn decode(log: &Log) -> Result<Option<Event>> {
    let is_known = log.topics.first().is_some_and(|signature| Event::name_by_selector(signature.0).is_some());
    let event = is_known.then(|| decode_strictly(log)).transpose()?;
    Ok(event.filter(|event| !matches!(event, Event::ApprovalForAll(_))))
}

pub(crate) struct Ledger {
    packs: Journaled<u64, Pack>,
}

impl Rules for Ledger {
    fn transaction(&mut self, tx: &mut Transaction<'_>) -> Result<()> {
        let mut has_grown = false;
        while let Some(event) = tx.next_event(decode)? {
            // A new pack's event and a pack's end each come with a second event.
            let has_pair =
                matches!(&event, Event::PackCreated(_) | Event::Transfer(I::Transfer { to: Address::ZERO, .. }));
            let first_log = tx.log;
            let pair = if has_pair { tx.next_event(decode)? } else { None };
            let checked = match (&event, &pair) {
                (Event::PackCreated(created), Some(Event::Transfer(delivery))) => {
                    tx.log = first_log;
                    self.create(tx, created, delivery)
                }
                (Event::Transfer(end), Some(Event::PackMerged(merged))) => self.merge(tx, end, merged),
                (Event::Transfer(end), Some(Event::PackUnsealed(unsealed))) => self.unseal(tx, end, unsealed),
                _ if has_pair => Err("the event that goes with a pack's creation or its end".into()),
                (Event::PackExtended(extended), _) => self.extend(tx, extended),
                (Event::Transfer(transfer), _) => self.transfer(tx, transfer),
                (Event::ShapesClaimed(claimed), _) => self.claim_shapes(tx, claimed),
                (Event::EthClaimed(claimed), _) => self.claim_eth(tx, claimed),
                (Event::Approval(approval), _) => self.owned(approval.tokenId, approval.owner).map(drop),
                (Event::MetadataUpdate(_), _) => require(has_grown || tx.arrived().is_empty(), "PackExtended"),
                _ => Err("the pack's Transfer to zero first".into()),
            };
            let is_about_pair = has_pair && tx.log.index != first_log.index;
            let found = if is_about_pair { pair.as_ref() } else { Some(&event) };
            checked.map_err(|expected| tx.contradiction(expected, found))?;
            has_grown = matches!(found, Some(Event::PackExtended(_) | Event::PackMerged(_)));
        }
        // Before its first pack, the address may have had no contract to refuse a mint.
        if self.packs.count() > 0 { tx.require_no_stray_mint() } else { Ok(()) }
    }

    fn undo(&mut self) {
        self.packs.undo();
    }

    fn keep(&mut self, custodian: &Custodian, block: u64, rows: &mut NewRows) {
        for pack in self.packs.keep().filter_map(|(_, pack)| pack) {
            rows.add(&pack::TABLE, pack.version(custodian, block));
        }
    }
}

impl Ledger {
    pub(crate) fn load(db: &mut dyn Connection, contract: Address) -> Result<Self> {
        let from = format!("{} WHERE contract = ?1", pack::source(None));
        let rows = db.select(pack::TABLE.columns, &from, &values![contract])?;
        let packs = rows.iter().map(|row| Pack::from_row(row).map(|pack| (pack.id, pack))).collect::<Result<_>>()?;
        Ok(Self { packs: Journaled::new(packs) })
    }

    fn pack(&self, id: U256) -> Checked<Pack> {
        self.packs.get(id.saturating_to()).copied().ok_or_else(|| format!("no use of pack {id}, which was never made"))
    }

    fn owned(&self, id: U256, by: Address) -> Checked<Pack> {
        let pack = self.pack(id)?;
        let owner = pack.owner.ok_or_else(|| format!("no use of pack {id}, which is not live"))?;
        require(owner == by, format_args!("{owner} as the owner of pack {id}"))?;
        Ok(pack)
    }

    fn create(&mut self, tx: &mut Transaction<'_>, event: &I::PackCreated, delivery: &I::Transfer) -> Checked {
        let id = self.packs.count() + 1;
        require(event.packId == id, format_args!("{id} as the next pack's id"))?;
        let is_delivered = *delivery == I::Transfer { from: Address::ZERO, to: event.to, tokenId: event.packId };
        require(is_delivered && !event.to.is_zero(), "a recipient whom the next Transfer gives the pack")?;
        let block = tx.context.block.id;
        let mut pack = Pack {
            contract: tx.context.custodian.address,
            id,
            creator: event.creator,
            owner: Some(event.to),
            created_block: block.number,
            created_at: block.timestamp,
            moved_block: block.number,
            ..Pack::default()
        };
        let units = intake(tx, &mut pack, event.creator, &event.shapeIds, event.pulledCount)?;
        tx.require_worth(event.valueWei, units)?;
        check_pack_value(units).map_err(|refusal| format!("a refusal ({refusal})"))?;
        self.packs.set(id, pack);
        tx.hand_over(HandoverKind::Pack, id, [event.creator, event.to], units);
        fill(tx.activity(ActivityKind::PackCreated, event.creator), id, &event.shapeIds, units);
        Ok(())
    }

    fn extend(&mut self, tx: &mut Transaction<'_>, event: &I::PackExtended) -> Checked {
        let mut pack = self.owned(event.packId, event.by)?;
        let units = intake(tx, &mut pack, event.by, &event.shapeIds, event.pulledCount)?;
        tx.require_worth(event.addedValueWei, units)?;
        tx.require_worth(event.valueWei, pack.backing_units)?;
        self.packs.set(pack.id, pack);
        fill(tx.activity(ActivityKind::PackExtended, event.by), pack.id, &event.shapeIds, units);
        Ok(())
    }

    /// The pack that this `Transfer` to zero destroys, which the event after it says is `by`'s pack `id`.
    fn destroy(&self, tx: &Transaction<'_>, end: &I::Transfer, id: U256, by: Address) -> Checked<Pack> {
        let I::Transfer { from, tokenId: ended, .. } = *end;
        require((ended, from) == (id, by), format_args!("the event of pack {ended}, which {from} has just destroyed"))?;
        Ok(Pack { owner: None, moved_block: tx.context.block.id.number, ..self.owned(id, by)? })
    }

    fn merge(&mut self, tx: &mut Transaction<'_>, end: &I::Transfer, event: &I::PackMerged) -> Checked {
        let source = self.destroy(tx, end, event.sourcePackId, event.by)?;
        let emptied =
            Pack { backing_units: 0, shape_count: 0, merged_into: event.targetPackId.try_into().ok(), ..source };
        self.packs.set(source.id, emptied);
        let mut target = self.owned(event.targetPackId, event.by)?;
        let count = source.shape_count;
        require(u32::try_from(event.shapeIds.len()) == Ok(count), format_args!("the source's {count} Shapes"))?;
        for (position, id) in (0..).zip(&event.shapeIds) {
            tx.relocate(
                *id,
                (Place::Pack(source.id), position),
                (Place::Pack(target.id), target.shape_count + position),
            )?;
        }
        target.shape_count += count;
        target.backing_units += source.backing_units;
        tx.require_worth(event.addedValueWei, source.backing_units)?;
        tx.require_worth(event.valueWei, target.backing_units)?;
        self.packs.set(target.id, target);

        let into = tx.shared_activity(format_args!("pack-merge-{}", target.id), ActivityKind::PackMerged, event.by);
        fill(into, target.id, &event.shapeIds, source.backing_units);
        let away = tx.activity(ActivityKind::PackMergedAway, event.by);
        fill(away, source.id, &event.shapeIds, source.backing_units);
        away.related_pack_id = Some(target.id);
        Ok(())
    }

    fn unseal(&mut self, tx: &mut Transaction<'_>, end: &I::Transfer, event: &I::PackUnsealed) -> Checked {
        let pack = self.destroy(tx, end, event.packId, event.owner)?;
        require(event.count == pack.shape_count, format_args!("a count of {}", pack.shape_count))?;
        require(!event.claimant.is_zero(), "a claimant")?;
        self.packs.set(pack.id, Pack { claimant: Some(event.claimant), ..pack });
        tx.hand_over(HandoverKind::Pack, pack.id, [event.owner, event.claimant], pack.backing_units);
        tx.shared_activity(exit_suffix(&pack), ActivityKind::PackUnsealed, event.owner).pack_id = Some(pack.id);
        Ok(())
    }

    fn transfer(&mut self, tx: &mut Transaction<'_>, event: &I::Transfer) -> Checked {
        let pack = self.owned(event.tokenId, event.from)?;
        self.packs.set(pack.id, Pack { owner: Some(event.to), moved_block: tx.context.block.id.number, ..pack });
        tx.hand_over(HandoverKind::Pack, pack.id, [event.from, event.to], pack.backing_units);
        let row = tx.activity(ActivityKind::PackTransferred, event.from);
        row.pack_id = Some(pack.id);
        row.counterparty = Some(event.to);
        Ok(())
    }

    fn claim_shapes(&mut self, tx: &mut Transaction<'_>, event: &I::ShapesClaimed) -> Checked {
        let (pack, _) = self.claim(tx, event.packId, &event.shapeIds, event.to)?;
        require(pack.claimant == Some(event.to), "Shapes only for the claimant")?;
        exit_row(tx, &pack, [ActivityKind::PackShapesClaimed, ActivityKind::PackOpened], &event.shapeIds);
        Ok(())
    }

    fn claim_eth(&mut self, tx: &mut Transaction<'_>, event: &I::EthClaimed) -> Checked {
        let (pack, units) = self.claim(tx, event.packId, &event.shapeIds, Address::ZERO)?;
        tx.require_worth(event.valueWei, units)?;
        let claimant = pack.claimant.expect("a claim has a claimant");
        tx.hand_over(HandoverKind::Ether, pack.id, [claimant, event.recipient], units);
        let kinds = [ActivityKind::PackEthClaimed, ActivityKind::PackRedeemed];
        exit_row(tx, &pack, kinds, &event.shapeIds).amount_units = Some(units);
        Ok(())
    }

    /// Gives the pack as it was, and the backing that has left it.
    fn claim(&mut self, tx: &mut Transaction<'_>, id: U256, shape_ids: &[U256], to: Address) -> Checked<(Pack, u64)> {
        let pack = self.pack(id)?;
        require(pack.claimant.is_some(), format_args!("no claim on pack {id}, which has none"))?;
        let left = tx.release(Place::Pack(pack.id), next_claimed(0..pack.shape_count, shape_ids.len()), to)?;
        let units = total_of(&left, shape_ids)?;
        let shape_count = pack.shape_count - u32::try_from(left.len()).expect("no more left than it had");
        let claimant = pack.claimant.filter(|_| shape_count > 0);
        let backing_units = pack.backing_units.saturating_sub(units);
        let moved_block = tx.context.block.id.number;
        self.packs.set(pack.id, Pack { claimant, shape_count, backing_units, moved_block, ..pack });
        Ok((pack, units))
    }
}

/// Puts the Shapes that were just pulled from the caller, and then minted, into the pack. Gives their backing.
fn intake(tx: &mut Transaction<'_>, pack: &mut Pack, caller: Address, ids: &[U256], pulled: U256) -> Checked<u64> {
    let shapes = tx.admit(ids.len(), Place::Pack(pack.id), pack.shape_count)?;
    let units = total_of(&shapes, ids)?;
    let pulled_count = shapes.iter().take_while(|shape| shape.from == caller).count();
    require(pulled == pulled_count, format_args!("{pulled_count} as the number of Shapes pulled from {caller}"))?;
    require(shapes[pulled_count..].iter().all(|shape| shape.from.is_zero()), "only the caller's Shapes and new ones")?;
    require(shapes.iter().all(|shape| shape.units > 0), "no Black Shape in a pack")?;
    tx.note_payer(&shapes, caller);
    pack.shape_count += u32::try_from(shapes.len()).expect("a block has fewer logs");
    pack.backing_units += units;
    Ok(units)
}

/// The backing of some Shapes that came or went, which must be those that the event lists.
fn total_of(shapes: &[Move], listed: &[U256]) -> Checked<u64> {
    let ids: Vec<U256> = shapes.iter().map(|shape| U256::from(shape.id.0)).collect();
    require(ids == listed && !ids.is_empty(), format_args!("the Shapes that were transferred, {ids:?}"))?;
    Ok(shapes.iter().map(|shape| shape.units).sum())
}

fn fill(row: &mut Activity, pack: u64, ids: &[U256], units: u64) {
    row.pack_id = Some(pack);
    row.token_ids.extend(ids.iter().copied().map(TokenId));
    row.amount_units = Some(row.amount_units.unwrap_or(0) + units);
}

fn exit_suffix(pack: &Pack) -> String {
    format!("pack-exit-{}", pack.id)
}

/// A claim's row. It is of the second kind if the transaction has unsealed this pack, or claimed from it, already.
fn exit_row<'a>(tx: &'a mut Transaction<'_>, pack: &Pack, kinds: [ActivityKind; 2], ids: &[U256]) -> &'a mut Activity {
    let kind = kinds[usize::from(tx.has_activity(exit_suffix(pack)))];
    let sender = tx.context.block.senders.get(&tx.log.tx_hash).copied().unwrap_or_default();
    let row = tx.shared_activity(exit_suffix(pack), kind, sender);
    row.kind = kind;
    row.pack_id = Some(pack.id);
    row.token_ids = ids.iter().copied().map(TokenId).collect();
    row
}
