//! What reads of one account cost.

use super::{apply, blocks, new_file, open, seeded_world};
use crate::{
    custody::tables::{account, held_shape},
    store::{Filter, ListQuery, Reader, sql::sqlite::STEPS},
};
use alloy_primitives::Address;

#[test]
fn an_account_is_read_without_the_rows_of_others() {
    // A plan is the same for any account, so any row that is read for this one is read in vain.
    let stranger = Address::repeat_byte(0xee);
    let steps = |operations| {
        let blocks = blocks(&seeded_world(1, operations));
        let (_directory, location) = new_file();
        let mut writer = open(&location, &blocks);
        apply(&mut writer, &blocks);
        writer.commit().unwrap();
        writer.build_indexes().unwrap();
        let mut snapshot = Reader::new(location).snapshot(None).unwrap();
        [
            (&account::LIST, account::ID.is(stranger)),
            (&held_shape::LIST, held_shape::BENEFICIARY.is(Some(stranger))),
            (&account::LIST, Filter::EVERYTHING),
        ]
        .map(|(list, filter)| {
            STEPS.set(0);
            snapshot.list_rows(list, &ListQuery { filter, ..ListQuery::default() }).unwrap();
            STEPS.get()
        })
    };
    let [few, many] = [200, 1_000].map(steps);
    assert!(many[2] > 2 * few[2], "the history hardly grows: {few:?} and {many:?}");
    assert!(many[0] < few[0] + 20 && many[1] < few[1] + 20, "{few:?} and {many:?}");
}
