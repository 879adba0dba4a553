//! Numbers and addresses, as people type them into a URL.

use crate::failure::Failure;
use alloy_primitives::Address;
use axum::{extract::Query, http::Uri};
use shapes_protocol::TokenId;
use std::{collections::HashSet, num::IntErrorKind};

const MOST_SHAPES: usize = 100;
const DEFAULT_LIMIT: usize = 50;

/// Which Shapes `shapes` is asked for.
pub(super) enum Selection {
    /// Each once, in the order given.
    Ids(Vec<TokenId>),
    Owner {
        owner: Address,
        limit: usize,
    },
}

impl Selection {
    /// A parameter that is blank counts as absent.
    pub(super) fn of(uri: &Uri) -> Result<Self, Failure> {
        let Query(pairs) = Query::<Vec<(String, String)>>::try_from_uri(uri)
            .map_err(|_| Failure::bad_request("the query cannot be read"))?;
        let all = |name: &str| -> Vec<&str> {
            let values = pairs.iter().filter(|pair| pair.0 == name).map(|pair| pair.1.trim());
            values.filter(|value| !value.is_empty()).collect()
        };
        match (&all("ids")[..], &all("owner")[..]) {
            (lists @ [_, ..], []) => ids(lists).map(Self::Ids),
            ([], [owner]) => Ok(Self::Owner {
                owner: address(owner)?,
                limit: all("limit").last().map_or(Ok(DEFAULT_LIMIT), |text| limit(text))?,
            }),
            _ => Err(Failure::bad_request("give either ids, such as ?ids=1,2, or one owner, such as ?owner=0x…")),
        }
    }
}

/// The digits of a whole number of any size, without its leading zeros.
pub(super) fn digits<'a>(text: &'a str, name: &str) -> Result<&'a str, Failure> {
    let text = text.trim();
    if text.is_empty() || !text.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(Failure::bad_request(format!("{name} is a whole number, such as 12")));
    }
    Ok(Some(text.trim_start_matches('0')).filter(|rest| !rest.is_empty()).unwrap_or("0"))
}

fn id_digits(text: &str) -> Result<&str, Failure> {
    digits(text.trim().trim_start_matches('#'), "a Shape's id")
}

/// `None` for an id too large ever to be issued.
pub(super) fn id(text: &str) -> Result<Option<TokenId>, Failure> {
    Ok(shapes_plan::ids::one(id_digits(text)?).ok())
}

fn ids(lists: &[&str]) -> Result<Vec<TokenId>, Failure> {
    let items = lists.iter().flat_map(|list| list.split(',')).flat_map(str::split_whitespace);
    let mut seen = HashSet::new();
    let mut ids = Vec::new();
    for item in items {
        if seen.insert(id_digits(item)?) {
            ids.extend(id(item)?);
        }
        if seen.len() > MOST_SHAPES {
            return Err(Failure::bad_request(format!("ids may name at most {MOST_SHAPES} Shapes")));
        }
    }
    Ok(ids)
}

fn address(text: &str) -> Result<Address, Failure> {
    let address = text.to_ascii_lowercase().parse();
    address.map_err(|_| Failure::bad_request("the owner is an address, which is 0x and 40 hex digits"))
}

fn limit(text: &str) -> Result<usize, Failure> {
    match text.parse::<isize>().map_err(|error| *error.kind()) {
        Ok(limit) => Ok(usize::try_from(limit).unwrap_or(0).clamp(1, MOST_SHAPES)),
        Err(IntErrorKind::PosOverflow) => Ok(MOST_SHAPES),
        Err(IntErrorKind::NegOverflow) => Ok(1),
        Err(_) => Err(Failure::bad_request(format!("the limit is a whole number, from 1 to {MOST_SHAPES}"))),
    }
}
