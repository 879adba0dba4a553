//! What an operation or a payment would do, and the transactions that do it.
//!
//! `operations` and `payment` have the queries. They read their `arguments`, and then what they need of the `state`. The
//! planner decides, and `outcome` runs its steps. `types` shows what comes out, and `refusals` why nothing does.

mod arguments;
mod operations;
mod outcome;
mod payment;
mod refusals;
mod state;
mod types;
mod warnings;

use super::SchemaParts;

impl SchemaParts {
    pub(super) fn add_previews(self) -> Self {
        let queries = [operations::split(), operations::compose(), operations::decompose(), payment::query()];
        let types =
            [types::token(), types::transaction(), types::warning(), payment::plan_type(), payment::step_type()];
        let parts = queries.into_iter().fold(self, Self::add_query);
        types.into_iter().fold(parts, Self::add_type)
    }
}
