//! Plans for packs and auctions.

use super::{PAYEE, gas_caps, id, rung, wallet_of, wallet_with_origins, wallets};
use crate::{
    Permissions, Plan, PlanError, Policy, Revert, Step, Wallet, Warning,
    custody::{
        Approvals, AuctionId, Bid, Call, CustodyError, Escrow, Exit, Flow, Funds, Listing, Lot, LotKind, Pack,
        PackHolder, PackId, PackTarget, Rest, bid, fill, unpack,
    },
    gas,
};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolInterface;
use proptest::{collection::vec, prelude::*, sample::select};
use shapes_protocol::{
    Ladder, TokenId,
    abi::{IShapeAuctionHouse::IShapeAuctionHouseErrors, IShapePacks::IShapePacksErrors},
    custody::{Auction, CustodyRefusal, MAX_CARDS_PER_BID},
};
use shapes_testkit::property_config;

const ME: Address = Address::repeat_byte(1);
const CUSTODIAN: Address = Address::repeat_byte(2);

fn calls(plan: &Plan) -> Vec<(&Call, &[TokenId])> {
    let calls = plan.effects().filter_map(|effect| match &effect.step {
        Step::Custody { call, shapes, .. } => Some((call, &shapes[..])),
        _ => None,
    });
    calls.collect()
}

fn shapes_in(plan: &Plan, is_wanted: impl Fn(&Call) -> bool) -> Vec<TokenId> {
    calls(plan).into_iter().filter(|(call, _)| is_wanted(call)).flat_map(|(_, shapes)| shapes).copied().collect()
}

/// A bid by exact change, on top of so many single cards that were outbid.
fn bid_by_change(wallet: &Wallet, in_escrow: u64, total_units: u64, policy: &Policy) -> Result<Plan, PlanError> {
    let listing = Listing {
        house: CUSTODIAN,
        id: AuctionId(0),
        auction: Auction { seller: PAYEE, ..Auction::default() },
        lot: Lot { kind: LotKind::Shape, collection: Address::ZERO, id: U256::MAX },
        lot_units: Some(1),
        increment_bps: 0,
        extension_window: 0,
    };
    let escrow = Escrow { cards: (0..in_escrow).map(|at| id(1_000_000 + at)).collect(), units: in_escrow };
    let wish = Bid { bidder: ME, total_units: Some(total_units), cards: Vec::new(), rest: Rest::Change };
    bid(wallet, (&listing, &escrow), &wish, 0, &Approvals::default(), policy)
}

proptest! {
    #![proptest_config(property_config(200))]

    #[test]
    fn a_bid_adds_exactly_what_the_escrow_lacks_in_cards_that_are_approved_and_few_enough(
        wallet in wallets(90),
        in_escrow in 0..50u64,
        raise in 1..200u64,
    ) {
        let policy = Policy { permissions: Permissions::ALL, ..Policy::default() };
        match bid_by_change(&wallet, in_escrow, in_escrow + raise, &policy) {
            Ok(plan) => {
                let cards = shapes_in(&plan, |call| call.flow() == Flow::In);
                prop_assert_eq!((plan.units_gone(), plan.after.units()), (raise, wallet.units() - raise));
                prop_assert!(cards.len() as u64 + in_escrow <= MAX_CARDS_PER_BID as u64);
                prop_assert_eq!(shapes_in(&plan, |call| *call == Call::Approve), cards);
            }
            Err(PlanError::TooLittle { .. }) => prop_assert!(raise > wallet.units()),
            Err(error) => prop_assert!(false, "{}", error),
        }
    }

    #[test]
    fn a_pack_of_any_size_is_created_once_and_gets_all_in_order(
        held in 0..40u64,
        mints in vec(select(&[1, 5, 10][..]), 3..200),
        gas_cap in gas_caps(),
    ) {
        let wallet = wallet_of(0, &(0..held).map(|_| 1).collect::<Vec<_>>());
        let funds = Funds { named: (0..held).map(id).collect(), change_units: 0, mints: mints.into_iter().map(rung).collect() };
        let target = PackTarget { contract: CUSTODIAN, pack: None, to: Some(PAYEE) };
        let approvals = Approvals { is_operator: true, ..Approvals::default() };
        let plan = fill(&wallet, target, &funds, &approvals, &Policy { gas_cap, ..Policy::default() }).unwrap();
        let calls = calls(&plan);
        prop_assert!(calls[0].0.creates() && calls[1..].iter().all(|(call, _)| call.lacks_pack()));
        prop_assert_eq!(shapes_in(&plan, |_| true), funds.named);
        prop_assert_eq!(calls.iter().flat_map(|(call, _)| call.mints()).collect::<Vec<_>>(), funds.mints);
        // Only its owner can add to a pack, so it leaves with the last step.
        let recipients: Vec<_> = plan.effects().map(|effect| effect.step.recipient()).collect();
        prop_assert_eq!(recipients.iter().position(Option::is_some), Some(recipients.len() - 1));
    }

    #[test]
    fn a_pack_of_any_size_is_emptied_from_its_end(size in 3..600u64, gas_cap in gas_caps(), as_ether: bool) {
        let wallet = wallet_of(0, &(0..size).map(|_| 1).collect::<Vec<_>>());
        let mut shapes: Vec<_> = (0..size).map(id).collect();
        let holder = PackHolder::Owner(ME);
        let pack = Pack { contract: CUSTODIAN, id: PackId(1), holder, shapes: shapes.clone(), units: size };
        let exit = if as_ether { Exit::Ether { to: None, may_end_owner_token: false } } else { Exit::Shapes { to: None } };
        let plan = unpack(&wallet, &[pack], exit, ME, gas_cap).unwrap();
        if plan.transactions.len() > 1 {
            prop_assert_eq!(calls(&plan)[0].0.name(), "unseal");
            shapes.reverse();
        }
        prop_assert_eq!(shapes_in(&plan, |_| true), shapes);
        prop_assert_eq!(plan.units_gone(), if as_ether { size } else { 0 });
        prop_assert!(plan.effects().all(|effect| effect.gas <= gas::budget(gas_cap)));
    }
}

#[test]
fn cards_are_composed_only_above_the_limit_and_never_at_a_complete_shapes_cost() {
    let singles = wallet_of(0, &[1; 100]);
    let composes = |plan: Plan| plan.effects().filter(|effect| effect.step.name() == "compose").count();
    assert_eq!(composes(bid_by_change(&singles, 0, 64, &Policy::default()).unwrap()), 0);
    assert_eq!(composes(bid_by_change(&singles, 0, 65, &Policy::default()).unwrap()), 1);

    let mixed = wallet_with_origins(&[(5, 5), (5, 0)]);
    let refusal = CustodyRefusal::TooManyCards(U256::from(65));
    let too_many = PlanError::Custody(CustodyError::Rule { refusal, ladder: Ladder::MAINNET });
    assert_eq!(bid_by_change(&mixed, 63, 73, &Policy::default()).unwrap_err(), too_many);
}

#[test]
fn the_owner_token_goes_into_custody_only_if_named_or_allowed_and_then_with_a_warning() {
    let wallet = Wallet { owner_token: Some(id(0)), ..wallet_of(0, &[5]) };
    let target = PackTarget { contract: CUSTODIAN, pack: None, to: None };
    let pack = |funds| fill(&wallet, target, &funds, &Approvals::default(), &Policy::default());
    assert!(matches!(pack(Funds { change_units: 5, ..Funds::default() }), Err(PlanError::NeedsPermission(_))));
    let named = pack(Funds { named: vec![id(0)], ..Funds::default() }).unwrap();
    assert!(named.effects().any(|effect| effect.warnings.contains(&Warning::EntrustsOwnerToken)));
}

#[test]
fn a_stored_step_keeps_its_form() {
    let lot = Lot { kind: LotKind::Pack, collection: CUSTODIAN, id: U256::from(7) };
    let step =
        Step::Custody { custodian: ME, call: Call::ClaimLot { auction: AuctionId(3), lot }, shapes: vec![id(4)] };
    let json = serde_json::json!({
        "kind": "custody",
        "custodian": ME,
        "call": { "kind": "claimLot", "auction": 3, "lot": { "kind": "pack", "collection": CUSTODIAN, "id": "7" } },
        "shapes": ["4"],
    });
    assert_eq!(serde_json::to_value(&step).unwrap(), json);
    assert_eq!(serde_json::from_value::<Step>(json).unwrap(), step);
}

#[test]
fn every_error_of_both_contracts_is_decoded() {
    for selector in IShapePacksErrors::selectors().chain(IShapeAuctionHouseErrors::selectors()) {
        let message = Revert::decode(&[&selector[..], &[0; 96]].concat(), Ladder::MAINNET).to_string();
        assert!(!message.contains("without a known reason") && !message.contains("unknown error"), "{message}");
    }
}
