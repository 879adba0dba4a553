//! The collection as a whole, and the index's position.

use super::{
    SchemaParts,
    definitions::Object,
    resolver::{block_input, child, count_argument, field, object, read, value},
};
use crate::operations::chain_status;
use alloy_primitives::Address;
use serde_json::Value as Json;
use shapes_index::{shapes::Collection, store::Deployment};
use std::sync::Arc;

type Getter = fn(&Collection, &Deployment) -> Json;

fn decimal(number: impl ToString) -> Json {
    number.to_string().into()
}

fn address(address: impl Into<Option<Address>>) -> Json {
    address.into().map(|address| format!("{address:#x}")).into()
}

const FIELDS: &[(&str, &str, Getter)] = &[
    ("block", "BigInt!", |c, _| decimal(c.block)),
    ("chainId", "BigInt!", |_, d| decimal(d.chain_id)),
    ("address", "String!", |_, d| address(d.address)),
    ("deployedAtBlock", "BigInt!", |_, d| decimal(d.block)),
    ("unit", "BigInt!", |_, d| decimal(d.ladder.unit())),
    ("totalSupply", "BigInt!", |c, _| decimal(c.totals.supply)),
    ("totalMinted", "BigInt!", |c, _| decimal(c.totals.minted)),
    ("blackShapeCount", "BigInt!", |c, _| decimal(c.totals.black)),
    ("redeemableBacking", "BigInt!", |c, d| decimal(d.ladder.units_to_wei(c.totals.redeemable_units))),
    ("burnedBacking", "BigInt!", |c, d| decimal(d.ladder.units_to_wei(c.totals.burned_units))),
    ("pendingFees", "BigInt!", |c, _| decimal(c.totals.pending_fees)),
    ("ownerTokenId", "BigInt", |c, _| c.totals.owner_token.map(decimal).into()),
    ("ownerAddress", "String", |c, _| address(c.totals.owner)),
    ("admin", "String!", |c, _| address(c.settings.admin)),
    ("mintFee", "BigInt", |c, _| c.settings.mint_fee.map(decimal).into()),
    ("feeRecipient", "String", |c, _| address(c.settings.fee_recipient)),
    ("renderer", "String", |c, _| address(c.settings.renderer)),
    ("collection", "String", |c, _| address(c.settings.collection)),
    ("presentationLocked", "Boolean!", |c, _| c.settings.presentation_locked.into()),
    ("positions", "String", |c, _| address(c.settings.positions)),
    ("positionsLocked", "Boolean!", |c, _| c.settings.positions_locked.into()),
    ("market", "String", |c, _| address(c.settings.market)),
    ("marketLocked", "Boolean!", |c, _| c.settings.market_locked.into()),
    ("artist", "String!", |c, _| address(c.settings.artist)),
    ("artistReleaseHash", "String", |c, _| c.settings.artist_release_hash.map(|hash| hash.to_string()).into()),
    ("artistSignature", "String", |c, _| c.settings.artist_signature.as_ref().map(ToString::to_string).into()),
    ("tokenNamePrefix", "String", |c, _| c.text.as_ref().map(|text| text.name_prefix.as_str()).into()),
    ("description", "String", |c, _| c.text.as_ref().map(|text| text.description.as_str()).into()),
    ("ownerTokenDescription", "String", |c, _| {
        c.text.as_ref().map(|text| text.owner_token_description.as_str()).into()
    }),
];

impl SchemaParts {
    pub(super) fn add_collection(self) -> Self {
        let about = "Totals and settings. A setting is null until an event sets it, unless the node answers eth_call.";
        let collection =
            FIELDS.iter().fold(Object::new("collection").description(about), |object, (name, kind, get)| {
                object.field(child(name, kind, |(collection, deployment): &(Arc<Collection>, Deployment), _| {
                    value(get(collection, deployment))
                }))
            });
        let query = field("collection", "collection!", |context| {
            let block = count_argument(context, "block")?;
            object(read(context, |snapshot| Ok((snapshot.collection(block)?, snapshot.deployment())))?)
        });
        let status = field("status", "JSON", |context| {
            let name = &context.request()?.app.options.chain_name;
            value(read(context, |snapshot| chain_status(snapshot, name))?)
        });
        self.add_type(collection)
            .add_query(query.argument(block_input()))
            .add_type(Object::new("Meta").field(status))
            .add_query(field("_meta", "Meta", |_| object(())))
    }
}
