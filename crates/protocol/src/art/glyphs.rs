use crate::{Kind, Module, Modules};
use alloc::string::String;

/// The character that stands for a mark.
pub fn glyph(module: Module) -> char {
    let by_turn: &[char] = match (module.kind(), module.is_solid()) {
        (Kind::Circle, true) => &['●'],
        (Kind::Circle, false) => &['○'],
        (Kind::Square, true) => &['■'],
        (Kind::Square, false) => &['□'],
        (Kind::Triangle, true) => &['▲', '▶', '▼', '◀'],
        (Kind::Triangle, false) => &['△', '▷', '▽', '◁'],
        (Kind::HalfCircle, _) => &['◓', '◑', '◒', '◐'],
        (Kind::QuarterCircle, true) => &['◔'],
        (Kind::QuarterCircle, false) => &['◷'],
        (Kind::Diamond, true) => &['◆'],
        (Kind::Diamond, false) => &['◇'],
        (Kind::HalfSquare, _) => &['⬒', '◨', '⬓', '◧'],
        (Kind::RightTriangle, _) => &['◸', '◹', '◿', '◺'],
        (Kind::Arc, _) => &['◜', '◝', '◞', '◟'],
        (Kind::Line, _) => &['╲', '╱'],
    };
    by_turn[usize::from(module.turns()) % by_turn.len()]
}

/// The card's glyphs on one line.
pub fn module_sequence(modules: &Modules) -> String {
    in_rows(modules, modules.len())
}

/// The card's glyphs, a line per row.
pub fn unicode_card(modules: &Modules) -> String {
    in_rows(modules, modules.denomination().columns().into())
}

fn in_rows(modules: &Modules, columns: usize) -> String {
    let mut out = String::new();
    for (index, module) in modules.iter().enumerate() {
        if index > 0 {
            out.push(if index % columns == 0 { '\n' } else { ' ' });
        }
        out.push(glyph(*module));
    }
    out
}
