//! Ethereum's own methods.

use super::{Answer, Params, RpcError, RpcServer, answer, fees, filters, simulate, txpool};
use crate::{
    ACCOUNTS, CHAIN_ID, Node, TestAccount, foundry,
    node::{Chain, MinedBlock, SUGGESTED_TIP, decode_transaction},
};
use alloy_dyn_abi::TypedData;
use alloy_eips::{BlockId, BlockNumberOrTag, Encodable2718};
use alloy_primitives::{Address, B256, Bytes, U64, U128, U256, eip191_hash_message, keccak256};
use alloy_rpc_types_eth::Transaction;
use serde_json::json;
use std::sync::Arc;

pub(super) fn call(server: &RpcServer, method: &str, params: &Params) -> Answer {
    let node = &server.node;
    match method {
        "web3_clientVersion" => answer(client_version(&node.read())),
        "web3_sha3" => answer(keccak256(params.get::<Bytes>(0)?)),
        "net_version" => answer(CHAIN_ID.to_string()),
        "net_listening" => answer(true),
        "net_peerCount" => answer(U64::ZERO),
        "eth_chainId" => answer(U64::from(CHAIN_ID)),
        "eth_syncing" => answer(false),
        "eth_coinbase" => answer(node.read().settings.coinbase),
        "eth_accounts" | "eth_requestAccounts" => answer(ACCOUNTS.map(|account| account.address)),
        "shapes_deployment" => answer(node.contracts()),
        "shapes_foundryAnswer" => {
            let reply = foundry::answer(&params.get::<Bytes>(0)?, node.ladder());
            answer(Bytes::from(reply.map_err(|error| RpcError::invalid_params(error.to_string()))?))
        }

        "eth_gasPrice" => answer(U128::from(node.read().gas_price())),
        "eth_maxPriorityFeePerGas" => answer(U128::from(SUGGESTED_TIP)),
        "eth_blobBaseFee" => answer(U64::ONE),
        "eth_feeHistory" => answer(fees::history(&node.read(), params)?),

        "eth_blockNumber" => answer(U64::from(node.read().head().header.number)),
        "eth_getBlockByNumber" | "eth_getBlockByHash" => {
            let in_full = params.optional(1)?.unwrap_or_default();
            answer(block(node, method, params)?.map(|block| block.rpc_block(in_full)))
        }
        "eth_getBlockTransactionCountByNumber" | "eth_getBlockTransactionCountByHash" => {
            answer(block(node, method, params)?.map(|block| U64::from(block.transactions.len())))
        }
        "eth_getUncleCountByBlockNumber" | "eth_getUncleCountByBlockHash" => {
            answer(block(node, method, params)?.map(|_| U64::ZERO))
        }
        "eth_getUncleByBlockNumberAndIndex" | "eth_getUncleByBlockHashAndIndex" => answer(()),
        "eth_getTransactionByBlockNumberAndIndex" | "eth_getTransactionByBlockHashAndIndex" => {
            let index = params.get::<U64>(1)?.saturating_to();
            answer(block(node, method, params)?.and_then(|block| block.rpc_transaction(index)))
        }
        "eth_getBlockReceipts" => {
            answer(block(node, method, params)?.map(|block| block.rpc_receipts(0).collect::<Vec<_>>()))
        }
        "eth_getTransactionByHash" => answer(transaction(node, params.get(0)?)),
        "eth_getRawTransactionByHash" => {
            answer(transaction(node, params.get(0)?).map(|found| Bytes::from(found.inner.encoded_2718())))
        }
        "eth_getTransactionReceipt" => {
            answer(node.read().transaction(params.get(0)?).and_then(|(block, index)| block.rpc_receipts(index).next()))
        }
        "txpool_status" => txpool::status(&node.read()),
        "txpool_contentFrom" => txpool::content_from(&node.read(), params.get(0)?),

        "eth_getTransactionCount" if params.block(1)?.is_pending() => {
            answer(U64::from(node.read().pending_nonce(params.get(0)?)))
        }
        "eth_getBalance" | "eth_getTransactionCount" | "eth_getCode" => {
            let address = params.get(0)?;
            let account = node.read().simulator(params.block(1)?)?.read(|view| view.account(address));
            match method {
                "eth_getBalance" => answer(account.balance),
                "eth_getTransactionCount" => answer(U64::from(account.nonce)),
                _ => answer(account.code.map(|code| code.original_bytes()).unwrap_or_default()),
            }
        }
        "eth_getStorageAt" => {
            let address = params.get(0)?;
            let slot: U256 = params.get(1)?;
            answer(B256::from(node.read().simulator(params.block(2)?)?.read(|view| view.storage_word(address, slot))))
        }
        "eth_call" | "eth_estimateGas" | "eth_createAccessList" => run_call(node, method, params),
        "eth_simulateV1" => simulate::call(node, params),

        "eth_sendRawTransaction" => {
            let transaction = decode_transaction(&params.get::<Bytes>(0)?)?;
            answer(node.write().submit(transaction)?)
        }
        "eth_sendTransaction" => {
            let mut chain = node.write();
            let transaction = chain.sign(params.get(0)?)?;
            answer(chain.submit(transaction)?)
        }
        "eth_signTransaction" => answer(Bytes::from(node.read().sign(params.get(0)?)?.encoded_2718())),
        "eth_sign" => sign(params.get(0)?, eip191_hash_message(params.get::<Bytes>(1)?)),
        "personal_sign" => sign(params.get(1)?, eip191_hash_message(params.get::<Bytes>(0)?)),
        "eth_signTypedData_v4" => {
            sign(params.get(0)?, params.get::<TypedData>(1)?.eip712_signing_hash().map_err(RpcError::invalid_params)?)
        }

        _ => filters::call(server, method, params),
    }
}

pub(super) fn client_version(chain: &Chain) -> String {
    let prefix = if chain.poses_as_hardhat { "HardhatNetwork/" } else { "" };
    format!("{prefix}shapes/v{}", env!("CARGO_PKG_VERSION"))
}

/// The block that the first parameter names, in the way that the method's name says.
fn block(node: &Node, method: &str, params: &Params) -> Result<Option<Arc<MinedBlock>>, RpcError> {
    let id: BlockId = if method.contains("Hash") {
        params.get::<B256>(0)?.into()
    } else if method.contains("Number") {
        params.get::<BlockNumberOrTag>(0)?.into()
    } else {
        params.get(0)?
    };
    let chain = node.read();
    Ok(if id.is_pending() { Some(Arc::new(chain.pending_block())) } else { chain.block(id).cloned() })
}

fn transaction(node: &Node, hash: B256) -> Option<Transaction> {
    let chain = node.read();
    match chain.pool.get(hash) {
        Some(waiting) => Some(Transaction::from_transaction(waiting.clone(), Default::default())),
        None => chain.transaction(hash).and_then(|(block, index)| block.rpc_transaction(index)),
    }
}

fn run_call(node: &Node, method: &str, params: &Params) -> Answer {
    let chain = node.read();
    let request = params.get(0)?;
    let block =
        params.optional(1)?.unwrap_or(if method == "eth_call" { BlockId::latest() } else { BlockId::pending() });
    let mut simulator = chain.simulator(block)?;
    simulator.apply(params.optional(2)?, params.optional(3)?)?;
    match method {
        "eth_call" => answer(simulator.call(request)?),
        "eth_estimateGas" => answer(U64::from(simulator.estimate(request)?)),
        _ => {
            let (list, gas) = simulator.access_list(request)?;
            answer(json!({ "accessList": list, "gasUsed": U64::from(gas) }))
        }
    }
}

fn sign(address: Address, hash: B256) -> Answer {
    let account = TestAccount::find(address).ok_or_else(|| RpcError::invalid_params("No Signer available"))?;
    answer(Bytes::from(account.sign(hash).as_bytes()))
}
