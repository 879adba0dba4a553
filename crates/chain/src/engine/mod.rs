//! Runs transactions on a [`WorldState`], with the native contracts taking part like any other.

mod evm;
mod host;
mod multicall;
mod natives;
mod overlay;
mod placeholder;
mod recorder;
mod view;
mod world;

pub(crate) use multicall::MULTICALL;
pub(crate) use natives::{Constructor, Deployment};
pub(crate) use overlay::{Overlay, OverrideError};
pub(crate) use placeholder::native_marker;
pub(crate) use recorder::{MOST_TRACE_BYTES, Recording, size};
pub(crate) use view::StateView;
pub(crate) use world::{Preinstalled, StateWrite, WorldState};

use alloy_primitives::U256;
use evm::NativeEvm;
use natives::NativeContracts;
use recorder::{Recorder, Tracing};
use revm::{
    Context, Journal,
    context::{
        BlockEnv, CfgEnv, JournalTr, TxEnv,
        result::{EVMError, ExecutionResult, InvalidTransaction},
    },
    primitives::hardfork::SpecId,
    state::EvmState,
};
use revm_inspectors::tracing::TracingInspectorConfig;
use shapes_protocol::contracts::Block;
use std::{cell::RefCell, convert::Infallible};

pub(crate) const SPEC: SpecId = SpecId::OSAKA;

type EvmContext<'w> = Context<BlockEnv, TxEnv, CfgEnv, StateView<'w>, Journal<StateView<'w>>>;

/// Everything that a transaction's result depends on, apart from the state.
#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub(crate) deployment: Deployment,
    pub(crate) config: CfgEnv,
    pub(crate) block: BlockEnv,
}

/// A transaction that ran, successfully or not. Nothing is changed until the state is committed.
pub(crate) struct Execution {
    pub(crate) result: ExecutionResult,
    pub(crate) state: EvmState,
}

/// Why a transaction could not run at all.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    /// The transaction breaks a rule of Ethereum.
    #[error(transparent)]
    Transaction(InvalidTransaction),
    /// revm gave up, for this reason.
    #[error("{0}")]
    Other(String),
}

impl Environment {
    pub(crate) fn new(deployment: Deployment, chain_id: u64) -> Self {
        let mut config = CfgEnv::new_with_spec(SPEC).with_chain_id(chain_id);
        // Replays and impersonation both send from accounts that have code.
        config.disable_eip3607 = true;
        Self { deployment, config, block: BlockEnv::default() }
    }

    pub(crate) fn set_block(&mut self, block: &Block) {
        self.block.number = U256::from(block.number);
        self.block.timestamp = U256::from(block.timestamp);
        self.block.prevrandao = Some(block.prev_randao);
    }

    pub(crate) fn execute(&self, view: StateView<'_>, transaction: TxEnv) -> Result<Execution, Rejection> {
        self.construct(view, transaction, None)
    }

    /// The checks that need no state: chain id, prices and gas limits.
    pub(crate) fn validate(&self, view: StateView<'_>, transaction: TxEnv) -> Result<(), Rejection> {
        let mut context = self.context(view, transaction);
        let natives = NativeContracts::new(&self.deployment, None, Tracing::default());
        Ok(NativeEvm::new(&mut context, natives).validate()?)
    }

    /// Runs a native contract's constructor, if one is given, in place of the call. The contract's code must be
    /// in place.
    pub(crate) fn construct(
        &self,
        view: StateView<'_>,
        tx: TxEnv,
        constructor: Option<&Constructor>,
    ) -> Result<Execution, Rejection> {
        self.run(view, tx, constructor, Tracing::default())
    }

    /// Runs a transaction as `construct` does, and records it if there is a `config`. The recording is `None` if it
    /// would be above [`MOST_TRACE_BYTES`], and the execution then means nothing.
    pub(crate) fn trace(
        &self,
        view: StateView<'_>,
        tx: TxEnv,
        constructor: Option<&Constructor>,
        config: Option<TracingInspectorConfig>,
    ) -> Result<(Execution, Option<Recording>), Rejection> {
        let recorder = config.map(|config| RefCell::new(Recorder::new(config)));
        let execution = self.run(view, tx, constructor, Tracing(recorder.as_ref()))?;
        Ok((execution, recorder.map_or(Some(Recording::default()), |recorder| recorder.into_inner().finish())))
    }

    fn run(
        &self,
        view: StateView<'_>,
        tx: TxEnv,
        constructor: Option<&Constructor>,
        tracing: Tracing<'_>,
    ) -> Result<Execution, Rejection> {
        let mut context = self.context(view, tx);
        let natives = NativeContracts::new(&self.deployment, constructor, tracing);
        let result = NativeEvm::new(&mut context, natives).run_transaction()?;
        Ok(Execution { result, state: context.journaled_state.finalize() })
    }

    fn context<'w>(&self, view: StateView<'w>, tx: TxEnv) -> EvmContext<'w> {
        let mut context: EvmContext<'_> = Context::new(view, SPEC);
        context.block = self.block.clone();
        context.cfg = self.config.clone();
        context.tx = tx;
        context
    }
}

impl From<EVMError<Infallible>> for Rejection {
    fn from(error: EVMError<Infallible>) -> Self {
        match error {
            EVMError::Transaction(invalid) => Self::Transaction(invalid),
            other => Self::Other(other.to_string()),
        }
    }
}
