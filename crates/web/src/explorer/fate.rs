//! What became of a Shape that is not live.

use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{shapes::TokenState, store::Snapshot};

pub(super) fn notice(_snapshot: &mut Snapshot, _token: &TokenState, _block: Option<u64>) -> Result<Markup, Failure> {
    Ok(
        html! { p.notice { "This Shape is not live: it was absorbed, split or redeemed, and holds no ETH. This is how it last was." } },
    )
}
