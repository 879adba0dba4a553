//! Where each mark sits on the 250 × 350 card, and how large it is.

use super::length::Length;
use crate::{Denomination, Module};

pub(crate) struct Layout {
    denomination: Denomination,
    /// The side of a cell.
    pub(crate) cell: Length,
    /// Half the side of the square that a mark fills.
    pub(crate) target: Length,
    /// The width of a stroke.
    pub(crate) weight: Length,
}

/// A module in its place: `x` and `y` are its centre.
pub(crate) struct Mark {
    pub(crate) module: Module,
    pub(crate) x: Length,
    pub(crate) y: Length,
    pub(crate) size: Length,
    pub(crate) weight: Length,
}

impl Layout {
    pub(crate) fn new(denomination: Denomination) -> Self {
        let cell =
            (Length::whole(198) / denomination.columns().into()).min(Length::whole(230) / denomination.rows().into());
        let target = cell / 2 * Length::thousandths(830);
        Self { denomination, cell, target, weight: target.times(2) * Length::thousandths(140) }
    }

    pub(crate) fn mark(&self, index: usize, module: Module) -> Mark {
        let columns = u128::from(self.denomination.columns());
        let rows = u128::from(self.denomination.rows());
        let centre = |middle, count, position| {
            Length::whole(middle) - self.cell.times(count) / 2 + self.cell.times(position) + self.cell / 2
        };
        // A stroke straddles its outline, so a stroked mark shrinks to stay inside the target.
        let stroked = !module.is_solid() && module.kind().is_outlined_by_stroke();
        let full = self.target.times(2);
        Mark {
            module,
            x: centre(125, columns, index as u128 % columns),
            y: centre(175, rows, index as u128 / columns),
            size: if stroked { full - self.weight } else { full },
            weight: self.weight,
        }
    }
}

/// The left edge, the top edge and the side of a cell, in the units of the SVG's `viewBox`.
pub fn cell_square(denomination: Denomination, index: usize) -> [f64; 3] {
    let layout = Layout::new(denomination);
    let Mark { x, y, .. } = layout.mark(index % denomination.cells(), Module::default());
    [x - layout.cell / 2, y - layout.cell / 2, layout.cell].map(|length| length.0 as f64 / Length::whole(1).0 as f64)
}

impl Mark {
    pub(crate) fn degrees(&self) -> u16 {
        u16::from(self.module.turns()) * 90
    }
}
