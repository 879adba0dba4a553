//! An account's statement. It is one JSON value, the same as `shapes statement --json` writes.

use super::{
    SchemaParts,
    resolver::{field, input, read, serialized, spend, text_argument},
};
use crate::statement::{Period, Statement};
use shapes_plan::address;

/// What a statement takes from a request's budget, so that one of the largest fits and a hundred small ones do not.
const COST: usize = 10_000;
const COST_OF_A_MOVEMENT: usize = 4;

impl SchemaParts {
    pub(super) fn add_statement(self) -> Self {
        let query = field("statement", "JSON!", |context| {
            let account = address::read(&text_argument(context, "account")?.unwrap_or_default());
            let account = account.map_err(|error| format!("account: {error}"))?;
            let [from, to] = ["from", "to"].map(|name| text_argument(context, name));
            let period = Period::read(None, from?.as_deref(), to?.as_deref())?;
            spend(context, COST)?;
            let statement = read(context, |snapshot| Statement::read(snapshot, account, period))?;
            spend(context, COST_OF_A_MOVEMENT * statement.size())?;
            serialized(statement)
        });
        let date = |name, end| {
            input(name, "String").description(format!("The {end} year, month, day or time, like 2026-11-05, in UTC."))
        };
        self.add_query(
            query
                .description("An account's opening, in, out, fees and closing for a period.")
                .argument(input("account", "String!"))
                .argument(date("from", "first"))
                .argument(date("to", "last")),
        )
    }
}
