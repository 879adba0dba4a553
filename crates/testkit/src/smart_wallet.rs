//! A smart wallet in EVM code: several calls in one transaction, and more from inside a callback.

use crate::{Operation, Target, assembler::assemble};
use alloy_primitives::{Address, B256, Bytes, Selector, U256};
use alloy_sol_types::SolCall;
use shapes_protocol::abi::IShapePacks::onERC721ReceivedCall;

/// A wallet that takes orders from anyone, and accepts tokens and ETH. See [`Batch`].
pub const SMART_WALLET: Address = Address::repeat_byte(0xba);

/// Starts the calldata that arms the wallet. A list of calls starts with an address's padding, so with zeros.
const ARM: Selector = Selector::repeat_byte(0xff);

/// Calls for the [`SMART_WALLET`] to make in order. If one reverts they all do, with its data.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// For each call: words for its target, value and length, then its data.
    calls: Vec<u8>,
    value: U256,
}

impl Batch {
    /// Adds a call without value.
    pub fn call(self, to: Address, call: impl SolCall) -> Self {
        self.pay(to, U256::ZERO, &call.abi_encode())
    }

    /// Adds a call with value.
    pub fn pay(mut self, to: Address, value: U256, data: &[u8]) -> Self {
        for word in [to.into_word(), B256::from(value), B256::from(U256::from(data.len()))] {
            self.calls.extend(word);
        }
        self.calls.extend(data);
        self.value += value;
        self
    }

    /// Arms the wallet: the next token or ETH that arrives makes it run `inner`, once. It then logs whether that
    /// succeeded as its only topic, with any revert data, and accepts what came either way.
    pub fn on_callback(mut self, inner: Self) -> Self {
        self.value += inner.value;
        self.pay(SMART_WALLET, U256::ZERO, &[&ARM[..], &inner.calls].concat())
    }

    /// The transaction in which `from` has the wallet run the calls, and pays for them.
    pub fn sent_by(self, from: Address) -> Operation {
        Operation { from, to: Target::Other(SMART_WALLET), value: self.value, data: self.calls.into() }
    }
}

/// Storage has the armed calls' length in slot 0, and each word of them at the offset where it ends.
pub(crate) fn code() -> Bytes {
    let source = format!(
        "CALLDATASIZE ISZERO @callback JUMPI
         0x00 CALLDATALOAD 0xe0 SHR
         DUP1 {received} EQ @callback JUMPI
         {ARM} EQ @arm JUMPI

         0x00 next:                                       ; at
         DUP1 CALLDATASIZE GT ISZERO @stop JUMPI
         DUP1 0x40 ADD CALLDATALOAD                       ; at size
         DUP1 DUP3 0x60 ADD 0x00 CALLDATACOPY
         0x00 0x00 DUP3 0x00 DUP6 0x20 ADD CALLDATALOAD DUP7 CALLDATALOAD GAS CALL
         ISZERO @fail JUMPI
         ADD 0x60 ADD @next JUMP
         fail: RETURNDATASIZE 0x00 0x00 RETURNDATACOPY RETURNDATASIZE 0x00 REVERT

         arm: 0x04 CALLDATASIZE SUB 0x00 SSTORE
         0x00 store:                                      ; start
         DUP1 0x00 SLOAD GT ISZERO @stop JUMPI
         DUP1 0x04 ADD CALLDATALOAD SWAP1 0x20 ADD        ; word end
         SWAP1 DUP2 SSTORE @store JUMP

         callback: 0x00 SLOAD                             ; size
         DUP1 ISZERO @accept JUMPI
         0x00 0x00 SSTORE
         0x00 load:                                       ; size start
         DUP1 0x20 ADD SLOAD DUP2 MSTORE 0x20 ADD
         DUP1 DUP3 GT @load JUMPI POP
         0x00 0x00 DUP3 0x00 0x00 ADDRESS GAS CALL        ; size success
         RETURNDATASIZE 0x00 0x00 RETURNDATACOPY RETURNDATASIZE 0x00 LOG1
         accept: {received} 0xe0 SHL 0x00 MSTORE 0x20 0x00 RETURN
         stop: STOP",
        received = Selector::from(onERC721ReceivedCall::SELECTOR),
    );
    assemble(&source).into()
}
