use super::{
    Page, Rendered, Request,
    contracts::Contracts,
    handle::{self, Handle},
    parts::holder_url,
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use shapes_index::{custody::CustodianKind, store::Snapshot};

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let typed = query.get("q").unwrap_or_default();
    let text = typed.to_lowercase();
    let path = if let Ok(address) = text.parse::<Address>() {
        holder_url(address, None)
    } else if let Ok(hash) = text.parse::<B256>() {
        format!("/tx/{hash}")
    } else if let Ok(id) = shapes_plan::ids::one(&text.trim_start_matches("shape").replace(',', "")) {
        format!("/tokens/{id}")
    } else if let Some(path) = pack_or_auction(&Contracts::read(snapshot)?, &text)? {
        path
    } else {
        let typed: String = typed.chars().take(80).collect();
        return Err(Failure::not_found(format!(
            "“{typed}” is not an id like 12, pack 1 or auction 0, an address of 40 hex digits, or a hash of 64"
        )));
    };
    Ok(Page::Elsewhere(path))
}

/// Reads `pack 3`, `auction #0`, `packs`, or a row's id, `0xCONTRACT-3`, with or without the word before it.
fn pack_or_auction(contracts: &Contracts, text: &str) -> Result<Option<String>, Failure> {
    let by_word = [CustodianKind::Packs, CustodianKind::AuctionHouse]
        .into_iter()
        .find_map(|kind| Some((kind, text.strip_prefix(handle::noun(kind))?.trim_start_matches('s'))));
    let by_contract = || Some((contracts.get(text.split_once('-')?.0.trim().parse().ok()?)?.kind, text));
    let Some((kind, key)) = by_word.or_else(by_contract) else { return Ok(None) };
    if key.is_empty() {
        return Ok(Some(format!("/{}s", handle::noun(kind))));
    }
    let (contract, id) = handle::read(contracts, kind, &key.replace(',', ""))?;
    Ok(Some(Handle::new(contracts, kind, contract, id).url()))
}
