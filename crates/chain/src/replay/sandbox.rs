use super::{
    ReplayFault,
    format::{BlockChange, Deploy, Outcome, Setup, Step, Wei},
};
use crate::{
    describe,
    engine::{Constructor, Deployment, Environment, Rejection, StateWrite, WorldState, native_marker},
};
use alloy_primitives::{Address, B256, Bytes, TxKind, U256, map::AddressSet};
use revm::context::{TxEnv, result::InvalidTransaction};
use shapes_protocol::{
    Ladder,
    art::MetadataText,
    contracts::{Block, ShapesConfig},
};

/// The gas of each call: thirty times what the largest compose needs, yet an endless loop still ends.
const AMPLE_GAS: u64 = 1 << 35;

/// The contracts in a world without blocks or fees, where calls run one after another.
pub struct Sandbox {
    world: WorldState,
    environment: Environment,
    block: Block,
}

impl Sandbox {
    /// Sets the world up, and gives the outcome of deploying Shapes.
    pub fn new(setup: &Setup) -> Result<(Self, Outcome), ReplayFault> {
        let deploy = &setup.deploy;
        let ladder = Ladder::new(setup.unit_wei.0).ok_or(ReplayFault::InvalidUnit)?;
        let Deploy { shapes, renderer, collection, packs, auction_house, .. } = *deploy;
        let deployment = Deployment { ladder, shapes, renderer, collection, packs, auction_house };
        let mut taken = AddressSet::default();
        if ![shapes, renderer, collection].into_iter().chain(deployment.custodians()).all(|at| taken.insert(at)) {
            return Err(ReplayFault::SharedAddress);
        }
        let mut environment = Environment::new(deployment, setup.chain_id);
        environment.config.disable_nonce_check = true;
        environment.config.tx_gas_limit_cap = Some(AMPLE_GAS);
        let block = Block { chain_id: setup.chain_id, ..Block::default() };
        let mut sandbox = Self { world: WorldState::default(), environment, block };
        sandbox.change_block(&setup.block);
        for (address, account) in &setup.accounts {
            sandbox.world.write(StateWrite::Balance(*address, account.balance.0));
            sandbox.world.write(StateWrite::Code(*address, account.code.clone()));
        }
        for address in deployment.custodians() {
            sandbox.world.write(StateWrite::Code(address, native_marker()));
        }

        let text = MetadataText {
            name_prefix: deploy.copy.token_name_prefix.clone(),
            description: deploy.copy.description.clone(),
            owner_token_description: deploy.copy.owner_token_description.clone(),
        };
        let config = ShapesConfig {
            mint_fee: deploy.mint_fee_wei.0,
            fee_recipient: deploy.fee_recipient,
            renderer,
            mint_start: deploy.mint_start,
        };
        sandbox.deploy("the renderer", deploy.from, U256::ZERO, &Constructor::Renderer)?;
        sandbox.deploy("the collection", deploy.from, U256::ZERO, &Constructor::Collection(text))?;
        let outcome = sandbox.deploy("Shapes", deploy.from, ladder.unit(), &Constructor::Shapes(config))?;
        Ok((sandbox, outcome))
    }

    /// Runs a call. Its effects last if it succeeds.
    pub fn run(&mut self, step: &Step) -> Result<Outcome, ReplayFault> {
        if let Some(change) = &step.block {
            self.change_block(change);
        }
        self.transact(step.from, step.to, step.value.unwrap_or_default().0, step.data.clone(), None)
    }

    /// An account's balance.
    pub fn balance(&self, account: Address) -> U256 {
        self.world.account(account, self.world.version()).balance
    }

    /// Replaces an account's code.
    pub fn set_code(&mut self, account: Address, code: Bytes) {
        self.world.write(StateWrite::Code(account, code));
    }

    /// The time at which calls run.
    pub fn time(&self) -> u64 {
        self.block.timestamp
    }

    /// Runs the calls from now on at this time.
    pub fn set_time(&mut self, time: u64) {
        self.block.timestamp = time;
        self.environment.set_block(&self.block);
    }

    fn change_block(&mut self, change: &BlockChange) {
        let block = &mut self.block;
        block.number = change.number.unwrap_or(block.number);
        block.timestamp = change.timestamp.unwrap_or(block.timestamp);
        block.prev_randao = change.prev_randao.unwrap_or(block.prev_randao);
        block.parent_hash = change.parent_hash.unwrap_or(block.parent_hash);
        self.environment.set_block(block);
    }

    fn deploy(
        &mut self,
        contract: &'static str,
        from: Address,
        value: U256,
        constructor: &Constructor,
    ) -> Result<Outcome, ReplayFault> {
        let address = self.environment.deployment.address_of(constructor);
        self.world.write(StateWrite::Code(address, native_marker()));
        let outcome = self.transact(from, address, value, Bytes::new(), Some(constructor))?;
        if outcome.ok {
            return Ok(outcome);
        }
        Err(ReplayFault::Undeployable { contract, revert: describe::error(&outcome.output) })
    }

    fn transact(
        &mut self,
        caller: Address,
        to: Address,
        value: U256,
        data: Bytes,
        constructor: Option<&Constructor>,
    ) -> Result<Outcome, ReplayFault> {
        let chain_id = Some(self.block.chain_id);
        let call =
            TxEnv { caller, kind: TxKind::Call(to), value, data, gas_limit: AMPLE_GAS, chain_id, ..TxEnv::default() };
        let Block { number, parent_hash, .. } = self.block;
        let block_hash = |asked| if Some(asked) == number.checked_sub(1) { parent_hash } else { B256::ZERO };
        let view = self.world.view(self.world.version(), &block_hash);
        let execution = match self.environment.construct(view, call, constructor) {
            Ok(execution) => execution,
            // As between contracts, a call that its sender cannot fund simply fails.
            Err(Rejection::Transaction(InvalidTransaction::LackOfFundForMaxFee { .. })) => {
                return Ok(Outcome::default());
            }
            Err(rejection) => return Err(ReplayFault::Rejected(rejection)),
        };
        let output = execution.result.output().cloned().unwrap_or_default();
        if !execution.result.is_success() {
            return Ok(Outcome { output, ..Outcome::default() });
        }
        let writes = self.world.commit(execution.state);
        let balances = writes.iter().filter_map(|write| match write {
            StateWrite::Balance(account, balance) => Some((*account, Wei(*balance))),
            _ => None,
        });
        Ok(Outcome { ok: true, output, balances: balances.collect(), logs: execution.result.into_logs() })
    }
}
