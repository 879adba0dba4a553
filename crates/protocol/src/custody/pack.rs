use super::CustodyRefusal;

/// The least that a new pack may be worth.
pub const MIN_PACK_UNITS: u64 = 3;

/// Whether Shapes worth this many units are enough for a new pack.
pub fn check_pack_value(units: u64) -> Result<(), CustodyRefusal> {
    if units >= MIN_PACK_UNITS { Ok(()) } else { Err(CustodyRefusal::PackBelowMinimum { units }) }
}

/// What a claim of at most `max_count` takes from an unsealed pack's list, in the order of leaving: the last first.
pub fn next_claimed<I>(contents: I, max_count: usize) -> impl ExactSizeIterator<Item = I::Item>
where
    I: IntoIterator<IntoIter: DoubleEndedIterator + ExactSizeIterator>,
{
    contents.into_iter().rev().take(max_count)
}
