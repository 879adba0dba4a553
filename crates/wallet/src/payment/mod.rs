//! Never paying twice, and never paying short in silence.
//!
//! The journal knows what this machine has paid. The [marks](mark) on the chain show what it does not know, as far as a
//! node or an index shows them.

mod earlier;
mod mark;
mod note;
mod search;

pub use earlier::{Doubt, Earlier};

use crate::{Error, Progress, Result};
use alloy_primitives::{
    Address, B128, keccak256,
    map::{AddressMap, AddressSet},
};
use alloy_rpc_types_eth::TransactionRequest;
use mark::Mark;
use shapes_plan::Step;
use shapes_protocol::Ladder;

/// In the calldata of a transfer, the recipient's address starts after the selector, the sender and its own padding.
const RECIPIENT_AT: usize = 4 + 32 + 12;

/// One who is paid.
#[derive(Clone, Debug)]
pub struct Payee {
    /// The name that the holder gave, or else the address. It stays the same when a name is pointed elsewhere.
    pub label: String,
    /// Where the Shapes go.
    pub address: Address,
    /// How much.
    pub units: u64,
}

/// Some amounts from one account, which are paid in their order.
#[derive(Clone, Debug)]
pub struct Payment {
    /// Never empty.
    payees: Vec<Payee>,
    /// A payment with a name is paid once. One without is paid anew by each run that finds none unfinished.
    name: Option<Name>,
    /// The name, as marks carry it.
    tag: Option<B128>,
    total: u64,
    is_list: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Name {
    Id(String),
    List,
}

impl Payment {
    /// One amount to one payee.
    pub fn single(payee: Payee, id: Option<String>) -> Self {
        Self::new(vec![payee], id.map(Name::Id))
    }

    /// A list, which is the same payment in any order. Amounts for one payee are added up. `None` if there are no rows.
    pub fn list(mut rows: Vec<Payee>, id: Option<String>) -> Option<Self> {
        rows.sort_by(|a, b| a.label.cmp(&b.label));
        let sum = |rows: &[Payee]| Payee { units: rows.iter().map(|row| row.units).sum(), ..rows[0].clone() };
        let payees = rows.chunk_by(|a, b| a.label == b.label).map(sum).collect();
        (!rows.is_empty()).then(|| Self { is_list: true, ..Self::new(payees, Some(id.map_or(Name::List, Name::Id))) })
    }

    fn new(payees: Vec<Payee>, name: Option<Name>) -> Self {
        let total = payees.iter().map(|payee| payee.units).sum();
        let payment = Self { payees, name, tag: None, total, is_list: false };
        let tag = payment.name.as_ref().map(|_| B128::from_slice(&keccak256(payment.identity())[..16]));
        Self { tag, ..payment }
    }

    /// The payees, in the order in which they are paid.
    pub fn payees(&self) -> &[Payee] {
        &self.payees
    }

    /// The whole payment, in units.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// What each payee is still owed.
    pub fn owed(&self, progress: &Progress, ladder: Ladder) -> Result<Vec<(Address, u64)>> {
        let mut received = AddressMap::<u64>::default();
        let payees: AddressSet = self.payees.iter().map(|payee| payee.address).collect();
        for done in &progress.done {
            if let Some(payee) = done.steps.first().and_then(Step::recipient).filter(|to| payees.contains(to)) {
                *received.entry(payee).or_default() += done.units_gone;
            }
        }
        // What only a mark shows, or what went to a name's former address, was paid in the payees' order.
        let mut in_order = progress.units_gone - received.values().sum::<u64>();
        let mut owed = Vec::new();
        for payee in &self.payees {
            let mut left = payee.units;
            for credit in [&mut in_order, received.entry(payee.address).or_default()] {
                let counted = left.min(*credit);
                *credit -= counted;
                left -= counted;
            }
            owed.extend((left > 0).then_some((payee.address, left)));
        }
        match in_order + received.values().sum::<u64>() {
            0 => Ok(owed),
            excess => Err(Error::Overpaid { excess, ladder }),
        }
    }

    /// Text that is equal for the runs of one payment. Marks carry its hash, so it is a part of their format.
    fn identity(&self) -> String {
        match &self.name {
            Some(Name::Id(id)) => format!("id {id}"),
            Some(Name::List) => self.payees.iter().map(|payee| format!("{} {}\n", payee.label, payee.units)).collect(),
            None => format!("pay {:#x} {}", self.payees[0].address, self.total),
        }
    }

    fn has_id(&self) -> bool {
        matches!(self.name, Some(Name::Id(_)))
    }

    fn shares(&self) -> Vec<(String, u64)> {
        self.payees.iter().map(|payee| (payee.label.clone(), payee.units)).collect()
    }

    /// Marks the transfer after which so many units are paid.
    pub(crate) fn mark_call(&self, call: &mut TransactionRequest, paid: u64) {
        let mark = Mark { name: self.tag, total: self.total, owed: self.total.saturating_sub(paid) };
        call.input.data = call.input.data.take().map(|data| [&data[..], &mark.to_bytes()].concat().into());
    }

    /// The mark in a transfer's calldata, if it is this payment's.
    fn mark_in(&self, calldata: &[u8]) -> Option<Mark> {
        let mark = Mark::read(calldata).filter(|mark| mark.name == self.tag)?;
        let is_to_payee = calldata.get(RECIPIENT_AT..)?.starts_with(&self.payees[0].address[..]);
        (self.tag.is_some() || (mark.total == self.total && is_to_payee)).then_some(mark)
    }
}
