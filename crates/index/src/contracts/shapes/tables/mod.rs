//! The tables of Shapes and the lists that users see, each with its fields.
//!
//! A change to a stored column needs a migration in `schema`.

pub mod activity;
pub mod collection_owner;
pub(super) mod compose_record;
pub mod edge;
pub mod holder;
pub(crate) mod mention;
pub(super) mod metadata_text;
pub mod movement;
pub(super) mod settings;
pub mod token;
pub(super) mod token_history;
pub(crate) mod totals;

use crate::store::{Table, View};

pub(crate) const FROM_FORMAT_1: &[&Table] =
    &[&token::TABLE, &token_history::TABLE, &compose_record::TABLE, &settings::TABLE, &metadata_text::TABLE];
pub(crate) const FROM_FORMAT_2: &[&Table] =
    &[&edge::TABLE, &activity::TABLE, &mention::TABLE, &movement::RUNS, &movement::SHAPES];
pub(crate) const VIEWS: &[&View] = &[&edge::VIEW, &activity::VIEW, &movement::VIEW];
