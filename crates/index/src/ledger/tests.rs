use super::*;
use crate::{Error, block::Log};
use alloy_primitives::{B256, keccak256};
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::{SHAPES, World};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
struct Memory {
    totals: Totals,
    settings: Settings,
    tokens: BTreeMap<u64, Standing>,
    births: Vec<Birth>,
    records: BTreeMap<u64, Arc<StackedRecord>>,
    /// Of every activity row so far.
    activity: B256,
}

impl Prior for Memory {
    fn totals(&self) -> Totals {
        self.totals
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn token(&mut self, id: u64) -> Result<Standing> {
        Ok(self.tokens[&id])
    }

    fn record(&mut self, key: u64) -> Result<Arc<StackedRecord>> {
        Ok(Arc::clone(&self.records[&key]))
    }
}

impl Memory {
    fn take(&mut self, ladder: Ladder, block: &Block) -> Result<()> {
        let effects = apply(SHAPES, ladder, self, block)?;
        self.totals = effects.totals;
        self.settings = effects.settings.unwrap_or_else(|| self.settings.clone());
        self.tokens.extend(effects.tokens);
        self.births.extend(effects.births);
        self.records.extend(effects.records);
        for row in effects.activity {
            self.activity = keccak256(format!(
                "{:?}",
                (self.activity, row.kind, row.token_ids, row.actor, row.counterparty, row.units)
            ));
        }
        Ok(())
    }

    fn answers(&self) -> impl PartialEq {
        (self.totals, self.settings.clone(), self.tokens.clone(), self.births.clone(), self.activity)
    }
}

/// A block for each transaction.
pub(crate) fn blocks(world: &World) -> Vec<Block> {
    let block = |(number, logs): (u64, &Vec<alloy_primitives::Log>)| {
        let log = |(index, log): (u32, &alloy_primitives::Log)| Log {
            address: log.address,
            topics: topics(log.topics()),
            data: Some(log.data.data.to_vec()),
            block_number: number,
            tx_hash: keccak256(number.to_be_bytes()),
            index,
            ..Log::default()
        };
        Block {
            id: crate::BlockId { number, ..Default::default() },
            logs: (0..).zip(logs).map(log).collect::<Vec<_>>().into(),
            ..Block::default()
        }
    };
    (1..).zip(&world.history).map(block).collect()
}

fn topics(words: &[B256]) -> crate::block::Topics {
    let mut topics = crate::block::Topics::default();
    words.iter().for_each(|word| topics.push(*word).unwrap());
    topics
}

#[test]
fn fed_only_the_logs_it_equals_the_contracts_reads() {
    for (seed, ladder) in [(1, Ladder::MAINNET), (2, Ladder::TEST), (3, Ladder::MAINNET)] {
        let (mut world, mut memory) = (World::new(seed, ladder), Memory::default());
        (0..500).for_each(|_| drop(world.step()));
        blocks(&world).iter().for_each(|block| memory.take(ladder, block).unwrap());

        let Totals { supply, minted, redeemable_units, pending_fees, owner_token, .. } = memory.totals;
        assert_eq!(
            [world.view(I::totalSupplyCall), world.view(I::totalMintedCall)],
            [supply, minted].map(|n| Some(U256::from(n)))
        );
        assert_eq!(world.view(I::redeemableBackingCall), Some(ladder.units_to_wei(redeemable_units)));
        assert_eq!(
            (world.view(I::pendingFeesCall), world.view(I::ownerTokenCall)),
            (Some(pending_fees), owner_token.map(U256::from))
        );
        assert_eq!(memory.births.len(), memory.tokens.len());
        for (token, birth) in memory.tokens.values().zip(&memory.births) {
            let id = U256::from(token.id);
            assert_eq!(world.view(I::ownerOfCall { tokenId: id }), token.live.then_some(token.holder));
            assert_eq!(world.view(I::composeDepthCall { survivorId: id }), Some(U256::from(token.depth)));
            let parent = world
                .view(I::splitOriginOfCall { childId: id })
                .map(|origin| (origin.parentId.to(), origin.originDenomIndex));
            assert_eq!(parent, birth.split.map(|split| (split.parent, split.origin_denomination.index())));
            if let Some(state) = world.view(I::shapeStateCall { tokenId: id }) {
                let shape = shapes_protocol::Shape::from_abi(
                    state.seed,
                    state.denominationIndex,
                    state.originCount,
                    state.inkGene,
                    &state.modules,
                );
                assert_eq!(shape, Ok(token.shape));
            }
        }
    }
}

/// The log removed, repeated, and with the lowest bit of each of its words flipped in turn.
fn mutations(log: &Log) -> Vec<(&'static str, Vec<Log>)> {
    let mut all = vec![("removed", Vec::new()), ("repeated", vec![log.clone(); 2])];
    for at in 0..log.topics.len() {
        let mut words = log.topics.to_vec();
        words[at][31] ^= 1;
        all.push(("altered", vec![Log { topics: topics(&words), ..log.clone() }]));
    }
    let data = log.data.clone().unwrap();
    // The last word of a module list is padded on the right, so its content is at its start.
    let is_modules = |end: usize| log.is(<I::ModulesSampled as alloy_sol_types::SolEvent>::SIGNATURE_HASH) && end == 96;
    for end in (32..=data.len()).step_by(32) {
        let mut data = data.clone();
        data[if is_modules(end) { end - 32 } else { end - 1 }] ^= 1;
        all.push(("altered", vec![Log { data: Some(data), ..log.clone() }]));
    }
    all
}

#[test]
fn nearly_every_lost_or_altered_log_is_caught() {
    let (ladder, mut world) = (Ladder::MAINNET, World::new(7, Ladder::MAINNET));
    (0..250).for_each(|_| drop(world.step()));
    let (blocks, mut before, mut truth) = (blocks(&world), Memory::default(), Memory::default());
    blocks.iter().for_each(|block| truth.take(ladder, block).unwrap());

    // Per way of mutating: caught, without effect on any answer, missed.
    let (mut counts, mut missed) = (BTreeMap::<&str, [u32; 3]>::new(), BTreeSet::new());
    for (number, block) in blocks.iter().enumerate() {
        for (at, log) in block.logs.iter().enumerate() {
            for (how, replacement) in mutations(log) {
                let logs = [&block.logs[..at], &replacement, &block.logs[at + 1..]].concat().into();
                let (mutated, mut memory) = (Block { id: block.id, logs, ..Block::default() }, before.clone());
                let verdict = match [&mutated]
                    .into_iter()
                    .chain(&blocks[number + 1..])
                    .try_for_each(|block| memory.take(ladder, block))
                {
                    Err(Error::Contradiction(_)) => 0,
                    Err(other) => panic!("{other}"),
                    Ok(()) if memory.answers() == truth.answers() => 1,
                    Ok(()) => 2,
                };
                counts.entry(how).or_default()[verdict] += 1;
                missed.extend((verdict == 2).then(|| Event::name_by_selector(log.topics[0].0).unwrap()));
            }
        }
        before.take(ladder, block).unwrap();
    }

    let rows = counts.iter().map(|(how, [caught, harmless, missed])| {
        format!("| {how} | {} | {caught} | {harmless} | {missed} |\n", caught + harmless + missed)
    });
    let (table, kinds) = (rows.collect::<String>(), Vec::from_iter(missed));
    let documented =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/correctness.md")).unwrap_or_default();
    assert!(documented.contains(&table), "docs/correctness.md should hold:\n{table}{kinds:?}");
    assert_eq!(
        kinds,
        ["FeeRecipientUpdated", "FeesWithdrawn", "MintFeeUpdated", "ShapeMinted", "ShapeRedeemed", "Transfer"]
    );
}
