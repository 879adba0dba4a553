//! Over generated histories, a preview is what the chain then does, and a refusal is the chain's refusal.

use super::{SENDING, STRANGER, TOKEN, backing, codes, comes_true, is_refused, list, mint, number, payments};
use crate::support::{Api, BOB, Chain, Index, QUICK, Store};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolInterface};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Denomination,
    abi::IShapes::{self as I, IShapesErrors},
};
use std::collections::BTreeSet;

const ROUNDS: u64 = 4;
const WISHES_IN_A_ROUND: usize = 20;

#[derive(Clone)]
struct Held {
    id: U256,
    rung: Denomination,
    owner: Address,
    is_composed: bool,
    is_child: bool,
}

/// An operation that may or may not be possible, as a preview and as a call that owes nothing to the preview.
struct Wish {
    query: String,
    from: Address,
    call: Vec<u8>,
}

struct Trial<'a> {
    chain: &'a Chain,
    api: &'a Api,
    rng: Rng,
    live: Vec<Held>,
    owner_token: Option<U256>,
    /// The warnings, refusals and other cases that were met.
    seen: BTreeSet<String>,
}

impl Trial<'_> {
    fn look(&mut self) {
        self.api.catches_up(self.chain);
        let held = |row: &Json| Held {
            id: number(&row["id"]),
            rung: Denomination::from_index(u8::deserialize(&row["denomIndex"]).unwrap()).unwrap(),
            owner: Address::deserialize(&row["owner"]).unwrap(),
            is_composed: row["composeDepth"] != 0,
            is_child: !row["splitFromDenom"].is_null(),
        };
        let rows = self.api.all("tokens", "where: { live: true }", "id denomIndex owner composeDepth splitFromDenom");
        self.live = rows.iter().map(held).collect();
        let id = self.api.query("{ collection { ownerTokenId } }")["collection"]["ownerTokenId"].take();
        self.owner_token = (!id.is_null()).then(|| number(&id));
    }

    /// A live Shape that suits, if there is one. The owner token and Shapes with a past come up more than their share.
    fn pick(&mut self, suits: fn(&Held) -> bool) -> Held {
        let suiting = || self.live.iter().filter(|it| suits(it));
        let favoured: Vec<&Held> = match self.rng.u8(..4) {
            0 => suiting().filter(|it| Some(it.id) == self.owner_token).collect(),
            1 => suiting().filter(|it| it.is_composed).collect(),
            2 => suiting().filter(|it| it.is_child).collect(),
            _ => Vec::new(),
        };
        let pools = [favoured, suiting().collect(), self.live.iter().collect()];
        pools.into_iter().find_map(|pool| self.rng.choice(pool)).unwrap().clone()
    }

    fn account(&mut self) -> Address {
        ACCOUNTS[self.rng.usize(..4)].address
    }

    fn recipient(&mut self, holder: Address) -> Address {
        if self.rng.u8(..3) == 0 { self.account() } else { holder }
    }

    /// Denominations that make up this one, in no order.
    fn pieces(&mut self, rung: Denomination) -> Vec<u8> {
        let mut pieces = Vec::new();
        let mut left = rung.units();
        while left > 0 {
            let fitting = Denomination::ALL.into_iter().rev().filter(|it| it.units() <= left && *it < rung);
            let piece = self.rng.choice(fitting.take(2).collect::<Vec<_>>()).unwrap_or(rung);
            left -= piece.units();
            pieces.push(piece.index());
        }
        self.rng.shuffle(&mut pieces);
        pieces
    }

    fn split(&mut self) -> Wish {
        let Held { id, rung, owner, .. } = self.pick(|it| it.rung > Denomination::MIN);
        let mut pieces = self.pieces(rung);
        let mut from = owner;
        match self.rng.u8(..12) {
            0 => pieces.push(0),
            1 => pieces.push(9),
            2 => pieces = vec![rung.index()],
            3 if pieces.len() > 1 => from = STRANGER,
            _ => {}
        }
        let recipient = self.recipient(owner);
        Wish {
            query: format!(
                "previewSplit(id: {id}, denomIndexes: {pieces:?}, from: \"{from}\", recipient: \"{recipient}\")"
            ),
            from,
            call: I::splitToCall { tokenId: id, outDenoms: pieces, recipient }.abi_encode(),
        }
    }

    fn compose(&mut self) -> Wish {
        let first = self.pick(|_| true);
        let mut others: Vec<&Held> =
            self.live.iter().filter(|it| it.owner == first.owner && it.id != first.id).collect();
        self.rng.shuffle(&mut others);
        let goal = Denomination::ALL.into_iter().find(|rung| *rung > first.rung).unwrap_or(first.rung);
        let mut lacking = goal.units() - first.rung.units();
        let mut ids = vec![first.id];
        for other in others {
            if other.rung.units() <= lacking {
                lacking -= other.rung.units();
                ids.push(other.id);
            }
        }
        if self.rng.bool() {
            self.rng.shuffle(&mut ids);
        }
        let survivor = ids.remove(0);
        match self.rng.u8(..16) {
            0 => ids.push(survivor),
            1 => ids.extend(ids.first().copied()),
            2 => ids.extend(self.live.iter().find(|it| it.owner != first.owner).map(|it| it.id)),
            3 => ids.push(self.chain.view(I::totalMintedCall)),
            _ => {}
        }
        Wish {
            query: format!("previewCompose(survivorId: {survivor}, burnIds: {ids:?})"),
            from: first.owner,
            call: I::composeCall { survivorId: survivor, burnIds: ids }.abi_encode(),
        }
    }

    fn decompose(&mut self) -> Wish {
        let Held { mut id, owner, .. } = self.pick(|it| it.is_composed);
        if self.rng.u8(..4) == 0 {
            // It may be dead, another's, or without a record.
            id = U256::from(self.rng.u64(..self.chain.view(I::totalMintedCall).to::<u64>()));
        }
        let recipient = self.recipient(owner);
        Wish {
            query: format!("previewDecompose(survivorId: {id}, from: \"{owner}\", recipient: \"{recipient}\")"),
            from: owner,
            call: I::decomposeToCall { survivorId: id, recipient }.abi_encode(),
        }
    }

    fn try_out(&mut self, Wish { query, from, call }: Wish) {
        let query = format!("{{ preview: {query} {{ {TOKEN} {SENDING} block }} }}");
        let reply =
            self.chain.ask("eth_call", json!([{ "from": from, "to": self.chain.shapes, "data": Bytes::from(call) }]));
        if !reply["error"].is_null() {
            let error = IShapesErrors::abi_decode(&Bytes::deserialize(&reply["error"]["data"]).unwrap()).unwrap();
            let name = IShapesErrors::name_by_selector(error.selector()).unwrap();
            is_refused(self.api, &query, name, "");
            self.seen.insert(name.into());
            return;
        }
        let preview = self.api.query(&query)["preview"].take();
        let tokens = list(&preview);
        assert_eq!(number(&tokens[0]["block"]), U256::from(self.chain.head()));
        assert_eq!(tokens[0]["transaction"]["from"], format!("{from:#x}"));
        assert!(tokens.iter().all(|token| token["transaction"] == tokens[0]["transaction"]));
        comes_true(self.chain, self.api, &tokens[0], tokens);
        self.note(&tokens[0], tokens);
    }

    fn note(&mut self, sending: &Json, tokens: &[Json]) {
        let kind = sending["transaction"]["kind"].as_str().unwrap();
        self.seen.extend(codes(&sending["warnings"]).iter().map(|code| format!("{kind}: {code}")));
        let cases = [
            ("a stack", tokens.iter().any(|it| it["composeDepth"].as_u64() > Some((kind == "compose").into()))),
            ("a child", tokens.iter().any(|it| !it["splitOrigin"].is_null())),
            ("a grandchild", tokens.iter().any(|it| it["splitFromDenom"] != it["splitOriginDenom"])),
        ];
        self.seen.extend(cases.iter().filter(|(_, is_met)| *is_met).map(|(case, _)| format!("{kind}: {case}")));
    }

    fn pay(&mut self, payer: Address) {
        self.api.catches_up(self.chain);
        let payee = if payer == STRANGER { BOB } else { STRANGER };
        let unit = self.chain.view(I::unitCall);
        let held = backing(self.api, payer);
        let query = |wei: U256| {
            format!(
                "from: \"{payer}\", to: \"{payee}\", amountWei: \"{wei}\", useOwnerToken: true, breakComplete: true"
            )
        };
        is_refused(self.api, &format!("{{ planPayment({}) {{ block }} }}", query(held + unit)), "TooLittle", "holds");
        let wei = unit * U256::from(self.rng.u64(1..=(held / unit).to::<u64>().min(300)));
        let before = backing(self.api, payee);
        let plan = payments::plan(self.api, &query(wei));
        assert_eq!(list(&plan["tokens"]).iter().map(|token| number(&token["backingWei"])).sum::<U256>(), wei);
        for step in list(&plan["steps"]) {
            comes_true(self.chain, self.api, step, list(&step["tokens"]));
        }
        assert_eq!(backing(self.api, payee), before + wei);
        assert_eq!(backing(self.api, payer), held - wei);
        self.seen.extend(
            list(&plan["steps"]).iter().map(|step| format!("pay: {}", step["transaction"]["kind"].as_str().unwrap())),
        );
    }
}

fn run(seed: u64, flags: &str, store: &Store) -> BTreeSet<String> {
    let chain = Chain::start(flags);
    // The holder of the owner token needs Shapes to compose it with.
    for (units, quantity) in [(1, 9), (5, 3), (10, 4)] {
        mint(&chain, ACCOUNTS[0].address, units, quantity);
    }
    let index = Index::start(&chain.url, store, QUICK);
    let rng = Rng::with_seed(seed);
    let mut trial =
        Trial { chain: &chain, api: &index, rng, live: Vec::new(), owner_token: None, seen: BTreeSet::new() };
    for round in 0..ROUNDS {
        for _ in 0..WISHES_IN_A_ROUND {
            trial.look();
            let wish =
                [Trial::split, Trial::compose, Trial::compose, Trial::decompose][trial.rng.usize(..4)](&mut trial);
            trial.try_out(wish);
        }
        chain.add_history(seed * ROUNDS + round, 20);
        trial.look();
        let payer = trial.pick(|it| it.rung > Denomination::MIN).owner;
        trial.pay(payer);
        // Those who have a history mostly have the change too, and a newcomer has to split.
        let newcomer = ACCOUNTS[5 + usize::try_from(round).unwrap()].address;
        mint(&chain, newcomer, trial.rng.choice([10, 50, 100]).unwrap(), trial.rng.u64(1..3));
        trial.pay(newcomer);
    }
    trial.seen
}

#[test]
fn every_preview_is_what_the_chain_then_does() {
    let mut seen = run(1, "", &Store::sqlite());
    seen.extend(run(2, "--ladder test", &Store::postgres()));
    let expected = [
        "split: Split, split: Strands, split: MovesOwnerToken, split: Gives, split: a grandchild",
        "compose: MovesOwnerToken, compose: a stack, compose: a child",
        "decompose: MovesOwnerToken, decompose: Gives, decompose: a stack, decompose: a child",
        "pay: split, pay: decompose, pay: transfer",
        "ERC721NonexistentToken, NotShapeOwner, NoComposeRecord, UnsupportedDenomination, SplitSumMismatch",
        "CannotComposeWithSelf, DuplicateComposeInput, NoComposeInputs, DenominationIndexOutOfRange, SplitTooFewOutputs",
    ];
    let unmet: Vec<&str> = expected.iter().flat_map(|line| line.split(", ")).filter(|it| !seen.contains(*it)).collect();
    assert!(unmet.is_empty(), "the histories lack {unmet:?}, and have {seen:?}");
}
