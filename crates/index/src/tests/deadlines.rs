//! A read that is cancelled ends at once, on the server too.

use super::{DEPLOYMENT, lock};
use crate::{
    Error,
    schema::SCHEMA,
    store::{Deadline, Location, Reader},
};
use shapes_testkit::{Postgres, eventually};
use std::thread;

#[test]
fn a_cancelled_statement_ends_on_the_server_and_its_connection_is_not_used_again() {
    let server = Postgres::start();
    let location = Location::parse(&server.url()).unwrap();
    drop(lock(&location).open(&SCHEMA, DEPLOYMENT).unwrap());
    let reader = Reader::new(location);
    let mut observer = server.connect();
    let mut sleeper =
        || observer.query_opt("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'", &[]).unwrap();

    let deadline = Deadline::never();
    let mut snapshot = reader.snapshot_until(deadline.clone()).unwrap();
    let session: i32 = thread::scope(|scope| {
        let sleeping = scope.spawn(|| snapshot.db().unwrap().script("SELECT pg_sleep(1000)"));
        let session = eventually("the statement runs", &mut sleeper).get(0);
        deadline.cancel();
        assert!(matches!(sleeping.join().unwrap(), Err(Error::BadQuery(_))));
        session
    });
    eventually("the statement ends", || sleeper().is_none().then_some(()));
    drop(snapshot);

    let mut snapshot = reader.snapshot(None).unwrap();
    let next: u32 = snapshot.db().unwrap().scalar("SELECT pg_backend_pid()::bigint", &[]).unwrap().unwrap();
    assert_ne!(next, session.unsigned_abs());
}
