//! A statement's figures with their labels, which text, CSV and the page all show alike.

use super::{Kind, Parts, Side, Statement, Wei};
use shapes_index::excerpt;
use shapes_plan::{date, words::count};

const LONGEST_NOTE: usize = 1_000;

pub(crate) struct Figure {
    pub(crate) label: &'static str,
    pub(crate) wei: Wei,
    /// It is one of those that sum to the figure before them.
    pub(crate) is_part: bool,
}

/// What the account had in one place.
pub(crate) struct Holding {
    pub(crate) label: &'static str,
    pub(crate) opening: Wei,
    pub(crate) closing: Wei,
}

impl Figure {
    const fn new(label: &'static str, wei: Wei) -> Self {
        Self { label, wei, is_part: false }
    }
}

impl Statement {
    /// How to read the figures that it has.
    pub(crate) fn footnotes(&self) -> Vec<&'static str> {
        let on_fees = "Mint fees are paid on top of the backing. No log says who paid one, so it counts for the account \
                       that was minted to.";
        let on_auctions = "A lot and the winning bid change sides only when their auction is settled, though it may have \
                           ended before.";
        let mut ends = self.custody.iter().flat_map(|custody| [&custody.opening, &custody.closing]);
        let has_auctions = ends.any(|parts| !(parts.bid_wei + parts.lot_wei).0.is_zero());
        [(!self.fees_wei.0.is_zero()).then_some(on_fees), has_auctions.then_some(on_auctions)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The period and its last block, as a sentence.
    pub(crate) fn coverage(&self) -> String {
        let [from, to] = self.period.dates();
        let from = from.unwrap_or_else(|| "the deployment".into());
        let to = to.unwrap_or_else(|| "the last block".into());
        let block = self
            .block_number
            .zip(self.block_timestamp)
            .map(|(block, time)| format!(" The closing is as of block {}, of {}.", count(block), date::write(time)));
        format!("From {from} to {to}, on chain {}.{}", self.chain_id, block.unwrap_or_default())
    }

    /// A note may have come from another machine, so it is kept from steering a terminal or beginning a formula.
    pub fn shown_notes(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(|note| format!("Note: {}", excerpt(note, LONGEST_NOTE)))
    }

    /// The kinds of a side that have lines.
    fn totals(&self, side: Side) -> impl Iterator<Item = Figure> {
        let shown = move |(kind, wei): &(&Kind, &Wei)| kind.side() == side && !wei.0.is_zero();
        let is_part = side != Side::Apart;
        self.totals_wei.iter().filter(shown).map(move |(kind, wei)| Figure { label: kind.label(), wei: *wei, is_part })
    }

    /// From the opening to the closing of what is held directly, and then the fees.
    pub(crate) fn figures(&self) -> Vec<Figure> {
        let mut figures = vec![Figure::new("Opening", self.opening_wei), Figure::new("In", self.in_wei)];
        figures.extend(self.totals(Side::In));
        figures.push(Figure::new("Out", self.out_wei));
        figures.extend(self.totals(Side::Out));
        figures.extend([Figure::new("Closing", self.closing_wei), Figure::new("Mint fees", self.fees_wei)]);
        figures
    }

    /// The sums of the lines apart.
    pub(crate) fn figures_apart(&self) -> Vec<Figure> {
        let fees = self.custody.as_ref().map(|custody| custody.fees_wei).filter(|fees| !fees.0.is_zero());
        self.totals(Side::Apart).chain(fees.map(|fees| Figure::new("Mint fees in packs and bids", fees))).collect()
    }

    /// What packs and auctions held for the account, and with that its whole. Empty if they held nothing at either end.
    pub(crate) fn holdings(&self) -> Vec<Holding> {
        let Some(custody) = &self.custody else { return Vec::new() };
        let holding = |label, part: fn(&Parts) -> Wei| Holding {
            label,
            opening: part(&custody.opening),
            closing: part(&custody.closing),
        };
        let mut holdings = vec![
            holding("In packs", |parts| parts.pack_wei),
            holding("In claims", |parts| parts.claim_wei),
            holding("In bids", |parts| parts.bid_wei),
            holding("In lots", |parts| parts.lot_wei),
            holding("In proceeds", |parts| parts.proceeds_wei),
        ];
        holdings.retain(|it| !(it.opening + it.closing).0.is_zero());
        if !holdings.is_empty() {
            holdings.push(Holding {
                label: "In all, with what is held directly",
                opening: self.opening_wei + holdings.iter().map(|it| it.opening).sum(),
                closing: self.closing_wei + holdings.iter().map(|it| it.closing).sum(),
            });
        }
        holdings
    }
}
