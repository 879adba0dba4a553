use super::{Page, Rendered, Request};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use shapes_index::store::Snapshot;

pub(super) fn page(_: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let typed = query.get("q").unwrap_or_default();
    let text = typed.to_lowercase();
    Ok(Page::Elsewhere(if let Ok(address) = text.parse::<Address>() {
        format!("/holders/{address:#x}")
    } else if let Ok(hash) = text.parse::<B256>() {
        format!("/tx/{hash}")
    } else if let Ok(id) = shapes_plan::ids::one(&text.trim_start_matches("shape").replace(',', "")) {
        format!("/tokens/{id}")
    } else {
        let typed: String = typed.chars().take(80).collect();
        return Err(Failure::not_found(format!(
            "“{typed}” is not an id like 12, an address of 40 hex digits, or a hash of 64"
        )));
    }))
}
