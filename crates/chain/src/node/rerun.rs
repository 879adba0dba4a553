//! Runs mined transactions again, exactly as they were mined, to record what they did.

use super::{Chain, ChainError, MinedBlock, genesis, sending::transaction_env, simulation::Simulator};
use crate::engine::{Environment, Execution, Overlay, Recording, StateView, StateWrite};
use alloy_primitives::TxKind;
use revm::context::result::ExecutionResult;
use revm_inspectors::tracing::{TracingInspectorConfig, types::CallKind};

/// A transaction or a call that has run.
pub(crate) struct Trace<'v> {
    /// The state that it began with.
    pub(crate) before: StateView<'v>,
    pub(crate) execution: Execution,
    pub(crate) recording: Recording,
}

/// A place between two transactions of a mined block.
pub(crate) struct BlockCursor<'c> {
    chain: &'c Chain,
    block: &'c MinedBlock,
    environment: Environment,
    /// The next transaction.
    index: usize,
    /// The state's version before it.
    version: usize,
}

impl Chain {
    /// The place before this transaction of the block.
    pub(crate) fn cursor<'c>(&'c self, block: &'c MinedBlock, index: usize) -> Result<BlockCursor<'c>, ChainError> {
        let mut environment = self.environment_of(&block.header);
        // The block may be from a run with another cap.
        environment.config.tx_gas_limit_cap = Some(u64::MAX);
        let mut cursor = BlockCursor { chain: self, block, environment, index: 0, version: block.base_version };
        for _ in 0..index {
            cursor.run_next(None, |_| ())?;
        }
        Ok(cursor)
    }
}

impl<'c> BlockCursor<'c> {
    /// For calls on the state at this place.
    pub(crate) fn simulator(self) -> Simulator<'c> {
        Simulator::new(self.chain, self.version, self.block.header.inner().clone(), Overlay::default())
    }

    /// Runs the next transaction, and moves past it. Without a `config` nothing is recorded.
    pub(crate) fn run_next<T>(
        &mut self,
        config: Option<TracingInspectorConfig>,
        read: impl FnOnce(Trace<'_>) -> T,
    ) -> Result<T, ChainError> {
        let world = &self.chain.world;
        let hashes = self.chain.block_hashes();
        let transaction = &self.block.transactions[self.index];
        let mut call = transaction_env(transaction);
        let mut version = self.version;
        let constructor =
            genesis::constructor(self.environment.deployment.ladder, self.block.header.number, self.index);
        if let Some(constructor) = &constructor {
            call.kind = TxKind::Call(self.environment.deployment.address_of(constructor));
            version += genesis::WRITES_BEFORE_CONSTRUCTOR;
        }

        // The chain does not store which release mined a block, and so which contracts were preinstalled then. The
        // run that counts is the one whose receipt and writes are those that are stored.
        for absent in genesis::ABSENT_IN_RELEASES {
            let mut overlay = Overlay::default();
            for address in absent.iter().filter(|address| world.has_preinstalled_code(**address, version)) {
                overlay.remove_contract(*address);
            }
            let view = world.view(version, &hashes).with_overlay(&overlay);
            let (execution, recording) = self.environment.trace(view, call.clone(), constructor.as_ref(), config)?;
            let recording = recording.ok_or(ChainError::TraceTooLarge)?;
            let writes = view.writes_of(&execution.state);
            let end = version + writes.len();
            if !self.matches_receipt(&execution.result) || !are_first_of(writes, world.writes_since(version)) {
                continue;
            }
            let before = world.view(self.version, &hashes).with_overlay(&overlay);
            let mut trace = Trace { before, execution, recording };
            if constructor.is_some() {
                trace.show_as_creation(call.kind);
            }
            self.index += 1;
            self.version = end;
            return Ok(read(trace));
        }
        Err(ChainError::RunsDifferently(*transaction.tx_hash()))
    }

    fn matches_receipt(&self, result: &ExecutionResult) -> bool {
        let receipt = &self.block.receipts[self.index];
        result.is_success() == receipt.status()
            && result.tx_gas_used() == self.block.gas_used_by(self.index)
            && (!result.is_success() || result.logs() == receipt.logs())
    }
}

/// Whether the stored writes begin with these, in any order.
fn are_first_of(mut writes: Vec<StateWrite>, stored: &[StateWrite]) -> bool {
    let mut stored: Vec<StateWrite> = stored.iter().take(writes.len()).cloned().collect();
    writes.sort_unstable();
    stored.sort_unstable();
    writes == stored
}

impl Trace<'_> {
    /// A native constructor runs as a call of code that is in place, but its transaction creates the contract.
    fn show_as_creation(&mut self, call: TxKind) {
        let Some(account) = call.to().and_then(|address| self.execution.state.get_mut(address)) else { return };
        account.mark_created();
        if let Some(root) = self.recording.frames.first_mut() {
            root.trace.kind = CallKind::Create;
            root.trace.output = account.info.code.as_ref().map(|code| code.original_bytes()).unwrap_or_default();
        }
    }
}
