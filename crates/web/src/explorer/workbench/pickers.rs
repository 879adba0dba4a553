//! The lists to tick from. What is ticked is always shown, whichever page of a list is open.

use super::{
    for_the_user,
    form::{Form, Key},
    holdings::{Holdings, ended},
    words,
};
use crate::{
    explorer::{
        handle,
        lot::Lot,
        parts::{backing, caption, cards, count, counted, picture},
        tiles::{self, CARDS_IN_A_FAN},
    },
    failure::Failure,
};
use maud::{Markup, html};
use shapes_index::{
    auctions::{Auction, tables::auction},
    custody::{
        CustodianKind::{self, AuctionHouse},
        tables::row_id,
    },
    packs::{Pack, tables::pack},
    shapes::TokenState,
    store::{Direction, Filter, FromRow, ListQuery},
};
use shapes_plan::custody::due_in_words;

const CARDS: usize = 40;
const TILES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Picker {
    Shapes,
    Packs,
    Claims,
    OpenAuctions,
    EndedAuctions,
    UnbidAuctions,
    Dues,
}

/// One page of a list.
struct Listed<T> {
    rows: Vec<T>,
    total: u64,
    pager: Markup,
}

/// `list` is the id of the list's section, and starts the name of the parameter that has its place.
fn list<T: FromRow>(
    holdings: &mut Holdings<'_>,
    form: &Form<'_>,
    (list, size): (&str, usize),
    rows: ListQuery,
) -> Result<Listed<T>, Failure> {
    let name = format!("{list}-page");
    let place = form.query.get(&name).filter(|_| !form.is_from_another_tool());
    let cursor = |side: &str| match place {
        Some(place) => place.strip_prefix(side)?.strip_prefix('.').map(String::from),
        None => form.query.get(side).filter(|_| list == "shapes").map(String::from),
    };
    let (after, before) = (cursor("after"), cursor("before"));
    let snapshot = &mut *holdings.snapshot;
    let query = ListQuery { after, before, limit: Some(size), direction: Direction::Descending, ..rows };
    let has_place = query.after.is_some() || query.before.is_some();
    let page = match snapshot.list::<T>(&query) {
        Ok(page) if !has_place || !page.rows.is_empty() => page,
        // The place is mistyped, or all that was there has gone since.
        _ => snapshot.list(&ListQuery { after: None, before: None, ..query })?,
    };
    let (has_previous, has_next) = (page.has_previous(snapshot)?, page.has_next(snapshot)?);
    let turn = |side: &str, cursor: Option<String>, label: &str| {
        let value = format!("{side}.{}", cursor.unwrap_or_default());
        html! { button class=(side) name=(name) value=(value) formaction=(format!("/workbench#{list}")) { (label) } }
    };
    let pager = html! {
        @if has_previous || has_next {
            div.turn role="group" aria-label=(format!("Pages of {list}")) {
                @if let Some(place) = place { input type="hidden" name=(name) value=(place); }
                @if has_previous { (turn("before", page.start_cursor(), "← Previous")) }
                @if has_next { (turn("after", page.end_cursor(), "Next →")) }
            }
        }
    };
    let total = if has_previous || has_next { page.total_count(snapshot)? } else { page.rows.len() as u64 };
    Ok(Listed { rows: page.rows, total, pager })
}

fn filtered(filter: Filter) -> ListQuery {
    ListQuery { filter, ..ListQuery::default() }
}

fn heading(title: &str, shown: usize, total: u64) -> Markup {
    html! {
        h2 { (title) " " span.quiet { @if (shown as u64) < total { (shown) " of " } (count(total)) } }
    }
}

/// The account's Shapes, for a tool that chooses among them by itself.
pub(super) fn shapes_to_look_at(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Result<Markup, Failure> {
    let listed = list::<TokenState>(holdings, form, ("shapes", CARDS), filtered(holdings.held()))?;
    let tokens: Vec<_> = listed.rows.iter().map(TokenState::token).collect();
    Ok(html! {
        section #shapes {
            (heading("Shapes", tokens.len(), listed.total))
            @if tokens.is_empty() { p { "This account holds none." } } @else { (cards(&tokens, holdings.ladder(), None)) }
            (listed.pager)
        }
    })
}

impl Picker {
    /// With `is_refused`, what is wrong with a tick is not said a second time.
    pub(super) fn section(
        self,
        holdings: &mut Holdings<'_>,
        form: &Form<'_>,
        is_refused: bool,
    ) -> Result<Markup, Failure> {
        let mut problems = Vec::new();
        let (id, body) = match self {
            Self::Shapes => ("shapes", shapes(holdings, form, &mut problems)),
            Self::Packs | Self::Claims => ("packs", self.packs(holdings, form, &mut problems)),
            _ => ("auctions", self.auctions(holdings, form, &mut problems)),
        };
        let body = for_the_user(body)?;
        Ok(html! {
            @for problem in problems.iter().take(1).filter(|_| !is_refused) { (super::refusal(problem)) }
            section id=(id) {
                @match body { Ok(body) => (body), Err(problem) => p.notice { (problem) } }
            }
        })
    }

    fn packs(
        self,
        holdings: &mut Holdings<'_>,
        form: &Form<'_>,
        problems: &mut Vec<String>,
    ) -> Result<Markup, Failure> {
        let (title, holder) = if self == Self::Claims { ("Claims", pack::CLAIMANT) } else { ("Packs", pack::OWNER) };
        let filter = holder.is(Some(holdings.account)).and(holdings.of_complete(pack::CONTRACT)?);
        let rows = ListQuery { order_by: Some(pack::PACK_ID.column), ..filtered(filter) };
        let Listed { rows, total, pager } = list::<Pack>(holdings, form, ("packs", TILES), rows)?;
        let ticked = noting(problems, form.keys(&holdings.contracts, CustodianKind::Packs))?.unwrap_or_default();
        let mut packs = Vec::new();
        for key in ticked.iter().filter(|key| rows.iter().all(|pack| (pack.contract, pack.id) != **key)) {
            packs.extend(noting(problems, holdings.own_pack_row(*key))?);
        }
        packs.extend(&rows);
        Ok(html! {
            (heading(title, rows.len(), total))
            (holdings.contracts.notices("Some packs may be missing.", |it| it.kind == CustodianKind::Packs))
            @if packs.is_empty() { p { "This account has none." } } @else {
                ul.tiles.ticks { @for pack in &packs { (pack_tile(holdings, pack, &ticked)?) } }
            }
            (pager)
        })
    }

    fn auctions(
        self,
        holdings: &mut Holdings<'_>,
        form: &Form<'_>,
        problems: &mut Vec<String>,
    ) -> Result<Markup, Failure> {
        let now = holdings.block.timestamp;
        let unbid = auction::SETTLED.is(false).and(auction::BID_COUNT.is(0));
        let running = auction::SETTLED.is(false).and(auction::END_TIME.at_least(now.saturating_add(1)));
        let (title, filter) = match self {
            Self::OpenAuctions => ("Open auctions", Some(unbid.or(running))),
            Self::EndedAuctions => ("Auctions to settle", Some(ended(now))),
            Self::UnbidAuctions => ("Auctions without a bid", Some(unbid.and(auction::SELLER.is(holdings.account)))),
            _ => ("Auctions that owe this account", None),
        };
        let Listed { rows, total, pager } = match filter {
            Some(filter) => {
                let filter = filter.and(holdings.of_complete(auction::CONTRACT)?);
                let rows = ListQuery { order_by: Some(auction::AUCTION_ID.column), ..filtered(filter) };
                list::<Auction>(holdings, form, ("auctions", TILES), rows)?
            }
            None => {
                let rows = holdings.owing_auctions()?;
                Listed { total: rows.len() as u64, rows, pager: html! {} }
            }
        };
        let ticked = noting(problems, form.keys(&holdings.contracts, AuctionHouse))?.unwrap_or_default();
        let mut auctions = Vec::new();
        for key in ticked.iter().filter(|key| rows.iter().all(|auction| (auction.contract, auction.id) != **key)) {
            auctions.extend(noting(problems, holdings.auction_row(*key))?);
        }
        auctions.extend(&rows);
        let claims = if self == Self::Dues { holdings.claims()?.len() } else { 0 };
        Ok(html! {
            (heading(title, rows.len(), total))
            (holdings.contracts.notices("Some auctions may be missing.", |it| it.kind == AuctionHouse))
            @if auctions.is_empty() { p { "There are none." } } @else {
                ul.tiles.ticks { @for auction in &auctions { (self.auction_tile(holdings, auction, &ticked)?) } }
            }
            @if claims > 0 { p { "It also has a claim to what is left in " (counted(claims, "unsealed pack")) "." } }
            (pager)
        })
    }

    fn auction_tile(self, holdings: &mut Holdings<'_>, auction: &Auction, ticked: &[Key]) -> Result<Markup, Failure> {
        let key = (auction.contract, auction.id);
        let ladder = holdings.ladder();
        let lot = Lot::read(holdings.snapshot, auction, CARDS_IN_A_FAN)?;
        let dues = if self == Self::Dues { holdings.dues(auction)? } else { Vec::new() };
        let control = if self == Self::Dues { "checkbox" } else { "radio" };
        let body = html! {
            (lot.fan())
            span.name { strong { (holdings.handle(AuctionHouse, key).title()) } }
            span.quiet {
                (lot.name(&holdings.contracts, auction))
                @if let Some(units) = lot.units() { ", " (backing(holdings.snapshot, units)) }
            }
            span.quiet { (words::stage(&auction.state, holdings.block.timestamp, ladder)) }
            @for due in &dues { span.due { (due_in_words(due, ladder)) } }
        };
        Ok(tile(control, AuctionHouse, key, ticked, &body))
    }
}

/// Sets aside what the user can mend, so that the rest of a list is still shown.
fn noting<T>(problems: &mut Vec<String>, outcome: Result<T, Failure>) -> Result<Option<T>, Failure> {
    Ok(for_the_user(outcome)?.map_err(|problem| problems.push(problem)).ok())
}

fn tile(control: &str, kind: CustodianKind, key: Key, ticked: &[Key], body: &Markup) -> Markup {
    html! {
        li { label { input type=(control) name=(handle::noun(kind)) value=(row_id(key.0, key.1)) checked[ticked.contains(&key)]; (body) } }
    }
}

fn pack_tile(holdings: &mut Holdings<'_>, pack: &Pack, ticked: &[Key]) -> Result<Markup, Failure> {
    let key = (pack.contract, pack.id);
    let contents = holdings.snapshot.pack_contents(pack, None)?;
    let first = tiles::tokens(holdings.snapshot, contents.iter().take(CARDS_IN_A_FAN), None)?;
    let body = html! {
        (tiles::fan(&first, "Pack"))
        span.name { strong { (holdings.handle(CustodianKind::Packs, key).title()) } " " span { (backing(holdings.snapshot, pack.backing_units)) } }
        span.quiet { (counted(pack.shape_count, "Shape")) @if pack.claimant.is_some() { ", unsealed" } }
    };
    Ok(tile("checkbox", CustodianKind::Packs, key, ticked, &body))
}

fn shapes(holdings: &mut Holdings<'_>, form: &Form<'_>, problems: &mut Vec<String>) -> Result<Markup, Failure> {
    let Listed { rows, total, pager } =
        list::<TokenState>(holdings, form, ("shapes", CARDS), filtered(holdings.held()))?;
    let ticked = noting(problems, form.ticked())?.unwrap_or_default();
    let off_page: Vec<_> = ticked.iter().copied().filter(|id| rows.iter().all(|token| token.id != *id)).collect();
    noting(problems, holdings.own_tokens(&off_page))?;
    let mut elsewhere = holdings.tokens(&off_page)?;
    elsewhere.retain(|token| token.live && token.holder == holdings.account);

    let ladder = holdings.ladder();
    let owner_token = holdings.snapshot.collection(None)?.totals.owner_token;
    let ticks = |tokens: &[TokenState]| {
        html! {
            ul.cards.ticks {
                @for token in tokens {
                    li { label {
                        input type="checkbox" name="ids" value=(token.id) checked[ticked.contains(&token.id)];
                        (picture(&token.shape))
                        (caption(&format!("#{}", token.id), &token.shape, ladder))
                        @if owner_token == Some(token.id) { " " span.quiet { "The owner token" } }
                    } }
                }
            }
        }
    };
    Ok(html! {
        (heading("Shapes", rows.len(), total))
        @if !elsewhere.is_empty() { h3 { "Ticked on other pages" } (ticks(&elsewhere)) h3 { "This page" } }
        @if rows.is_empty() { p { "This account holds none." } } @else { (ticks(&rows)) }
        (pager)
    })
}
