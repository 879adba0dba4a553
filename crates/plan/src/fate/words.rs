//! A fate in sentences. Each Shape is written `#12`, and nothing else begins with `#`, so a page can link them.

use super::{
    Bar, Decomposes, Fate, MOST_SHAPES, MOST_STEPS, Outcome, ShareStatus, WayBack,
    backing::{Bounds, Share},
};
use crate::{
    amount::units_as_ether,
    words::{count, counted},
};
use shapes_protocol::{Ladder, TokenId};

/// A longer list of Shapes ends with their number.
const IDS_SHOWN: usize = 30;

/// `#1, #2 and #3`.
fn listed(ids: impl Iterator<Item = TokenId>) -> String {
    let ids: Vec<TokenId> = ids.collect();
    let mut names: Vec<String> = ids.iter().take(IDS_SHOWN).map(|id| format!("#{id}")).collect();
    if ids.len() > IDS_SHOWN {
        names.push(format!("{} more", count((ids.len() - IDS_SHOWN) as u64)));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// The refusal of an id beyond those that were issued.
pub fn never_issued(id: TokenId, issued: u64) -> String {
    let newest = issued.saturating_sub(1);
    format!("Shape #{id} is not live: it was never issued, as the ids so far run from 0 to {newest}; check the id")
}

impl Fate {
    /// What follows "It was": `absorbed into #3`. The payee and the moment are left to the caller.
    pub fn outcome_in_words(&self, ladder: Ladder) -> String {
        match (&self.ending.outcome, self.ending.units) {
            (Outcome::Absorbed { survivor }, _) => format!("absorbed into #{survivor}"),
            (Outcome::Split { children }, _) => match &children[..] {
                // Children have consecutive ids.
                [first, _, _, .., last] => {
                    format!("split into {}, #{} to #{}", counted(children.len(), "Shape"), first.id, last.id)
                }
                _ => format!("split into {}", listed(children.iter().map(|child| child.id))),
            },
            (Outcome::Redeemed { .. }, None) => "redeemed".into(),
            (Outcome::Redeemed { .. }, Some(0)) => "redeemed for nothing, being Black".into(),
            (Outcome::Redeemed { .. }, Some(units)) => format!("redeemed for {} ETH", units_as_ether(units, ladder)),
        }
    }

    /// Whether it can come back, and how.
    pub fn way_back_in_words(&self) -> String {
        match &self.way_back {
            WayBack::Open(steps) => {
                let steps: Vec<String> = steps.iter().map(step_in_words).collect();
                format!("It can come back, by decomposing {}.", steps.join(", then "))
            }
            WayBack::Barred(id, _) if *id == self.id => "It can never come back.".into(),
            WayBack::Barred(id, bar) => {
                let why = match bar {
                    Bar::Split => "was split",
                    Bar::Redeemed => "was redeemed",
                    Bar::Black => "turned Black",
                    Bar::Stranded => "was stranded in a contract",
                };
                format!("It can never come back, since #{id} {why} with it inside.")
            }
            WayBack::Unknown(id) => format!("It lies inside #{id}, and whether that can be decomposed is not known."),
        }
    }

    /// A sentence for each thing that became of its backing, and for each reason why those are not exact.
    pub fn backing_in_words(&self, ladder: Ladder) -> Vec<String> {
        let backing = &self.backing;
        let is_exact = |share: &Share| share.least_units == share.most_units;
        let mut sentences = Vec::new();
        let mut is_mixed = false;
        for status in ShareStatus::ALL {
            let shares: Vec<&Share> = backing.shares_with(status).collect();
            if shares.is_empty() {
                continue;
            }
            let total = backing.total(status);
            let is_spread = status == ShareStatus::Live && shares.len() > 1 && !shares.iter().copied().all(is_exact);
            is_mixed |= is_spread || total.least != total.most;
            let verb = match status {
                ShareStatus::Live if is_spread => "is somewhere among",
                ShareStatus::Live => "is in",
                ShareStatus::Redeemed => "was paid out with",
                ShareStatus::Burned => "was burned with",
                ShareStatus::Unknown => "could be followed only as far as",
            };
            let ids = listed(shares.iter().map(|share| share.id));
            sentences.push(format!("{} {verb} {ids}.", part_in_words(total, backing.units, ladder)));
        }
        if is_mixed {
            sentences
                .push("It was merged with other backing and then split, and no rule says which child got it.".into());
        }
        if backing.is_cut {
            let shapes = count(MOST_SHAPES as u64);
            sentences.push(format!("A trace stops at {shapes} Shapes or {MOST_STEPS} steps; go on from one of those."));
        }
        sentences
    }
}

fn step_in_words(Decomposes { survivor, count }: &Decomposes) -> String {
    match count {
        1 => format!("#{survivor}"),
        2 => format!("#{survivor} twice"),
        _ => format!("#{survivor} {count} times"),
    }
}

fn part_in_words(Bounds { least, most }: Bounds, whole: u64, ladder: Ladder) -> String {
    let [least_ether, most_ether, whole_ether] = [least, most, whole].map(|units| units_as_ether(units, ladder));
    match least {
        _ if least == whole => format!("Its {whole_ether} ETH"),
        _ if least == most => format!("Of its {whole_ether} ETH, {most_ether} ETH"),
        0 if most == whole => format!("Some, all or none of its {whole_ether} ETH"),
        0 => format!("Of its {whole_ether} ETH, up to {most_ether} ETH"),
        _ => format!("Of its {whole_ether} ETH, between {least_ether} and {most_ether} ETH"),
    }
}
