use crate::{Choice, Operation, Traffic, spares};
use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::SolCall;
use serde_json::{Map, Value as Json, json};
use shapes_chain::{
    ACCOUNTS, AUCTION_HOUSE, PACKS,
    replay::{Outcome, Sandbox, Setup, Step},
};
use shapes_protocol::Ladder;

/// The contract's address in a [`World`].
pub const SHAPES: Address = Address::repeat_byte(0x51);
const RENDERER: Address = Address::repeat_byte(0x52);
const COLLECTION: Address = Address::repeat_byte(0x53);

/// The first line of a replay file, with the dev chain's accounts and fee, and the spare contracts.
pub fn setup_line(ladder: Ladder) -> Json {
    let mut accounts = Map::new();
    for account in ACCOUNTS {
        accounts.insert(account.address.to_string(), json!({ "balance": u128::MAX.to_string() }));
    }
    for (address, code) in spares::contracts(RENDERER, COLLECTION) {
        accounts.insert(address.to_string(), json!({ "code": code }));
    }
    json!({
        "format": "shapes-replay",
        "version": 1,
        "chainId": 31_337,
        "unitWei": ladder.unit().to_string(),
        "accounts": accounts,
        "block": { "number": 1, "timestamp": 1_800_000_000 },
        "deploy": {
            "from": ACCOUNTS[0].address,
            "feeRecipient": ACCOUNTS[0].address,
            "mintFeeWei": (ladder.unit() / U256::from(10)).to_string(),
            "shapes": SHAPES,
            "renderer": RENDERER,
            "collection": COLLECTION,
            "packs": PACKS,
            "auctionHouse": AUCTION_HOUSE,
            "copy": {
                "tokenNamePrefix": "Shape ",
                "description": "A Shape.",
                "ownerTokenDescription": "The owner token.",
            },
        },
    })
}

/// The contracts without a chain, and traffic for them. The same seed gives the same logs, bit for bit.
pub struct World {
    /// The contracts.
    pub sandbox: Sandbox,
    /// The source of operations.
    pub traffic: Traffic,
    /// The logs of each transaction that had any, the deployment first.
    pub history: Vec<Vec<Log>>,
}

impl World {
    /// A fresh deployment. Unlike the dev chain, it has no collection set.
    pub fn new(seed: u64, ladder: Ladder) -> Self {
        let setup = Setup::read(setup_line(ladder)).expect("the set-up is valid");
        let (sandbox, deployment) = Sandbox::new(&setup).expect("the contracts deploy");
        let mut traffic = Traffic::new(seed, ladder, RENDERER, COLLECTION);
        traffic.observe(&deployment.logs);
        Self { sandbox, traffic, history: vec![deployment.logs] }
    }

    /// Runs an operation.
    pub fn run(&mut self, Operation { from, to, value, data }: Operation) -> Outcome {
        let outcome = self.sandbox.run(&Step::call(from, to.address(SHAPES), value, data)).expect("any call can run");
        self.traffic.observe(&outcome.logs);
        if !outcome.logs.is_empty() {
            self.history.push(outcome.logs.clone());
        }
        outcome
    }

    /// Runs the traffic's next operation.
    pub fn step(&mut self) -> Outcome {
        let operation = self.traffic.operation();
        self.run(operation)
    }

    /// Runs one operation for each choice, as from [`histories`](crate::histories). The world's seed plays no part.
    pub fn play(&mut self, choices: &[Choice]) {
        for choice in choices {
            self.run(self.traffic.chosen(*choice));
        }
    }

    /// A read of the Shapes contract, or `None` if it reverts.
    pub fn view<C: SolCall>(&mut self, call: C) -> Option<C::Return> {
        let outcome = self.run(Operation::new(ACCOUNTS[9].address, call));
        outcome.ok.then(|| C::abi_decode_returns(&outcome.output).expect("the result decodes"))
    }
}
