//! The contract, as read through a node.

use crate::{Error, Result, error::refused, explain_revert, plan::Wallet};
use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_sol_types::SolCall;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use shapes_index::source::{Cause, Fault, Provider, TopicLog, known_deployment};
use shapes_protocol::{ComposeRecord, Ladder, Refusal, Shape, Token, TokenId, abi::IShapes as I};
use std::sync::Arc;
use tokio::runtime::Runtime;

/// The id that dev chains share: ours, anvil and Hardhat.
pub const DEV_CHAIN_ID: u64 = 31_337;

/// A node, and the Shapes contract on its chain. Its calls block.
pub struct Client {
    pub(crate) runtime: Runtime,
    provider: Arc<Provider>,
    /// The chain's id.
    pub chain_id: u64,
    /// The contract.
    pub address: Address,
    /// Its ladder.
    pub ladder: Ladder,
    /// Every read is made at this block, so that they agree with each other.
    pub(crate) block: u64,
    /// A block at or before the deployment.
    first_block: u64,
}

/// One live Shape, with all that the contract knows of it.
#[derive(Debug)]
pub struct Details {
    /// Who holds it.
    pub holder: Address,
    /// A wallet with only this Shape, and the records inside it.
    pub wallet: Wallet,
    /// The splits that it came from, nearest first.
    pub ancestry: Vec<I::splitOriginOfReturn>,
}

impl Client {
    /// Without `address`, the contract is found by the chain's id or by `shapes_deployment`.
    pub fn connect(url: &str, address: Option<Address>) -> Result<Self> {
        let provider = Arc::new(Provider::new(url)?);
        let runtime = Runtime::new().map_err(|error| refused!("cannot start threads: {error}"))?;
        let chain_id = runtime.block_on(provider.chain_id())?;
        let known = runtime.block_on(known_deployment(&provider, chain_id))?;
        let (address, first_block) = match (address, known) {
            (Some(address), known) if known.is_none_or(|known| known.0 != address) => (address, 0),
            (_, known) => known
                .ok_or_else(|| refused!("no Shapes deployment is known on chain {chain_id}; give its --address"))?,
        };
        let mut client = Self { runtime, provider, chain_id, address, ladder: Ladder::MAINNET, block: 0, first_block };
        client.move_to_head()?;
        let absent =
            || refused!("there is no Shapes contract at {address} on chain {chain_id}; check --address and --rpc-url");
        client.ladder = match client.view(I::unitCall) {
            Err(Error::Node(fault)) => return Err(fault.into()),
            unit => unit.ok().and_then(Ladder::new).ok_or_else(absent)?,
        };
        Ok(client)
    }

    pub(crate) fn move_to_head(&mut self) -> Result<()> {
        self.block = self.request::<U64>("eth_blockNumber", json!([]))?.to();
        Ok(())
    }

    pub(crate) fn at(&self) -> U64 {
        U64::from(self.block)
    }

    pub(crate) fn maybe<T: DeserializeOwned>(&self, method: &'static str, params: Json) -> Result<Option<T>, Fault> {
        self.runtime.block_on(self.provider.call(method, params))
    }

    pub(crate) fn request<T: DeserializeOwned>(&self, method: &'static str, params: Json) -> Result<T> {
        self.maybe(method, params)?
            .ok_or_else(|| refused!("{} has no answer to {method}; try again", self.provider.label()))
    }

    /// The node's own accounts.
    pub fn accounts(&self) -> Result<Vec<Address>> {
        self.request("eth_accounts", json!([]))
    }

    /// One read of the contract.
    pub fn view<C: SolCall>(&self, call: C) -> Result<C::Return> {
        let answer = self.try_views([call])?.remove(0);
        answer.map_err(|data| refused!("{}", explain_revert(&data, self.ladder)))
    }

    pub(crate) fn views<C: SolCall>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<C::Return>> {
        let answers = self.try_views(calls)?.into_iter();
        answers.map(|answer| answer.map_err(|data| refused!("{}", explain_revert(&data, self.ladder)))).collect()
    }

    /// Each call's result, or its revert data.
    pub(crate) fn try_views<C: SolCall>(
        &self,
        calls: impl IntoIterator<Item = C>,
    ) -> Result<Vec<Result<C::Return, Bytes>>> {
        let params = |call: C| json!([{ "to": self.address, "data": Bytes::from(call.abi_encode()) }, self.at()]);
        let calls: Vec<Json> = calls.into_iter().map(params).collect();
        let answers = self.runtime.block_on(self.provider.batch::<Bytes>("eth_call", &calls))?;
        let read = |answer: Result<Option<Bytes>, Fault>| match answer {
            Ok(output) => C::abi_decode_returns_validate(&output.unwrap_or_default())
                .map(Ok)
                .map_err(|_| refused!("the node's answer to {} makes no sense; try another --rpc-url", C::SIGNATURE)),
            Err(fault) => revert_data(&fault).map(Err).ok_or(fault.into()),
        };
        answers.into_iter().map(read).collect()
    }

    /// The contract's logs with these topics, from its deployment on.
    pub(crate) fn logs(&self, topics: &[Option<B256>]) -> Result<Vec<TopicLog>> {
        Ok(self.runtime.block_on(self.provider.logs(self.address, topics, self.first_block..=self.block))?)
    }

    /// A wallet with these live Shapes, and every record inside them.
    pub(crate) fn wallet_with(&self, ids: &[u64]) -> Result<Wallet> {
        let owner_token = self.try_views([I::ownerTokenCall])?.remove(0).ok().map(|id| id.saturating_to());
        let mut wallet =
            Wallet::new(self.ladder, owner_token, self.view(I::totalMintedCall)?.saturating_to::<u32>().into());
        let states = self.views(ids.iter().map(|id| I::shapeStateCall { tokenId: U256::from(*id) }))?;
        for (id, state) in ids.iter().zip(states) {
            let shape =
                Shape::from_abi(state.seed, state.denominationIndex, state.originCount, state.inkGene, &state.modules);
            wallet.shapes.insert(*id, Shape { is_black: state.isBlack, ..shape.map_err(impossible)? });
        }
        let mut layer: Vec<Token> = wallet.shapes.iter().map(|(id, shape)| Token::new(*id, *shape)).collect();
        while !layer.is_empty() {
            layer = self.read_stacks(&mut wallet, layer)?;
        }
        Ok(wallet)
    }

    /// Gives the inputs that these Shapes' records hold.
    fn read_stacks(&self, wallet: &mut Wallet, mut tokens: Vec<Token>) -> Result<Vec<Token>> {
        // Each record climbs at least one rung, which also bounds what a node can make us read.
        tokens.retain(|token| token.shape.denomination.index() > 0);
        let depths = self.views(tokens.iter().map(|token| I::composeDepthCall { survivorId: token.id.0 }))?;
        let places: Vec<(&Token, u8)> = (tokens.iter().zip(depths))
            .flat_map(|(token, depth)| {
                (0..token.shape.denomination.index().min(depth.saturating_to())).map(move |at| (token, at))
            })
            .collect();
        let views = self.views(
            places.iter().map(|(token, at)| I::composeRecordAtCall { survivorId: token.id.0, depth: U256::from(*at) }),
        )?;
        let mut inputs = Vec::new();
        for ((token, _), view) in places.into_iter().zip(views) {
            let record = read_record(token, &view).map_err(impossible)?;
            if record.donors().iter().any(|donor| donor.denomination >= token.shape.denomination) {
                return Err(impossible("a Shape holds one as large as itself"));
            }
            inputs.extend(&record.inputs);
            wallet.stacks.entry(token.id.0.saturating_to()).or_default().push(record);
        }
        Ok(inputs)
    }

    /// Looks at one Shape.
    pub fn details(&self, id: u64) -> Result<Details> {
        let holder = self.view(I::ownerOfCall { tokenId: U256::from(id) })?;
        let (mut ancestry, mut child) = (Vec::new(), U256::from(id));
        while let Ok(origin) = self.try_views([I::splitOriginOfCall { childId: child }])?.remove(0) {
            if origin.parentId >= child {
                return Err(impossible("a Shape is older than its parent"));
            }
            child = origin.parentId;
            ancestry.push(origin);
        }
        Ok(Details { holder, wallet: self.wallet_with(&[id])?, ancestry })
    }
}

fn read_record(survivor: &Token, view: &I::ComposeRecordView) -> Result<ComposeRecord, Refusal> {
    let input = |input: &I::ComposeInputView| {
        Shape::from_abi(input.seed, input.denominationIndex, input.originCount, input.inkGene, &input.modules)
            .map(|shape| Token::new(input.id, shape))
    };
    let (denomination, origins) = (view.survivorDenominationIndex, view.survivorOriginCount);
    Ok(ComposeRecord {
        survivor: Shape::from_abi(
            survivor.shape.seed,
            denomination,
            origins,
            view.survivorInkGene,
            &view.survivorModules,
        )?,
        inputs: view.inputs.iter().map(input).collect::<Result<_, _>>()?,
        owner_token_from: TokenId::from_word(view.ownerTokenFrom),
    })
}

fn impossible(what: impl std::fmt::Display) -> Error {
    refused!("the node describes something impossible ({what}); try another --rpc-url")
}

/// The data of a revert, if that is what the node reports. Some nodes wrap it in an object, or leave it out.
pub(crate) fn revert_data(fault: &Fault) -> Option<Bytes> {
    let Cause::Refused(_, error) = &fault.cause else { return None };
    let data: Json = error.data.as_ref().and_then(|data| serde_json::from_str(data.get()).ok()).unwrap_or_default();
    let bytes =
        data.as_str().or(data["data"].as_str()).and_then(|text| text.trim_start_matches("Reverted ").parse().ok());
    bytes.or_else(|| (error.code == 3 || error.message.contains("revert")).then(Bytes::new))
}
