//! Drawing a statement up from an index.

use super::{Custody, Kind, Line, Parts, Period, Side, Statement, Wei};
use alloy_primitives::Address;
use shapes_index::{
    BlockId, Error, Phase, Refusal, Result,
    custody::{Account, Custodian, CustodianKind, tables::account},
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
        let newest =
            snapshot.held_block(last_block)?.ok_or_else(|| Error::BadQuery("no block is indexed yet".into()))?;
        if period.from.is_some_and(|from| newest.timestamp < from) {
            return Err(Error::BadQuery(format!(
                "{}, before the period begins; choose an earlier one, or wait for later blocks",
                end_of_blocks(newest)
            )));
        }
        let before = period.from.and_then(|from| from.checked_sub(1));
        let opening_block = before.map(|time| snapshot.block_at(time)).transpose()?.flatten().map(|it| it.number);
        let closing_block = snapshot.block_at(period.to.unwrap_or(u64::MAX))?.map(|it| it.number.min(last_block));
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
            Ok((custody, mints)) => {
                lines_apart.extend(mints);
                Some(custody)
            }
            Err(Error::Incomplete(reason)) => {
                notes.push(format!("What packs and auctions hold for this account is left out, since {reason}."));
                None
            }
            Err(error) => return Err(error),
        };
        lines_apart.sort_by_key(|line| line.block_number);

        let sum = |is_wanted: &dyn Fn(Kind) -> bool| -> Wei {
            lines.iter().chain(&lines_apart).filter(|line| is_wanted(line.kind)).map(|line| line.amount_wei).sum()
        };
        let is_known = |kind: &Kind| custody.is_some() || !matches!(kind, Kind::MintedIntoPacks | Kind::MintedIntoBids);
        Ok(Self {
            account,
            chain_id: snapshot.deployment().chain_id,
            period,
            block_number: closing_block,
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

    /// How many Shapes its lines name.
    pub(crate) fn size(&self) -> usize {
        self.lines.iter().chain(&self.lines_apart).map(|line| line.token_ids.len()).sum()
    }
}

fn end_of_blocks(newest: BlockId) -> String {
    format!("the blocks end with block {}, of {}", count(newest.number), date::write(newest.timestamp))
}

fn notes_on_index(snapshot: &mut Snapshot, period: Period, newest: BlockId) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let is_over = period.to.is_some_and(|to| to < newest.timestamp);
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

    /// The figures, and the lines of what the account minted into packs and bids.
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
        Ok((Custody { opening, closing, fees_wei }, lines))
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
        match lines
            .last_mut()
            .filter(|last| (last.tx_hash, last.kind, last.counterparty) == (tx_hash, kind, counterparty))
        {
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
                token_ids: vec![movement.token],
                amount_wei,
                fee_wei,
                balance_wei: None,
            }),
        }
    }
}
