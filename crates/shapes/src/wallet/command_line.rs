//! Arguments in their plainest form, as a command line would have them.
//!
//! Journals tell commands apart by this text, so a change to it would make a rerun repeat an unfinished command.

use alloy_primitives::Address;
use shapes_plan::{Policy, ids};
use shapes_protocol::TokenId;

pub(crate) fn ids(ids: &[TokenId]) -> String {
    ids::list(ids).replace(['#', ' '], "")
}

/// ` --to 0x…`, or nothing for the sender.
pub(crate) fn to(to: Option<Address>) -> String {
    to.map(|to| format!(" --to {to}")).unwrap_or_default()
}

/// Text as one word of a shell, with whatever a terminal would act on escaped.
pub(crate) fn word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "-_./".contains(letter));
    if is_plain { text.into() } else { format!("{text:?}") }
}

/// The flags of a policy, each after a space.
pub(crate) fn policy(policy: &Policy) -> String {
    let keep = format!(" --keep {}", ids(&Vec::from_iter(policy.keep.iter().copied())));
    let flags = [
        (!policy.keep.is_empty(), &*keep),
        (policy.permissions.use_owner_token, " --use-owner-token"),
        (policy.permissions.break_complete, " --break-complete"),
    ];
    flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
}
