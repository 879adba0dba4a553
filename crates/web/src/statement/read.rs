//! Drawing a statement up from an index.

use super::{Custody, HoldingName, Kind, Line, Parts, Period, Side, Statement, Wei};
use crate::readers::{Demand, demand};
use alloy_primitives::Address;
use shapes_index::{
    Error, Phase, Refusal, Result,
    custody::{Account, Custodian, CustodianKind, Handover, HandoverKind, tables::account},
    shapes::{
        Holder, Movement, MovementCause as Cause,
        tables::{holder, movement},
    },
    store::{Filter, ListQuery, MAX_LIMIT, Snapshot},
};
use shapes_plan::{date, words::count};
use shapes_protocol::{Ladder, TokenId};
use std::{collections::BTreeSet, ops::RangeInclusive};

/// The movements that one statement may list. Those of reshaping are not listed, and do not count.
const MOST_MOVEMENTS: usize = 50_000;
/// A statement of more takes tens of megabytes to draw up and write.
const MANY_MOVEMENTS: usize = 5_000;

impl Statement {
    /// Fails if the index lacks some of the period's movements, or has not reached the period at all.
    pub fn read(snapshot: &mut Snapshot, account: Address, period: Period) -> Result<Self> {
        Self::read_as_of(snapshot, account, period, None)
    }

    /// With a block, the statement is that of an index which ends there.
    pub(crate) fn read_as_of(
        snapshot: &mut Snapshot,
        account: Address,
        period: Period,
        block: Option<u64>,
    ) -> Result<Self> {
        let last_block = snapshot.collection(block)?.block;
        let newest = snapshot.block_at(u64::MAX, last_block)?;
        let newest = newest.ok_or_else(|| Error::BadQuery("no block is indexed yet".into()))?;
        if period.from.is_some_and(|from| newest.1 < from) {
            let end = end_of_blocks(newest);
            return Err(Error::BadQuery(format!("{end}, before the period begins; choose an earlier one")));
        }
        let before = period.from.and_then(|from| from.checked_sub(1));
        let opening = before.map(|time| snapshot.block_at(time, last_block)).transpose()?.flatten();
        let opening_block = opening.map(|(number, _)| number);
        let (closing_block, closing_time) = snapshot.block_at(period.to.unwrap_or(u64::MAX), last_block)?.unzip();
        let first_block = opening_block.map_or(snapshot.deployment().block, |block| block + 1);
        let blocks = closing_block.map_or(RangeInclusive::new(1, 0), |last| first_block..=last);
        snapshot.require_movements(blocks.clone())?;

        let mut reader = Reader::new(snapshot, account, blocks)?;
        let mut notes = notes_on_index(reader.snapshot, period, newest)?;
        let opening_wei = reader.held(opening_block)?;
        let closing_wei = reader.held(closing_block)?;
        let lines = with_balances(reader.own_lines()?, opening_wei);
        // The holdings come from the Shapes' own history, so they are a check on the movements.
        if lines.last().and_then(|line| line.balance_wei).unwrap_or(opening_wei) != closing_wei {
            return Err(Refusal::Damaged(format!("the movements of {account} do not sum to its holdings")).into());
        }

        let mut lines_apart = reader.payouts()?;
        let custody = match reader.custody(opening_block, closing_block) {
            Ok((custody, lines)) => {
                lines_apart.extend(lines);
                Some(custody)
            }
            Err(Error::Incomplete(reason)) => {
                notes.push(format!(
                    "All that happened within packs and auctions is left out, with the fees of mints into them, and a Shape \
                     that was stranded in one may count as put into it. That is because {reason}."
                ));
                None
            }
            Err(error) => return Err(error),
        };
        lines_apart.sort_by_key(|line| line.block_number);

        let sum = |is_wanted: &dyn Fn(Kind) -> bool| -> Wei {
            lines.iter().chain(&lines_apart).filter(|line| is_wanted(line.kind)).map(|line| line.amount_wei).sum()
        };
        let is_known = |kind: &Kind| custody.is_some() || kind.side() != Side::Apart || *kind == Kind::PaidByRedeems;
        Ok(Self {
            account,
            chain_id: snapshot.deployment().chain_id,
            period,
            block_number: closing_block,
            block_timestamp: closing_time,
            opening_wei,
            in_wei: sum(&|kind| kind.side() == Side::In),
            out_wei: sum(&|kind| kind.side() == Side::Out),
            fees_wei: lines.iter().map(|line| line.fee_wei).sum(),
            closing_wei,
            totals_wei: Kind::ALL.into_iter().filter(is_known).map(|kind| (kind, sum(&|it| it == kind))).collect(),
            custody,
            lines,
            lines_apart,
            notes,
        })
    }

    /// How many Shapes, packs and auctions its lines name.
    pub(crate) fn size(&self) -> usize {
        self.lines.iter().chain(&self.lines_apart).map(|line| line.token_ids.len().max(1)).sum()
    }
}

fn end_of_blocks((number, time): (u64, u64)) -> String {
    format!("the latest time that is known is that of block {}, {}", count(number), date::write(time))
}

fn notes_on_index(snapshot: &mut Snapshot, period: Period, newest: (u64, u64)) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let is_over = period.to.is_some_and(|to| to < newest.1);
    if period.to.is_some() && !is_over {
        notes.push(format!("The period is not covered to its end, since {}.", end_of_blocks(newest)));
    }
    let status = snapshot.status()?;
    if status.phase == Phase::Halted || !(is_over || status.phase.is_ready()) {
        notes.push(format!("The index is {}: {}.", status.phase.name(), status.reason));
    }
    Ok(notes)
}

fn with_balances(mut lines: Vec<Line>, opening: Wei) -> Vec<Line> {
    let mut balance = opening.0;
    for line in &mut lines {
        let amount = line.amount_wei.0;
        balance =
            if line.kind.side() == Side::In { balance.wrapping_add(amount) } else { balance.wrapping_sub(amount) };
        line.balance_wei = Some(Wei(balance));
    }
    lines
}

/// The reads of one account in one span of blocks.
struct Reader<'a> {
    snapshot: &'a mut Snapshot,
    ladder: Ladder,
    account: Address,
    blocks: RangeInclusive<u64>,
    custodians: Vec<Custodian>,
    strandings: BTreeSet<(TokenId, u64)>,
    /// How many more movements may be listed.
    room: usize,
}

impl<'a> Reader<'a> {
    fn new(snapshot: &'a mut Snapshot, account: Address, blocks: RangeInclusive<u64>) -> Result<Self> {
        Ok(Self {
            ladder: snapshot.deployment().ladder,
            custodians: snapshot.custodians()?.iter().map(|it| it.custodian).collect(),
            strandings: snapshot.strandings(blocks.clone())?,
            room: MOST_MOVEMENTS,
            snapshot,
            account,
            blocks,
        })
    }

    fn wei(&self, units: u64) -> Wei {
        Wei(self.ladder.units_to_wei(units))
    }

    /// What the account held directly at the end of a block. `None` is before the deployment.
    fn held(&mut self, block: Option<u64>) -> Result<Wei> {
        let Some(block) = block else { return Ok(Wei::default()) };
        let holder = self.snapshot.find::<Holder>(holder::ID.is(self.account), Some(block))?;
        Ok(self.wei(holder.unwrap_or_default().backing_units))
    }

    fn parts(&mut self, block: Option<u64>) -> Result<Parts> {
        let Some(block) = block else { return Ok(Parts::default()) };
        let all = self.snapshot.find::<Account>(account::ID.is(self.account), Some(block))?.unwrap_or_default();
        Ok(Parts {
            pack_wei: self.wei(all.pack_units),
            claim_wei: self.wei(all.claim_units),
            bid_wei: self.wei(all.bid_units),
            lot_wei: self.wei(all.lot_units),
            proceeds_wei: self.wei(all.proceeds_units),
        })
    }

    /// The figures, and the lines of what happened within packs and auctions.
    fn custody(&mut self, opening_block: Option<u64>, closing_block: Option<u64>) -> Result<(Custody, Vec<Line>)> {
        let opening = self.parts(opening_block)?;
        let closing = self.parts(closing_block)?;
        let mints = self.snapshot.mints_paid_by(self.account, self.blocks.clone(), self.room + 1)?;
        self.take_room(mints.len())?;
        let mut lines = Vec::new();
        for mint in &mints {
            let is_of_pack = self.custodian(mint.account).is_some_and(|it| it.kind == CustodianKind::Packs);
            let kind = if is_of_pack { Kind::MintedIntoPacks } else { Kind::MintedIntoBids };
            self.add(&mut lines, mint, kind, Some(mint.account));
        }
        let fees_wei = lines.iter().map(|line| line.fee_wei).sum();
        let handovers = self.snapshot.handovers(Some(self.account), self.blocks.clone(), self.room + 1)?;
        self.take_room(handovers.len())?;
        lines.extend(handovers.iter().filter_map(|handover| self.line_of(handover)));
        Ok((Custody { opening, closing, fees_wei }, lines))
    }

    fn line_of(&self, handover: &Handover) -> Option<Line> {
        let is_giver = handover.giver == self.account;
        let (kind, custodian) = match (handover.kind, is_giver) {
            (HandoverKind::Pack, true) => (Kind::PacksGiven, CustodianKind::Packs),
            (HandoverKind::Pack, false) => (Kind::PacksReceived, CustodianKind::Packs),
            (HandoverKind::Ether, true) => (Kind::RedeemedFromPacks, CustodianKind::Packs),
            // The movements tell of all ETH that is paid to the account.
            (HandoverKind::Ether, false) => return None,
            (HandoverKind::Bid, true) => (Kind::WinningBids, CustodianKind::AuctionHouse),
            (HandoverKind::Bid, false) => (Kind::Proceeds, CustodianKind::AuctionHouse),
        };
        Some(Line {
            timestamp: handover.timestamp,
            block_number: handover.block,
            tx_hash: handover.tx_hash,
            kind,
            counterparty: Some(if is_giver { handover.taker } else { handover.giver }),
            is_from_reshaping: false,
            holding: Some(HoldingName { kind: custodian, contract: handover.contract, id: handover.holding }),
            token_ids: Vec::new(),
            amount_wei: self.wei(handover.units),
            fee_wei: Wei::default(),
            balance_wei: None,
        })
    }

    fn own_lines(&mut self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for movement in self.movements(movement::ACCOUNT.is(self.account).and(movement::changes_the_total()))? {
            self.add(&mut lines, &movement, self.kind_of(&movement), movement.counterparty);
        }
        Ok(lines)
    }

    fn payouts(&mut self) -> Result<Vec<Line>> {
        let is_payee = movement::COUNTERPARTY.is(Some(self.account)).and(movement::CAUSE.is(Cause::Redeem));
        let mut lines = Vec::new();
        for redeem in self.movements(is_payee.and(movement::of_others_than(self.account)))? {
            self.add(&mut lines, &redeem, Kind::PaidByRedeems, Some(redeem.account));
        }
        Ok(lines)
    }

    fn movements(&mut self, filter: Filter) -> Result<Vec<Movement>> {
        let mut found = Vec::new();
        if self.blocks.is_empty() {
            return Ok(found);
        }
        let filter = filter.and(movement::in_blocks(self.blocks.clone()));
        let mut query = ListQuery { filter, limit: Some(MAX_LIMIT), ..ListQuery::default() };
        loop {
            let page = self.snapshot.list::<Movement>(&query)?;
            self.take_room(page.rows.len())?;
            found.extend(&page.rows);
            if !page.has_next(self.snapshot)? {
                return Ok(found);
            }
            query.after = page.end_cursor();
        }
    }

    fn take_room(&mut self, movements: usize) -> Result<()> {
        self.room = self.room.checked_sub(movements).ok_or_else(|| {
            let most = count(MOST_MOVEMENTS as u64);
            Error::BadQuery(format!("a statement lists at most {most} movements; choose a shorter period"))
        })?;
        if MOST_MOVEMENTS - self.room > MANY_MOVEMENTS {
            demand(Demand::Memory).map_err(|failure| Error::BadQuery(failure.message))?;
        }
        Ok(())
    }

    fn custodian(&self, address: Address) -> Option<&Custodian> {
        self.custodians.iter().find(|custodian| custodian.address == address)
    }

    fn kind_of(&self, movement: &Movement) -> Kind {
        // A Shape that is sent to a custodian unasked is in no pack or auction. It is simply gone.
        let is_stranded = self.strandings.contains(&(movement.token, movement.block));
        let custodian = movement.counterparty.and_then(|address| self.custodian(address));
        let custodian = custodian.filter(|it| it.first_block <= movement.block && !is_stranded).map(|it| it.kind);
        match (movement.cause, movement.delta_units > 0, custodian) {
            (Cause::Mint, ..) => Kind::Minted,
            (Cause::Redeem, ..) => Kind::Redeemed,
            (Cause::BurnBacking, ..) => Kind::Burned,
            (_, true, None) => Kind::Received,
            (_, true, Some(CustodianKind::Packs)) => Kind::FromPacks,
            (_, true, Some(CustodianKind::AuctionHouse)) => Kind::FromAuctions,
            (_, false, None) => Kind::Sent,
            (_, false, Some(CustodianKind::Packs)) => Kind::IntoPacks,
            (_, false, Some(CustodianKind::AuctionHouse)) => Kind::IntoAuctions,
        }
    }

    /// Adds a movement to the last line if it is like that, and otherwise begins a new line.
    fn add(&self, lines: &mut Vec<Line>, movement: &Movement, kind: Kind, counterparty: Option<Address>) {
        let amount_wei = self.wei(movement.delta_units.unsigned_abs());
        let fee_wei = Wei(movement.fee.unwrap_or_default());
        let tx_hash = movement.tx_hash;
        let is_from_reshaping = kind == Kind::Sent && movement.cause != Cause::Transfer;
        let is_alike = |last: &&mut Line| {
            (last.tx_hash, last.kind, last.counterparty, last.is_from_reshaping)
                == (tx_hash, kind, counterparty, is_from_reshaping)
        };
        match lines.last_mut().filter(is_alike) {
            Some(last) => {
                last.token_ids.push(movement.token);
                last.amount_wei = last.amount_wei + amount_wei;
                last.fee_wei = last.fee_wei + fee_wei;
            }
            None => lines.push(Line {
                timestamp: movement.timestamp,
                block_number: movement.block,
                tx_hash,
                kind,
                counterparty,
                is_from_reshaping,
                holding: None,
                token_ids: vec![movement.token],
                amount_wei,
                fee_wei,
                balance_wei: None,
            }),
        }
    }
}
