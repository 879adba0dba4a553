//! What the index has of one account, in the forms that the planner takes.

use super::{
    form::{Key, distinct},
    too_large,
};
use crate::{
    explorer::{contracts::Contracts, handle::Handle, lot, parts::count},
    failure::Failure,
    planning::{self, WalletLimits},
    token_states,
};
use alloy_primitives::Address;
use shapes_index::{
    BlockId,
    auctions::{Auction, tables::auction},
    custody::{
        CustodianKind, Custody,
        tables::{held_shape, row_id},
    },
    packs::{self, tables::pack},
    shapes::TokenState,
    store::{Direction, Field, Filter, FromRow, ListQuery, MAX_LIMIT, Snapshot, Test},
};
use shapes_plan::{
    Wallet,
    custody::{AuctionId, Due, Escrow, Listing, Lot, LotKind, Pack, PackHolder, PackId},
};
use shapes_protocol::{Ladder, TokenId, custody::MAX_CARDS_PER_BID};
use std::{cmp::Reverse, collections::BTreeMap};

pub(super) const WALLET_LIMITS: WalletLimits = WalletLimits { shapes: 1_000, shapes_of_a_rung: 100, records: 5_000 };
/// The most Shapes in packs and auctions that are read for one plan.
const MOST_IN_CUSTODY: usize = 2_000;
/// The most auctions, and the most claims, that one collection fetches from.
pub(super) const MOST_DUES: usize = 30;

/// Each pack, auction and escrow that is read is noted, so that the browser can check it before a send.
pub(super) struct Holdings<'a> {
    pub(super) snapshot: &'a mut Snapshot,
    pub(super) account: Address,
    /// The newest indexed block.
    pub(super) block: BlockId,
    pub(super) contracts: Contracts,
    pub(super) packs: BTreeMap<Key, Pack>,
    pub(super) listings: BTreeMap<Key, Listing>,
    /// By auction and bidder.
    pub(super) escrows: BTreeMap<(Key, Address), Escrow>,
    /// Whether [`Self::whole_wallet`] had to leave Shapes out.
    pub(super) is_partial: bool,
}

pub(super) fn find_pack(snapshot: &mut Snapshot, contract: Address, id: u64) -> Result<Option<packs::Pack>, Failure> {
    Ok(snapshot.find(pack::ID.is(row_id(contract, id)).and(pack::CONTRACT.is(contract)), None)?)
}

/// The auctions whose time is up, and that nobody has settled.
pub(super) fn ended(now: u64) -> Filter {
    Filter::All(vec![auction::SETTLED.is(false), auction::BID_COUNT.at_least(1), auction::END_TIME.at_most(now)])
}

impl<'a> Holdings<'a> {
    pub(super) fn new(snapshot: &'a mut Snapshot, account: Address, block: BlockId) -> Result<Self, Failure> {
        let contracts = Contracts::read(snapshot)?;
        let (packs, listings, escrows) = Default::default();
        Ok(Self { snapshot, account, block, contracts, packs, listings, escrows, is_partial: false })
    }

    pub(super) fn ladder(&self) -> Ladder {
        self.snapshot.deployment().ladder
    }

    pub(super) fn handle(&self, kind: CustodianKind, (contract, id): Key) -> Handle {
        Handle::new(&self.contracts, kind, contract, id)
    }

    /// The account's live Shapes.
    pub(super) fn held(&self) -> Filter {
        token_states::held_by(self.account)
    }

    /// The rows of the contracts whose rows are whole.
    pub(super) fn of_complete(&mut self, contract: Field<Address>) -> Result<Filter, Failure> {
        let custodians = self.snapshot.custodians()?;
        let complete = custodians.iter().filter(|it| it.incomplete.is_none());
        Ok(Filter::Any(complete.map(|it| contract.is(it.custodian.address)).collect()))
    }

    pub(super) fn newest<T: FromRow>(&mut self, filter: Filter, limit: usize) -> Result<Vec<T>, Failure> {
        let query = ListQuery { filter, direction: Direction::Descending, limit: Some(limit), ..ListQuery::default() };
        Ok(self.snapshot.list(&query)?.rows)
    }

    /// Those of these ids that were issued.
    pub(super) fn tokens(&mut self, ids: &[TokenId]) -> Result<Vec<TokenState>, Failure> {
        let mut tokens = token_states::by_ids(self.snapshot, ids, None)?;
        tokens.sort_unstable_by_key(|token| Reverse(token.id));
        Ok(tokens)
    }

    /// Fails unless the account holds each of these.
    pub(super) fn own_tokens(&mut self, ids: &[TokenId]) -> Result<Vec<TokenState>, Failure> {
        let tokens = self.tokens(ids)?;
        for id in ids {
            let problem = match tokens.iter().find(|token| token.id == *id) {
                None => format!("no Shape #{id} has been issued; check the id"),
                Some(token) if !token.live => format!("Shape #{id} is not live; its page says what became of it"),
                Some(token) if token.holder != self.account => {
                    format!("not yours: Shape #{id} is held by {}", token.holder)
                }
                Some(_) => continue,
            };
            return Err(Failure::bad_request(problem));
        }
        Ok(tokens)
    }

    /// A wallet with these Shapes, which the account must hold.
    pub(super) fn wallet(&mut self, ids: &[TokenId]) -> Result<Wallet, Failure> {
        let tokens = self.own_tokens(ids)?;
        self.wallet_of(tokens)
    }

    /// A wallet with these Shapes, which come out of custody.
    pub(super) fn wallet_from_custody(&mut self, ids: &[TokenId]) -> Result<Wallet, Failure> {
        if ids.len() > MOST_IN_CUSTODY {
            return Err(too_large(&format!("{} Shapes out of packs and auctions", count(MOST_IN_CUSTODY as u64))));
        }
        let tokens = self.tokens(ids)?;
        self.wallet_of(tokens)
    }

    /// A wallet to make change from, which has the named Shapes too.
    pub(super) fn whole_wallet(&mut self, named: &[TokenId]) -> Result<Wallet, Failure> {
        let planning::Funds { mut tokens, is_partial } = planning::funds(self.snapshot, self.account, WALLET_LIMITS)?;
        self.is_partial = is_partial;
        tokens.extend(self.own_tokens(named)?);
        self.wallet_of(tokens)
    }

    fn wallet_of(&mut self, tokens: Vec<TokenState>) -> Result<Wallet, Failure> {
        planning::wallet(self.snapshot, tokens, WALLET_LIMITS)?
            .ok_or_else(|| too_large(&format!("{} compose records in a plan", count(WALLET_LIMITS.records as u64))))
    }

    pub(super) fn pack_row(&mut self, key: Key) -> Result<packs::Pack, Failure> {
        find_pack(self.snapshot, key.0, key.1)?.ok_or_else(|| self.handle(CustodianKind::Packs, key).not_found())
    }

    /// Fails unless the pack, or the claim to it, is the account's.
    pub(super) fn own_pack_row(&mut self, key: Key) -> Result<packs::Pack, Failure> {
        let row = self.pack_row(key)?;
        let name = self.handle(CustodianKind::Packs, key).name();
        match row.owner.or(row.claimant) {
            Some(holder) if holder == self.account => Ok(row),
            Some(holder) => Err(Failure::bad_request(format!("not yours: {name} is held by {holder}"))),
            None => {
                Err(Failure::bad_request(format!("{name} is gone: it was opened, redeemed or merged into another")))
            }
        }
    }

    pub(super) fn pack(&mut self, row: &packs::Pack) -> Result<Pack, Failure> {
        let holder = row.owner.map(PackHolder::Owner).or(row.claimant.map(PackHolder::Claimant));
        let pack = Pack {
            contract: row.contract,
            id: PackId(row.id),
            holder: holder.unwrap_or(PackHolder::Nobody),
            shapes: self.snapshot.pack_contents(row, None)?,
            units: row.backing_units,
        };
        self.packs.insert((row.contract, row.id), pack.clone());
        Ok(pack)
    }

    pub(super) fn auction_row(&mut self, key: Key) -> Result<Auction, Failure> {
        let filter = auction::ID.is(row_id(key.0, key.1)).and(auction::CONTRACT.is(key.0));
        self.snapshot.find(filter, None)?.ok_or_else(|| self.handle(CustodianKind::AuctionHouse, key).not_found())
    }

    /// No log has the increment or the extension window. Zero gives the bounds that hold whatever they are.
    pub(super) fn listing(&mut self, row: &Auction) -> Result<Listing, Failure> {
        let lot = lot::Lot::read(self.snapshot, row, 0)?;
        let kind = match lot.kind {
            lot::Kind::Shape(_) => LotKind::Shape,
            lot::Kind::Pack(_) => LotKind::Pack,
            lot::Kind::Unknown => LotKind::Unknown,
        };
        let listing = Listing {
            house: row.contract,
            id: AuctionId(row.id),
            auction: row.state,
            lot: Lot { kind, collection: row.nft, id: row.token_id },
            lot_units: lot.units().filter(|_| !row.state.lot_claimed),
            increment_bps: 0,
            extension_window: 0,
        };
        self.listings.insert((row.contract, row.id), listing);
        Ok(listing)
    }

    pub(super) fn escrow(&mut self, listing: &Listing, bidder: Address) -> Result<Escrow, Failure> {
        let filter = Filter::All(vec![
            held_shape::BIDDER.is(Some(bidder)),
            held_shape::CONTRACT.is(listing.house),
            held_shape::HOLDING.is(Some(listing.id.0)),
        ]);
        let order_by = Some(held_shape::POSITION.column);
        let query = ListQuery { filter, order_by, limit: Some(MAX_CARDS_PER_BID), ..ListQuery::default() };
        let cards: Vec<Custody> = self.snapshot.list(&query)?.rows;
        let escrow = Escrow {
            cards: cards.iter().map(|card| card.token).collect(),
            units: cards.iter().map(|card| card.backing_units).sum(),
        };
        self.escrows.insert(((listing.house, listing.id.0), bidder), escrow.clone());
        Ok(escrow)
    }

    /// What an auction owes the account, or will once it is settled.
    pub(super) fn dues(&mut self, row: &Auction) -> Result<Vec<Due>, Failure> {
        let listing = self.listing(row)?;
        let own = self.escrow(&listing, self.account)?;
        let leader = row.state.highest_bidder.filter(|_| row.state.seller == self.account);
        let leaders = leader.map(|leader| self.escrow(&listing, leader)).transpose()?.unwrap_or_default();
        Ok(listing.dues(self.account, &own, &leaders, self.block.timestamp))
    }

    /// The auctions that owe the account something, as many as one collection takes.
    pub(super) fn owing_auctions(&mut self) -> Result<Vec<Auction>, Failure> {
        let account = self.account;
        let is_party = auction::SELLER.is(account).or(auction::HIGHEST_BIDDER.is(Some(account)));
        let has_lot_waiting = Filter::All(vec![
            auction::SETTLED.is(true),
            auction::LOT_CLAIMED.is(false),
            auction::LOT_RECIPIENT.is(account),
        ]);
        let closed = has_lot_waiting.or(is_party.and(ended(self.block.timestamp)));
        let filter = closed.and(self.of_complete(auction::CONTRACT)?);
        let mut keys: Vec<Key> =
            self.newest::<Auction>(filter, MOST_DUES)?.iter().map(|it| (it.contract, it.id)).collect();

        let filter = Filter::All(vec![
            held_shape::BENEFICIARY.is(Some(account)),
            held_shape::IS_COLLECTABLE.is(true),
            Filter::Fails(held_shape::BIDDER.column, Test::IsNull),
            self.of_complete(held_shape::CONTRACT)?,
        ]);
        let cards: Vec<Custody> = self.newest(filter, MAX_LIMIT)?;
        keys.extend(cards.iter().filter_map(|card| Some((card.contract, card.holding?))));
        distinct(keys).into_iter().take(MOST_DUES).map(|key| self.auction_row(key)).collect()
    }

    /// The packs that were unsealed for the account, as many as one collection takes.
    pub(super) fn claims(&mut self) -> Result<Vec<packs::Pack>, Failure> {
        let filter = pack::CLAIMANT.is(Some(self.account)).and(self.of_complete(pack::CONTRACT)?);
        self.newest(filter, MOST_DUES)
    }
}
