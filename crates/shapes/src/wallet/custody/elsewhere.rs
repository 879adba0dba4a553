//! Saying where Shapes are that an account owns and does not hold.

use super::Contracts;
use crate::{wallet::Runner, wording};
use alloy_primitives::Address;
use anyhow::{Result, anyhow};
use serde_json::{Value as Json, json};
use shapes_plan::{PlanError, amount::units_as_ether, custody::PackId};
use shapes_protocol::TokenId;
use shapes_wallet::{Client, CustodianKind, Error, Place};

/// A place as JSON, with the names that GraphQL uses.
pub(crate) fn place_json(place: Place, contract: Address) -> Json {
    let (kind, known) = match place {
        Place::Pack(id, account) => ("pack", Some((id.0, account))),
        Place::Claim(id, account) => ("claim", Some((id.0, account))),
        Place::Lot(id, account) => ("lot", Some((id.0, account))),
        Place::Bid(id, account) => ("bid", Some((id.0, account))),
        Place::Proceeds(id, account) => ("proceeds", Some((id.0, account))),
        Place::OutbidOrStranded => ("unknown", None),
        Place::Stranded => ("stranded", None),
    };
    let (id, beneficiary) = known.unzip();
    json!({ "kind": kind, "contract": contract, "id": id.map(|id| id.to_string()), "beneficiary": beneficiary })
}

impl Contracts {
    /// Where a Shape is, if its holder is a packs contract or a house.
    pub(crate) fn place_of(&self, client: &Client, id: TokenId, holder: Address) -> Result<Option<Place>> {
        if self.kind_of(client, holder)?.is_none() {
            return Ok(None);
        }
        Ok(client.place_of_shape(id, holder, self.genuine(client)?)?)
    }

    /// Where a pack is, if its owner is a packs contract or a house.
    pub(crate) fn place_of_pack(
        &self,
        client: &Client,
        contract: Address,
        id: PackId,
        owner: Address,
    ) -> Result<Option<Place>> {
        if self.kind_of(client, owner)?.is_none() {
            return Ok(None);
        }
        Ok(client.place_of_pack(contract, id, owner, self.genuine(client)?)?)
    }
}

impl Runner {
    /// An error that says so if what a plan lacks is in a pack or an auction. Any other stays as it is.
    pub(in crate::wallet) fn pointing_to_custody(&self, error: anyhow::Error) -> anyhow::Error {
        let better = if let Some(&Error::HeldByAnother { id, holder, .. }) = error.downcast_ref() {
            self.shape_in_custody(id, holder)
        } else if let Some(PlanError::TooLittle { .. }) = error.downcast_ref() {
            self.funds_in_custody(&error)
        } else {
            Ok(None)
        };
        // If the node fails now, the first error still says what is wrong.
        better.ok().flatten().unwrap_or(error)
    }

    fn shape_in_custody(&self, id: TokenId, holder: Address) -> Result<Option<anyhow::Error>> {
        let contracts = &self.connection.contracts;
        let Some(place) = contracts.place_of(self.client(), id, holder)? else { return Ok(None) };
        let flag = || contracts.flag_if_needed(self.client(), CustodianKind::Packs, holder);
        let advice = match place {
            Place::Pack(pack, owner) if owner == self.from => {
                format!("`shapes pack open {pack}{}` takes it out", flag()?)
            }
            Place::Claim(pack, claimant) if claimant == self.from => {
                format!("`shapes pack claim {pack}{}` takes it out", flag()?)
            }
            Place::Stranded => "no call takes it out".into(),
            _ => "see `shapes list`".into(),
        };
        Ok(Some(anyhow!("Shape #{id} is {place}; {advice}")))
    }

    fn funds_in_custody(&self, error: &anyhow::Error) -> Result<Option<anyhow::Error>> {
        let found = self.client().in_custody(self.from, self.connection.contracts.genuine(self.client())?)?;
        let places = [
            (found.packed_units(), "is in its packs, which `shapes pack open` opens"),
            (found.due_units(), "waits for `shapes auction collect`"),
        ];
        let held = places.into_iter().filter(|(units, _)| *units > 0);
        let hints: Vec<String> =
            held.map(|(units, place)| format!("{} ETH {place}", units_as_ether(units, self.ladder))).collect();
        let explained = || anyhow!("{}. Another {}", wording::with_advice(error), hints.join(", and "));
        Ok((!hints.is_empty()).then(explained))
    }
}
