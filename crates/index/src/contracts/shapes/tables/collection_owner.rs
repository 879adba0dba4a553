//! A view of the owner token at the newest block.

use crate::store::{Field, List, fields};
use alloy_primitives::Address;
use shapes_protocol::TokenId;

fields! { COLUMNS:
    ID: String = Field::shown("id", "id").unique();
    OWNER_TOKEN: Option<TokenId> = Field::shown("ownerTokenId", "owner_token");
    OWNER: Option<Address> = Field::shown("ownerAddress", "owner_address");
    MOVED_AT: u64 = Field::shown("updatedAtBlock", "owner_token_moved_at");
}

/// One row, whose id is `singleton`.
pub const LIST: List = List::new("collectionOwner", &[COLUMNS], source);

fn source(_block: Option<u64>) -> String {
    "(SELECT CAST('singleton' AS TEXT) AS id, owner_token, owner_address, owner_token_moved_at \
     FROM block ORDER BY number DESC LIMIT 1) collection_owner"
        .into()
}
