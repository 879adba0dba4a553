//! Blocks 0 and 1: funded accounts, then the contracts.

use super::{ACCOUNTS, CHAIN_ID, Chain, Config, Mining, StateError, journal::Journal, sending::transaction_env};
use crate::engine::{
    Constructor, Deployment, Environment, Execution, MULTICALL, Preinstalled, StateWrite, native_marker,
};
use alloy_eips::eip7825::MAX_TX_GAS_LIMIT_OSAKA;
use alloy_primitives::{Address, Bytes, TxKind, U256, address, bytes, utils::Unit};
use alloy_rpc_types_eth::TransactionRequest;
use alloy_sol_types::SolCall;
use revm::context::TxEnv;
use serde::Serialize;
use shapes_protocol::{Ladder, abi::IShapes, art::MetadataText, contracts::ShapesConfig};

const BLOCK_GAS_LIMIT: u64 = 60_000_000;
/// The cap when it is lifted: over three times what the largest compose needs, yet an endless loop still ends.
const LIFTED_GAS_CAP: u64 = 1 << 32;
const ETHER_PER_ACCOUNT: u64 = 10_000;

/// The packs contract. No transaction deploys it, so it moves no nonce, and a chain stored without it has it too.
pub const PACKS: Address = address!("0x5a9e500000000000000000000000000000000001");
/// The auction house, which is in place from the start as [`PACKS`] is.
pub const AUCTION_HOUSE: Address = address!("0x5a9e500000000000000000000000000000000002");

/// The deterministic deployment proxy, through which Foundry and others deploy by CREATE2.
const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
const CREATE2_DEPLOYER_CODE: Bytes = bytes!(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe0"
    "3601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
);

/// The contracts that every chain has from block 0, also one that was stored without them.
pub(super) fn preinstalled() -> [Preinstalled; 3] {
    let native = |address| Preinstalled { address, nonce: 1, code: native_marker() };
    // The deployer's nonce is 0 in anvil, and no address depends on it.
    let deployer = Preinstalled { address: CREATE2_DEPLOYER, nonce: 0, code: CREATE2_DEPLOYER_CODE };
    [native(PACKS), native(AUCTION_HOUSE), deployer]
}

/// Which of the preinstalled contracts a release may have lacked when it mined a block, from the newest release back.
pub(super) const ABSENT_IN_RELEASES: [&[Address]; 3] =
    [&[], &[CREATE2_DEPLOYER], &[CREATE2_DEPLOYER, PACKS, AUCTION_HOUSE]];

/// Native code has no init code, so its code and its nonce are written, and its constructor is then run as a call.
pub(super) const WRITES_BEFORE_CONSTRUCTOR: usize = 2;

/// The native constructor that the transaction at this place in the chain runs, if any.
pub(super) fn constructor(ladder: Ladder, block: u64, index: usize) -> Option<Constructor> {
    match (block, index) {
        (1, 0) => Some(Constructor::Renderer),
        (1, 1) => Some(Constructor::Shapes(dev_config(ladder))),
        (1, 2) => Some(Constructor::Collection(MetadataText::default())),
        _ => None,
    }
}

/// The answer to `shapes_deployment`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contracts {
    /// The token.
    pub shapes: Address,
    /// The token's renderer.
    pub renderer: Address,
    /// The token's collection.
    pub collection: Address,
    /// The packs contract.
    pub packs: Address,
    /// The auction house.
    pub auction_house: Address,
    /// The first block that has logs of any of them.
    pub from_block: u64,
}

impl Contracts {
    pub(crate) fn new() -> Self {
        let [renderer, shapes, collection] = [0, 1, 2].map(|nonce| ACCOUNTS[0].address.create(nonce));
        Self { shapes, renderer, collection, packs: PACKS, auction_house: AUCTION_HOUSE, from_block: 1 }
    }
}

/// The arguments with which the dev chain deploys Shapes.
pub(crate) fn dev_config(ladder: Ladder) -> ShapesConfig {
    ShapesConfig {
        mint_fee: ladder.unit() / U256::from(10),
        fee_recipient: ACCOUNTS[0].address,
        renderer: Contracts::new().renderer,
        mint_start: 0,
    }
}

impl Chain {
    pub(super) fn open(config: &Config) -> Result<Self, StateError> {
        let mut journal = config.state.as_deref().map(Journal::open).transpose()?;
        let stored_ladder = match &journal {
            Some(journal) => journal.ladder(config.ladder)?,
            None => None,
        };
        let ladder = stored_ladder.or(config.ladder).unwrap_or(Ladder::MAINNET);
        let Contracts { shapes, renderer, collection, .. } = Contracts::new();
        let deployment =
            Deployment { ladder, shapes, renderer, collection, packs: Some(PACKS), auction_house: Some(AUCTION_HOUSE) };
        let mut environment = Environment::new(deployment, CHAIN_ID);
        let cap = if config.lifts_gas_cap { LIFTED_GAS_CAP } else { MAX_TX_GAS_LIMIT_OSAKA };
        environment.config.tx_gas_limit_cap = Some(cap);
        environment.block.gas_limit = cap.max(BLOCK_GAS_LIMIT);

        let mut chain = Self::empty(environment, config.block_time.map_or(Mining::Instant, Mining::Every));
        match (&mut journal, stored_ladder) {
            (Some(journal), Some(_)) => chain.restore(journal)?,
            _ => chain.create(ladder),
        }
        chain.journal = journal;
        chain.poses_as_hardhat = config.poses_as_hardhat;
        Ok(chain)
    }

    fn create(&mut self, ladder: Ladder) {
        const CANNOT_FAIL: &str = "the deployment is the same every time, and succeeds";
        let Contracts { shapes, collection, .. } = Contracts::new();
        for account in ACCOUNTS {
            self.world.write(StateWrite::Balance(account.address, Unit::ETHER.wei() * U256::from(ETHER_PER_ACCOUNT)));
        }
        self.world.write(StateWrite::Code(MULTICALL, native_marker()));
        self.publish(self.draft()).expect(CANNOT_FAIL);

        let request = TransactionRequest::default().gas_limit(2_000_000);
        let set_collection = IShapes::setCollectionCall { newCollection: collection }.abi_encode();
        let mut draft = self.draft();
        let requests = [
            request.clone(),
            request.clone().value(ladder.unit()),
            request.clone(),
            request.to(shapes).input(set_collection.into()),
        ];
        for (index, request) in requests.into_iter().enumerate() {
            let constructor = constructor(ladder, draft.header.number, index);
            let transaction = self.sign(request).expect(CANNOT_FAIL);
            let mut call = transaction_env(&transaction);
            if let Some(constructor) = &constructor {
                let address = self.environment.deployment.address_of(constructor);
                let writes: [StateWrite; WRITES_BEFORE_CONSTRUCTOR] =
                    [StateWrite::Code(address, native_marker()), StateWrite::Nonce(address, 1)];
                for write in writes {
                    self.world.write(write);
                }
                call = TxEnv { kind: TxKind::Call(address), ..call };
            }
            let Execution { result, state } = {
                let hashes = self.block_hashes();
                let view = self.world.view(self.world.version(), &hashes);
                draft.environment.construct(view, call, constructor.as_ref()).expect(CANNOT_FAIL)
            };
            assert!(result.is_success(), "{CANNOT_FAIL}");
            self.world.commit(state);
            draft.include(transaction, result);
        }
        self.publish(draft).expect(CANNOT_FAIL);
        self.deployed_version = self.world.version();
    }
}
