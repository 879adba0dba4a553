//! Reading one transaction's logs in order, and saying where they go wrong.

use crate::{
    Error, Result,
    contradiction::{contradiction, describe},
};
use shapes_protocol::{TokenId, events::Event};
use shapes_rpc::Log;
use std::fmt::Display;

/// A log, and the event that it decodes to.
pub(super) struct Entry<'a> {
    pub(super) log: &'a Log,
    pub(super) event: Event,
}

pub(super) struct Cursor<'a> {
    /// Never empty.
    entries: &'a [Entry<'a>],
    next: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(entries: &'a [Entry<'a>]) -> Self {
        Self { entries, next: 0 }
    }

    pub(super) fn peek(&self) -> Option<&'a Event> {
        self.entries.get(self.next).map(|entry| &entry.event)
    }

    pub(super) fn rest(&self) -> &'a [Entry<'a>] {
        &self.entries[self.next..]
    }

    /// The next log, or the last when none is left.
    pub(super) fn log(&self) -> &'a Log {
        self.entries[self.next.min(self.entries.len() - 1)].log
    }

    pub(super) fn skip(&mut self) {
        self.next += 1;
    }

    /// Moves past these events, which must be the next ones.
    pub(super) fn expect(&mut self, script: impl IntoIterator<Item = Event>) -> Result<()> {
        for event in script {
            if self.peek() != Some(&event) {
                return Err(self.contradiction(subject(&event), describe(&event)));
            }
            self.skip();
        }
        Ok(())
    }

    pub(super) fn contradiction(&self, token: Option<TokenId>, expected: impl Display) -> Error {
        let found = self.peek().map_or("no further log".into(), describe);
        contradiction(self.log(), token.or_else(|| self.peek().and_then(subject)), expected, &found)
    }
}

/// The token that an event is about.
fn subject(event: &Event) -> Option<TokenId> {
    Some(TokenId(match event {
        Event::Approval(e) => e.tokenId,
        Event::BlackShapeCreated(e) => e.tokenId,
        Event::Composed(e) => e.survivorId,
        Event::Decomposed(e) => e.survivorId,
        Event::InkGene(e) => e.tokenId,
        Event::MetadataUpdate(e) => e.tokenId,
        Event::ModulesSampled(e) => e.tokenId,
        Event::OwnerTokenMoved(e) => e.fromTokenId.min(e.toTokenId),
        Event::ShapeAbsorbed(e) => e.burnedId,
        Event::ShapeFragmentCreated(e) => e.childId,
        Event::ShapeMinted(e) => e.tokenId,
        Event::ShapeRedeemed(e) => e.tokenId,
        Event::ShapeRevived(e) => e.revivedId,
        Event::Split(e) => e.tokenId,
        Event::Transfer(e) => e.tokenId,
        _ => return None,
    }))
}
