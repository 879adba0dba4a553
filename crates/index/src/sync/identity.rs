//! Making sure that the options, the nodes and the database all mean the same contract, before anything is written.

use super::{Indexer, Options};
use crate::{
    Error, Result,
    source::{Cause, Fault, discover},
    store::{Deployment, Location},
};
use futures_util::future::join_all;
use std::{sync::Arc, time::Duration};

/// At the start, a spare node that takes longer than this is checked when it is first used.
const SPARE_PATIENCE: Duration = Duration::from_secs(3);

pub(super) fn check_options(options: &Options, deployment: &Deployment) -> Result<()> {
    let first = deployment.block;
    check_same(
        &options.location,
        deployment,
        &Deployment { address: options.address.unwrap_or(deployment.address), ..*deployment },
    )?;
    match (options.from_block, options.until_block) {
        (Some(from), _) if from > first => Err(Error::Refused(format!(
            "--from-block {from} is after the first mint, in block {first}; an index must start there, so leave the flag out"
        ))),
        (_, Some(until)) if until < first => {
            Err(Error::Refused(format!("--until-block {until} is before the deployment, in block {first}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_same(location: &Location, stored: &Deployment, found: &Deployment) -> Result<()> {
    if stored.chain_id != found.chain_id {
        Err(another_chain(
            location,
            &format!("it indexes chain {}, and the node serves chain {}", stored.chain_id, found.chain_id),
        ))
    } else if stored.genesis.zip(found.genesis).is_some_and(|(stored, found)| stored != found) {
        Err(another_chain(location, "the chain id is the same, but block 0 differs"))
    } else if stored.address != found.address {
        Err(Error::Refused(format!(
            "{location} is from another address: it indexes {}, not {}; give another --database",
            stored.address, found.address
        )))
    } else {
        Ok(())
    }
}

pub(super) fn another_chain(location: &Location, evidence: &str) -> Error {
    Error::Refused(format!("{location} is from another chain: {evidence}; give another --database or --rpc-url"))
}

impl Indexer {
    /// Waits for a node for as long as it takes, unless every one turns us away.
    pub(super) fn identify(&mut self) -> Result<Deployment> {
        let mut denials = 0;
        loop {
            match self.ask_nodes() {
                Err(Error::Node(fault)) => {
                    denials = if matches!(fault.cause, Cause::Denied(_)) { denials + 1 } else { 0 };
                    if denials == self.source.providers().len() && self.stored.is_none() {
                        return Err(Error::Refused(fault.to_string()));
                    }
                    self.source.fail_over();
                    self.pulse.wait_out(&fault.into())?;
                }
                outcome => return outcome,
            }
        }
    }

    fn ask_nodes(&mut self) -> Result<Deployment> {
        let primary = self.source.primary();
        let chain_id = self.pulse.wait(primary.chain_id())??;
        let genesis = self.pulse.wait(primary.genesis())??;
        for provider in self.source.providers() {
            provider.trust().unconfirmed_chain = (!Arc::ptr_eq(provider, &primary)).then_some((chain_id, genesis));
        }
        let spares = self.source.providers().iter().filter(|provider| !Arc::ptr_eq(provider, &primary));
        let checks = join_all(spares.map(async |spare| tokio::time::timeout(SPARE_PATIENCE, spare.confirm()).await));
        for check in self.pulse.wait(checks)? {
            if let Ok(Err(fault @ Fault { cause: Cause::OtherChain(_), .. })) = check {
                return Err(Error::Refused(format!(
                    "{fault}, unlike {}; every --rpc-url must be the same chain",
                    primary.label()
                )));
            }
        }
        let Options { address, from_block, .. } = self.options;
        let deployment = match self.stored {
            Some(stored) => {
                check_same(&self.options.location, &stored, &Deployment { chain_id, genesis, ..stored })?;
                stored
            }
            None => self.pulse.wait(discover(self.source.panel(), chain_id, address, from_block))??,
        };
        check_options(&self.options, &deployment)?;
        tracing::info!(chain = chain_id, address = %deployment.address, from_block = deployment.block, "indexing into {}", self.options.location);
        Ok(deployment)
    }
}
