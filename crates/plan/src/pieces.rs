//! Splitting several Shapes toward one list of outputs.

use crate::{
    Draft, PlanError, Result, Step,
    amount::units_of,
    gas,
    pool::{covers, profile},
};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Token, TokenId};
use std::{cmp::Reverse, collections::BTreeMap};

/// A Shape, and the outputs that come from it. It has none if it is only a part of a larger output.
struct Share {
    piece: Token,
    outputs: Vec<Denomination>,
}

impl Share {
    fn needs_split(&self) -> bool {
        self.outputs.len() > 1
    }

    /// What a split must give in place of this piece.
    fn children(&self) -> &[Denomination] {
        if self.needs_split() { &self.outputs } else { std::slice::from_ref(&self.piece.shape.denomination) }
    }
}

/// A way to split several Shapes in which those that are composed first need only one stage.
struct Grouping {
    /// The Shapes that make each parent, and its children.
    groups: Vec<(Vec<TokenId>, Vec<Denomination>)>,
    untouched: Vec<Token>,
    splits: usize,
}

/// Shares out the outputs among pieces of the same sum. Each share keeps the order of `outputs`.
///
/// A piece that is an output already stays one. The others are filled largest first, which leaves no gap, since each
/// rung divides the next.
fn share_out(pieces: Vec<Token>, outputs: &[Denomination]) -> Vec<Share> {
    let mut places = BTreeMap::<Denomination, Vec<usize>>::new();
    for (place, output) in outputs.iter().enumerate().rev() {
        places.entry(*output).or_default().push(place);
    }
    let mut shares = Vec::new();
    let mut unmatched = Vec::new();
    for piece in pieces {
        let own = piece.shape.denomination;
        match places.get_mut(&own).and_then(Vec::pop) {
            Some(_) => shares.push(Share { piece, outputs: vec![own] }),
            None => unmatched.push(piece),
        }
    }
    unmatched.sort_by_key(|piece| Reverse(piece.shape.denomination));

    let mut largest_first = places.into_values().flatten().rev();
    let mut units_filled = 0;
    let mut units_placed = 0;
    for piece in unmatched {
        units_filled += units_of(piece.shape.denomination);
        let mut own_places = Vec::new();
        while units_placed < units_filled
            && let Some(place) = largest_first.next()
        {
            units_placed += units_of(outputs[place]);
            own_places.extend((outputs[place] <= piece.shape.denomination).then_some(place));
        }
        own_places.sort_unstable();
        shares.push(Share { piece, outputs: own_places.into_iter().map(|place| outputs[place]).collect() });
    }
    shares
}

impl Draft<'_> {
    /// Continues a staged split. The wallet holds only the pieces made so far that have not been delivered, and
    /// `outputs` is what they must become. With `to`, all of it is delivered.
    pub fn split_further(&mut self, outputs: &[Denomination], to: Option<Address>) -> Result<()> {
        let piece_units = self.wallet.units();
        let wanted_units = outputs.iter().copied().map(units_of).sum();
        let shares = share_out(self.wallet.tokens().collect(), outputs);
        let is_unfit = |share: &Share| share.outputs.is_empty() || share.piece.shape.is_black;
        if piece_units != wanted_units || shares.iter().any(is_unfit) {
            return Err(PlanError::PiecesDoNotFit { piece_units, wanted_units, ladder: self.wallet.ladder });
        }
        for share in shares {
            let id = share.piece.id;
            if share.needs_split() {
                self.split(id, &share.outputs, to)?;
            } else if let Some(to) = to {
                self.push(Step::Transfer { id, to })?;
            }
        }
        Ok(())
    }

    /// Turns Shapes into the outputs, or into smaller Shapes that compose into them, and gives what comes out.
    ///
    /// The Shapes are composed into one parent only if its first stage gives smaller Shapes than went in. Otherwise a
    /// job that is planned anew after each stage could compose the same Shapes again, and never end.
    pub(crate) fn split_together(&mut self, ids: Vec<TokenId>, outputs: &[Denomination]) -> Result<Vec<Token>> {
        let as_one = self.stages(outputs, self.most_children(ids.len()));
        if ids.len() > 1 && as_one.splits > 1 {
            let pieces: Vec<Token> = ids.iter().map(|id| self.wallet.token(*id)).collect::<Result<_>>()?;
            let before = profile(pieces.iter().map(|piece| (piece.shape.denomination, 1)));
            let after = profile(as_one.first_children.iter().map(|child| (*child, 1)));
            let makes_progress = after != before && covers(&after, &before);
            let grouping = self.group(pieces, outputs);
            if !makes_progress || grouping.splits <= as_one.splits {
                return self.split_groups(grouping);
            }
        }
        let parent = self.compose_into_one(ids)?;
        self.split_into_pieces(parent, outputs, None)
    }

    fn split_groups(&mut self, grouping: Grouping) -> Result<Vec<Token>> {
        let mut made = Vec::new();
        for (ids, children) in grouping.groups {
            let parent = self.compose_into_one(ids)?;
            made.extend(self.split_into_pieces(parent, &children, None)?);
        }
        made.extend(grouping.untouched);
        Ok(made)
    }

    fn group(&self, pieces: Vec<Token>, outputs: &[Denomination]) -> Grouping {
        let mut shares = share_out(pieces, outputs);
        shares
            .sort_by_key(|share| (!share.needs_split(), share.piece.shape.denomination, Reverse(share.outputs.len())));
        let mut groups = Vec::new();
        let mut splits = 0;
        let mut left = &shares[..];
        while left.first().is_some_and(Share::needs_split) {
            let (group, later) = left.split_at(self.group_length(left));
            let children: Vec<Denomination> = group.iter().flat_map(Share::children).copied().collect();
            splits += self.stages(&children, self.most_children(group.len())).splits;
            groups.push((group.iter().map(|share| share.piece.id).collect(), children));
            left = later;
        }
        Grouping { groups, untouched: left.iter().map(|share| share.piece).collect(), splits }
    }

    /// How many of the first shares one split can serve. Those that need no split come last, and only fill up a rung.
    fn group_length(&self, shares: &[Share]) -> usize {
        let mut best = 1;
        let mut units = 0;
        let mut children = 0;
        for (length, share) in (1..).zip(shares) {
            units += units_of(share.piece.shape.denomination);
            children += share.children().len();
            let serves_more = shares.get(best).is_some_and(Share::needs_split);
            if !serves_more || children > self.most_children(length) {
                break;
            }
            if Denomination::from_units(units).is_ok() {
                best = length;
            }
        }
        best
    }

    /// The most children of one split, whose parent is composed from so many Shapes.
    fn most_children(&self, shapes: usize) -> usize {
        let donors = shapes.saturating_sub(1).min(gas::COMPOSE.most_within(self.budget()));
        gas::SPLIT.most_within(self.budget().saturating_sub(gas::DONOR * donors as u64))
    }
}
