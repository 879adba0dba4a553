use crate::Denomination;

/// The fewest Shapes that are worth this many units, as a count for each denomination by its ladder index.
pub fn fewest_shapes(mut units: u64) -> [u64; 9] {
    let mut counts = [0; 9];
    for (count, denomination) in counts.iter_mut().zip(Denomination::ALL).rev() {
        let each = u64::from(denomination.units());
        *count = units / each;
        units %= each;
    }
    counts
}
