//! Where each member of a family stands. Every link leads downward, and one that skips rows has a lane through each.

use super::members::{Family, Link};

pub(super) const COLUMN_WIDTH: i32 = 76;
const LANE_WIDTH: i32 = 20;
/// A row keeps this near to the middle if it fits, so that the graph is no wider than a page.
const REACH: i32 = 13 * COLUMN_WIDTH / 2;

/// The middle of a card, counted from that of the Shape whose family it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) x: i32,
    pub(super) row: i32,
}

pub(super) struct Placing {
    /// Those of the members, in their order, and then those of the lanes.
    pub(super) places: Vec<Place>,
    /// The links, cut into steps from one row to the next.
    pub(super) steps: Vec<Link>,
}

impl Placing {
    pub(super) fn of(family: &Family) -> Self {
        let places = rows(family).into_iter().map(|row| Place { x: 0, row }).collect();
        let mut placing = Self { places, steps: Vec::new() };
        let members = family.members.len();
        for link in &family.links {
            placing.add_steps(*link, members);
        }
        placing.place_middle_row(members);
        for direction in [-1, 1] {
            let mut row = direction;
            while placing.places.iter().any(|place| place.row == row) {
                placing.place_outer_row(row, members);
                row += direction;
            }
        }
        placing
    }

    /// Links of one kind from one member share their lanes.
    fn add_steps(&mut self, Link { mut from, to, kind }: Link, members: usize) {
        for row in self.places[from].row + 1..self.places[to].row {
            let shared = self.steps.iter().find(|step| step.from == from && step.kind == kind && step.to >= members);
            let lane = shared.map_or(self.places.len(), |step| step.to);
            if lane == self.places.len() {
                self.places.push(Place { x: 0, row });
                self.steps.push(Link { from, to: lane, kind });
            }
            from = lane;
        }
        self.steps.push(Link { from, to, kind });
    }

    fn in_row(&self, row: i32) -> Vec<usize> {
        (0..self.places.len()).filter(|index| self.places[*index].row == row).collect()
    }

    /// The Shape has half of the others on each side, and the lanes next to it.
    fn place_middle_row(&mut self, members: usize) {
        let (others, lanes): (Vec<_>, Vec<_>) = self.in_row(0).into_iter().skip(1).partition(|index| *index < members);
        let (left, right) = others.split_at(others.len() / 2);
        let order = [left, &[0], &lanes, right].concat();
        let offsets = offsets(&order, members);
        for (index, offset) in order.into_iter().zip(&offsets) {
            self.places[index].x = offset - offsets[left.len()];
        }
    }

    /// Each stands as near as it can to what it is linked with in the row toward the middle.
    fn place_outer_row(&mut self, row: i32, members: usize) {
        let wish = |index: usize| {
            let ends = self.steps.iter().map(|step| if row < 0 { (step.from, step.to) } else { (step.to, step.from) });
            let inner = ends.filter(|(outer, _)| *outer == index).map(|(_, inner)| self.places[inner].x);
            let (sum, count) = inner.fold((0, 0), |(sum, count), x| (sum + x, count + 1));
            sum / count.max(1)
        };
        let mut order = self.in_row(row);
        order.sort_by_cached_key(|index| wish(*index));
        let offsets = offsets(&order, members);
        let shifts = never_falling(order.iter().zip(&offsets).map(|(index, offset)| wish(*index) - offset));
        let row_width: i32 = order.iter().map(|index| width(*index, members)).sum();
        let reach = REACH.max(row_width / 2);
        for ((index, offset), shift) in order.into_iter().zip(offsets).zip(shifts) {
            self.places[index].x = offset + shift.clamp(-reach, reach - row_width);
        }
    }
}

/// What leads to the Shape stands above it, as low as it can. All else stands as high as it can, up to the Shape's row.
fn rows(family: &Family) -> Vec<i32> {
    let mut heights: Vec<Option<i32>> = vec![None; family.members.len()];
    heights[0] = Some(0);
    let is_too_low =
        |heights: &[Option<i32>], link: &Link| heights[link.to].is_some() && heights[link.from] <= heights[link.to];
    while let Some(link) = family.links.iter().find(|link| is_too_low(&heights, link)) {
        heights[link.from] = heights[link.to].map(|height| height + 1);
    }
    let mut rows: Vec<i32> = heights.iter().map(|height| -height.unwrap_or(0)).collect();
    while let Some(link) = family.links.iter().find(|link| rows[link.to] <= rows[link.from]) {
        rows[link.to] = rows[link.from] + 1;
    }
    rows
}

const fn width(index: usize, members: usize) -> i32 {
    if index < members { COLUMN_WIDTH } else { LANE_WIDTH }
}

/// The middles of cards and lanes that stand side by side.
fn offsets(order: &[usize], members: usize) -> Vec<i32> {
    let mut left = 0;
    let middle = |index: &usize| {
        let width = width(*index, members);
        left += width;
        left - width / 2
    };
    order.iter().map(middle).collect()
}

/// The nearest numbers to these that never fall: each run that would is replaced by its mean.
fn never_falling(numbers: impl Iterator<Item = i32>) -> Vec<i32> {
    let mut runs: Vec<(i32, i32)> = Vec::new();
    for number in numbers {
        let (mut sum, mut length) = (number, 1);
        while let Some(before) = runs.pop_if(|before| before.0 / before.1 > sum / length) {
            sum += before.0;
            length += before.1;
        }
        runs.push((sum, length));
    }
    runs.into_iter().flat_map(|(sum, length)| (0..length).map(move |_| sum / length)).collect()
}
