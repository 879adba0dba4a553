//! Shapes on a terminal, and in JSON.

use serde_json::{Value as Json, json};
use shapes_plan::{amount, words::counted};
use shapes_protocol::{Ladder, Shape, Token, art};

const CARDS_PER_ROW: usize = 5;
const CARD_WIDTH: usize = 15;
/// Cards beyond this many are summed up in one line.
const CARDS_SHOWN: usize = 20;

/// A Shape in one line.
pub(crate) fn traits(shape: &Shape, ladder: Ladder) -> String {
    let label = ladder.label(shape.denomination);
    let origins = counted(shape.origin_count, "origin");
    format!("{label}, {}, {origins}, {} ink", shape.formation().name(), shape.gene.name())
}

/// Cards side by side, each with its traits below.
pub(crate) fn gallery(tokens: &[Token], ladder: Ladder) -> String {
    let mut text = String::new();
    for row in tokens[..tokens.len().min(CARDS_SHOWN)].chunks(CARDS_PER_ROW) {
        let cards: Vec<String> = row.iter().map(|token| art::unicode_card(&token.shape.effective_modules())).collect();
        let height = cards.iter().map(|card| card.lines().count()).max().unwrap_or_default();
        let column = |(Token { id, shape }, card): (&Token, &String)| {
            let mut lines: Vec<String> = card.lines().map(String::from).collect();
            lines.resize(height, String::new());
            lines.extend([
                format!("#{id}"),
                ladder.label(shape.denomination),
                shape.formation().name().into(),
                counted(shape.origin_count, "origin"),
                format!("{} ink", shape.gene.name()),
            ]);
            lines
        };
        let columns: Vec<Vec<String>> = row.iter().zip(&cards).map(column).collect();
        for at in 0..columns[0].len() {
            let line: String = columns.iter().map(|column| format!("{:CARD_WIDTH$}", column[at])).collect();
            text += &format!("  {}\n", line.trim_end());
        }
        text.push('\n');
    }
    if let Some(rest) = tokens.get(CARDS_SHOWN..).filter(|rest| !rest.is_empty()) {
        let mut rungs: Vec<_> = rest.iter().map(|token| token.shape.denomination).collect();
        rungs.sort_unstable_by(|a, b| b.cmp(a));
        text += &format!("  and {} more ({}); --json lists them all\n\n", rest.len(), amount::list(&rungs, ladder));
    }
    text
}

/// A Shape as JSON, with the names and forms that GraphQL uses.
pub(crate) fn to_json(Token { id, shape }: &Token, ladder: Ladder) -> Json {
    let hex = alloy_primitives::hex::encode_prefixed::<Vec<u8>>;
    json!({
        "id": id.to_string(),
        "seed": shape.seed,
        "denomIndex": shape.denomination.index(),
        "denomination": ladder.label(shape.denomination),
        "backingWei": ladder.units_to_wei(shape.backing_units().into()).to_string(),
        "originCount": shape.origin_count,
        "inkGene": shape.gene.index(),
        "ink": shape.gene.name(),
        "formation": shape.formation().name(),
        "isBlack": shape.is_black,
        "modules": shape.modules.map(|modules| hex(modules.to_bytes())),
        "effectiveModules": hex(shape.effective_modules().to_bytes()),
    })
}
