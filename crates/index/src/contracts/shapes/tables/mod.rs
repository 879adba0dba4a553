//! The tables of Shapes and the lists that users see, each with its fields.
//!
//! A change to a stored column needs a migration in `schema`.

pub mod activity;
pub(crate) mod activity_token;
pub mod collection_owner;
pub(super) mod compose_record;
pub mod edge;
pub mod holder;
pub(super) mod metadata_text;
pub mod movement;
pub(super) mod settings;
pub mod token;
pub(super) mod token_history;
pub(crate) mod totals;

use crate::store::Table;

/// All but `movement`, which came with format 2.
pub(crate) const FIRST: &[&Table] = &[
    &token::TABLE,
    &token_history::TABLE,
    &compose_record::TABLE,
    &edge::TABLE,
    &activity::TABLE,
    &activity_token::TABLE,
    &settings::TABLE,
    &metadata_text::TABLE,
];
