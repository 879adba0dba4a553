//! The arguments of previews. An error names its argument.

use super::refusals::bad_argument;
use crate::{
    graphql::resolver::{ResolverContext, argument, count_argument, refusal, text_argument, with_code},
    planning,
};
use alloy_primitives::{Address, U256};
use async_graphql::Result;
use serde_json::Value as Json;
use shapes_index::store::{one_or_many, parse_integer};
use shapes_protocol::{Denomination, TokenId};

/// A `BigInt` that may be left out.
pub(super) fn number(context: &ResolverContext<'_>, name: &str) -> Result<Option<U256>> {
    let json = argument(context, name)?;
    (!json.is_null()).then(|| read_number(name, &json)).transpose()
}

fn read_number(name: &str, json: &Json) -> Result<U256> {
    let number = parse_integer(json).map_err(|error| bad_argument(name, error))?;
    number.ok_or_else(|| bad_argument(name, "it cannot be negative"))
}

pub(super) fn count(context: &ResolverContext<'_>, name: &str) -> Result<Option<usize>> {
    let count = count_argument(context, name).map_err(|error| with_code("BadArgument", error))?;
    Ok(count.map(|count| usize::try_from(count).unwrap_or(usize::MAX)))
}

pub(super) fn id(context: &ResolverContext<'_>, name: &str) -> Result<TokenId> {
    read_number(name, &argument(context, name)?).map(TokenId)
}

pub(super) fn ids(context: &ResolverContext<'_>, name: &str) -> Result<Vec<TokenId>> {
    list(context, name, |json| read_number(name, json).map(TokenId))
}

pub(super) fn denominations(context: &ResolverContext<'_>, name: &str) -> Result<Vec<Denomination>> {
    list(context, name, |json| {
        let index = json.as_u64().and_then(|index| u8::try_from(index).ok());
        index.and_then(|index| Denomination::from_index(index).ok()).ok_or_else(|| {
            let last = Denomination::MAX.index();
            let message = format!("{name}: {json} is no denomination's index; they run from 0 to {last}");
            refusal("DenominationIndexOutOfRange", message)
        })
    })
}

/// A list that is left out is empty, and a lone value is a list of one.
fn list<T>(context: &ResolverContext<'_>, name: &str, read: impl Fn(&Json) -> Result<T>) -> Result<Vec<T>> {
    match argument(context, name)? {
        Json::Null => Ok(Vec::new()),
        json => one_or_many(&json).iter().map(read).collect(),
    }
}

pub(super) fn address(context: &ResolverContext<'_>, name: &str, chain_id: u64) -> Result<Option<Address>> {
    let read = |text: String| planning::address(&text, chain_id).map_err(|error| bad_argument(name, error));
    text_argument(context, name)?.map(read).transpose()
}

pub(super) fn is_on(context: &ResolverContext<'_>, name: &str) -> Result<bool> {
    Ok(argument(context, name)? == true)
}
