//! Which custodians to follow: those that are known on the chain, and then those that the user or an archive adds.

use super::{Custodian, CustodianKind};
use crate::{Refusal, Result, store::Deployment};
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::json;
use shapes_protocol::{
    PublishedDeployment,
    abi::{IShapeAuctionHouse, IShapePacks},
    published_auction_houses, published_deployment, published_packs,
};
use shapes_rpc::{Cause, Fault, Provider};

/// Each is an address in every request for logs, and providers limit those.
const MOST_ADDED: usize = 32;

/// The custodians besides the known ones.
pub(crate) struct Added {
    pub(crate) given: Vec<Custodian>,
    pub(crate) archived: Vec<Custodian>,
    /// Those in the database, which are not checked again.
    pub(crate) followed: Vec<Custodian>,
}

/// The primary of each kind comes first.
pub(crate) async fn to_follow(node: &Provider, deployment: Deployment, added: &Added) -> Result<Vec<Custodian>> {
    if added.given.len().max(added.archived.len()) > MOST_ADDED {
        return Err(Refusal::TooManyCustodians(MOST_ADDED).into());
    }
    let shapes = deployment.address;
    let mut custodians = known(node, deployment).await?;
    for (place, custodian) in added.given.iter().chain(&added.archived).enumerate() {
        let Custodian { address, kind, .. } = *custodian;
        let evidence = match added.followed.iter().chain(&custodians).find(|other| other.address == address) {
            Some(other) if other.kind == kind => continue,
            Some(other) if added.followed.contains(other) => {
                Some(format!("this database follows it as {other}, which only a new database undoes"))
            }
            Some(other) => Some(format!("it is {other}")),
            None => evidence_against(node, shapes, custodian).await?,
        };
        match evidence {
            None => custodians.push(*custodian),
            Some(evidence) if place < added.given.len() => {
                return Err(Refusal::NoCustodian { address, kind, shapes, evidence }.into());
            }
            // If it was ever the market, the log that says so has it followed all the same.
            Some(evidence) => tracing::warn!("the archive's word on {custodian} is not taken: {evidence}"),
        }
    }
    Ok(custodians)
}

async fn known(node: &Provider, deployment: Deployment) -> Result<Vec<Custodian>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Announced {
        shapes: Address,
        packs: Option<Address>,
        auction_house: Option<Address>,
    }
    let Deployment { chain_id, address, .. } = deployment;
    if let Some(published) = published_deployment(chain_id) {
        let of_kind = |kind| move |it: &PublishedDeployment| Custodian::new(kind, it.address, it.block);
        let packs = published_packs(chain_id).iter().map(of_kind(CustodianKind::Packs));
        let houses = published_auction_houses(chain_id).iter().map(of_kind(CustodianKind::AuctionHouse));
        return Ok(packs.chain(houses).filter(|_| published.address == address).collect());
    }
    let announced = node.call_if_allowed::<Announced>("shapes_deployment", json!([])).await?;
    let Some(announced) = announced.filter(|announced| announced.shapes == address) else { return Ok(Vec::new()) };
    let both = [(CustodianKind::Packs, announced.packs), (CustodianKind::AuctionHouse, announced.auction_house)];
    Ok(both.into_iter().filter_map(|(kind, address)| Some(Custodian::new(kind, address?, 0))).collect())
}

/// A custodian is followed for good, so a mistaken one is turned away, as far as the node will tell.
async fn evidence_against(node: &Provider, shapes: Address, custodian: &Custodian) -> Result<Option<String>, Fault> {
    let address = custodian.address;
    if address == shapes || address.is_zero() {
        return Ok(Some(format!("it is {}", if address.is_zero() { "the zero address" } else { "Shapes itself" })));
    }
    let Some(output) = output_of(node, address, IShapePacks::shapesCall).await? else { return Ok(None) };
    match IShapePacks::shapesCall::abi_decode_returns_validate(&output) {
        Ok(its_own) if its_own == shapes => {}
        Ok(other) => return Ok(Some(format!("it holds the Shapes at {other}"))),
        Err(_) => return Ok(Some("nothing there answers shapes()".into())),
    }
    let (signature, count) = match custodian.kind {
        CustodianKind::Packs => {
            (IShapePacks::totalMintedCall::SIGNATURE, output_of(node, address, IShapePacks::totalMintedCall).await?)
        }
        CustodianKind::AuctionHouse => {
            let call = IShapeAuctionHouse::auctionCountCall;
            (IShapeAuctionHouse::auctionCountCall::SIGNATURE, output_of(node, address, call).await?)
        }
    };
    Ok(count.filter(|output| output.is_empty()).map(|_| format!("it does not answer {signature}")))
}

/// No bytes for a revert, and `None` if the node makes no calls.
async fn output_of(node: &Provider, to: Address, call: impl SolCall) -> Result<Option<Bytes>, Fault> {
    let params = json!([{ "to": to, "data": Bytes::from(call.abi_encode()) }, "latest"]);
    match node.call("eth_call", params).await {
        Err(fault) if fault.is_revert() => Ok(Some(Bytes::new())),
        Err(Fault { cause: Cause::Refused(..) | Cause::Denied(_), .. }) => Ok(None),
        answer => answer,
    }
}
