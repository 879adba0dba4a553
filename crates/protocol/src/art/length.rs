use alloc::{format, string::String};
use alloy_primitives::U256;
use core::{
    fmt,
    ops::{Add, Div, Mul, Sub},
};

const SCALE: u128 = 1_000_000_000_000_000_000;

/// A length on the card, scaled by 10^18. Every product and quotient rounds down, as the contract's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Length(pub(crate) u128);

impl Length {
    pub(crate) const fn whole(number: u128) -> Self {
        Self(number * SCALE)
    }

    pub(crate) const fn thousandths(number: u128) -> Self {
        Self(number * (SCALE / 1_000))
    }

    pub(crate) const fn times(self, count: u128) -> Self {
        Self(self.0 * count)
    }

    pub(crate) fn wide(self) -> U256 {
        U256::from(self.0)
    }

    /// The quotient of two lengths, on the same scale.
    pub(crate) fn over(self, divisor: Self) -> Self {
        Self((self.wide() * U256::from(SCALE) / divisor.wide()).to())
    }

    /// The other leg of a right triangle with this hypotenuse.
    pub(crate) fn other_leg(self, leg: Self) -> Self {
        let square = self.wide() * self.wide() - leg.wide() * leg.wide();
        // Newton's method falls to the integer root from any start above it.
        let mut root = self.wide();
        loop {
            let next: U256 = (root + square / root) >> 1;
            if next >= root {
                return Self(root.to());
            }
            root = next;
        }
    }
}

impl Add for Length {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Length {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul for Length {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self((self.wide() * other.wide() / U256::from(SCALE)).to())
    }
}

impl Div<u128> for Length {
    type Output = Self;

    fn div(self, divisor: u128) -> Self {
        Self(self.0 / divisor)
    }
}

/// A length is written rounded half up to six decimals.
impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const STEP: u128 = SCALE / 1_000_000;
        let millionths = u64::try_from((self.0 + STEP / 2) / STEP).map_err(|_| fmt::Error)?;
        write_decimal(f, millionths / 1_000_000, millionths % 1_000_000, 6)
    }
}

/// `scaled / 10^places`, exactly. `places` is at most 18.
pub(crate) fn decimal(scaled: U256, places: u8) -> String {
    let (whole, fraction) = scaled.div_rem(U256::from(10u64.pow(places.into())));
    format!("{}", fmt::from_fn(|f| write_decimal(f, whole, fraction.to(), places.into())))
}

/// Writes a decimal number without trailing zeros or a bare point.
fn write_decimal(
    f: &mut fmt::Formatter<'_>,
    whole: impl fmt::Display,
    mut fraction: u64,
    mut places: usize,
) -> fmt::Result {
    if fraction == 0 {
        return write!(f, "{whole}");
    }
    while fraction.is_multiple_of(10) {
        fraction /= 10;
        places -= 1;
    }
    write!(f, "{whole}.{fraction:0places$}")
}
