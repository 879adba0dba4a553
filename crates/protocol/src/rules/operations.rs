//! What each operation does to stored state: stacks of compose records, the owner token, ids and split origins.
//!
//! A contract, an index and a planner keep that state in different ways, so each implements [`Storage`]. An operation
//! is first checked, which needs no storage and may be refused, and then applied. Who holds a Shape is left to the
//! caller, which delivers the Shapes that a split or a decompose returns.

use super::{
    compose::{Composition, compose_tokens},
    not_black,
    split::CheckedSplit,
};
use crate::{ComposeRecord, Denomination, Refusal, Shape, SplitOrigin, Token, TokenId};
use alloc::vec::Vec;
use core::borrow::Borrow;

/// The state that operations read and write. No method decides anything.
pub trait Storage {
    /// Why the state could not be read or written.
    type Error;
    /// A compose record, or a shared pointer to one.
    type Record: Borrow<ComposeRecord>;

    /// The owner token, unless it has ended.
    fn owner_token(&mut self) -> Result<Option<TokenId>, Self::Error>;
    /// Names the owner token.
    fn set_owner_token(&mut self, id: Option<TokenId>) -> Result<(), Self::Error>;

    /// The top of a Shape's stack.
    fn newest_record(&mut self, id: TokenId) -> Result<Option<Self::Record>, Self::Error>;
    /// Puts a record on a Shape's stack, and gives it back as stored.
    fn push_record(&mut self, id: TokenId, record: ComposeRecord) -> Result<Self::Record, Self::Error>;
    /// Removes the top of a Shape's stack, which is not empty.
    fn drop_newest_record(&mut self, id: TokenId) -> Result<(), Self::Error>;

    /// Replaces the state of a live Shape.
    fn update(&mut self, token: &Token) -> Result<(), Self::Error>;
    /// Takes a live Shape from its holder. Its stack stays, since a decompose may bring the Shape back.
    fn remove(&mut self, id: TokenId) -> Result<(), Self::Error>;

    /// The lowest id that has not been issued.
    fn next_id(&mut self) -> Result<TokenId, Self::Error>;
    /// The [`SplitOrigin::origin_denomination`] of a Shape, if it is a split child.
    fn origin_denomination(&mut self, id: TokenId) -> Result<Option<Denomination>, Self::Error>;
    /// Stores a split's children, which nobody holds yet, with the origin of each. They use up the next ids.
    fn issue(&mut self, children: &[Token], origins: &[SplitOrigin]) -> Result<(), Self::Error>;
}

/// A compose that has passed its checks.
#[derive(Debug)]
pub struct Compose(pub(crate) Composition);

/// What a compose did.
#[derive(Debug)]
#[non_exhaustive]
pub struct ComposeOutcome<Record> {
    /// The survivor as it now is.
    pub survivor: Token,
    /// The record that was pushed. If it names an owner token, the survivor is now the owner token.
    pub record: Record,
}

impl Compose {
    /// Refuses what [`compose`](crate::compose) refuses.
    pub fn check(survivor: &Token, inputs: &[Token]) -> Result<Self, Refusal> {
        compose_tokens(survivor, inputs).map(Self)
    }

    /// Removes the inputs, and pushes their record on the survivor's stack. An input that is the owner token passes
    /// that role to the survivor.
    pub fn apply<S: Storage>(self, storage: &mut S) -> Result<ComposeOutcome<S::Record>, S::Error> {
        let Composition { survivor: Token { id, shape: before }, inputs, result } = self.0;
        let record = ComposeRecord::new(before, inputs, storage.owner_token()?);
        if record.owner_token_from.is_some() {
            storage.set_owner_token(Some(id))?;
        }
        for input in &record.inputs {
            storage.remove(input.id)?;
        }
        let record = storage.push_record(id, record)?;
        let survivor = Token { id, shape: result };
        storage.update(&survivor)?;
        Ok(ComposeOutcome { survivor, record })
    }
}

/// A decompose that has passed its check.
#[derive(Debug)]
pub struct Decompose(TokenId);

/// What a decompose did, and what is left to do: deliver the record's inputs, and then return the owner token.
#[derive(Debug)]
#[non_exhaustive]
pub struct DecomposeOutcome<Record> {
    /// The survivor as it now is.
    pub survivor: Token,
    /// The record that was popped.
    pub record: Record,
    /// The last part of the decompose, if the compose had absorbed the owner token.
    pub owner_token_return: Option<OwnerTokenReturn>,
}

impl Decompose {
    /// Refuses a Black Shape.
    pub fn check(survivor: &Token) -> Result<Self, Refusal> {
        not_black(*survivor).map(|survivor| Self(survivor.id))
    }

    /// Pops the survivor's newest record, and restores the survivor from it. With no record, it changes nothing and
    /// gives `None`.
    pub fn apply<S: Storage>(self, storage: &mut S) -> Result<Option<DecomposeOutcome<S::Record>>, S::Error> {
        let Self(id) = self;
        let Some(record) = storage.newest_record(id)? else { return Ok(None) };
        storage.drop_newest_record(id)?;
        let survivor = Token { id, shape: record.borrow().survivor };
        storage.update(&survivor)?;
        let owner_token_return = record.borrow().owner_token_from.map(OwnerTokenReturn);
        Ok(Some(DecomposeOutcome { survivor, record, owner_token_return }))
    }
}

/// The owner token going back to the input that it was. This follows a decompose's last delivery, so that the owner
/// token is live whenever a receiver looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "the decompose is not complete until this is applied"]
pub struct OwnerTokenReturn(TokenId);

impl OwnerTokenReturn {
    /// The input that becomes the owner token again.
    pub const fn input(self) -> TokenId {
        self.0
    }

    /// Completes the decompose.
    pub fn apply<S: Storage>(self, storage: &mut S) -> Result<(), S::Error> {
        storage.set_owner_token(Some(self.0))
    }
}

/// A split that has passed its checks.
#[derive(Debug)]
pub struct Split(pub(crate) CheckedSplit);

/// What a split did. The children are yet to be delivered.
#[derive(Debug)]
#[non_exhaustive]
pub struct SplitOutcome {
    /// In the order of the outputs.
    pub children: Vec<Token>,
    /// Whether the parent was the owner token. If so, the first child now is.
    pub was_owner_token: bool,
}

impl Split {
    /// Refuses what [`split`](crate::split) refuses.
    pub fn check(parent: &Token, outputs: &[Denomination]) -> Result<Self, Refusal> {
        CheckedSplit::of_token(parent, outputs).map(Self)
    }

    /// The children that the split would make. They copy cells from the donors of the parent's newest record.
    pub(crate) fn preview<S: Storage>(&self, storage: &mut S) -> Result<Vec<Shape>, S::Error> {
        let newest_record = storage.newest_record(self.0.parent.id)?;
        Ok(self.0.children(newest_record.as_ref().map(Borrow::borrow)))
    }

    /// Removes the parent, and issues the children. A parent that is the owner token passes that role to the first.
    pub fn apply<S: Storage>(self, storage: &mut S) -> Result<SplitOutcome, S::Error> {
        let parent = self.0.parent;
        let shapes = self.preview(storage)?;
        let first = storage.next_id()?;
        let children: Vec<Token> = first.onwards().zip(shapes).map(|(id, shape)| Token { id, shape }).collect();

        storage.remove(parent.id)?;
        let was_owner_token = storage.owner_token()? == Some(parent.id);
        if was_owner_token {
            storage.set_owner_token(Some(first))?;
        }
        let inherited = storage.origin_denomination(parent.id)?;
        let origins: Vec<SplitOrigin> =
            (0..).take(children.len()).map(|index| SplitOrigin::new(parent, inherited, index)).collect();
        storage.issue(&children, &origins)?;
        Ok(SplitOutcome { children, was_owner_token })
    }
}

/// What a redeem or a burn did.
#[derive(Debug)]
#[non_exhaustive]
pub struct RetireOutcome {
    /// Whether the Shape was the owner token. If so, there is none from now on.
    pub was_owner_token: bool,
}

/// Removes a Shape for good, as a redeem or a burn does.
pub fn retire<S: Storage>(storage: &mut S, id: TokenId) -> Result<RetireOutcome, S::Error> {
    let was_owner_token = storage.owner_token()? == Some(id);
    if was_owner_token {
        storage.set_owner_token(None)?;
    }
    storage.remove(id)?;
    Ok(RetireOutcome { was_owner_token })
}
