//! Transactions on their way in: filled, signed and checked.

use super::{CHAIN_ID, Chain, Notice, Signed, TestAccount};
use crate::RpcError;
use alloy_consensus::{SignableTransaction, Transaction, TxEnvelope, TxType, transaction::Recovered};
use alloy_eips::{BlockId, Decodable2718, Typed2718};
use alloy_primitives::{Address, B256, Signature, TxKind, U256};
use alloy_rpc_types_eth::TransactionRequest;
use revm::context::{TxEnv, result::InvalidTransaction};

/// The priority fee that the node suggests.
pub(crate) const TIP: u128 = 1_000_000_000;

pub(crate) fn decode_transaction(raw: &[u8]) -> Result<Signed, RpcError> {
    let transaction = TxEnvelope::decode_2718_exact(raw)
        .map_err(|error| RpcError::invalid_params(format!("Failed to decode transaction: {error}")))?;
    // The envelope's own recovery uses k256, which is several times slower than the C library.
    let signature = transaction.signature();
    match signature.recover_address_from_prehash(&transaction.signature_hash()) {
        Ok(sender) if signature.normalize_s().is_none() => Ok(Recovered::new_unchecked(transaction, sender)),
        _ => Err(RpcError::invalid_params("Invalid transaction signature")),
    }
}

pub(super) fn transaction_env(transaction: &Signed) -> TxEnv {
    let mut env = TxEnv {
        tx_type: transaction.ty(),
        caller: transaction.signer(),
        gas_limit: transaction.gas_limit(),
        gas_price: transaction.max_fee_per_gas(),
        gas_priority_fee: transaction.max_priority_fee_per_gas(),
        kind: transaction.kind(),
        value: transaction.value(),
        data: transaction.input().clone(),
        nonce: transaction.nonce(),
        chain_id: transaction.chain_id(),
        access_list: transaction.access_list().cloned().unwrap_or_default(),
        ..TxEnv::default()
    };
    env.set_signed_authorization(transaction.authorization_list().unwrap_or_default().to_vec());
    env
}

impl Chain {
    /// The nonce that an account's next transaction should have.
    pub(crate) fn pending_nonce(&self, account: Address) -> u64 {
        self.pool.free_nonce(account, self.nonce(account))
    }

    pub(crate) fn gas_price(&self) -> u128 {
        u128::from(self.base_fee()) + TIP
    }

    /// Fills in what the request leaves out, and signs it for an unlocked or impersonated account.
    pub(crate) fn sign(&self, mut request: TransactionRequest) -> Result<Signed, RpcError> {
        let from = *request.from.get_or_insert(super::ACCOUNTS[0].address);
        let account = TestAccount::find(from);
        if account.is_none() && !self.impersonates_all && !self.impersonated.contains(&from) {
            return Err(RpcError::invalid_params(format!(
                "No Signer available for {from}; sign it yourself, or call anvil_impersonateAccount"
            )));
        }
        request.input.unique_input().map_err(RpcError::invalid_params)?;
        if request.gas_price.is_some() && request.has_eip1559_fields() {
            return Err(RpcError::invalid_params("both gasPrice and (maxFeePerGas or maxPriorityFeePerGas) specified"));
        }
        request.to.get_or_insert(TxKind::Create);
        request.chain_id.get_or_insert(CHAIN_ID);
        request.nonce.get_or_insert_with(|| self.pending_nonce(from));
        if request.gas.is_none() {
            // As in anvil, a transaction that will fail is mined all the same.
            let estimate = self.state(BlockId::pending())?.estimate(request.clone());
            request.gas = Some(estimate.unwrap_or(self.gas_cap()));
        }
        if request.gas_price.is_some()
            || (matches!(request.transaction_type, Some(0 | 1)) && !request.has_eip1559_fields())
        {
            request.gas_price.get_or_insert(self.gas_price());
        } else {
            let tip = *request.max_priority_fee_per_gas.get_or_insert(TIP.min(request.max_fee_per_gas.unwrap_or(TIP)));
            request.max_fee_per_gas.get_or_insert(tip.saturating_add(2 * u128::from(self.base_fee())));
        }
        if request.transaction_type == Some(1) {
            request.access_list.get_or_insert_default();
        }
        let transaction = request
            .build_typed_tx()
            .map_err(|_| RpcError::invalid_params("the fields do not make a legacy, 2930, 1559 or 7702 transaction"))?;
        let signature = match account {
            Some(account) => account.sign(transaction.signature_hash()),
            // Naming the sender keeps two impersonated accounts' transactions from sharing a hash.
            None => Signature::new(from.into_word().into(), U256::ONE, false),
        };
        Ok(Recovered::new_unchecked(transaction.into_signed(signature).into(), from))
    }

    pub(super) fn gas_cap(&self) -> u64 {
        self.environment.config.tx_gas_limit_cap.unwrap_or(u64::MAX)
    }

    /// Puts a transaction in the pool, and mines it if that is how we mine.
    pub(crate) fn submit(&mut self, transaction: Signed) -> Result<B256, RpcError> {
        let hash = self.admit(transaction)?;
        self.mine_ready().map(|()| hash)
    }

    pub(crate) fn admit(&mut self, transaction: Signed) -> Result<B256, RpcError> {
        self.check(&transaction)?;
        let hash = *transaction.tx_hash();
        self.pool.add(transaction)?;
        self.notify(Notice::Pending(hash));
        Ok(hash)
    }

    fn check(&self, transaction: &Signed) -> Result<(), RpcError> {
        if transaction.tx_type() == TxType::Eip4844 {
            return Err(RpcError::rejected("transaction type not supported: this chain has no blobs"));
        }
        let (hashes, env) = (self.block_hashes(), transaction_env(transaction));
        let view = self.world.view(self.world.version(), &hashes);
        let sender = view.account(env.caller);
        let cost = (U256::from(env.gas_limit) * U256::from(env.gas_price)).saturating_add(env.value);
        self.draft().environment.validate(view, env)?;
        Err(RpcError::from(match transaction.nonce() {
            nonce if nonce < sender.nonce => InvalidTransaction::NonceTooLow { tx: nonce, state: sender.nonce },
            _ if cost > sender.balance => {
                InvalidTransaction::LackOfFundForMaxFee { fee: cost.into(), balance: sender.balance.into() }
            }
            _ => return Ok(()),
        }))
    }
}
