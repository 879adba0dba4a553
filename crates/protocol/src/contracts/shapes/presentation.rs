//! Reads that ask another contract: the renderer, the collection or the positions pointer.

use super::{
    Frame,
    admin::Pointer,
    state::{COLLECTION, RENDERER},
};
use crate::{
    TokenId,
    abi::{IShapeCollection as C, IShapeRenderer as R, IShapes as I},
    contracts::{
        Call, codec,
        failure::{Result, require},
        renderer::{SampledMetadata, SeededMetadata},
    },
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolType};

const POSITION_GAS: u64 = 50_000;

/// The renderer's address, and the calldata that asks it about a live token: for the `Sampled` function if modules
/// are stored, and else for the one that takes a seed.
macro_rules! renderer_call {
    ($frame:ident, $id:expr, $seeded:ident | $sampled:ident, |$shape:ident| { $($field:ident: $value:expr),* }) => {{
        let $shape = $frame.live($id)?;
        let amount = $frame.ladder.wei($shape.denomination);
        let gene = $shape.gene.index();
        let data = match $shape.modules {
            None => R::$seeded { seed: $shape.seed, amountWei: amount, inkGene: gene, $($field: $value),* }.abi_encode(),
            Some(modules) => {
                R::$sampled { modules: modules.to_bytes().into(), amountWei: amount, inkGene: gene, $($field: $value),* }
                    .abi_encode()
            }
        };
        let renderer = RENDERER.get($frame.host)?;
        (renderer, data)
    }};
}

impl Frame<'_> {
    pub(super) fn svg(&mut self, id: U256) -> Result<Bytes> {
        let (renderer, data) =
            renderer_call!(self, id, renderSVGCall | renderSVGSampledCall, |shape| { inverted: shape.is_black });
        codec::view_text(self.host, renderer, data)
    }

    pub(super) fn unicode_card(&mut self, id: U256) -> Result<Bytes> {
        let (renderer, data) = renderer_call!(self, id, renderUnicodeCall | renderUnicodeSampledCall, |shape| {});
        codec::view_text(self.host, renderer, data)
    }

    pub(super) fn geometry(&mut self, id: U256) -> Result<(U256, U256, U256)> {
        let (renderer, data) = renderer_call!(self, id, cardGeometryCall | cardGeometrySampledCall, |shape| {});
        let card = codec::decode_result::<R::cardGeometryCall>(&codec::view_data(self.host, renderer, data)?)?;
        Ok((card.cols, card.rows, card.moduleCount))
    }

    pub(super) fn module_at(&mut self, id: U256, index: U256) -> Result<I::moduleAtReturn> {
        let (renderer, data) = renderer_call!(self, id, moduleAtCall | moduleAtSampledCall, |shape| { index: index });
        codec::decode_result::<I::moduleAtCall>(&codec::view_data(self.host, renderer, data)?)
    }

    pub(super) fn metadata_json(&mut self, id: U256) -> Result<Bytes> {
        self.metadata(id.into(), R::metadataJSONCall::SELECTOR, R::metadataJSONSampledCall::SELECTOR)
    }

    pub(super) fn token_uri(&mut self, id: U256) -> Result<Bytes> {
        self.metadata(id.into(), R::tokenURICall::SELECTOR, R::tokenURISampledCall::SELECTOR)
    }

    pub(super) fn contract_uri(&mut self) -> Result<Bytes> {
        let collection = self.collection()?;
        codec::view_text(self.host, collection, C::contractURICall.abi_encode())
    }

    /// Asks the positions pointer, and never fails on its account: any answer but one clean address counts as zero.
    pub(super) fn position_of(&mut self, id: U256) -> Result<Address> {
        let (to, _) = self.pointer(Pointer::Positions)?;
        if to.is_zero() {
            return Ok(Address::ZERO);
        }
        let data = I::positionOfCall { tokenId: id }.abi_encode().into();
        let reply = self.host.call(Call { to, data, gas: Some(POSITION_GAS), is_static: true, ..Call::default() })?;
        if !reply.success || reply.data.len() != 32 {
            return Ok(Address::ZERO);
        }
        Ok(codec::decode_result::<I::positionOfCall>(&reply.data).unwrap_or_default())
    }

    pub(super) fn collection(&mut self) -> Result<Address> {
        let collection = COLLECTION.get(self.host)?;
        require(!collection.is_zero(), I::CollectionNotSet)?;
        Ok(collection)
    }

    fn metadata(&mut self, id: TokenId, seeded: [u8; 4], sampled: [u8; 4]) -> Result<Bytes> {
        let shape = self.live(id)?;
        let collection = self.collection()?;
        let is_owner_token = self.owner_token()? == Some(id);
        let prefix = codec::view_text(self.host, collection, C::tokenNamePrefixCall.abi_encode())?;
        let getter = if is_owner_token { C::ownerTokenDescriptionCall::SELECTOR } else { C::descriptionCall::SELECTOR };
        let description = codec::view_text(self.host, collection, getter.to_vec())?;

        let amount = self.ladder.wei(shape.denomination);
        let origins = U256::from(shape.origin_count);
        let black = shape.is_black;
        let gene = shape.gene.index();
        let depth = U256::from(self.stack_depth(id)?);
        let data = match shape.modules {
            None => {
                let arguments =
                    (shape.seed, amount, id.0, origins, black, gene, depth, prefix, description, is_owner_token);
                [&seeded[..], &SeededMetadata::abi_encode_params(&arguments)].concat()
            }
            Some(modules) => {
                let split = self.split_origin(id)?.map_or((false, 0, 0), |origin| {
                    (true, origin.parent.shape.denomination.index(), origin.origin_denomination.index())
                });
                let modules = modules.to_bytes();
                let arguments =
                    (modules, amount, id.0, origins, black, gene, depth, prefix, description, split, is_owner_token);
                [&sampled[..], &SampledMetadata::abi_encode_params(&arguments)].concat()
            }
        };
        let renderer = RENDERER.get(self.host)?;
        codec::view_text(self.host, renderer, data)
    }
}
