//! Packs and the auction house: properties over generated histories, and the cases that those never reach.

mod auctions;
mod histories;
mod packs;

use alloy_primitives::{Address, B256, Log, U256};
use alloy_sol_types::{SolCall, SolError};
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Denomination, Ladder, abi::IShapes};
use shapes_testkit::{Batch, Operation, SMART_WALLET, World};

const ALICE: Address = ACCOUNTS[1].address;
const BOB: Address = ACCOUNTS[2].address;
const CAROL: Address = ACCOUNTS[3].address;
const LADDER: Ladder = Ladder::MAINNET;

/// A world in which everyone has approved both contracts, and minting is free.
fn world() -> World {
    let mut world = World::new(0, LADDER).with_custody();
    succeeds(&mut world, Operation::new(ACCOUNTS[0].address, IShapes::setMintFeeCall { newFee: U256::ZERO }));
    world
}

#[track_caller]
fn succeeds(world: &mut World, operation: Operation) -> Vec<Log> {
    let outcome = world.run(operation);
    assert!(outcome.ok, "reverted with {}", outcome.output);
    outcome.logs
}

#[track_caller]
fn reverts(world: &mut World, operation: Operation, error: impl SolError) {
    let outcome = world.run(operation);
    assert_eq!((outcome.ok, outcome.output), (false, error.abi_encode().into()));
}

fn paying(units: u64, operation: Operation) -> Operation {
    Operation { value: LADDER.units_to_wei(units), ..operation }
}

/// Mints Shapes of one unit each.
fn mint(world: &mut World, to: Address, count: u64) -> Vec<U256> {
    let first = world.view(IShapes::totalMintedCall).unwrap();
    let call = IShapes::mintBatchToCall { amountWei: LADDER.unit(), quantity: U256::from(count), to };
    succeeds(world, paying(count, Operation::new(ALICE, call)));
    (0..count).map(|offset| first + U256::from(offset)).collect()
}

fn black_shape(world: &mut World, holder: Address) -> U256 {
    let ids = mint(world, holder, Denomination::MAX.units().into());
    succeeds(world, Operation::new(holder, IShapes::composeCall { survivorId: ids[0], burnIds: ids[1..].to_vec() }));
    succeeds(world, Operation::new(holder, IShapes::burnBackingCall { tokenId: ids[0] }));
    ids[0]
}

fn holder(world: &mut World, id: U256) -> Address {
    world.view(IShapes::ownerOfCall { tokenId: id }).unwrap()
}

/// Has the smart wallet call `contract` with `outer`, and with `inner` from the callback that this causes. Gives the
/// revert data of `inner`, or `None` if it succeeded.
fn reenter(world: &mut World, contract: Address, outer: impl SolCall, inner: &[u8]) -> Option<Vec<u8>> {
    let batch = Batch::default().on_callback(Batch::default().pay(contract, U256::ZERO, inner)).call(contract, outer);
    let logs = succeeds(world, batch.sent_by(ALICE));
    let report = logs.iter().find(|log| log.address == SMART_WALLET).expect("the wallet was called back");
    (report.topics()[0] == B256::ZERO).then(|| report.data.data.to_vec())
}
