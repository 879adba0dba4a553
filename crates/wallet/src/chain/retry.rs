//! Asking again for what a replica that lags could not answer.

use crate::{Error, Result, rejection::Rejection};
use shapes_rpc::{Cause, Fault};
use std::{thread::sleep, time::Duration};

/// With the waits below, about eight seconds.
const MOST_TRIES: u32 = 15;
const FIRST_WAIT: Duration = Duration::from_millis(4);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Reads until there is an answer, or a failure that another replica would not mend.
pub(super) fn insist<T>(mut read: impl FnMut() -> Result<T>) -> Result<T> {
    for tries in 0..MOST_TRIES {
        match read() {
            Err(error) if may_pass(&error) => sleep((FIRST_WAIT * (1 << tries)).min(LONGEST_WAIT)),
            outcome => return outcome,
        }
    }
    read()
}

/// Nodes word "I lack that block" in many ways, so any refusal may be one, unless it is known to be about the request.
fn may_pass(error: &Error) -> bool {
    match error {
        Error::NoAnswer { .. } | Error::Node(Fault { cause: Cause::Behind(_), .. }) => true,
        Error::Node(fault @ Fault { cause: Cause::Refused(..), .. }) => {
            !fault.is_unsupported() && fault.revert_data().is_none() && Rejection::of(fault).is_none()
        }
        _ => false,
    }
}
