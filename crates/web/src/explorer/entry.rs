//! One row of activity, in words.

use super::{
    activity::in_order,
    contracts::{Contracts, known},
    handle::Handle,
    parts::{count, ether, picture, token_url, when},
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    custody::{CustodianKind, Handover, HandoverKind},
    shapes::{
        Activity, ActivityKind, Movement, MovementCause,
        tables::{activity, movement},
    },
    store::{Direction, Filter, ListQuery, MAX_LIMIT, Snapshot},
};
use shapes_protocol::{Ladder, TokenId};
use std::{cell::RefCell, collections::BTreeSet};

const IDS_SHOWN: usize = 6;
const RECIPIENTS_SHOWN: usize = 3;

pub(super) fn title(kind: ActivityKind) -> &'static str {
    match kind {
        ActivityKind::Mint => "Mint",
        ActivityKind::Compose => "Compose",
        ActivityKind::Decompose => "Decompose",
        ActivityKind::Split => "Split",
        ActivityKind::Transfer => "Transfer",
        ActivityKind::Redeem => "Redeem",
        ActivityKind::BurnBacking => "Burn backing",
        ActivityKind::OwnerTokenMoved => "Owner token",
        ActivityKind::AuctionCreated => "Auction",
        ActivityKind::Bid => "Bid",
        ActivityKind::AuctionSettled => "Auction settled",
        ActivityKind::LotClaimed => "Lot claimed",
        ActivityKind::PackCreated => "New pack",
        ActivityKind::PackExtended => "Pack extended",
        ActivityKind::PackMerged => "Packs merged",
        ActivityKind::PackMergedAway => "Merged away",
        ActivityKind::PackTransferred => "Pack transfer",
        ActivityKind::PackUnsealed => "Pack unsealed",
        ActivityKind::PackShapesClaimed => "Shapes claimed",
        ActivityKind::PackEthClaimed => "ETH claimed",
        ActivityKind::PackOpened => "Pack opened",
        ActivityKind::PackRedeemed => "Pack redeemed",
    }
}

/// Draws the rows of one list.
pub(super) struct Entries {
    ladder: Ladder,
    contracts: Contracts,
    /// The Shape whose history this is. A row that names many still names and pictures this one.
    subject: Option<TokenId>,
    /// The block that the page is of.
    block: Option<u64>,
    /// The handovers that were read last, and their block. A list has the rows of one block next to each other.
    handovers: RefCell<(Option<u64>, Vec<Handover>)>,
}

impl Entries {
    pub(super) fn new(snapshot: &mut Snapshot, subject: Option<TokenId>, block: Option<u64>) -> Result<Self, Failure> {
        let contracts = Contracts::at(snapshot, block)?;
        Ok(Self { ladder: snapshot.deployment().ladder, contracts, subject, block, handovers: RefCell::default() })
    }

    pub(super) fn draw(&self, snapshot: &mut Snapshot, row: &Activity) -> Result<Markup, Failure> {
        let pictured = self.subject.or(row.token_ids.first().copied());
        let pictured = pictured.map(|id| snapshot.token(id, Some(row.block))).transpose()?.flatten();
        Ok(html! {
            li data-key=(format!("{}-{}", row.order_key.0, row.kind.name())) {
                @match pictured {
                    Some(token) => (picture(&token.shape)),
                    None => span.card.blank {},
                }
                strong { (title(row.kind)) }
                span.what { (self.words(snapshot, row)?) }
                (when(row.timestamp, row.block, row.tx_hash, self.block))
            }
        })
    }

    fn links(&self, ids: &[TokenId]) -> Markup {
        let mut shown = ids[..ids.len().min(IDS_SHOWN)].to_vec();
        if let Some(subject) = self.subject.filter(|subject| ids[shown.len()..].contains(subject)) {
            shown.pop();
            shown.insert(0, subject);
        }
        html! {
            @for (place, id) in shown.iter().enumerate() {
                @if place > 0 { span.comma { "," } " " }
                a.subject[self.subject == Some(*id)] href=(token_url(*id, self.block)) { "#" (id) }
            }
            @if ids.len() > shown.len() { " and " (count((ids.len() - shown.len()) as u64)) " more" }
        }
    }

    /// A row of mints names only its first recipient.
    fn recipients(&self, snapshot: &mut Snapshot, row: &Activity) -> Result<Markup, Failure> {
        let mut others = BTreeSet::<Address>::new();
        if row.token_ids.len() > 1 {
            let mints = movements(snapshot, row, MovementCause::Mint, movement::of_others_than(row.actor))?;
            others.extend(mints.iter().filter(|it| row.token_ids.contains(&it.token)).map(|it| it.account));
        }
        Ok(html! {
            (self.contracts.party(row.actor))
            @if others.len() >= RECIPIENTS_SHOWN { " and " (count(others.len() as u64)) " other accounts" }
            @else { @for other in others { " and " (self.contracts.party(other)) } }
        })
    }

    /// The account that a row does not name: the recipient of a split or a decompose, or the holder of a redeemed Shape.
    fn other_party(&self, snapshot: &mut Snapshot, row: &Activity, cause: MovementCause) -> Result<Markup, Failure> {
        let Some(last) = row.token_ids.last() else { return Ok(Markup::default()) };
        let found = movements(snapshot, row, cause, movement::TOKEN.is(*last))?;
        let party = found.first().filter(|it| it.counterparty.is_some_and(|other| other != it.account));
        let word = if cause == MovementCause::Redeem { " of " } else { " for " };
        Ok(html! { @if let Some(party) = party { (word) (self.contracts.party(party.account)) } })
    }

    /// The account, other than the actor, that a pack's row gave the pack, its Shapes or their ETH to.
    fn taker(&self, snapshot: &mut Snapshot, row: &Activity, word: &str) -> Result<Markup, Failure> {
        let packs = self.contracts.primary(CustodianKind::Packs)?.address;
        let (block, handovers) = &mut *self.handovers.borrow_mut();
        if *block != Some(row.block) {
            *handovers = snapshot.handovers(None, row.block..=row.block, MAX_LIMIT)?;
            *block = Some(row.block);
        }
        let mut of_pack = handovers
            .iter()
            .filter(|it| (it.tx_hash, it.contract, Some(it.holding)) == (row.tx_hash, packs, row.pack_id));
        let is_to_ether = matches!(row.kind, ActivityKind::PackEthClaimed | ActivityKind::PackRedeemed);
        let wanted = if is_to_ether { HandoverKind::Ether } else { HandoverKind::Pack };
        let handover = of_pack.find(|it| it.kind == wanted && (is_to_ether || it.giver == row.actor));
        let taker = handover.map(|it| it.taker).filter(|taker| *taker != row.actor);
        Ok(html! { @if let Some(taker) = taker { (word) (self.contracts.party(taker)) } })
    }

    fn words(&self, snapshot: &mut Snapshot, row: &Activity) -> Result<Markup, Failure> {
        let Self { ladder, contracts, block, .. } = self;
        let ids = &row.token_ids;
        let all = self.links(ids);
        let (first, rest) = ids.split_at(ids.len().min(1));
        let first = self.links(first);
        let rest = self.links(rest);
        let amount = ether(ladder.units_to_wei(row.amount_units.or(row.auction_units).unwrap_or(0)));
        let actor = contracts.party(row.actor);
        let counterparty = contracts.party(row.counterparty.unwrap_or_default());
        let link = |kind, id: Option<u64>| id.map(|id| Handle::primary(kind, id).link(*block)).unwrap_or_default();
        let pack = link(CustodianKind::Packs, row.pack_id);
        let auction = link(CustodianKind::AuctionHouse, row.auction_id);
        let lot = html! { @if ids.is_empty() { "the lot" } @else { (first) } };
        Ok(html! {
            @match row.kind {
                ActivityKind::Mint => { (all) " with " (amount) " for " (self.recipients(snapshot, row)?) }
                ActivityKind::Compose => { (first) " absorbed " (rest) ", by " (actor) }
                ActivityKind::Decompose => { (first) " gave back " (rest) (self.other_party(snapshot, row, MovementCause::Decompose)?) ", by " (actor) }
                ActivityKind::Split => { (first) " became " (rest) (self.other_party(snapshot, row, MovementCause::Split)?) ", by " (actor) }
                ActivityKind::Transfer => { (first) " from " (actor) " to " (counterparty) }
                ActivityKind::Redeem => { (first) (self.other_party(snapshot, row, MovementCause::Redeem)?) " paid " (amount) " to " (actor) }
                ActivityKind::BurnBacking => { (first) " turned Black, burning " (amount) ", by " (actor) }
                ActivityKind::OwnerTokenMoved if ids.len() > 1 => { "moved from " (first) " to " (rest) }
                ActivityKind::OwnerTokenMoved => { @if is_first_of_its_kind(snapshot, row)? { "began with " } @else { "ended with " } (first) }
                ActivityKind::AuctionCreated => { (actor) " listed " (lot) " in " (auction) }
                ActivityKind::Bid => { (amount) " for " (lot) " in " (auction) ", by " (actor) }
                ActivityKind::AuctionSettled => { (actor) " won " (lot) " in " (auction) " for " (amount) }
                ActivityKind::LotClaimed => { (lot) " went from " (auction) " to " (actor) }
                ActivityKind::PackCreated => { (pack) " of " (all) " with " (amount) (self.taker(snapshot, row, " for ")?) ", by " (actor) }
                ActivityKind::PackExtended | ActivityKind::PackMerged => { (pack) " took in " (all) " with " (amount) ", by " (actor) }
                ActivityKind::PackMergedAway => { (pack) " went into " (link(CustodianKind::Packs, row.related_pack_id)) " with " (amount) ", by " (actor) }
                ActivityKind::PackTransferred => { (pack) " from " (actor) " to " (counterparty) }
                ActivityKind::PackUnsealed => { (pack) " became a claim" (self.taker(snapshot, row, " of ")?) ", by " (actor) }
                ActivityKind::PackShapesClaimed | ActivityKind::PackOpened => { (all) " left " (pack) (self.taker(snapshot, row, " for ")?) ", by " (actor) }
                ActivityKind::PackEthClaimed | ActivityKind::PackRedeemed => { (all) " of " (pack) " paid " (amount) (self.taker(snapshot, row, " to ")?) ", by " (actor) }
            }
        })
    }
}

/// Movements of a row's transaction. There are none while its block lacks them.
fn movements(
    snapshot: &mut Snapshot,
    row: &Activity,
    cause: MovementCause,
    filter: Filter,
) -> Result<Vec<Movement>, Failure> {
    let of_row = movement::BLOCK.is(row.block).and(movement::TX_HASH.is(row.tx_hash)).and(movement::CAUSE.is(cause));
    let query = ListQuery { filter: of_row.and(filter), limit: Some(MAX_LIMIT), ..ListQuery::default() };
    Ok(known(snapshot.list(&query))?.map(|page| page.rows).unwrap_or_default())
}

/// A row that names one end of a move of the owner token does not say which. It begins only once, at the deployment.
fn is_first_of_its_kind(snapshot: &mut Snapshot, row: &Activity) -> Result<bool, Failure> {
    let one = ListQuery { limit: Some(1), ..ListQuery::default() };
    let first = snapshot.list::<Activity>(&in_order(activity::KIND.is(row.kind), Direction::Ascending, one))?;
    Ok(first.rows.first() == Some(row))
}
