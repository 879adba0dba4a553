//! Which packs contracts and auction houses there are.

use super::account_in;
use crate::{Client, Error, Result};
use alloy_primitives::Address;
use shapes_plan::custody::{Lot, LotKind};
use shapes_protocol::{
    U256,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes as I},
};
use std::fmt;

/// The two kinds of contract that hold Shapes for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CustodianKind {
    /// A packs contract.
    Packs,
    /// An auction house.
    House,
}

impl fmt::Display for CustodianKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Packs => "packs contract",
            Self::House => "auction house",
        })
    }
}

/// Contracts of both kinds, the primary one of each first.
#[derive(Clone, Debug, Default)]
pub struct Custodians(Vec<(CustodianKind, Address)>);

impl Custodians {
    /// Adds contracts after those that are there, each only once.
    pub fn add(&mut self, kind: CustodianKind, addresses: impl IntoIterator<Item = Address>) {
        for address in addresses {
            if !self.0.contains(&(kind, address)) {
                self.0.push((kind, address));
            }
        }
    }

    /// Each contract, with its kind.
    pub fn all(&self) -> impl Iterator<Item = (CustodianKind, Address)> {
        self.0.iter().copied()
    }

    /// The contracts of one kind.
    pub fn of_kind(&self, wanted: CustodianKind) -> impl Iterator<Item = Address> {
        self.all().filter(move |(kind, _)| *kind == wanted).map(|(_, address)| address)
    }

    /// What an address is, if it is among these.
    pub fn kind_of(&self, wanted: Address) -> Option<CustodianKind> {
        self.all().find(|(_, address)| *address == wanted).map(|(kind, _)| kind)
    }
}

impl Client {
    /// The contracts that are published or announced for this Shapes contract, and the house that it names as its
    /// market. None is checked yet.
    pub fn custodians(&self) -> Result<Custodians> {
        let mut custodians = self.announced.clone();
        let market = self.try_view(I::marketCall)?.ok().and_then(|market| account_in(market.target));
        custodians.add(CustodianKind::House, market);
        Ok(custodians)
    }

    /// Fails unless there is a contract of this kind at the address, and it holds our Shapes.
    pub fn check_custodian(&self, kind: CustodianKind, address: Address) -> Result<()> {
        let is_of_kind = self.has_code(address)?
            && match kind {
                CustodianKind::Packs => self.answer_of(address, Packs::totalMintedCall)?.is_some(),
                CustodianKind::House => self.answer_of(address, House::auctionCountCall)?.is_some(),
            };
        let shapes = if is_of_kind { self.answer_of(address, Packs::shapesCall)? } else { None };
        match shapes {
            Some(shapes) if shapes == self.address => Ok(()),
            Some(shapes) => Err(Error::CustodianOfOtherShapes { kind, address, shapes, ours: self.address }),
            None => Err(Error::NoCustodian { kind, address, chain_id: self.chain_id }),
        }
    }

    /// Those of these contracts that pass [`Self::check_custodian`].
    pub fn genuine(&self, custodians: &Custodians) -> Result<Custodians> {
        let mut genuine = Custodians::default();
        for (kind, address) in custodians.all() {
            match self.check_custodian(kind, address) {
                Ok(()) => genuine.add(kind, [address]),
                // A fork from before its deployment has nothing there to miss.
                Err(Error::NoCustodian { .. }) if !self.has_code(address)? => {}
                Err(error @ (Error::NoCustodian { .. } | Error::CustodianOfOtherShapes { .. })) => {
                    tracing::warn!("{error}, so that address is left out");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(genuine)
    }

    /// A token as a lot. `genuine` has the packs contracts that are to be believed.
    pub fn lot(&self, collection: Address, id: U256, genuine: &Custodians) -> Lot {
        let kind = match genuine.kind_of(collection) {
            _ if collection == self.address => LotKind::Shape,
            Some(CustodianKind::Packs) => LotKind::Pack,
            _ => LotKind::Unknown,
        };
        Lot { kind, collection, id }
    }
}
