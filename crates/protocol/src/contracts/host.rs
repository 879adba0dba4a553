use alloy_primitives::{Address, B256, Bytes, LogData, U256};

/// The chain, as one call to a contract sees it.
///
/// [`call`](Self::call) may re-enter the contract, so the contracts cache nothing across it.
pub trait Host {
    /// The call being run.
    fn message(&self) -> Message;

    /// The block that the call runs in.
    fn block(&mut self) -> Result<Block, Halt>;

    /// Reads a word of the contract's storage.
    fn load(&mut self, slot: U256) -> Result<U256, Halt>;

    /// Writes a word of the contract's storage. Halts in a static call.
    fn store(&mut self, slot: U256, value: U256) -> Result<(), Halt>;

    /// Emits a log from the contract. Halts in a static call.
    fn log(&mut self, log: LogData) -> Result<(), Halt>;

    /// Whether an account has code.
    fn has_code(&mut self, account: Address) -> Result<bool, Halt>;

    /// Calls another account. The `ecrecover` precompile must answer at address 1.
    fn call(&mut self, call: Call) -> Result<Reply, Halt>;

    /// Charges for computation. The host prices the other methods itself.
    fn charge(&mut self, gas: u64) -> Result<(), Halt>;
}

/// The host has ended the call: it is out of gas, or tried to write during a static call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halt;

/// A call as its receiver sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// The contract's own address.
    pub address: Address,
    /// `msg.sender`.
    pub caller: Address,
    /// `msg.value`, which the host has moved already.
    pub value: U256,
}

/// The facts of a block that the contracts read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// The chain's id.
    pub chain_id: u64,
    /// The block's number.
    pub number: u64,
    /// The block's time, in seconds.
    pub timestamp: u64,
    /// The block's `prevRandao`.
    pub prev_randao: B256,
    /// The hash of the block before; zero at block 0.
    pub parent_hash: B256,
}

/// A call out of a contract.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The account called.
    pub to: Address,
    /// Wei sent along.
    pub value: U256,
    /// The calldata.
    pub data: Bytes,
    /// The most gas to pass on, or `None` for all.
    pub gas: Option<u64>,
    /// Whether the callee is forbidden to change state.
    pub is_static: bool,
}

/// How a call out ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// Whether the call succeeded.
    pub success: bool,
    /// The return or revert data.
    pub data: Bytes,
}
