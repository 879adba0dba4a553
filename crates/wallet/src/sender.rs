//! Sending a plan, one transaction after another.

use crate::{Client, Error, PaymentProgress, Result, Signer};
use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, Log, U64, U128, U256, map::HashMap};
use alloy_signer::SignerSync;
use alloy_sol_types::SolEvent;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_plan::{Effect, Plan, Step, Wallet, calldata};
use shapes_protocol::{Shape, Token, TokenId, abi::IShapes as I};
use shapes_rpc::{Cause, Fault};
use std::{
    collections::HashSet,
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
    timeout: Duration,
}

/// A transaction that succeeded.
#[derive(Debug)]
pub struct SentTransaction {
    /// The transaction's hash.
    pub hash: B256,
    /// The block that holds the transaction.
    pub block: u64,
    /// The gas that the transaction used.
    pub gas_used: u64,
    /// What the transaction did, under the ids that the chain issued.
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
    pub fn wait_for_pending(&mut self, account: Address, timeout: Duration) -> Result<()> {
        let pending = self.nonce(account, json!("pending"))?;
        let mut has_logged = false;
        let mined = poll(timeout, || {
            self.move_to_head()?;
            if self.nonce(account, json!(self.block()))? >= pending {
                return Ok(Some(()));
            }
            if !has_logged {
                tracing::info!("waiting for an earlier transaction from {account} to be mined");
                has_logged = true;
            }
            Ok(None)
        })?;
        mined.ok_or(Error::EarlierPending { account })
    }
}

/// Looks again and again, ever less often, until something is found or the time is up.
fn poll<T>(timeout: Duration, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let started = Instant::now();
    loop {
        match look()? {
            None if started.elapsed() < timeout => {
                sleep((started.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_secs(2)))
            }
            found => return Ok(found),
        }
    }
}

fn result_ids(effects: &[Effect]) -> impl Iterator<Item = TokenId> {
    effects.iter().flat_map(|effect| &effect.results).map(|token| token.id)
}

impl<'c> Sender<'c> {
    /// `timeout` is how long each transaction may take to be mined.
    pub fn new(client: &'c Client, from: Address, gas_cap: u64, timeout: Duration) -> Result<Self> {
        let nonce = client.nonce(from, json!(client.block()))?;
        let mint_fee = client.view(I::mintFeeCall)?;
        Ok(Self { client, from, nonce, mint_fee, gas_cap, timeout })
    }

    /// The nonce of the next transaction.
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
        let balance: U256 = self.client.request("eth_getBalance", json!([self.from, self.client.block()]))?;
        if value > balance {
            return Err(Error::TooLittleEther { account: self.from, value, balance });
        }
        self.check_recipient(plan)?;
        let mut changed = HashSet::new();
        let mut estimates = Vec::new();
        for effects in &plan.transactions {
            let ids: Vec<TokenId> = effects.iter().flat_map(|effect| effect.step.ids()).collect();
            if estimates.len() < most && !ids.iter().any(|id| changed.contains(id)) {
                let (value, data) = self.call(effects);
                let gas = self.estimate(value, &data)?;
                estimates.push(Some(gas));
            } else {
                estimates.push(None);
            }
            changed.extend(ids);
            changed.extend(result_ids(effects));
        }
        Ok(estimates)
    }

    /// A recipient who refuses Shapes must come to light before any is split for them, so one that we hold is offered.
    fn check_recipient(&self, plan: &Plan) -> Result<()> {
        let steps: Vec<&Step> = plan.effects().map(|effect| &effect.step).collect();
        let Some((first, later)) = steps.split_first() else { return Ok(()) };
        if first.recipient().is_none()
            && let Some(&id) = first.ids().last()
            && let Some(to) = later.iter().find_map(|step| step.recipient())
        {
            self.estimate(U256::ZERO, &calldata(&[Step::Transfer { id, to }], self.from, self.client.ladder))?;
        }
        Ok(())
    }

    /// The price per gas that a transaction would pay now.
    pub fn gas_price(&self) -> Result<U256> {
        self.client.request("eth_gasPrice", json!([]))
    }

    fn estimate(&self, value: U256, data: &Bytes) -> Result<u64> {
        let call = json!({ "from": self.from, "to": self.client.address, "value": value, "data": data });
        match self.client.request::<U64>("eth_estimateGas", json!([call])) {
            Ok(gas) if gas.to::<u64>() > self.gas_cap => Err(self.over_gas_cap()),
            Ok(gas) => Ok(gas.to()),
            Err(Error::Node(fault)) => Err(self.classify(fault)),
            Err(error) => Err(error),
        }
    }

    fn over_gas_cap(&self) -> Error {
        Error::OverGasCap { gas_cap: self.gas_cap }
    }

    /// Why a node turned a transaction down. Nodes share no codes for this, so their words decide.
    fn classify(&self, fault: Fault) -> Error {
        let Cause::Refused(_, error) = &fault.cause else { return Error::Node(fault) };
        let says = |words: &str| error.message.to_lowercase().contains(words);
        let account = self.from;
        match self.client.revert_in(&fault) {
            Some(revert) => Error::Reverted(revert),
            None if says("insufficient funds") => Error::TooLittleForGas { account },
            None if says("exceeds allowance") || says("out of gas") => self.over_gas_cap(),
            None if says("nonce too low") || says("underpriced") => Error::NonceTaken { account },
            None if says("no signer") || says("unknown account") => Error::NodeCannotSign { account },
            None => Error::Rejected(fault),
        }
    }

    /// Sends the plan, and reports each transaction as it lands. `payment` marks each transfer as a part of it.
    pub fn send(
        &mut self,
        signer: &Signer,
        plan: &Plan,
        mut payment: Option<PaymentProgress>,
        mut report: impl FnMut(SentTransaction),
    ) -> Result<()> {
        let mut wallet = plan.before.clone();
        let mut issued_ids = HashMap::<TokenId, TokenId>::default();
        for planned in &plan.transactions {
            let as_issued = |id| issued_ids.get(&id).copied().unwrap_or(id);
            let steps: Vec<Step> = planned.iter().map(|effect| effect.step.map_ids(as_issued)).collect();
            let mut data = calldata(&steps, self.from, wallet.ladder).to_vec();
            if let Some(progress) = &mut payment
                && matches!(steps[0], Step::Transfer { .. })
            {
                *progress = progress.after_transfer(planned[0].units_gone);
                data.extend(progress.mark());
            }
            let (hash, receipt) = self.transact(signer, self.value(planned), data.into())?;
            let mut effects = Vec::new();
            for step in steps {
                let effect = self.apply_mined(&mut wallet, step, &receipt)?;
                effects.push(effect);
            }
            issued_ids.extend(result_ids(planned).zip(result_ids(&effects)));
            report(SentTransaction {
                hash,
                block: receipt.block_number.to(),
                gas_used: receipt.gas_used.to(),
                effects,
            });
        }
        Ok(())
    }

    /// Applies a step that has landed. New ids and seeds come from the receipt, since others mint too.
    fn apply_mined(&self, wallet: &mut Wallet, step: Step, receipt: &Receipt) -> Result<Effect> {
        let logs = || receipt.logs.iter().filter(|log| log.address == self.client.address).map(|log| &log.data);
        if let Step::Split { id, .. } = step {
            let split =
                logs().filter_map(|log| I::Split::decode_log_data(log).ok()).find(|split| split.tokenId == id.0);
            let first = split.and_then(|split| split.newIds.first().copied()).filter(|id| *id <= U256::from(u32::MAX));
            wallet.next_id = TokenId(first.ok_or(Error::SplitNotInReceipt { parent: id })?);
        }
        let mut effect = wallet.apply(step)?;
        if let Step::Mint { denomination, .. } = effect.step {
            let minted = logs().filter_map(|log| I::ShapeMinted::decode_log_data(log).ok());
            effect.results =
                minted.map(|mint| Token::new(mint.tokenId, Shape::minted(mint.seed, denomination))).collect();
        }
        Ok(effect)
    }

    /// Sends one transaction, and waits for it to be mined.
    fn transact(&mut self, signer: &Signer, value: U256, input: Bytes) -> Result<(B256, Receipt)> {
        let client = self.client;
        let estimate = self.estimate(value, &input)?;
        let head: Json = client.request("eth_getBlockByNumber", json!(["latest", false]))?;
        let base_fee = U128::deserialize(&head["baseFeePerGas"]).unwrap_or_default().to::<u128>();
        let tip = match client.request_optional::<U128>("eth_maxPriorityFeePerGas", json!([])) {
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
        let receipt = poll(self.timeout, || {
            Ok(client.request_optional::<Receipt>("eth_getTransactionReceipt", json!([hash])).ok().flatten())
        })?;
        match receipt {
            Some(receipt) if receipt.status == U64::ONE => Ok((hash, receipt)),
            Some(_) => Err(Error::RevertedWhenMined { hash }),
            None => Err(Error::NotMined { hash, timeout: self.timeout }),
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
                let signature = key.sign_hash_sync(&transaction.signature_hash()).map_err(Error::Signing)?;
                let signed = TxEnvelope::from(transaction.into_signed(signature));
                let hash = *signed.tx_hash();
                let outcome =
                    self.client.request::<B256>("eth_sendRawTransaction", json!([Bytes::from(signed.encoded_2718())]));
                // A reply can be lost after the node has taken the transaction, and the retry is then refused.
                let is_known = || self.client.request::<Json>("eth_getTransactionByHash", json!([hash])).is_ok();
                if outcome.is_ok() || is_known() { Ok(hash) } else { outcome }
            }
        };
        outcome.map_err(|error| if let Error::Node(fault) = error { self.classify(fault) } else { error })
    }
}
