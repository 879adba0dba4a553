//! Transactions on their way in: filled, signed and checked.

use super::{CHAIN_ID, Chain, ChainError, ChainEvent, SignedTransaction, TestAccount};
use alloy_consensus::{
    SignableTransaction, Transaction, TxEnvelope, TxType, TypedTransaction, crypto::SECP256K1N_HALF,
    transaction::Recovered,
};
use alloy_eips::{BlockId, Decodable2718, Typed2718};
use alloy_primitives::{Address, B256, Signature, TxKind, U256};
use alloy_rpc_types_eth::TransactionRequest;
use revm::context::{TxEnv, result::InvalidTransaction};

/// The priority fee that the node suggests.
pub(crate) const SUGGESTED_TIP: u128 = 1_000_000_000;

pub(crate) fn decode_transaction(raw: &[u8]) -> Result<SignedTransaction, ChainError> {
    let transaction = TxEnvelope::decode_2718_exact(raw).map_err(ChainError::UndecodableTransaction)?;
    let signature = transaction.signature();
    // EIP-2: a high `s` is the mirror image of another signature. The recovery below would accept it.
    if signature.s() > SECP256K1N_HALF {
        return Err(ChainError::InvalidSignature);
    }
    // This recovers with the C library. The envelope's own recovery uses k256, which is several times slower.
    let sender = signature.recover_address_from_prehash(&transaction.signature_hash());
    let sender = sender.map_err(|_| ChainError::InvalidSignature)?;
    Ok(Recovered::new_unchecked(transaction, sender))
}

pub(super) fn transaction_env(transaction: &SignedTransaction) -> TxEnv {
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

fn check_fields(request: &TransactionRequest) -> Result<(), ChainError> {
    request.input.unique_input().map_err(ChainError::ConflictingInput)?;
    if request.gas_price.is_some() && request.has_eip1559_fields() {
        return Err(ChainError::ConflictingFees);
    }
    Ok(())
}

/// The transaction for a request that has its nonce and its gas. Fees that it leaves out follow from those given here.
pub(super) fn unsigned(
    mut request: TransactionRequest,
    base_fee: u64,
    usual_tip: u128,
) -> Result<TypedTransaction, ChainError> {
    check_fields(&request)?;
    request.to.get_or_insert(TxKind::Create);
    let names_legacy_type = matches!(request.transaction_type, Some(0 | 1)) && !request.has_eip1559_fields();
    if request.gas_price.is_some() || names_legacy_type {
        request.gas_price.get_or_insert(u128::from(base_fee) + usual_tip);
    } else {
        let usual_tip = usual_tip.min(request.max_fee_per_gas.unwrap_or(usual_tip));
        let tip = *request.max_priority_fee_per_gas.get_or_insert(usual_tip);
        request.max_fee_per_gas.get_or_insert(tip.saturating_add(2 * u128::from(base_fee)));
    }
    if request.transaction_type == Some(1) {
        request.access_list.get_or_insert_default();
    }
    request.build_typed_tx().map_err(|_| ChainError::NoTransactionType)
}

/// The transaction as sent by an account whose key we lack.
pub(super) fn impersonate(transaction: TypedTransaction, sender: Address) -> SignedTransaction {
    // Naming the sender keeps two impersonated accounts' transactions from sharing a hash.
    let signature = Signature::new(sender.into_word().into(), U256::ONE, false);
    Recovered::new_unchecked(transaction.into_signed(signature).into(), sender)
}

impl Chain {
    /// The nonce that an account's next transaction should have.
    pub(crate) fn pending_nonce(&self, account: Address) -> u64 {
        self.pool.free_nonce(account, self.nonce(account))
    }

    pub(crate) fn gas_price(&self) -> u128 {
        u128::from(self.base_fee()) + SUGGESTED_TIP
    }

    /// Fills in what the request leaves out, and signs it for an unlocked or impersonated account.
    pub(crate) fn sign(&self, mut request: TransactionRequest) -> Result<SignedTransaction, ChainError> {
        let from = request.from.unwrap_or(super::ACCOUNTS[0].address);
        request.from = Some(from);
        let account = TestAccount::find(from);
        if account.is_none() && !self.impersonates_all && !self.impersonated.contains(&from) {
            return Err(ChainError::NoSigner(from));
        }
        check_fields(&request)?;
        request.chain_id.get_or_insert(CHAIN_ID);
        request.nonce.get_or_insert_with(|| self.pending_nonce(from));
        if request.gas.is_none() {
            // As in anvil, a transaction that will fail is mined all the same.
            let estimate = self.simulator(BlockId::pending())?.estimate(request.clone());
            request.gas = Some(estimate.unwrap_or(self.gas_cap()));
        }
        let transaction = unsigned(request, self.base_fee(), SUGGESTED_TIP)?;
        let Some(account) = account else { return Ok(impersonate(transaction, from)) };
        let signature = account.sign(transaction.signature_hash());
        Ok(Recovered::new_unchecked(transaction.into_signed(signature).into(), from))
    }

    /// The gas that a transaction may use.
    pub(super) fn gas_cap(&self) -> u64 {
        self.environment.config.tx_gas_limit_cap.unwrap_or(u64::MAX).min(self.block_gas_limit())
    }

    /// Puts a transaction in the pool, and under instant mining mines it.
    pub(crate) fn submit(&mut self, transaction: SignedTransaction) -> Result<B256, ChainError> {
        let hash = self.admit(transaction)?;
        self.mine_ready()?;
        Ok(hash)
    }

    /// Checks a transaction and puts it in the pool.
    pub(crate) fn admit(&mut self, transaction: SignedTransaction) -> Result<B256, ChainError> {
        self.check(&transaction)?;
        let hash = *transaction.tx_hash();
        self.pool.add(transaction)?;
        self.notify(ChainEvent::Pending(hash));
        Ok(hash)
    }

    fn check(&self, transaction: &SignedTransaction) -> Result<(), ChainError> {
        if transaction.tx_type() == TxType::Eip4844 {
            return Err(ChainError::BlobTransaction);
        }
        let hashes = self.block_hashes();
        let env = transaction_env(transaction);
        let view = self.world.view(self.world.version(), &hashes);
        let sender = view.account(env.caller);
        let cost = (U256::from(env.gas_limit) * U256::from(env.gas_price)).saturating_add(env.value);
        self.draft().environment.validate(view, env)?;
        if transaction.nonce() < sender.nonce {
            return Err(InvalidTransaction::NonceTooLow { tx: transaction.nonce(), state: sender.nonce }.into());
        }
        if cost > sender.balance {
            return Err(
                InvalidTransaction::LackOfFundForMaxFee { fee: cost.into(), balance: sender.balance.into() }.into()
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ACCOUNTS;
    use alloy_consensus::TxEip1559;
    use alloy_eips::Encodable2718;

    fn transaction() -> TxEip1559 {
        TxEip1559 { chain_id: CHAIN_ID, gas_limit: 21_000, ..TxEip1559::default() }
    }

    fn decode_with(signature: Signature) -> Result<SignedTransaction, ChainError> {
        decode_transaction(&TxEnvelope::from(transaction().into_signed(signature)).encoded_2718())
    }

    #[test]
    fn the_sender_is_recovered() {
        for account in ACCOUNTS {
            let signature = account.sign(transaction().signature_hash());
            assert_eq!(decode_with(signature).unwrap().signer(), account.address);
        }
    }

    #[test]
    fn a_high_s_is_refused_though_it_recovers_to_the_sender() {
        let hash = transaction().signature_hash();
        let signature = ACCOUNTS[0].sign(hash);
        let order = U256::from_be_bytes(secp256k1::constants::CURVE_ORDER);
        let mirrored = Signature::new(signature.r(), order - signature.s(), !signature.v());
        // This method exists only while alloy-primitives is built to recover with the C library.
        let key = mirrored.recover_from_prehash_secp256k1(&hash).unwrap();
        assert_eq!(Address::from_raw_public_key(&key.serialize_uncompressed()[1..]), ACCOUNTS[0].address);
        assert!(matches!(decode_with(mirrored), Err(ChainError::InvalidSignature)));
    }

    #[test]
    fn a_signature_out_of_range_is_refused() {
        let signature = ACCOUNTS[0].sign(transaction().signature_hash());
        for (r, s) in [
            (U256::ZERO, signature.s()),
            (U256::MAX, signature.s()),
            (signature.r(), U256::ZERO),
            (signature.r(), U256::MAX),
        ] {
            assert!(matches!(decode_with(Signature::new(r, s, false)), Err(ChainError::InvalidSignature)), "{r} {s}");
        }
    }
}
