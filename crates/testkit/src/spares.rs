//! Small EVM contracts that Shapes accepts as a collection, a renderer or a pointer's target, and a wallet.
//!
//! Their code is put straight at fixed addresses, so no account's nonce moves.

use crate::{SMART_WALLET, assembler::assemble, smart_wallet};
use alloy_primitives::{Address, Bytes, Selector};
use alloy_sol_types::{SolCall, SolEvent};
use shapes_protocol::abi::IShapeCollection as C;

/// Collections beside the deployment's own. Each starts with a text of its own, and lets anyone change it.
pub const SPARE_COLLECTIONS: [Address; 3] =
    [Address::repeat_byte(0xc1), Address::repeat_byte(0xc2), Address::repeat_byte(0xc3)];
/// A renderer beside the deployment's own, which draws the same.
pub const SPARE_RENDERER: Address = Address::repeat_byte(0xd1);
/// Contracts that either pointer accepts.
pub(crate) const POINTER_TARGETS: [Address; 2] = [Address::repeat_byte(0xe1), Address::repeat_byte(0xe2)];

/// The address and code of each spare, for a deployment with this renderer and collection.
pub(crate) fn contracts(renderer: Address, collection: Address) -> Vec<(Address, Bytes)> {
    let mut contracts =
        vec![(SPARE_RENDERER, assemble(&forward_to(renderer)).into()), (SMART_WALLET, smart_wallet::code())];
    for (number, address) in (1..).zip(SPARE_COLLECTIONS) {
        contracts.push((address, collection_code(number, collection)));
    }
    for address in POINTER_TARGETS {
        // It answers 1 to a call with arguments, which claims every interface, and else 0, as a house without auctions.
        contracts.push((address, assemble("0x04 CALLDATASIZE GT 0x00 MSTORE 0x20 0x00 RETURN").into()));
    }
    contracts
}

/// Passes the call on. It is a STATICCALL because native contracts refuse a DELEGATECALL.
fn forward_to(target: Address) -> String {
    format!(
        "CALLDATASIZE 0x00 0x00 CALLDATACOPY
         0x00 0x00 CALLDATASIZE 0x00 {target} GAS STATICCALL
         RETURNDATASIZE 0x00 0x00 RETURNDATACOPY
         @succeeded JUMPI
         RETURNDATASIZE 0x00 REVERT
         succeeded: RETURNDATASIZE 0x00 RETURN"
    )
}

/// A collection that keeps its own text, and leaves every other question to the collection at `original`.
///
/// The text is kept as the ABI encoding of its three strings, which is also the event's data. Slot 0 has the size of
/// that encoding, and each word is in the slot numbered by the offset of its end. The first text follows the code.
fn collection_code(number: u8, original: Address) -> Bytes {
    let mut first_text = Vec::new();
    C::setMetadataCopyCall {
        newPrefix: format!("Spare {number} #"),
        newDescription: format!("A Shape, in the words of spare collection {number}."),
        newOwnerTokenDescription: format!("The owner token of spare collection {number}."),
    }
    .abi_encode_raw(&mut first_text);
    let source = format!(
        "0x00 CALLDATALOAD 0xe0 SHR                       ; selector
         DUP1 {set} EQ @set JUMPI
         0x00 DUP2 {prefix} EQ @get JUMPI POP
         0x20 DUP2 {description} EQ @get JUMPI POP
         0x40 DUP2 {owner_description} EQ @get JUMPI POP
         {forward}

         set: 0x04 CALLDATASIZE SUB                       ; size
         DUP1 0x04 0x00 CALLDATACOPY
         DUP1 0x00 SSTORE
         {topic} DUP2 0x00 LOG1
         store: 0x20 DUP2 SUB                             ; end start
         SWAP1 DUP2 MLOAD SWAP1 SSTORE                    ; start
         DUP1 @store JUMPI STOP

         get:                                             ; head, the place of the string's offset
         {first_size:#06x} DUP1 CODESIZE SUB 0x00 CODECOPY
         0x00 SLOAD                                       ; head end
         load: DUP1 ISZERO @answer JUMPI
         DUP1 SLOAD SWAP1 0x20 SWAP1 SUB                  ; head word start
         SWAP1 DUP2 MSTORE @load JUMP
         answer: POP MLOAD                                ; offset
         DUP1 MLOAD 0x5f ADD 0x1f NOT AND                 ; offset size, for two words and the padded string
         SWAP1 0x20 SWAP1 SUB                             ; size start
         0x20 DUP2 MSTORE RETURN",
        set = Selector::from(C::setMetadataCopyCall::SELECTOR),
        prefix = Selector::from(C::tokenNamePrefixCall::SELECTOR),
        description = Selector::from(C::descriptionCall::SELECTOR),
        owner_description = Selector::from(C::ownerTokenDescriptionCall::SELECTOR),
        forward = forward_to(original),
        topic = C::MetadataCopySet::SIGNATURE_HASH,
        first_size = first_text.len(),
    );
    [assemble(&source), first_text].concat().into()
}
