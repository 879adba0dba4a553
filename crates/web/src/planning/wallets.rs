//! The planner's wallet, read from the index.

use crate::token_states;
use alloy_primitives::Address;
use shapes_index::{
    Result,
    shapes::{TokenState, tables::token},
    store::Snapshot,
};
use shapes_plan::{Wallet, words::count};
use shapes_protocol::Denomination;

/// How much is read for one plan.
#[derive(Clone, Copy)]
pub(crate) struct WalletLimits {
    /// An account with this many Shapes makes change from only a part of them.
    pub(crate) shapes: usize,
    /// That part has the newest so many of each denomination.
    pub(crate) shapes_of_a_rung: usize,
    pub(crate) records: usize,
}

impl WalletLimits {
    /// What to say of [`Funds`] that are partial.
    pub(crate) fn partial_note(self) -> String {
        let most = count(self.shapes_of_a_rung as u64);
        format!("only the newest {most} Shapes of each denomination are drawn on, as this account has so many")
    }
}

/// The Shapes that an account can make change from.
pub(crate) struct Funds {
    pub(crate) tokens: Vec<TokenState>,
    /// Whether some may have been left out.
    pub(crate) is_partial: bool,
}

pub(crate) fn funds(snapshot: &mut Snapshot, account: Address, limits: WalletLimits) -> Result<Funds> {
    let held = token_states::held_by(account);
    let mut tokens = token_states::newest(snapshot, &held, limits.shapes)?;
    let is_partial = tokens.len() == limits.shapes;
    if is_partial {
        tokens.clear();
        for rung in Denomination::ALL {
            let of_rung = held.clone().and(token::DENOMINATION.is(rung));
            tokens.extend(token_states::newest(snapshot, &of_rung, limits.shapes_of_a_rung)?);
        }
    }
    Ok(Funds { tokens, is_partial })
}

/// A wallet with these Shapes, their stacks and those of all that is inside them. `None` if that takes too many records.
pub(crate) fn wallet(
    snapshot: &mut Snapshot,
    mut tokens: Vec<TokenState>,
    limits: WalletLimits,
) -> Result<Option<Wallet>> {
    let totals = snapshot.collection(None)?.totals;
    let mut wallet = Wallet::new(snapshot.deployment().ladder, totals.owner_token, totals.minted.into());
    wallet.shapes.extend(tokens.iter().map(|token| (token.id, token.shape)));
    let mut record_count = 0;
    while !tokens.is_empty() {
        let mut absorbed = Vec::new();
        for token in tokens.iter().filter(|token| token.depth > 0) {
            let records = snapshot.compose_records(token)?;
            record_count += records.len();
            if record_count > limits.records {
                return Ok(None);
            }
            // The smallest Shapes have no records.
            let inputs = records.iter().flat_map(|record| &record.inputs);
            absorbed.extend(inputs.filter(|it| it.shape.denomination > Denomination::MIN).map(|it| it.id));
            wallet.stacks.insert(token.id, records);
        }
        tokens = token_states::by_ids(snapshot, &absorbed, None)?;
    }
    Ok(Some(wallet))
}
