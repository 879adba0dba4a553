//! The admin's changes to the text, the collection, the renderer and the pointers, and their locks.

use super::{ADMIN, draw};
use crate::{
    Operation, OperationKind as Kind, Target,
    spares::{POINTER_TARGETS, SPARE_COLLECTIONS, SPARE_RENDERER},
};
use alloy_primitives::Address;
use fastrand::Rng;
use shapes_protocol::{
    abi::{IShapeCollection, IShapes as I},
    events::Event,
};

/// The pointers' numbers in `setPointer` and `lockPointer`.
const POSITIONS: u8 = 0;
const MARKET: u8 = 1;

#[derive(Clone)]
pub(super) struct Presentation {
    renderers: [Address; 2],
    collections: Vec<Address>,
    renderer: Address,
    collection: Option<Address>,
    is_locked: bool,
    unlocked_pointers: Vec<u8>,
    /// How often the renderer, the collection or a pointer has been set.
    pub(super) changes: usize,
}

impl Presentation {
    /// Takes the deployment's own renderer and collection.
    pub(super) fn new(renderer: Address, collection: Address) -> Self {
        Self {
            renderers: [renderer, SPARE_RENDERER],
            collections: [&[collection][..], &SPARE_COLLECTIONS].concat(),
            renderer,
            collection: None,
            is_locked: false,
            unlocked_pointers: vec![POSITIONS, MARKET],
            changes: 0,
        }
    }

    pub(super) fn observe(&mut self, event: &Event) {
        match event {
            Event::RendererUpdated(update) => {
                self.renderer = update.renderer;
                self.changes += 1;
            }
            Event::CollectionUpdated(update) => {
                self.collection = Some(update.collection);
                self.changes += 1;
            }
            Event::PositionsSet(_) | Event::MarketSet(_) => self.changes += 1,
            Event::PresentationLocked(_) => self.is_locked = true,
            Event::PositionsLocked(_) => self.unlocked_pointers.retain(|pointer| *pointer != POSITIONS),
            Event::MarketLocked(_) => self.unlocked_pointers.retain(|pointer| *pointer != MARKET),
            _ => {}
        }
    }

    /// `None` if the contract would refuse it now, or if the kind is not about presentation.
    pub(super) fn operation(&self, kind: Kind, rng: &mut Rng) -> Option<Operation> {
        Some(match kind {
            Kind::SetMetadataCopy if !self.is_locked => {
                // Half of the changes go to any collection, which may be set only later, or never.
                let collection = match self.collection {
                    Some(present) if rng.bool() => present,
                    _ => draw(&self.collections, rng),
                };
                Operation { to: Target::Other(collection), ..Operation::new(ADMIN, random_text(rng)) }
            }
            Kind::SetCollection if !self.is_locked => {
                let collection = draw_another(&self.collections, self.collection, rng);
                Operation::new(ADMIN, I::setCollectionCall { newCollection: collection })
            }
            Kind::SetRenderer if !self.is_locked => {
                let renderer = draw_another(&self.renderers, Some(self.renderer), rng);
                Operation::new(ADMIN, I::setRendererCall { newRenderer: renderer })
            }
            Kind::RefreshMetadata => Operation::new(ADMIN, I::refreshMetadataCall),
            Kind::SetPointer => {
                let pointer = *rng.choice(&self.unlocked_pointers)?;
                let target = draw(&[POINTER_TARGETS[0], POINTER_TARGETS[1], Address::ZERO], rng);
                Operation::new(ADMIN, I::setPointerCall { pointer, target })
            }
            Kind::LockPointer => {
                let pointer = *rng.choice(&self.unlocked_pointers)?;
                Operation::new(ADMIN, I::lockPointerCall { pointer })
            }
            Kind::LockPresentation if !self.is_locked && self.collection.is_some() => {
                Operation::new(ADMIN, I::lockPresentationCall)
            }
            _ => return None,
        })
    }
}

fn draw_another(contracts: &[Address], present: Option<Address>, rng: &mut Rng) -> Address {
    let others: Vec<Address> = contracts.iter().copied().filter(|contract| Some(*contract) != present).collect();
    draw(&others, rng)
}

/// Valid text of varied length, at times empty, with characters that SQL, CSV or HTML would have to escape.
fn random_text(rng: &mut Rng) -> IShapeCollection::setMetadataCopyCall {
    let edition = rng.u16(..);
    IShapeCollection::setMetadataCopyCall {
        newPrefix: format!("Shape {edition}/"),
        newDescription: format!("Édition {edition}: it's <one>, & more. ").repeat(rng.usize(..4)),
        newOwnerTokenDescription: format!("The owner token of edition {edition}."),
    }
}
