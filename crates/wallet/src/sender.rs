//! Sending a plan, one transaction after another.

use crate::{
    Client, Error, Progress, Result, Signer,
    amount::ether,
    client::revert_data,
    error::refused,
    explain_revert,
    plan::{Effect, Plan, Step, Wallet, calldata, number},
};
use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, Log, U64, U128, U256, map::HashMap};
use alloy_signer::SignerSync;
use alloy_sol_types::SolEvent;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_index::source::{Cause, Fault};
use shapes_protocol::{Shape, Token, abi::IShapes as I};
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

/// Sends from one account, with nonces counted from the block at which its holdings were read.
///
/// So if anything else is sent from the account meanwhile, the next transaction is refused and the plan stops.
pub struct Sender<'c> {
    client: &'c Client,
    from: Address,
    nonce: u64,
    mint_fee: U256,
    gas_cap: u64,
    patience: Duration,
}

/// A transaction that succeeded.
#[derive(Debug)]
pub struct Sent {
    /// Its hash.
    pub hash: B256,
    /// Its block.
    pub block: u64,
    /// The gas that it used.
    pub gas_used: u64,
    /// What it did, under the ids that the chain issued.
    pub effects: Vec<Effect>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    status: U64,
    block_number: U64,
    gas_used: U64,
    logs: Vec<Log>,
}

impl Client {
    fn nonce(&self, account: Address, block: Json) -> Result<u64> {
        Ok(self.request::<U64>("eth_getTransactionCount", json!([account, block]))?.to())
    }

    /// Waits until the account has nothing in flight, as it may after a kill, and reads from that block on.
    pub fn settle(&mut self, account: Address, patience: Duration) -> Result<()> {
        let (pending, mut has_said) = (self.nonce(account, json!("pending"))?, false);
        let settled = poll(patience, || {
            self.move_to_head()?;
            let is_settled = self.nonce(account, json!(self.at()))? >= pending;
            if !is_settled && !std::mem::replace(&mut has_said, true) {
                tracing::info!("waiting for an earlier transaction from {account} to be mined");
            }
            Ok(is_settled.then_some(()))
        })?;
        settled.ok_or_else(|| {
            refused!("an earlier transaction from {account} is still pending; run this again once it is mined")
        })
    }
}

fn poll<T>(patience: Duration, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let started = Instant::now();
    loop {
        match look()? {
            None if started.elapsed() < patience => {
                sleep((started.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_secs(2)))
            }
            found => return Ok(found),
        }
    }
}

impl<'c> Sender<'c> {
    /// `patience` is how long each transaction may take to be mined.
    pub fn new(client: &'c Client, from: Address, gas_cap: u64, patience: Duration) -> Result<Self> {
        let (nonce, mint_fee) = (client.nonce(from, json!(client.at()))?, client.view(I::mintFeeCall)?);
        Ok(Self { client, from, nonce, mint_fee, gas_cap, patience })
    }

    /// The nonce of its next transaction.
    pub fn nonce(&self) -> u64 {
        self.nonce
    }

    /// The wei and the calldata of one of a plan's transactions.
    pub fn call(&self, effects: &[Effect]) -> (U256, Bytes) {
        let steps: Vec<Step> = effects.iter().map(|effect| effect.step.clone()).collect();
        (self.value(effects), calldata(&steps, self.from, self.client.ladder))
    }

    /// The wei that these steps send along.
    pub fn value<'e>(&self, effects: impl IntoIterator<Item = &'e Effect>) -> U256 {
        let values = effects.into_iter().map(|effect| effect.step.value(self.client.ladder, self.mint_fee));
        values.fold(U256::ZERO, U256::saturating_add)
    }

    /// The node's gas estimate for each transaction that can run before the others, as far as `most` of them.
    pub fn simulate(&self, plan: &Plan, most: usize) -> Result<Vec<Option<u64>>> {
        let value = self.value(plan.effects());
        let balance: U256 = self.client.request("eth_getBalance", json!([self.from, self.client.at()]))?;
        if value > balance {
            return Err(refused!(
                "that costs {} ETH and gas, and {} has {} ETH",
                ether(value),
                self.from,
                ether(balance)
            ));
        }
        self.try_recipient(plan)?;
        let (mut changed, mut estimates) = (std::collections::HashSet::new(), Vec::new());
        for effects in &plan.transactions {
            let ids = || effects.iter().flat_map(|effect| effect.step.ids());
            let can_run = estimates.len() < most && !ids().any(|id| changed.contains(&id));
            let call = can_run.then(|| self.call(effects));
            estimates.push(call.map(|(value, data)| self.estimate(value, &data)).transpose()?);
            changed.extend(ids().chain(effects.iter().flat_map(|effect| &effect.results).map(number)));
        }
        Ok(estimates)
    }

    /// A recipient who refuses Shapes must come to light before any is split for them, so one that we hold is offered.
    fn try_recipient(&self, plan: &Plan) -> Result<()> {
        let mut steps = plan.effects().map(|effect| &effect.step);
        let held = steps.next().filter(|first| first.recipient().is_none()).and_then(|first| first.ids().pop());
        let (Some(id), Some(to)) = (held, steps.find_map(Step::recipient)) else { return Ok(()) };
        self.estimate(U256::ZERO, &calldata(&[Step::Transfer { id, to }], self.from, self.client.ladder)).map(drop)
    }

    /// The price per gas that a transaction would pay now.
    pub fn gas_price(&self) -> Result<U256> {
        self.client.request("eth_gasPrice", json!([]))
    }

    fn estimate(&self, value: U256, data: &Bytes) -> Result<u64> {
        let call = json!({ "from": self.from, "to": self.client.address, "value": value, "data": data });
        match self.client.request::<U64>("eth_estimateGas", json!([call])) {
            Ok(gas) if gas.to::<u64>() > self.gas_cap => Err(self.too_large()),
            Ok(gas) => Ok(gas.to()),
            Err(Error::Node(fault)) => Err(self.explain(fault)),
            Err(error) => Err(error),
        }
    }

    fn too_large(&self) -> Error {
        refused!(
            "a transaction needs more gas than it may use; give a --gas-cap below {}, for smaller stages",
            self.gas_cap
        )
    }

    fn explain(&self, fault: Fault) -> Error {
        let Cause::Refused(_, error) = &fault.cause else { return fault.into() };
        let says = |words: &str| error.message.to_lowercase().contains(words);
        match revert_data(&fault) {
            Some(data) => refused!("{}", explain_revert(&data, self.client.ladder)),
            None if says("insufficient funds") => {
                refused!("{} has too little ETH for the gas; fund it, and run this again", self.from)
            }
            None if says("exceeds allowance") || says("out of gas") => self.too_large(),
            None if says("nonce too low") || says("underpriced") => {
                refused!("another transaction was sent from {} meanwhile; run this again to plan anew", self.from)
            }
            None if says("no signer") || says("unknown account") => {
                refused!("the node cannot sign for {}; use --private-key, --keystore or --mnemonic", self.from)
            }
            None => refused!("{fault}"),
        }
    }

    /// Sends the plan, and reports each transaction as it lands. `payment` marks each transfer as a part of it.
    pub fn send(
        &mut self,
        signer: &Signer,
        plan: &Plan,
        mut payment: Option<Progress>,
        mut report: impl FnMut(Sent),
    ) -> Result<()> {
        let (mut wallet, mut real_ids) = (plan.before.clone(), HashMap::<u64, u64>::default());
        for planned in &plan.transactions {
            let steps: Vec<Step> = planned
                .iter()
                .map(|effect| effect.step.clone().rename(|id| *real_ids.get(&id).unwrap_or(&id)))
                .collect();
            let (value, mut data) = (self.value(planned), calldata(&steps, self.from, wallet.ladder).to_vec());
            if let (Some(payment), Step::Transfer { .. }) = (&mut payment, &steps[0]) {
                data.extend(payment.mark(planned[0].units_gone));
            }
            let (hash, receipt) = self.transact(signer, value, data.into())?;
            let effects =
                steps.into_iter().map(|step| self.follow(&mut wallet, step, &receipt)).collect::<Result<Vec<_>>>()?;
            for (planned, actual) in planned.iter().zip(&effects) {
                real_ids.extend(planned.results.iter().map(number).zip(actual.results.iter().map(number)));
            }
            report(Sent { hash, block: receipt.block_number.to(), gas_used: receipt.gas_used.to(), effects });
        }
        Ok(())
    }

    /// Applies a step that has landed. New ids and seeds come from the receipt, since others mint too.
    fn follow(&self, wallet: &mut Wallet, step: Step, receipt: &Receipt) -> Result<Effect> {
        let logs = || receipt.logs.iter().filter(|log| log.address == self.client.address).map(|log| &log.data);
        if let Step::Split { id, .. } = step {
            let split = logs()
                .filter_map(|log| I::Split::decode_log_data(log).ok())
                .find(|split| split.tokenId == U256::from(id));
            let first = split.and_then(|split| u32::try_from(*split.newIds.first()?).ok());
            wallet.next_id =
                first.ok_or_else(|| refused!("the receipt does not show the split; check `shapes list`"))?.into();
        }
        let mut effect = wallet.apply(step)?;
        if let Step::Mint { denomination, .. } = effect.step {
            let minted = logs().filter_map(|log| I::ShapeMinted::decode_log_data(log).ok());
            effect.results =
                minted.map(|mint| Token::new(mint.tokenId, Shape::minted(mint.seed, denomination))).collect();
        }
        Ok(effect)
    }

    fn transact(&mut self, signer: &Signer, value: U256, input: Bytes) -> Result<(B256, Receipt)> {
        let client = self.client;
        let estimate = self.estimate(value, &input)?;
        let head: Json = client.request("eth_getBlockByNumber", json!(["latest", false]))?;
        let base_fee = U128::deserialize(&head["baseFeePerGas"]).unwrap_or_default().to::<u128>();
        let tip = match client.maybe::<U128>("eth_maxPriorityFeePerGas", json!([])) {
            Ok(Some(tip)) => tip.to(),
            _ => self.gas_price()?.saturating_to::<u128>().saturating_sub(base_fee),
        };
        let transaction = TxEip1559 {
            chain_id: client.chain_id,
            nonce: self.nonce,
            gas_limit: estimate.saturating_add(estimate / 10).min(self.gas_cap),
            max_fee_per_gas: base_fee.saturating_mul(2).saturating_add(tip),
            max_priority_fee_per_gas: tip,
            to: client.address.into(),
            value,
            input,
            ..TxEip1559::default()
        };
        let hash = self.broadcast(signer, transaction)?;
        self.nonce = self.nonce.saturating_add(1);
        // A node that fails for a moment is no reason to lose track of a transaction.
        let receipt = poll(self.patience, || {
            Ok(client.maybe::<Receipt>("eth_getTransactionReceipt", json!([hash])).ok().flatten())
        })?;
        match receipt {
            Some(receipt) if receipt.status == U64::ONE => Ok((hash, receipt)),
            Some(_) => Err(refused!(
                "transaction {hash} reverted, as the chain changed after it was simulated; run this again"
            )),
            None => Err(refused!(
                "transaction {hash} is not mined after {} s; it may be yet, so look before you repeat it",
                self.patience.as_secs()
            )),
        }
    }

    fn broadcast(&self, signer: &Signer, transaction: TxEip1559) -> Result<B256> {
        let outcome = match signer {
            Signer::Unlocked(from) => {
                let TxEip1559 { nonce, gas_limit, max_fee_per_gas, max_priority_fee_per_gas, to, value, input, .. } =
                    transaction;
                let request = json!({
                    "from": from, "to": to, "value": value, "data": input, "nonce": U64::from(nonce), "gas": U64::from(gas_limit),
                    "maxFeePerGas": U128::from(max_fee_per_gas), "maxPriorityFeePerGas": U128::from(max_priority_fee_per_gas),
                });
                self.client.request("eth_sendTransaction", json!([request]))
            }
            Signer::Key(key) => {
                let signature = key
                    .sign_hash_sync(&transaction.signature_hash())
                    .map_err(|error| refused!("cannot sign: {error}"))?;
                let signed = TxEnvelope::from(transaction.into_signed(signature));
                let hash = *signed.tx_hash();
                let outcome =
                    self.client.request::<B256>("eth_sendRawTransaction", json!([Bytes::from(signed.encoded_2718())]));
                // A reply can be lost after the node has taken the transaction, and the retry is then refused.
                let is_known = || self.client.request::<Json>("eth_getTransactionByHash", json!([hash])).is_ok();
                if outcome.is_ok() || is_known() { Ok(hash) } else { outcome }
            }
        };
        outcome.map_err(|error| if let Error::Node(fault) = error { self.explain(fault) } else { error })
    }
}
