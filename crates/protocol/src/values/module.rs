/// The ten kinds of mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are the protocol's own")]
pub enum Kind {
    Circle,
    Square,
    Triangle,
    HalfCircle,
    QuarterCircle,
    Diamond,
    HalfSquare,
    RightTriangle,
    Arc,
    Line,
}

impl Kind {
    /// Every kind, in the order of their numbers.
    pub const ALL: [Self; 10] = [
        Self::Circle,
        Self::Square,
        Self::Triangle,
        Self::HalfCircle,
        Self::QuarterCircle,
        Self::Diamond,
        Self::HalfSquare,
        Self::RightTriangle,
        Self::Arc,
        Self::Line,
    ];

    /// The kind's name in metadata.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Circle => "Circle",
            Self::Square => "Square",
            Self::Triangle => "Triangle",
            Self::HalfCircle => "Half Circle",
            Self::QuarterCircle => "Quarter Circle",
            Self::Diamond => "Diamond",
            Self::HalfSquare => "Half Square",
            Self::RightTriangle => "Right Triangle",
            Self::Arc => "Arc",
            Self::Line => "Line",
        }
    }

    /// How many quarter turns give different pictures.
    pub const fn orientations(self) -> u8 {
        match self {
            Self::Circle | Self::Square | Self::Diamond => 1,
            Self::Line => 2,
            _ => 4,
        }
    }

    /// Whether the outlined form is drawn with a stroke. The others are filled paths with a hole.
    pub(crate) const fn is_outlined_by_stroke(self) -> bool {
        matches!(self, Self::Circle | Self::Square | Self::HalfSquare)
    }
}

/// The mark in one cell of a card: a kind, solid or outlined, and its quarter turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Module(u8);

const KIND_BITS: u8 = 0x0f;
const SOLID_BIT: u8 = 0x10;
const TURNS_SHIFT: u8 = 5;

impl Module {
    /// A mark. Turns wrap at the kind's orientations.
    pub const fn new(kind: Kind, solid: bool, turns: u8) -> Self {
        Self(kind as u8 | if solid { SOLID_BIT } else { 0 } | (turns % kind.orientations()) << TURNS_SHIFT)
    }

    /// The mark that a stored byte stands for, if it is valid.
    pub fn from_byte(byte: u8) -> Option<Self> {
        let kind = Kind::ALL.get(usize::from(byte & KIND_BITS))?;
        (byte >> TURNS_SHIFT < kind.orientations()).then_some(Self(byte))
    }

    /// The byte that the contract stores.
    pub const fn byte(self) -> u8 {
        self.0
    }

    /// The mark's kind.
    pub const fn kind(self) -> Kind {
        Kind::ALL[(self.0 & KIND_BITS) as usize]
    }

    /// The solid bit. Arcs and lines carry it, though they never show it.
    pub const fn is_solid(self) -> bool {
        self.0 & SOLID_BIT != 0
    }

    /// Quarter turns, clockwise.
    pub const fn turns(self) -> u8 {
        self.0 >> TURNS_SHIFT
    }
}
