//! Signing a transaction, writing it down, and handing it over, in that order.

use super::Sender;
use crate::{
    BrowserWallet, Error, Fees, Result, Signer, WalletFailure,
    journal::{Attempt, JobId, Record, Route},
    rejection::Rejection,
};
use alloy_consensus::{SignableTransaction, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_network::TxSignerSync;
use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_rpc_types_eth::{TransactionInput, TransactionRequest};
use alloy_signer_local::PrivateKeySigner;
use serde_json::json;
use shapes_plan::Step;
use shapes_rpc::{Cause, Fault};

/// What a payment of nothing to oneself takes. It uses its nonce even if the account's code then runs out of gas.
const CANCEL_GAS: u64 = 21_000;

/// What came of handing a transaction over.
pub(super) struct Offered {
    /// A browser's wallet may choose its own.
    pub(super) nonce: u64,
    /// The node's refusal, if it gave one. An earlier try of the same request may have got through all the same.
    pub(super) refusal: Option<Fault>,
}

fn signed(key: &PrivateKeySigner, request: TransactionRequest) -> Result<TxEnvelope> {
    let mut unsigned = request.build_1559().map_err(|error| Error::Signing(alloy_signer::Error::other(error)))?;
    let signature = key.sign_transaction_sync(&mut unsigned).map_err(Error::Signing)?;
    Ok(unsigned.into_signed(signature).into())
}

impl Sender<'_> {
    /// A call from the account, without nonce, gas or fees.
    pub(super) fn call(&self, to: Address, value: U256, data: Bytes) -> TransactionRequest {
        // Every node reads `data`, and not every node `input`.
        let input = TransactionInput { input: None, data: Some(data) };
        TransactionRequest::default().from(self.from).to(to).value(value).input(input)
    }

    /// An attempt that has no steps, and is not yet signed.
    pub(super) fn attempt(&self, job: Option<JobId>, transaction: TransactionRequest) -> Attempt {
        let basis = self.client.head().block();
        let steps = Vec::new();
        Attempt {
            job,
            route: Route::Key,
            transaction,
            raw: None,
            hash: None,
            steps,
            issues: 0,
            units: 0,
            basis,
            is_refused: false,
        }
    }

    pub(super) fn cancellation(&self, job: Option<JobId>) -> Attempt {
        self.attempt(job, self.call(self.from, U256::ZERO, Bytes::new()).gas_limit(CANCEL_GAS))
    }

    /// Sends an attempt, whose transaction has its call and its gas.
    pub(super) fn offer(&mut self, nonce: u64, fees: Fees, attempt: Attempt) -> Result<Offered> {
        let signer = self.signer()?;
        let mut attempt = Attempt { route: signer.route(), raw: None, hash: None, is_refused: false, ..attempt };
        attempt.transaction = match attempt.route {
            Route::Contract => TransactionRequest { gas: None, ..attempt.transaction },
            _ => attempt.transaction.nonce(nonce).max_fee_per_gas(fees.max_fee).max_priority_fee_per_gas(fees.tip),
        };
        if let Signer::Key(key) = signer {
            let chain_id = Some(self.client.chain_id);
            let envelope = signed(key, TransactionRequest { chain_id, ..attempt.transaction.clone() })?;
            attempt.hash = Some(*envelope.tx_hash());
            attempt.raw = Some(envelope.encoded_2718().into());
        }
        self.journal.write(Record::Signed { nonce, attempt: attempt.clone().into() })?;
        match signer {
            Signer::Browser { wallet, .. } => self.hand_to_wallet(wallet.as_ref(), nonce, &attempt),
            _ => Ok(Offered { nonce, refusal: self.broadcast(nonce)? }),
        }
    }

    /// Sends the nonce's newest attempt to the node, and gives its refusal. No other failure says anything of the attempt.
    pub(super) fn broadcast(&mut self, nonce: u64) -> Result<Option<Fault>> {
        let Some(attempt) = self.journal.newest_attempt(nonce) else { return Ok(None) };
        let reply = match &attempt.raw {
            Some(raw) => self.client.request_once::<B256>("eth_sendRawTransaction", json!([raw])),
            None => self.client.request_once("eth_sendTransaction", json!([attempt.transaction])),
        };
        match reply {
            Ok(Some(hash)) if attempt.hash.is_none() => self.name(nonce, hash)?,
            Err(fault @ Fault { cause: Cause::Refused(..) | Cause::Denied(_), .. }) => {
                return Ok(Some(fault).filter(|fault| Rejection::of(fault) != Some(Rejection::NonceInUse)));
            }
            Err(fault) => tracing::debug!("{fault}; the chain will show whether it took the transaction"),
            Ok(_) => {}
        }
        Ok(None)
    }

    /// The transaction has left, so a failure to write its hash down is no failure to send.
    fn name(&mut self, nonce: u64, hash: B256) -> Result<()> {
        let unknown = |error| Error::Unknown { nonce, hash: Some(hash), cause: Some(Error::Journal(error).into()) };
        self.journal.write(Record::Named { nonce, hash }).map_err(unknown)
    }

    fn hand_to_wallet(&mut self, wallet: &dyn BrowserWallet, nonce: u64, attempt: &Attempt) -> Result<Offered> {
        let description = match &attempt.steps[..] {
            [] => format!("replace the transaction with nonce {nonce}"),
            steps => Step::describe_all(steps, self.client.ladder),
        };
        let handed = match wallet.send(&attempt.transaction, &description) {
            Ok(handed) => handed,
            Err(WalletFailure::NotSent(words)) => {
                self.journal.write(Record::Withdrawn { nonce })?;
                return Err(Error::Wallet(words));
            }
            Err(WalletFailure::Unanswered(words)) => return Err(self.unknown(nonce, Some(Error::Wallet(words)))),
        };
        self.name(nonce, handed.hash)?;
        let by_node = self.client.transaction(handed.hash).ok().flatten();
        let chosen = by_node.map_or(handed.nonce, |sent| (sent.from == self.from).then(|| sent.nonce.to()));
        match chosen.filter(|chosen| *chosen != nonce && attempt.route == Route::Browser) {
            Some(chosen) => {
                self.journal.write(Record::Renumbered { nonce, chosen })?;
                Ok(Offered { nonce: chosen, refusal: None })
            }
            None => Ok(Offered { nonce, refusal: None }),
        }
    }

    pub(super) fn newest_hash(&self, nonce: u64) -> Option<B256> {
        self.journal.intents().get(&nonce)?.attempts.iter().rev().find_map(|attempt| attempt.hash)
    }

    /// The error for a nonce whose fate is not known yet.
    pub(super) fn unknown(&self, nonce: u64, cause: Option<Error>) -> Error {
        Error::Unknown { nonce, hash: self.newest_hash(nonce), cause: cause.map(Box::new) }
    }

    /// The error for a transaction that a node has turned down, if its words are understood.
    pub(super) fn rejected(&self, fault: &Fault) -> Option<Error> {
        let account = self.from;
        match Rejection::of(fault) {
            Some(Rejection::TooLittleEther) => Some(Error::TooLittleForGas { account }),
            Some(Rejection::NoSigner) => Some(Error::NodeCannotSign { account }),
            Some(Rejection::Invalid | Rejection::OutOfGas) => Some(Error::Rejected(fault.clone())),
            _ if fault.is_unsupported() || matches!(fault.cause, Cause::Denied(_)) => Some(Error::Node(fault.clone())),
            _ => None,
        }
    }
}
