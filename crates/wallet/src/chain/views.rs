//! Reads of contracts.

use super::{Client, retry};
use crate::{Error, Result};
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolCall;
use serde_json::json;
use shapes_plan::Revert;
use shapes_protocol::abi::IShapes as I;
use shapes_rpc::{Fault, OnRefusal, call_params};

fn decode<C: SolCall>(output: &[u8]) -> Result<C::Return> {
    C::abi_decode_returns_validate(output).map_err(|_| Error::Undecodable { function: C::SIGNATURE })
}

impl Client {
    /// One read of the Shapes contract.
    pub fn view<C: SolCall>(&self, call: C) -> Result<C::Return> {
        self.view_at(self.address, call)
    }

    /// One read of any contract.
    pub fn view_at<C: SolCall>(&self, contract: Address, call: C) -> Result<C::Return> {
        self.try_view_at(contract, call)?.map_err(Error::Reverted)
    }

    /// One read of the Shapes contract, for which a revert is an answer too.
    pub(crate) fn try_view<C: SolCall>(&self, call: C) -> Result<Result<C::Return, Revert>> {
        self.try_view_at(self.address, call)
    }

    /// One read of any contract, for which a revert is an answer too.
    pub(crate) fn try_view_at<C: SolCall>(&self, contract: Address, call: C) -> Result<Result<C::Return, Revert>> {
        self.try_view_in(self.height(), contract, call)
    }

    /// One read of a contract as it was at the end of a block.
    pub(crate) fn try_view_in<C: SolCall>(
        &self,
        block: u64,
        contract: Address,
        call: C,
    ) -> Result<Result<C::Return, Revert>> {
        match self.request::<Bytes>("eth_call", call_params(contract, &call.abi_encode(), block)) {
            Ok(output) => decode::<C>(&output).map(Ok),
            Err(Error::Node(fault)) => self.revert_in(&fault).map(Err).ok_or(Error::Node(fault)),
            Err(error) => Err(error),
        }
    }

    /// One read of a contract that may be anything. `None` if it reverts, or answers with something else.
    pub(crate) fn answer_of<C: SolCall>(&self, contract: Address, call: C) -> Result<Option<C::Return>> {
        Ok(self.output_for(Address::ZERO, contract, &call)?.and_then(|output| decode::<C>(&output).ok()))
    }

    /// What a call from this account would return, or `None` if it would revert.
    pub(crate) fn output_for(&self, from: Address, contract: Address, call: &impl SolCall) -> Result<Option<Bytes>> {
        let mut params = call_params(contract, &call.abi_encode(), self.height());
        params[0]["from"] = json!(from);
        match self.request("eth_call", params) {
            Err(Error::Node(fault)) if fault.revert_data().is_some() => Ok(None),
            output => output.map(Some),
        }
    }

    /// Reads of the Shapes contract, of which none may revert.
    pub(crate) fn views<C: SolCall + Clone>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<C::Return>> {
        self.views_at(self.address, calls)
    }

    /// Reads of any contract, of which none may revert.
    pub(crate) fn views_at<C: SolCall + Clone>(
        &self,
        contract: Address,
        calls: impl IntoIterator<Item = C>,
    ) -> Result<Vec<C::Return>> {
        let calls: Vec<C> = calls.into_iter().collect();
        let answers = self.try_views_at(contract, calls.iter().cloned())?;
        // A call that is made alone tells why it reverts.
        let alone = |call| self.view_at(contract, call);
        answers.into_iter().zip(calls).map(|(answer, call)| answer.map_or_else(|| alone(call), Ok)).collect()
    }

    /// Reads of the Shapes contract, each with its result, or `None` if it reverts.
    pub(crate) fn try_views<C: SolCall>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<Option<C::Return>>> {
        self.try_views_at(self.address, calls)
    }

    /// Reads of any contract, each with its result, or `None` if it reverts.
    pub(crate) fn try_views_at<C: SolCall>(
        &self,
        contract: Address,
        calls: impl IntoIterator<Item = C>,
    ) -> Result<Vec<Option<C::Return>>> {
        let inputs: Vec<Bytes> = calls.into_iter().map(|call| call.abi_encode().into()).collect();
        let outputs = self.outputs(contract, &inputs)?;
        outputs.into_iter().map(|output| output.map(|output| decode::<C>(&output)).transpose()).collect()
    }

    /// A contract's output for each input, or `None` where it reverts.
    pub(crate) fn outputs(&self, contract: Address, inputs: &[Bytes]) -> Result<Vec<Option<Bytes>>> {
        let calls: Vec<_> = inputs.iter().map(|input| (contract, input)).collect();
        let answers = || self.caller.answers(&calls, self.address, self.height(), OnRefusal::Retry);
        retry::insist(|| Ok(self.runtime.block_on(answers())?))
    }

    /// How many reads the node takes in one call.
    pub(crate) fn reads_per_call(&self) -> u64 {
        self.caller.bundle_size() as u64
    }

    /// The revert that a fault reports, if it reports one.
    pub(crate) fn revert_in(&self, fault: &Fault) -> Option<Revert> {
        let revert = Revert::decode(&fault.revert_data()?, self.ladder);
        let issued = revert.missing_shape().and_then(|_| self.try_views([I::totalMintedCall]).ok()?.pop()?);
        Some(match issued {
            Some(issued) => revert.with_issued(issued.saturating_to()),
            None => revert,
        })
    }
}
