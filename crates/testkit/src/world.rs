use crate::{Action, Choice, Operation, Traffic, spares};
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
    /// The time of each transaction in `history`. It moves only for packs and auctions.
    pub times: Vec<u64>,
}

impl World {
    /// A fresh deployment. Unlike the dev chain, it has no collection set.
    pub fn new(seed: u64, ladder: Ladder) -> Self {
        let setup = Setup::read(setup_line(ladder)).expect("the set-up is valid");
        let (sandbox, deployment) = Sandbox::new(&setup).expect("the contracts deploy");
        let mut traffic = Traffic::new(seed, ladder, SHAPES, RENDERER, COLLECTION);
        traffic.observe(&deployment.logs);
        traffic.observe_time(sandbox.time());
        Self { times: vec![sandbox.time()], sandbox, traffic, history: vec![deployment.logs] }
    }

    /// A world whose traffic is [`with_custody`](Traffic::with_custody), and whose accounts have given the approvals.
    pub fn with_custody(mut self) -> Self {
        self.traffic = self.traffic.with_custody();
        while let Some(approval) = self.traffic.missing_approval() {
            assert!(self.perform(approval).ok, "an approval cannot fail");
        }
        self
    }

    /// Gives the operations from now on this time.
    pub fn set_time(&mut self, time: u64) {
        self.sandbox.set_time(time);
        self.traffic.observe_time(time);
    }

    /// Runs an action's operation at its time.
    pub fn perform(&mut self, action: Action) -> Outcome {
        if let Some(time) = action.time {
            self.set_time(time);
        }
        self.run(action.operation)
    }

    /// Runs an operation.
    pub fn run(&mut self, Operation { from, to, value, data }: Operation) -> Outcome {
        let outcome = self.sandbox.run(&Step::call(from, to.address(SHAPES), value, data)).expect("any call can run");
        self.traffic.observe(&outcome.logs);
        if !outcome.logs.is_empty() {
            self.history.push(outcome.logs.clone());
            self.times.push(self.sandbox.time());
        }
        outcome
    }

    /// Runs the traffic's next operation.
    pub fn step(&mut self) -> Outcome {
        let action = self.traffic.action();
        self.perform(action)
    }

    /// Runs one operation for each choice, as from [`histories`](crate::histories). The world's seed plays no part.
    pub fn play(&mut self, choices: &[Choice]) {
        for choice in choices {
            self.perform(self.traffic.chosen_action(*choice));
        }
    }

    /// A read of the Shapes contract, or `None` if it reverts.
    pub fn view<C: SolCall>(&mut self, call: C) -> Option<C::Return> {
        self.view_at(SHAPES, call)
    }

    /// A read of any contract, or `None` if it reverts.
    pub fn view_at<C: SolCall>(&mut self, contract: Address, call: C) -> Option<C::Return> {
        let outcome = self.run(Operation::to(contract, ACCOUNTS[9].address, call));
        outcome.ok.then(|| C::abi_decode_returns(&outcome.output).expect("the result decodes"))
    }
}
