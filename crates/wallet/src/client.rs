//! Calls to a node, and to the Shapes contract on its chain.

use crate::{Error, Result};
use alloy_primitives::{Address, B256, Bytes, U64};
use alloy_sol_types::SolCall;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use shapes_plan::Revert;
use shapes_protocol::{Ladder, abi::IShapes as I, published_deployment};
use shapes_rpc::{Fault, Log, LogFilter, LogSelector, Provider, Quantity};
use std::sync::Arc;
use tokio::runtime::Runtime;

/// A node, and the Shapes contract on its chain. Its calls block.
pub struct Client {
    pub(crate) runtime: Runtime,
    provider: Arc<Provider>,
    /// The chain's id.
    pub chain_id: u64,
    /// The contract.
    pub address: Address,
    /// The contract's ladder.
    pub ladder: Ladder,
    /// Every read is made at this block, so that they agree with each other.
    block: u64,
    /// A block at or before the deployment.
    first_block: u64,
}

/// A Shapes contract, and a block at or before its deployment.
struct Deployment {
    address: Address,
    first_block: u64,
}

/// The published deployment on this chain, or else the one that our dev chain announces.
async fn known_deployment(provider: &Provider, chain_id: u64) -> Result<Option<Deployment>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Announced {
        shapes: Address,
        from_block: Quantity,
    }
    if let Some(published) = published_deployment(chain_id) {
        return Ok(Some(Deployment { address: published.address, first_block: published.block }));
    }
    let announced = provider.call_if_allowed::<Announced>("shapes_deployment", json!([])).await?;
    Ok(announced.map(|announced| Deployment { address: announced.shapes, first_block: announced.from_block.0 }))
}

impl Client {
    /// Without `address`, the contract is found by the chain's id or by `shapes_deployment`.
    pub fn connect(url: &str, address: Option<Address>) -> Result<Self> {
        let provider = Arc::new(Provider::new(url)?);
        let runtime = Runtime::new().map_err(Error::Threads)?;
        let chain_id = runtime.block_on(provider.chain_id())?;
        let known = runtime.block_on(known_deployment(&provider, chain_id))?;
        let Deployment { address, first_block } = match (known, address) {
            (Some(known), given) if given.is_none_or(|given| given == known.address) => known,
            (_, Some(address)) => Deployment { address, first_block: 0 },
            (_, None) => return Err(Error::UnknownDeployment { chain_id }),
        };
        let mut client = Self { runtime, provider, chain_id, address, ladder: Ladder::MAINNET, block: 0, first_block };
        client.move_to_head()?;
        client.ladder = match client.view(I::unitCall) {
            Err(Error::Node(fault)) => return Err(fault.into()),
            unit => unit.ok().and_then(Ladder::new).ok_or(Error::NoContract { address, chain_id })?,
        };
        Ok(client)
    }

    /// Makes later reads at the node's newest block.
    pub(crate) fn move_to_head(&mut self) -> Result<()> {
        self.block = self.request::<U64>("eth_blockNumber", json!([]))?.to();
        Ok(())
    }

    /// The block at which reads are made.
    pub(crate) fn block(&self) -> U64 {
        U64::from(self.block)
    }

    /// A JSON-RPC call whose result may be null.
    pub(crate) fn request_optional<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<Option<T>, Fault> {
        self.runtime.block_on(self.provider.call(method, params))
    }

    /// A JSON-RPC call that must have a result.
    pub(crate) fn request<T: DeserializeOwned>(&self, method: &'static str, params: Json) -> Result<T> {
        self.request_optional(method, params)?
            .ok_or_else(|| Error::NoAnswer { node: self.provider.label().into(), method })
    }

    /// The node's own accounts.
    pub fn accounts(&self) -> Result<Vec<Address>> {
        self.request("eth_accounts", json!([]))
    }

    /// One read of the contract.
    pub fn view<C: SolCall>(&self, call: C) -> Result<C::Return> {
        self.try_view(call)?.map_err(Error::Reverted)
    }

    /// Reads of the contract, of which none may revert.
    pub(crate) fn views<C: SolCall>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<C::Return>> {
        self.try_views(calls)?.into_iter().map(|answer| answer.map_err(Error::Reverted)).collect()
    }

    /// One read of the contract, for which a revert is an answer too.
    pub(crate) fn try_view<C: SolCall>(&self, call: C) -> Result<Result<C::Return, Revert>> {
        Ok(self.try_views([call])?.pop().expect("a batch has one answer for each call"))
    }

    /// One read of another contract, for which a revert is an answer too.
    pub(crate) fn try_view_at<C: SolCall>(&self, address: Address, call: C) -> Result<Result<C::Return, Revert>> {
        let params = json!([{ "to": address, "data": Bytes::from(call.abi_encode()) }, self.block()]);
        match self.request_optional::<Bytes>("eth_call", params) {
            Ok(output) => C::abi_decode_returns_validate(&output.unwrap_or_default())
                .map(Ok)
                .map_err(|_| Error::Undecodable { function: C::SIGNATURE }),
            Err(fault) => self.revert_in(&fault).map(Err).ok_or(Error::Node(fault)),
        }
    }

    /// Reads of the contract, each with its result or its revert.
    pub(crate) fn try_views<C: SolCall>(
        &self,
        calls: impl IntoIterator<Item = C>,
    ) -> Result<Vec<Result<C::Return, Revert>>> {
        let params = |call: C| json!([{ "to": self.address, "data": Bytes::from(call.abi_encode()) }, self.block()]);
        let calls: Vec<Json> = calls.into_iter().map(params).collect();
        let answers = self.runtime.block_on(self.provider.batch::<Bytes>("eth_call", &calls))?;
        let decode = |answer: Result<Option<Bytes>, Fault>| match answer {
            Ok(output) => C::abi_decode_returns_validate(&output.unwrap_or_default())
                .map(Ok)
                .map_err(|_| Error::Undecodable { function: C::SIGNATURE }),
            Err(fault) => self.revert_in(&fault).map(Err).ok_or(Error::Node(fault)),
        };
        answers.into_iter().map(decode).collect()
    }

    /// The revert that a fault reports, if it reports one.
    pub(crate) fn revert_in(&self, fault: &Fault) -> Option<Revert> {
        fault.revert_data().map(|data| Revert::decode(&data, self.ladder))
    }

    /// The contract's logs with these topics, from its deployment on.
    pub(crate) fn logs(&self, topics: &[Option<B256>]) -> Result<Vec<Log>> {
        let filter = LogFilter::new(vec![LogSelector { address: self.address, topics: topics.into() }]);
        Ok(self.runtime.block_on(self.provider.logs(filter, self.first_block..=self.block))?)
    }
}
