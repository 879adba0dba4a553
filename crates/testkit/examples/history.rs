//! Prints a seeded history as a replay file, with our engine's outcomes: `history SEED CALLS`.
//!
//! It has operations on tokens, packs and auctions, spoiled calls, reads, and a receiver that re-enters.

use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use fastrand::Rng;
use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Ladder,
    abi::{IShapePacks, IShapes as I},
};
use shapes_testkit::{Action, Batch, Operation, PACKS, SHAPES, SMART_WALLET, World, setup_line};

const LADDER: Ladder = Ladder::MAINNET;

fn main() {
    let arguments: Vec<u64> = std::env::args().skip(1).filter_map(|argument| argument.parse().ok()).collect();
    let [seed, calls] = arguments[..] else { panic!("usage: history SEED CALLS") };
    let mut world = World::new(seed, LADDER);
    world.traffic = world.traffic.with_custody();
    let mut rng = Rng::with_seed(seed);
    println!("{}", setup_line(LADDER));
    for _ in 0..calls {
        let next_id = world.view(I::totalMintedCall).expect("a count can be read");
        let action: Action = match rng.u8(..10) {
            // While an approval is missing, the traffic offers nothing else to spoil.
            0 if world.traffic.missing_approval().is_none() => world.traffic.spoiled().into(),
            1 => read(U256::from(rng.u64(..next_id.to::<u64>())), &mut rng).into(),
            2 | 3 => reentry(&mut world, next_id, &mut rng).into(),
            _ => world.traffic.action(),
        };
        let Operation { from, to, value, data } = action.operation.clone();
        let outcome = world.perform(action);
        let block = json!({ "timestamp": world.sandbox.time() });
        let (to, value) = (to.address(SHAPES), value.to_string());
        println!(
            "{}",
            json!({ "block": block, "from": from, "to": to, "value": value, "data": data, "expect": outcome })
        );
    }
}

fn read(id: U256, rng: &mut Rng) -> Operation {
    let reader = ACCOUNTS[9].address;
    match rng.u8(..4) {
        0 => Operation::to(SHAPES, reader, I::tokenURICall { tokenId: id }),
        1 => Operation::to(SHAPES, reader, I::splitOriginOfCall { childId: id }),
        2 => Operation::to(SHAPES, reader, I::positionOfCall { tokenId: id }),
        _ => Operation::to(SHAPES, reader, I::shapeStateCall { tokenId: id }),
    }
}

/// The wallet gets Shapes from `first` on, and calls back when the first delivery or payment of its last call comes.
fn reentry(world: &mut World, first: U256, rng: &mut Rng) -> Operation {
    let fee = world.view(I::mintFeeCall).expect("the fee can be read");
    let mint = |batch: Batch, units: u64, quantity: u64| {
        let (amount, quantity) = (LADDER.units_to_wei(units), U256::from(quantity));
        let call = I::mintBatchCall { amountWei: amount, quantity };
        batch.pay(SHAPES, (amount + fee) * quantity, &call.abi_encode())
    };
    let create_pack = |batch: Batch| {
        let call = IShapePacks::createPackCall { shapeIds: Vec::new(), mintCounts: vec![3, 0, 0, 0, 0, 0, 0, 0, 0] };
        batch.pay(PACKS, (LADDER.unit() + fee) * U256::from(3), &call.abi_encode())
    };
    let start = Batch::default;
    let id = first + U256::from(rng.u8(..2));
    let (wallet, other) = (SMART_WALLET, ACCOUNTS[1].address);
    let inner = match rng.u8(..5) {
        0 => start().call(SHAPES, I::redeemCall { tokenId: id }),
        1 => start().call(SHAPES, I::safeTransferFrom_0Call { from: wallet, to: wallet, tokenId: id }),
        2 => create_pack(start()),
        _ => start().call(SHAPES, I::transferFromCall { from: wallet, to: other, tokenId: id }),
    };
    let inputs = (1..5).map(|offset| first + U256::from(offset)).collect();
    let batch = match rng.u8(..5) {
        0 => mint(start().on_callback(inner), 1, 3),
        1 => {
            mint(start(), 5, 1).on_callback(inner).call(SHAPES, I::splitCall { tokenId: first, outDenoms: vec![0; 5] })
        }
        2 => mint(start(), 1, 5)
            .call(SHAPES, I::composeCall { survivorId: first, burnIds: inputs })
            .on_callback(inner)
            .call(SHAPES, I::decomposeCall { survivorId: first }),
        3 => mint(start(), 1, 3).on_callback(inner).call(SHAPES, I::redeemCall { tokenId: first + U256::from(2) }),
        _ => create_pack(start().on_callback(inner)),
    };
    batch.sent_by(ACCOUNTS[2].address)
}
