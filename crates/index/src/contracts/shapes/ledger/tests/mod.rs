pub(crate) mod mutations;

use super::*;
use alloy_primitives::{Address, B256, keccak256};
use alloy_sol_types::SolEvent;
use proptest::prelude::*;
use shapes_protocol::{
    ComposeRecord, Shape,
    abi::{IShapeCollection::MetadataCopySet, IShapes as I},
    art::MetadataText,
};
use shapes_rpc::{BlockId, Log, Topics};
use shapes_testkit::{SHAPES, World, histories, property_config};
use std::collections::{BTreeMap, BTreeSet};

/// A store that keeps everything in memory.
#[derive(Clone)]
struct Memory {
    addresses: Addresses,
    ladder: Ladder,
    totals: Totals,
    settings: Settings,
    tokens: BTreeMap<IssuedId, LedgerToken>,
    births: Vec<Birth>,
    records: BTreeMap<OrderKey, Arc<StackedRecord>>,
    /// Each collection's newest text.
    texts: BTreeMap<Address, MetadataText>,
    /// A hash of every activity row so far.
    activity: B256,
}

impl Prior for Memory {
    fn totals(&self) -> Totals {
        self.totals
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn token(&mut self, id: IssuedId) -> Result<LedgerToken> {
        Ok(self.tokens[&id])
    }

    fn record(&mut self, key: OrderKey) -> Result<Arc<StackedRecord>> {
        Ok(Arc::clone(&self.records[&key]))
    }
}

impl Memory {
    /// An empty store that follows every collection which these blocks come to set.
    fn following(blocks: &[Block], ladder: Ladder) -> Self {
        let mut addresses = Addresses::new(SHAPES, BTreeSet::new());
        for block in blocks {
            while let Some(collection) = addresses.unfollowed_collection(block) {
                addresses.collections.insert(collection);
            }
        }
        Self {
            addresses,
            ladder,
            totals: Totals::default(),
            settings: Settings::default(),
            tokens: BTreeMap::new(),
            births: Vec::new(),
            records: BTreeMap::new(),
            texts: BTreeMap::new(),
            activity: B256::ZERO,
        }
    }

    fn after(blocks: &[Block], ladder: Ladder) -> Self {
        let mut memory = Self::following(blocks, ladder);
        for block in blocks {
            memory.take(block).unwrap();
        }
        memory
    }

    fn take(&mut self, block: &Block) -> Result<()> {
        let effects = apply(&self.addresses.clone(), self.ladder, self, block)?;
        self.totals = effects.totals;
        if let Some(settings) = effects.settings {
            self.settings = settings;
        }
        self.tokens.extend(effects.tokens);
        self.births.extend(effects.births);
        self.records.extend(effects.records);
        self.texts.extend(effects.texts.into_iter().map(|change| (change.collection, change.text)));
        for row in effects.activity {
            let chained = (self.activity, row.kind, row.token_ids, row.actor, row.counterparty, row.units);
            self.activity = keccak256(format!("{chained:?}"));
        }
        Ok(())
    }

    /// All that a query of the newest block could show.
    fn answers(&self) -> impl PartialEq + use<> {
        let text = self.settings.collection.and_then(|collection| self.texts.get(&collection).cloned());
        (self.totals, self.settings.clone(), self.tokens.clone(), self.births.clone(), text, self.activity)
    }

    /// A token's records, oldest first.
    fn stack(&self, token: &LedgerToken) -> Vec<ComposeRecord> {
        let keys = std::iter::successors(token.record, |key| self.records[key].below);
        let mut stack: Vec<ComposeRecord> = keys.map(|key| self.records[&key].record.clone()).collect();
        stack.reverse();
        stack
    }
}

/// A block for each transaction, from block 1.
pub(crate) fn blocks(world: &World) -> Vec<Block> {
    let block = |(number, (logs, &timestamp)): (u64, (&Vec<alloy_primitives::Log>, &u64))| {
        let log = |(index, log): (u32, &alloy_primitives::Log)| Log {
            address: log.address,
            topics: topics(log.topics()),
            data: Some(log.data.data.to_vec()),
            block_number: number,
            tx_hash: keccak256(number.to_be_bytes()),
            index,
            ..Log::default()
        };
        let logs: Vec<Log> = (0..).zip(logs).map(log).collect();
        Block { id: BlockId { number, timestamp, ..BlockId::default() }, logs: logs.into(), ..Block::default() }
    };
    (1..).zip(world.history.iter().zip(&world.times)).map(block).collect()
}

/// The blocks of so many operations.
pub(crate) fn seeded_blocks(seed: u64, operations: usize) -> Vec<Block> {
    blocks(&seeded_world(seed, operations))
}

fn seeded_world(seed: u64, operations: usize) -> World {
    let mut world = World::new(seed, Ladder::MAINNET);
    for _ in 0..operations {
        world.step();
    }
    world
}

fn topics(words: &[B256]) -> Topics {
    let mut topics = Topics::default();
    for word in words {
        topics.push(*word).unwrap();
    }
    topics
}

proptest! {
    #![proptest_config(property_config(8))]

    #[test]
    fn fed_only_the_logs_it_equals_the_contracts_reads(
        history in histories(600),
        ladder in prop::sample::select(vec![Ladder::MAINNET, Ladder::TEST]),
    ) {
        let mut world = World::new(0, ladder);
        world.play(&history);
        let memory = Memory::after(&blocks(&world), ladder);

        let Totals { supply, minted, redeemable_units, pending_fees, owner_token, .. } = memory.totals;
        prop_assert_eq!(world.view(I::totalSupplyCall), Some(U256::from(supply)));
        prop_assert_eq!(world.view(I::totalMintedCall), Some(U256::from(minted)));
        prop_assert_eq!(world.view(I::redeemableBackingCall), Some(ladder.units_to_wei(redeemable_units)));
        prop_assert_eq!(world.view(I::pendingFeesCall), Some(pending_fees));
        prop_assert_eq!(world.view(I::ownerTokenCall).map(TokenId), owner_token);
        let settings = &memory.settings;
        prop_assert_eq!(world.view(I::collectionCall), Some(settings.collection.unwrap_or_default()));
        prop_assert_eq!(world.view(I::presentationLockedCall), Some(settings.presentation_locked));
        if settings.renderer.is_some() {
            prop_assert_eq!(world.view(I::rendererCall), settings.renderer);
        }

        prop_assert_eq!(memory.births.len(), memory.tokens.len());
        for (token, birth) in memory.tokens.values().zip(&memory.births) {
            let TokenId(id) = token.id.into();
            prop_assert_eq!(world.view(I::ownerOfCall { tokenId: id }), token.live.then_some(token.holder));
            prop_assert_eq!(world.view(I::composeDepthCall { survivorId: id }), Some(U256::from(token.depth)));
            let origin = world.view(I::splitOriginOfCall { childId: id });
            prop_assert_eq!(
                origin.map(|origin| (TokenId(origin.parentId), origin.originDenomIndex)),
                birth.split.map(|split| (split.parent, split.origin_denomination.index()))
            );
            let Some(state) = world.view(I::shapeStateCall { tokenId: id }) else { continue };
            prop_assert_eq!(Shape::from_view(&state), Ok(token.shape));
            for (depth, record) in memory.stack(token).into_iter().enumerate() {
                let view = world.view(I::composeRecordAtCall { survivorId: id, depth: U256::from(depth) }).unwrap();
                prop_assert_eq!(ComposeRecord::from_view(token.shape.seed, &view), Ok(record));
            }
        }
    }
}

#[test]
fn another_contracts_logs_are_left_alone() {
    let blocks = seeded_blocks(1, 200);
    let truth = Memory::after(&blocks, Ladder::MAINNET);
    let text_change =
        blocks.iter().flat_map(|block| block.logs.iter()).find(|log| log.is(MetadataCopySet::SIGNATURE_HASH));
    let text_change = text_change.expect("the history changes a text");

    // A stranger repeats each log of Shapes, and a text change, in the same transaction.
    let mut memory = Memory::following(&blocks, Ladder::MAINNET);
    for block in &blocks {
        let tx_hash = block.logs[0].tx_hash;
        let foreign = |log: &Log| Log { address: Address::repeat_byte(0xee), tx_hash, ..log.clone() };
        let logs: Vec<Log> =
            block.logs.iter().flat_map(|log| [foreign(log), log.clone(), foreign(text_change)]).collect();
        let crowded = Block { id: block.id, logs: logs.into(), ..Block::default() };
        assert_eq!(memory.addresses.unfollowed_collection(&crowded), None);
        memory.take(&crowded).unwrap();
    }
    assert!(memory.answers() == truth.answers());
    assert_eq!(memory.texts, truth.texts);
}
