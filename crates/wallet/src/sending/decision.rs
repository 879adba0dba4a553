//! What to do about nonces that are not mined. This does no I/O.

/// What the journal has for a nonce that is not mined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Offer {
    /// A transaction that can be sent again as it is.
    Repeatable,
    /// A transaction whose ids a reorg may have given to other Shapes.
    Void,
    /// A transaction that was planned on a block above the node's head. The node may lag, or the block may be gone.
    Unverified,
    /// A transaction that a browser's wallet has taken. The wallet may use a pool that no node shows.
    Entrusted,
    /// Nothing that can be sent.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    Wait,
    Resend(u64),
    Cancel(u64),
    /// The only nonce that is left is in no pool, and a new transaction may take it.
    Free,
}

/// What becomes of the last nonce if the node has lost its transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WhenLost {
    Resend,
    Free,
}

/// `open` runs from the account's next nonce to the last one of interest. The node's pool has those below `pooled_until`.
pub(super) fn next(open: &[(u64, Offer)], pooled_until: u64, when_lost: WhenLost) -> Next {
    // A nonce with others behind it is never freed: they were planned for what it held, and would follow anything else.
    if let [(only, offer)] = *open
        && only >= pooled_until
        && (matches!(offer, Offer::Void | Offer::Missing) || (offer, when_lost) == (Offer::Repeatable, WhenLost::Free))
    {
        return Next::Free;
    }
    if open.iter().any(|(_, offer)| *offer == Offer::Unverified) {
        return Next::Wait;
    }
    // The last goes first, since it could be mined as soon as those before it are.
    if let Some((void, _)) = open.iter().rfind(|(_, offer)| *offer == Offer::Void) {
        return Next::Cancel(*void);
    }
    let may_be_hidden = open.iter().any(|(_, offer)| *offer == Offer::Entrusted);
    match open.iter().find(|(nonce, _)| *nonce >= pooled_until) {
        Some(&(nonce, Offer::Repeatable)) => Next::Resend(nonce),
        Some(&(nonce, Offer::Missing)) if !may_be_hidden => Next::Cancel(nonce),
        _ => Next::Wait,
    }
}

#[cfg(test)]
mod tests {
    use super::{Offer::*, *};

    #[test]
    fn each_state_has_its_next_step() {
        for (offers, pooled, when_lost, expected) in [
            (&[Repeatable][..], 1, WhenLost::Free, Next::Wait),
            (&[Repeatable], 0, WhenLost::Resend, Next::Resend(5)),
            (&[Repeatable], 0, WhenLost::Free, Next::Free),
            (&[Entrusted], 0, WhenLost::Free, Next::Wait),
            (&[Missing], 0, WhenLost::Resend, Next::Free),
            (&[Void], 0, WhenLost::Resend, Next::Free),
            (&[Void], 1, WhenLost::Resend, Next::Cancel(5)),
            (&[Repeatable, Repeatable], 0, WhenLost::Free, Next::Resend(5)),
            (&[Repeatable, Repeatable], 1, WhenLost::Free, Next::Resend(6)),
            (&[Repeatable, Void, Void], 0, WhenLost::Free, Next::Cancel(7)),
            (&[Repeatable, Unverified], 0, WhenLost::Free, Next::Wait),
            (&[Missing, Repeatable], 0, WhenLost::Free, Next::Cancel(5)),
            (&[Missing, Entrusted], 0, WhenLost::Free, Next::Wait),
        ] {
            let open: Vec<_> = (5..).zip(offers.iter().copied()).collect();
            assert_eq!(next(&open, 5 + pooled, when_lost), expected, "{offers:?}, {pooled} pooled");
        }
    }
}
