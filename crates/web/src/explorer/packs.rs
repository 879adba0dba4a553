//! Packs in lists.

use super::{
    Page, Rendered, Request,
    contracts::{Contracts, Wanted},
    form::{Form, named},
    handle::Handle,
    parts::{as_of, backing, counted, read_address},
    query::Query,
    tiles::{self, CARDS_IN_A_FAN},
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    custody::CustodianKind,
    packs::{Pack, tables::pack},
    store::{Filter, ListQuery, Snapshot},
};
use shapes_protocol::Token;

const PAGE: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Live,
    /// It was unsealed, and Shapes are left in it.
    Claim,
    Merged,
    /// It was unsealed, and all of its Shapes have left.
    Emptied,
}

impl State {
    const ALL: [Self; 4] = [Self::Live, Self::Claim, Self::Merged, Self::Emptied];

    pub(super) const fn of(pack: &Pack) -> Self {
        match (pack.owner, pack.claimant, pack.merged_into) {
            (Some(_), ..) => Self::Live,
            (_, Some(_), _) => Self::Claim,
            (.., Some(_)) => Self::Merged,
            _ => Self::Emptied,
        }
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Live => "Live",
            Self::Claim => "Claim",
            Self::Merged => "Merged",
            Self::Emptied => "Emptied",
        }
    }

    fn filter(self) -> Filter {
        match self {
            Self::Live => pack::CLAIMANT.is(None).and(with_shapes()),
            Self::Claim => pack::OWNER.is(None).and(with_shapes()),
            Self::Merged => pack::MERGED_INTO.at_least(Some(0)),
            Self::Emptied => pack::MERGED_INTO.is(None).and(pack::SHAPE_COUNT.is(0)),
        }
    }
}

/// The packs that are live or a claim.
pub(super) fn with_shapes() -> Filter {
    pack::SHAPE_COUNT.at_least(1)
}

pub(super) fn handle(contracts: &Contracts, pack: &Pack) -> Handle {
    Handle::new(contracts, CustodianKind::Packs, pack.contract, pack.id)
}

pub(super) fn wanted(query: &Query, filter: Filter, rows: usize) -> Wanted<'_> {
    let rows = ListQuery { filter, order_by: Some(pack::CREATED_BLOCK.column), ..query.paged(rows) };
    Wanted { kind: CustodianKind::Packs, contract: pack::CONTRACT, rows, query }
}

/// The first Shapes of a pack that was read at this block.
pub(super) fn first_cards(
    snapshot: &mut Snapshot,
    pack: &Pack,
    block: Option<u64>,
    count: usize,
) -> Result<Vec<Token>, Failure> {
    let ids = snapshot.pack_contents(pack, block)?;
    tiles::tokens(snapshot, ids.iter().take(count), block)
}

pub(super) fn tile(snapshot: &mut Snapshot, pack: &Pack, block: Option<u64>) -> Result<Markup, Failure> {
    let handle = handle(&Contracts::read(snapshot)?, pack);
    let fan = tiles::fan(&first_cards(snapshot, pack, block, CARDS_IN_A_FAN)?, "Empty");
    let amount = (pack.shape_count > 0).then(|| backing(snapshot, pack.backing_units));
    let details = html! {
        span.quiet {
            (State::of(pack).name())
            @if let Some(target) = pack.merged_into { " into pack " (target) }
            @if pack.shape_count > 0 { " · " (counted(pack.shape_count, "Shape")) }
        }
    };
    Ok(tiles::tile(&as_of(handle.url(), block), &fan, &handle.title(), amount, &details))
}

pub(super) fn grid(snapshot: &mut Snapshot, packs: &[Pack], block: Option<u64>) -> Result<Markup, Failure> {
    tiles::grid(packs, |pack| tile(snapshot, pack, block))
}

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let contracts = Contracts::at(snapshot, query.block())?;
    let mut form = Form::new(query);
    let states = State::ALL.map(|state| named(state.name(), state.filter()));
    let states = states.into_iter().chain([named("Any", Filter::EVERYTHING)]);
    let state = form.choice("State", "state", "Live or claim", states).unwrap_or_else(with_shapes);
    let holder = form.text("Owner or claimant", "holder", "0x…", read_address);
    let contract = contracts.add_field(&mut form, CustodianKind::Packs, query);
    let conditions = [
        Some(state),
        holder.map(|holder| pack::OWNER.is(Some(holder)).or(pack::CLAIMANT.is(Some(holder)))),
        contract.map(|contract| pack::CONTRACT.is(contract)),
    ];
    let wanted = wanted(query, Filter::All(conditions.into_iter().flatten().collect()), PAGE);
    let body = html! {
        h1 { "Packs" }
        p.lead { "A pack is one token over many Shapes. Unsealing it leaves a claim to them, until the last has left." }
        (contracts.notices("Some packs are not shown.", |it| it.kind == CustodianKind::Packs))
        (form.draw(""))
        @if form.is_valid() {
            @let found = contracts.draw(snapshot, wanted, |snapshot, packs| grid(snapshot, packs, query.block()))?;
            div #packs { (found.unwrap_or_else(|| contracts.nothing_found(CustodianKind::Packs))) }
        }
    };
    Page::filtered("Packs", &form, body)
}
