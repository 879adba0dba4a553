use alloy_primitives::{Address, Bytes, Log, U256, map::HashMap};
use alloy_sol_types::{SolCall, SolEventInterface};
use fastrand::Rng;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Denomination, Ladder, abi::IShapes as I, events::Event};
use std::collections::BTreeSet;

/// A call to the Shapes contract.
#[derive(Clone, Debug)]
pub struct Operation {
    /// Its sender.
    pub from: Address,
    /// Its wei.
    pub value: U256,
    /// Its calldata.
    pub data: Bytes,
}

impl Operation {
    /// One without value.
    pub fn new(from: Address, call: impl SolCall) -> Self {
        Self { from, value: U256::ZERO, data: call.abi_encode().into() }
    }
}

/// Random operations by the dev chain's accounts, nearly all of them valid. It learns what they hold from the logs.
#[derive(Clone)]
pub struct Traffic {
    rng: Rng,
    ladder: Ladder,
    fee: U256,
    rungs: HashMap<u64, u8>,
    depths: HashMap<u64, u32>,
    holders: HashMap<u64, Address>,
    /// By holder, rung and id.
    held: BTreeSet<(Address, u8, u64)>,
}

fn word(id: u64) -> U256 {
    U256::from(id)
}

impl Traffic {
    /// For a fresh deployment with the dev chain's fee.
    pub fn new(seed: u64, ladder: Ladder) -> Self {
        let (rungs, depths, holders, held) = Default::default();
        Self { rng: Rng::with_seed(seed), ladder, fee: ladder.unit() / word(10), rungs, depths, holders, held }
    }

    /// The live ids.
    pub fn live(&self) -> impl Iterator<Item = u64> {
        self.held.iter().map(|(.., id)| *id)
    }

    /// Takes in a transaction's logs.
    pub fn observe(&mut self, logs: &[Log]) {
        for event in logs.iter().filter_map(|log| Event::decode_raw_log(log.topics(), &log.data.data).ok()) {
            match event {
                Event::ShapeMinted(e) => {
                    self.set_rung(e.tokenId, self.ladder.denomination(e.amountWei).map_or(0, Denomination::index))
                }
                Event::Split(e) => e.newIds.into_iter().zip(e.outDenoms).for_each(|(id, rung)| self.set_rung(id, rung)),
                Event::Composed(e) => {
                    self.set_rung(e.survivorId, e.denomIndex);
                    *self.depths.entry(e.survivorId.to()).or_default() += 1;
                }
                Event::Decomposed(e) => {
                    self.set_rung(e.survivorId, e.survivorDenomIndex);
                    *self.depths.entry(e.survivorId.to()).or_default() -= 1;
                }
                Event::Transfer(e) => {
                    let (id, rung) = (e.tokenId.to(), self.rungs[&e.tokenId.to()]);
                    self.held.remove(&(e.from, rung, id));
                    self.holders.remove(&id);
                    if !e.to.is_zero() {
                        self.held.insert((e.to, rung, id));
                        self.holders.insert(id, e.to);
                    }
                }
                Event::MintFeeUpdated(e) => self.fee = e.newFee,
                _ => {}
            }
        }
    }

    fn set_rung(&mut self, id: U256, rung: u8) {
        if let (Some(old), Some(holder)) = (self.rungs.insert(id.to(), rung), self.holders.get(&id.to())) {
            self.held.remove(&(*holder, old, id.to()));
            self.held.insert((*holder, rung, id.to()));
        }
    }

    fn account(&mut self) -> Address {
        ACCOUNTS[self.rng.usize(..5)].address
    }

    /// Up to `count` Shapes of one rung, from a random place on.
    fn pick(&mut self, holder: Address, rung: u8, count: usize) -> Vec<u64> {
        let start = (holder, rung, self.rng.u64(..=self.rungs.len() as u64));
        let ids = self.held.range(start..(holder, rung + 1, 0)).chain(self.held.range((holder, rung, 0)..start));
        ids.map(|(.., id)| *id).take(count).collect()
    }

    /// The next operation.
    pub fn operation(&mut self) -> Operation {
        loop {
            if let Some(operation) = self.attempt() {
                return operation;
            }
        }
    }

    fn attempt(&mut self) -> Option<Operation> {
        let (from, to, rung) = (self.account(), self.account(), self.rng.u8(..6).min(self.rng.u8(..6)));
        let (id, admin) = (self.pick(from, rung, 1).pop(), ACCOUNTS[0].address);
        Some(match self.rng.u8(..100) {
            0..14 => {
                let amount = self.ladder.wei(Denomination::from_index(rung).ok()?);
                let quantity = word(self.rng.u64(1..=if rung == 0 { 12 } else { 3 }));
                let call = I::mintBatchToCall { amountWei: amount, quantity, to };
                Operation { value: (amount + self.fee) * quantity, ..Operation::new(from, call) }
            }
            14..40 => self.compose(from, rung + 1)?,
            40..62 => {
                let survivor = self
                    .pick(from, rung + 1, 8)
                    .into_iter()
                    .find(|id| self.depths.get(id).is_some_and(|depth| *depth > 0))?;
                let recipient = if self.rng.bool() { from } else { to };
                Operation::new(from, I::decomposeToCall { survivorId: word(survivor), recipient })
            }
            62..74 => {
                let mut outputs = self.partition(rung.checked_sub(1)?, Denomination::from_index(rung).ok()?.units());
                self.rng.shuffle(&mut outputs);
                Operation::new(from, I::splitToCall { tokenId: word(id?), outDenoms: outputs, recipient: to })
            }
            74..88 => Operation::new(from, I::transferFromCall { from, to, tokenId: word(id?) }),
            88..93 => {
                let ids = self.pick(from, rung, 2).into_iter().map(word).collect();
                id.map(|_| Operation::new(from, I::redeemBatchToCall { tokenIds: ids, recipient: to }))?
            }
            93..96 => Operation::new(from, I::approveCall { to, tokenId: word(id?) }),
            96 => Operation::new(from, I::setApprovalForAllCall { operator: to, approved: self.rng.bool() }),
            97 => Operation::new(
                admin,
                I::setMintFeeCall { newFee: self.ladder.unit() / word(10) * word(self.rng.u64(..4)) },
            ),
            98 => Operation::new(admin, I::setFeeRecipientCall { newRecipient: to }),
            _ => Operation::new(from, I::withdrawFeesCall { recipient: to }),
        })
    }

    fn compose(&mut self, from: Address, rung: u8) -> Option<Operation> {
        let (mut missing, mut ids) = (Denomination::from_index(rung).ok()?.units(), Vec::new());
        for rung in (0..rung).rev() {
            let units = Denomination::from_index(rung).ok()?.units();
            let count = (missing / units).saturating_sub((rung > 0 && self.rng.u8(..3) == 0).into());
            for id in self.pick(from, rung, (count as usize).min(10)) {
                missing -= units;
                ids.push(word(id));
            }
        }
        self.rng.shuffle(&mut ids);
        let survivor = ids.pop().filter(|_| missing == 0)?;
        Some(Operation::new(from, I::composeCall { survivorId: survivor, burnIds: ids }))
    }

    /// Pieces of this rung that make `units`, the last of them perhaps broken further.
    fn partition(&mut self, rung: u8, units: u32) -> Vec<u8> {
        let each = Denomination::ALL[usize::from(rung)].units();
        let mut pieces = vec![rung; (units / each) as usize];
        if rung > 0 && self.rng.bool() {
            pieces.pop();
            pieces.extend(self.partition(rung - 1, each));
        }
        pieces
    }

    /// An operation with one thing changed at random, which usually makes it invalid.
    pub fn spoiled(&mut self) -> Operation {
        let mut operation = self.operation();
        let mut data = operation.data.to_vec();
        match self.rng.u8(..5) {
            0 => operation.from = self.account(),
            1 => operation.value += word(1),
            2 => data.truncate(self.rng.usize(..data.len())),
            _ => {
                let word_end = 4 + 32 * self.rng.usize(1..=data.len() / 32);
                data[word_end - 1] ^= 1 << self.rng.u8(..3);
            }
        }
        Operation { data: data.into(), ..operation }
    }
}
