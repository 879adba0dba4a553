//! Fates by another method than the product's: every log is played forwards, on numbered units of backing, and each
//! split deals its units out at random.

use crate::support::{Chain, quantity};
use alloy_primitives::{Log, U256};
use alloy_sol_types::SolEventInterface;
use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_protocol::{Denomination, events::Event};
use std::collections::{BTreeMap, BTreeSet};

const UNIT: u128 = 10u128.pow(16);

#[derive(Default)]
struct Token {
    /// The units that it was born with.
    units: Vec<usize>,
    /// The Shapes of whose backing those could be a part, had the splits dealt otherwise.
    sources: BTreeSet<u64>,
    /// The inputs of each record, oldest first.
    stack: Vec<Vec<u64>>,
    /// Its fate's own fields, and the units that were in it then.
    ending: Option<(Json, BTreeSet<usize>)>,
    times_ended: u32,
}

pub(super) struct Oracle {
    tokens: BTreeMap<u64, Token>,
    minted_units: usize,
    rng: Rng,
}

fn wei(units: usize) -> String {
    (units as u128 * UNIT).to_string()
}

pub(super) fn units_in(wei: &Json) -> usize {
    (wei.as_str().unwrap().parse::<u128>().unwrap() / UNIT).try_into().unwrap()
}

impl Oracle {
    pub(super) fn at(chain: &Chain, block: u64) -> Self {
        let mut oracle = Self { tokens: BTreeMap::new(), minted_units: 0, rng: Rng::with_seed(block) };
        let filter = json!({ "address": chain.shapes, "fromBlock": "0x0", "toBlock": format!("{block:#x}") });
        for entry in chain.call("eth_getLogs", json!([filter])).as_array().unwrap() {
            let log = <Log>::deserialize(entry).unwrap();
            oracle.play(Event::decode_raw_log(log.topics(), &log.data.data).unwrap(), entry);
        }
        oracle
    }

    fn play(&mut self, event: Event, log: &Json) {
        match event {
            Event::ShapeMinted(event) => {
                let first = self.minted_units;
                self.minted_units += (event.amountWei / U256::from(UNIT)).to::<usize>();
                let units = (first..self.minted_units).collect();
                self.tokens.insert(event.tokenId.to(), Token { units, ..Token::default() });
            }
            Event::Composed(event) => {
                let inputs: Vec<u64> = event.burnedIds.iter().map(U256::to).collect();
                for input in &inputs {
                    self.end(*input, log, "absorbed", "survivorId", event.survivorId.to_string().into());
                }
                self.token(event.survivorId.to()).stack.push(inputs);
            }
            Event::Decomposed(event) => {
                for input in self.token(event.survivorId.to()).stack.pop().unwrap() {
                    self.token(input).ending = None;
                }
            }
            Event::Split(event) => {
                let parent = event.tokenId.to();
                let mut units = Vec::from_iter(self.units_within(parent));
                self.rng.shuffle(&mut units);
                let sources = self.sources_within(parent);
                let mut children = Vec::new();
                for (id, rung) in event.newIds.iter().zip(event.outDenoms) {
                    let size = Denomination::ALL[usize::from(rung)].units() as usize;
                    let child =
                        Token { units: units.drain(..size).collect(), sources: sources.clone(), ..Token::default() };
                    self.tokens.insert(id.to(), child);
                    children.push(json!({ "id": id.to_string(), "backingWei": wei(size) }));
                }
                self.end(parent, log, "split", "children", children.into());
            }
            Event::ShapeRedeemed(event) => self.end(event.tokenId.to(), log, "redeemed", "payee", json!(event.to)),
            _ => {}
        }
    }

    fn token(&mut self, id: u64) -> &mut Token {
        self.tokens.get_mut(&id).unwrap()
    }

    fn end(&mut self, id: u64, log: &Json, kind: &str, field: &str, value: Json) {
        let units = self.units_within(id);
        let mut fate = json!({
            "kind": kind,
            "blockNumber": quantity(&log["blockNumber"]).to_string(),
            "timestamp": quantity(&log["blockTimestamp"]).to_string(),
            "txHash": log["transactionHash"],
            "backingWei": wei(units.len()),
            "survivorId": null,
            "children": [],
            "payee": null,
        });
        fate[field] = value;
        self.token(id).ending = Some((fate, units));
        self.token(id).times_ended += 1;
    }

    /// A Shape, and all that lie in its records at any depth.
    fn within(&self, id: u64) -> Vec<u64> {
        self.tokens[&id].stack.iter().flatten().flat_map(|input| self.within(*input)).chain([id]).collect()
    }

    fn units_within(&self, id: u64) -> BTreeSet<usize> {
        self.within(id).iter().flat_map(|id| &self.tokens[id].units).copied().collect()
    }

    fn sources_within(&self, id: u64) -> BTreeSet<u64> {
        self.within(id).into_iter().flat_map(|id| self.tokens[&id].sources.iter().copied().chain([id])).collect()
    }

    fn kind(&self, id: u64) -> &str {
        self.tokens[&id].ending.as_ref().map_or("live", |(fate, _)| fate["kind"].as_str().unwrap())
    }

    pub(super) fn issued(&self) -> usize {
        self.tokens.len()
    }

    /// Whether a Shape that is not live was revived once before.
    pub(super) fn has_ended_twice(&self, id: u64) -> bool {
        self.tokens[&id].times_ended > 1
    }

    /// Checks each token's `fate`, as GraphQL gives them by id. `stranded` has the live Shapes that nobody can use.
    pub(super) fn check(&self, fates: &BTreeMap<u64, Json>, stranded: &BTreeSet<u64>) {
        assert!(fates.keys().eq(self.tokens.keys()));
        let at_rest = self.tokens.keys().filter(|id| matches!(self.kind(**id), "live" | "redeemed"));
        let at_rest: Vec<_> = at_rest.map(|&id| (id, self.sources_within(id), self.units_within(id))).collect();
        for (&id, fate) in fates {
            let Some((ending, units)) = &self.tokens[&id].ending else {
                assert_eq!(*fate, Json::Null, "#{id}");
                continue;
            };
            for (field, expected) in
                ending.as_object().unwrap().iter().chain(self.way_back(id, stranded).as_object().unwrap())
            {
                assert_eq!(fate[field], *expected, "{field} of #{id}");
            }
            let reached = at_rest.iter().filter(|(other, sources, _)| *other != id && sources.contains(&id));
            let shares = fate["backing"].as_array().unwrap();
            assert_eq!(shares.len(), reached.clone().count(), "#{id}: {fate}");
            for (share, (other, _, others_units)) in shares.iter().zip(reached) {
                assert_eq!([&share["id"], &share["status"]], [&other.to_string(), self.kind(*other)], "#{id}");
                let bounds = units_in(&share["leastWei"])..=units_in(&share["mostWei"]);
                assert!(bounds.contains(&units.intersection(others_units).count()), "#{id}: {fate}");
                assert!(*bounds.end() <= units.len().min(others_units.len()), "#{id}: {fate}");
                assert!(shares.len() > 1 || bounds == (units.len()..=units.len()), "#{id}: {fate}");
            }
            assert_eq!(fate["backingTruncated"], false);
        }
    }

    fn way_back(&self, id: u64, stranded: &BTreeSet<u64>) -> Json {
        let place_in = |input: u64, (survivor, token): (&u64, &Token)| {
            let above = token.stack.iter().rev().position(|inputs| inputs.contains(&input))?;
            Some((*survivor, above + 1))
        };
        let mut outermost = id;
        let mut steps = Vec::new();
        while let Some((survivor, decomposes)) = self.tokens.iter().find_map(|it| place_in(outermost, it)) {
            steps.insert(0, json!({ "survivorId": survivor.to_string(), "decomposes": decomposes }));
            outermost = survivor;
        }
        if self.kind(outermost) == "live" && !stranded.contains(&outermost) {
            json!({ "canReturn": true, "returnSteps": steps, "returnBarredBy": null })
        } else {
            json!({ "canReturn": false, "returnSteps": [], "returnBarredBy": outermost.to_string() })
        }
    }
}
