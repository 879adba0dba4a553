//! What the wallet's commands share about packs and auctions.

pub(crate) mod auctions;
mod contracts;
pub(crate) mod dues;
mod elsewhere;
pub(crate) mod ids;
pub(crate) mod packs;

pub(crate) use contracts::{ContractFlags, Contracts, flag_for};
pub(crate) use elsewhere::place_json;
pub(crate) use shapes_plan::amount::worth;

use super::Runner;
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use serde_json::Value as Json;
use shapes_plan::{Policy, Wallet, custody::Approvals};
use shapes_protocol::{Ladder, TokenId, U256};
use shapes_wallet::CustodianKind;

#[derive(Debug, clap::Args)]
pub(crate) struct ApprovalFlags {
    /// Approve the contract once for all of your Shapes, now and later, in place of a transaction for each Shape
    #[arg(long)]
    approve_all: bool,
}

impl ApprovalFlags {
    /// What the contract may take already of a wallet, and how the rest is to be approved.
    pub(crate) fn read(&self, runner: &Runner, custodian: Address, wallet: &Wallet) -> Result<Approvals> {
        let held = Vec::from_iter(wallet.shapes.keys().copied());
        let approvals = runner.client().approvals(runner.from, custodian, &held)?;
        Ok(Approvals { wants_operator: self.approve_all, ..approvals })
    }

    /// These flags and a policy's, each after a space.
    pub(crate) fn with_policy(&self, policy: &Policy) -> String {
        super::command_line::policy(policy) + if self.approve_all { " --approve-all" } else { "" }
    }
}

impl Runner {
    /// The contract of this kind that the command acts on, which the JSON output names too.
    pub(crate) fn custodian(&self, kind: CustodianKind) -> Result<Address> {
        let contract = self.connection.contracts.chosen(self.client(), kind)?;
        self.add_json_field("contract", serde_json::to_value(contract)?);
        Ok(contract)
    }

    /// A wallet with the named Shapes, which the account must hold, and with all its others if change is to be made.
    pub(crate) fn wallet_for(&self, named: &[TokenId], makes_change: bool) -> Result<Wallet> {
        let selected = self.client().selected_holdings(self.from, named)?;
        if makes_change { self.holdings() } else { Ok(selected) }
    }

    /// Fails unless the recipient takes this collection's tokens, which neither contract asks when it delivers Shapes.
    pub(crate) fn check_accepts(&self, to: Address, collection: Address, id: U256) -> Result<()> {
        ensure!(
            self.client().accepts(to, collection, self.from, id)?,
            "{to} is zero, or a contract that does not accept ERC-721 tokens; name another --to"
        );
        Ok(())
    }
}

/// Units as wei in JSON.
pub(crate) fn wei_json(units: u64, ladder: Ladder) -> Json {
    ladder.units_to_wei(units).to_string().into()
}

fn ids_json(ids: &[TokenId]) -> Json {
    ids.iter().map(TokenId::to_string).collect()
}
