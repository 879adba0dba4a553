use crate::{Denomination, Formation, Refusal, Shape, Token};

/// What a Shape becomes when its backing is burned.
///
/// # Errors
/// The Shape is Black already, or is not a Complete Shape of the highest denomination.
pub fn burn_backing(token: &Token) -> Result<Shape, Refusal> {
    let shape = not_black(*token)?.shape;
    if shape.denomination != Denomination::MAX || shape.formation() != Formation::Complete {
        return Err(Refusal::NotApexComplete(token.id));
    }
    Ok(Shape { is_black: true, ..shape })
}

pub(crate) fn not_black(token: Token) -> Result<Token, Refusal> {
    if token.shape.is_black { Err(Refusal::TokenIsBlack(token.id)) } else { Ok(token) }
}
