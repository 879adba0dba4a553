//! A node, read at one block at a time.

mod past;
mod pool;
mod retry;
mod transactions;
mod views;

pub use past::{BlockChoice, PastBlock};
pub(crate) use pool::Pooled;
pub(crate) use transactions::{ChainTransaction, Receipt};

use crate::{CustodianKind, Custodians, Error, Result};
use alloy_primitives::{Address, B256, U64, U128, map::B256Set};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use shapes_plan::DEV_CHAIN_ID;
use shapes_protocol::{Ladder, abi::IShapes as I, published_auction_houses, published_deployment, published_packs};
use shapes_rpc::{Caller, Fault, Log, LogFilter, LogSelector, Provider, Quantity};
use std::{
    cell::{Cell, RefCell},
    ops::RangeInclusive,
    sync::Arc,
    thread::sleep,
    time::Duration,
};
use tokio::runtime::Runtime;

/// How often a node is asked for a block that it has shown before, until the chain is taken to have shrunk.
const LOOKS_FOR_A_LOST_BLOCK: u32 = 4;

/// A node, and the Shapes contract on its chain. Its calls block.
pub struct Client {
    pub(crate) runtime: Runtime,
    provider: Arc<Provider>,
    caller: Caller,
    /// The chain's id.
    pub chain_id: u64,
    /// The contract.
    pub address: Address,
    /// The contract's ladder.
    pub ladder: Ladder,
    /// Every read is made at this block, so that they agree with each other.
    head: Cell<Head>,
    /// Whether `head` was asked for, and so is not taken to be the newest.
    is_in_the_past: Cell<bool>,
    /// Blocks that were found on the chain since the last reorg.
    canonical: RefCell<B256Set>,
    reorgs: Cell<u32>,
    /// A block at or before the deployment.
    pub(crate) first_block: u64,
    /// The packs contracts and houses that were deployed with the contract.
    pub(crate) announced: Custodians,
}

/// A block, named so that a reorg shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BlockRef {
    pub(crate) number: u64,
    pub(crate) hash: B256,
}

/// What the wallet needs of a block's header.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Head {
    number: U64,
    hash: B256,
    parent_hash: B256,
    timestamp: U64,
    base_fee_per_gas: Option<U128>,
}

impl Head {
    pub(crate) fn block(self) -> BlockRef {
        BlockRef { number: self.number.to(), hash: self.hash }
    }

    pub(crate) fn time(self) -> u64 {
        self.timestamp.to()
    }

    pub(crate) fn base_fee(self) -> u128 {
        self.base_fee_per_gas.unwrap_or_default().to()
    }
}

/// A Shapes contract, a block at or before its deployment, and the contracts that hold its Shapes for people.
struct Deployment {
    address: Address,
    first_block: u64,
    custodians: Custodians,
}

/// The published deployment on this chain, or else the one that our dev chain announces.
async fn known_deployment(provider: &Provider, chain_id: u64) -> Result<Option<Deployment>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Announced {
        shapes: Address,
        from_block: Quantity,
        packs: Option<Address>,
        auction_house: Option<Address>,
    }
    let mut custodians = Custodians::default();
    if let Some(published) = published_deployment(chain_id) {
        custodians.add(CustodianKind::Packs, published_packs(chain_id).iter().map(|packs| packs.address));
        custodians.add(CustodianKind::House, published_auction_houses(chain_id).iter().map(|house| house.address));
        return Ok(Some(Deployment { address: published.address, first_block: published.block, custodians }));
    }
    let Some(announced) = provider.call_if_allowed::<Announced>("shapes_deployment", json!([])).await? else {
        return Ok(None);
    };
    custodians.add(CustodianKind::Packs, announced.packs);
    custodians.add(CustodianKind::House, announced.auction_house);
    Ok(Some(Deployment { address: announced.shapes, first_block: announced.from_block.0, custodians }))
}

impl Client {
    /// Reaches a node. It has no contract until [`Self::find_contract`].
    pub fn connect(url: &str) -> Result<Self> {
        let provider = Arc::new(Provider::new(url)?);
        let runtime = Runtime::new().map_err(Error::Threads)?;
        let client = Self {
            chain_id: runtime.block_on(provider.chain_id())?,
            runtime,
            caller: Caller::new(Arc::clone(&provider)),
            provider,
            address: Address::ZERO,
            ladder: Ladder::MAINNET,
            head: Cell::default(),
            is_in_the_past: Cell::new(false),
            canonical: RefCell::default(),
            reorgs: Cell::new(0),
            first_block: 0,
            announced: Custodians::default(),
        };
        client.head.set(client.latest()?);
        Ok(client)
    }

    /// Without `address`, the contract is found by the chain's id or by `shapes_deployment`.
    pub fn find_contract(mut self, address: Option<Address>) -> Result<Self> {
        let chain_id = self.chain_id;
        let known = self.runtime.block_on(known_deployment(&self.provider, chain_id))?;
        let Deployment { address, first_block, custodians } = match (known, address) {
            (Some(known), given) if given.is_none_or(|given| given == known.address) => known,
            (_, Some(address)) => Deployment { address, first_block: 0, custodians: Custodians::default() },
            (_, None) => return Err(Error::UnknownDeployment { chain_id }),
        };
        self.address = address;
        self.first_block = first_block;
        self.announced = custodians;
        self.ladder = match self.view(I::unitCall) {
            Err(error @ (Error::Node(_) | Error::NoAnswer { .. })) => return Err(error),
            unit => unit.ok().and_then(Ladder::new).ok_or(Error::NoContract { address, chain_id })?,
        };
        Ok(self)
    }

    /// Whether the chain has the id that dev chains share.
    pub fn is_dev_chain(&self) -> bool {
        self.chain_id == DEV_CHAIN_ID
    }

    /// Dev chains share an id and addresses, so their first block tells them apart. Other chains have `None`.
    pub(crate) fn dev_genesis(&self) -> Result<Option<B256>> {
        self.is_dev_chain().then(|| Ok(self.header(0)?.hash)).transpose()
    }

    /// The block at which reads are made.
    pub(crate) fn head(&self) -> Head {
        self.head.get()
    }

    /// The number of the block at which reads are made.
    pub(crate) fn height(&self) -> u64 {
        self.head().number.to()
    }

    /// The time of the block at which reads are made.
    pub fn time(&self) -> u64 {
        self.head().time()
    }

    /// How often the block at which reads were made has left the chain.
    pub(crate) fn reorgs(&self) -> u32 {
        self.reorgs.get()
    }

    fn latest(&self) -> Result<Head> {
        self.request("eth_getBlockByNumber", json!(["latest", false]))
    }

    /// The header of a block that must exist.
    pub(crate) fn header(&self, number: u64) -> Result<Head> {
        if number == self.height() {
            return Ok(self.head());
        }
        self.request("eth_getBlockByNumber", json!([U64::from(number), false]))
    }

    /// Makes later reads at the node's newest block. A replica that lags does not move them back.
    pub(crate) fn move_to_head(&self) -> Result<()> {
        let (former, mut latest) = (self.head(), self.latest()?);
        if latest.hash != former.hash && latest.parent_hash != former.hash {
            if !self.still_has(former)? {
                self.canonical.borrow_mut().clear();
                self.reorgs.set(self.reorgs() + 1);
                latest = self.latest()?;
            } else if latest.number < former.number {
                return Ok(());
            }
        }
        self.head.set(latest);
        Ok(())
    }

    fn still_has(&self, head: Head) -> Result<bool> {
        for look in 0..LOOKS_FOR_A_LOST_BLOCK {
            match self.request_optional::<Head>("eth_getBlockByNumber", json!([head.number, false]))? {
                Some(found) => return Ok(found.hash == head.hash),
                None => sleep(Duration::from_millis(10 << look)),
            }
        }
        Ok(false)
    }

    /// Whether a block is on the chain, at or below the block at which reads are made.
    pub(crate) fn is_canonical(&self, block: BlockRef) -> Result<bool> {
        if block.number > self.height() {
            return Ok(false);
        }
        if !self.canonical.borrow().contains(&block.hash) {
            let found = self.header(block.number)?.hash;
            self.canonical.borrow_mut().insert(found);
            return Ok(found == block.hash);
        }
        Ok(true)
    }

    /// One JSON-RPC call, whose result may be null. A refusal is not asked about again.
    pub(crate) fn request_once<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<Option<T>, Fault> {
        self.runtime.block_on(self.provider.call(method, params))
    }

    /// A JSON-RPC call that the wallet can do without.
    pub(crate) fn request_if_allowed<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<Option<T>> {
        Ok(self.runtime.block_on(self.provider.call_if_allowed(method, params))?)
    }

    /// A read whose result may be null.
    pub(crate) fn request_optional<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<Option<T>> {
        retry::insist(|| Ok(self.request_once(method, params.clone())?))
    }

    /// A read that must have a result.
    pub(crate) fn request<T: DeserializeOwned>(&self, method: &'static str, params: Json) -> Result<T> {
        retry::insist(|| self.request_once(method, params.clone())?.ok_or_else(|| self.no_answer(method)))
    }

    fn no_answer(&self, method: &'static str) -> Error {
        Error::NoAnswer { node: self.provider.label().into(), method }
    }

    /// The node's own accounts.
    pub fn accounts(&self) -> Result<Vec<Address>> {
        self.request("eth_accounts", json!([]))
    }

    /// A contract's logs with these topics.
    pub(crate) fn logs(
        &self,
        address: Address,
        topics: &[Option<B256>],
        blocks: RangeInclusive<u64>,
    ) -> Result<Vec<Log>> {
        if blocks.is_empty() {
            return Ok(Vec::new());
        }
        let filter = LogFilter::new(vec![LogSelector { address, topics: topics.into() }]);
        Ok(self.runtime.block_on(self.provider.logs(filter, blocks))?)
    }

    /// Has the node show that it holds the contract's logs from this block on, since a pruned one is only silent.
    pub(crate) fn require_logs_from(&self, block: u64) -> Result<(), Fault> {
        let filter = LogFilter::new(vec![LogSelector { address: self.address, topics: Vec::new() }]);
        self.runtime.block_on(self.provider.require_logs_from(&filter, block))
    }

    /// About the most blocks that the node takes in one `eth_getLogs`, if it has refused more.
    pub(crate) fn range_cap(&self) -> Option<u64> {
        self.provider.range_cap()
    }
}
