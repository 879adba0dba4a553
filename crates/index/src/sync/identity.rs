//! Making sure that the options, the nodes, the archive and the database all mean the same contract, before anything is written.

use super::{Job, Options};
use crate::{
    ArchiveFlaw, Error, Refusal, Result,
    archive::{Archive, Contents},
    contracts::{Discovery, discover},
    custody::{Custodian, known},
    error::OtherChain,
    store::{Deployment, Location},
};
use futures_util::future::join_all;
use shapes_protocol::published_deployment;
use shapes_rpc::{Cause, ChainIdentity, Fault, LogFetcher, Provider};
use std::{sync::Arc, time::Duration};

/// At the start, a spare node that takes longer than this is checked when it is first used.
const SPARE_PATIENCE: Duration = Duration::from_secs(3);
/// How often, a second apart, a node that is behind an archive is given the chance to catch up.
const TIP_TRIES: u32 = 4;

pub(super) fn check_options(options: &Options, deployment: &Deployment) -> Result<()> {
    let given = Deployment { address: options.address.unwrap_or(deployment.address), ..*deployment };
    check_same(&options.location, deployment, &given)?;
    let deployment = deployment.block;
    match (options.from_block, options.until_block) {
        (Some(start), _) if start > deployment => Err(Refusal::StartsAfterDeployment { start, deployment }.into()),
        (_, Some(end)) if end < deployment => Err(Refusal::EndsBeforeDeployment { end, deployment }.into()),
        _ => Ok(()),
    }
}

/// An archive of another contract would pass every later check, so its address must be the one that is expected.
pub(super) fn check_archive(archive: &Archive, job: &Job, stored: Option<Deployment>) -> Result<()> {
    let archived = archive.contents.deployment;
    let is_unlike = |stored: Deployment| {
        chain_difference(&stored, chain_of(&archived)).is_some()
            || Deployment { genesis: stored.genesis, ..archived } != stored
    };
    if stored.is_some_and(is_unlike) {
        return Err(archive.refuse(ArchiveFlaw::OtherDeployment));
    }
    let published = published_deployment(archived.chain_id).map(|published| published.address);
    match job.options.address.or(published.filter(|_| stored.is_none())) {
        Some(wanted) if wanted != archived.address => {
            Err(archive.refuse(ArchiveFlaw::OtherAddress { archived: archived.address, wanted }))
        }
        _ => Ok(()),
    }
}

fn chain_of(deployment: &Deployment) -> ChainIdentity {
    ChainIdentity { id: deployment.chain_id, genesis: deployment.genesis }
}

fn chain_difference(stored: &Deployment, served: ChainIdentity) -> Option<OtherChain> {
    if stored.chain_id != served.id {
        return Some(OtherChain::ChainId { stored: stored.chain_id, served: served.id });
    }
    stored.genesis.zip(served.genesis).is_some_and(|(stored, served)| stored != served).then_some(OtherChain::Genesis)
}

pub(super) fn check_same(location: &Location, stored: &Deployment, found: &Deployment) -> Result<()> {
    if let Some(evidence) = chain_difference(stored, chain_of(found)) {
        Err(other_chain(location, evidence))
    } else if stored.address != found.address {
        let location = location.to_string();
        Err(Refusal::OtherAddress { location, stored: stored.address, given: found.address }.into())
    } else {
        Ok(())
    }
}

pub(super) fn other_chain(location: &Location, evidence: OtherChain) -> Error {
    Refusal::OtherChain { location: location.to_string(), evidence }.into()
}

/// Gives the stored deployment if the nodes are on its chain. For an empty database it takes the archive's, or finds one.
///
/// With it come the custodians to follow.
pub(super) async fn identify(
    job: &Job,
    providers: &[Arc<Provider>],
    fetcher: Arc<LogFetcher>,
    stored: Option<Deployment>,
    position: Option<u64>,
) -> Result<(Discovery, Vec<Custodian>)> {
    let options = &job.options;
    let primary = fetcher.primary();
    let chain = primary.learn_chain().await?;
    let spares = providers.iter().filter(|provider| !Arc::ptr_eq(provider, &primary));
    check_spares(spares, chain, primary.label()).await?;
    if let Some(evidence) = stored.and_then(|stored| chain_difference(&stored, chain)) {
        return Err(other_chain(&options.location, evidence));
    }
    if let Some(archive) = &job.archive {
        if let Some(evidence) = chain_difference(&archive.contents.deployment, chain) {
            return Err(archive.refuse(ArchiveFlaw::OtherChain(evidence)));
        }
        // An archive that is being extended is taken back to the fork, as an index would be.
        if !job.is_archiving && position < job.archive_tip() {
            check_tip(archive, &primary).await?;
        }
    }
    let archived = job.archive.as_ref().map(|it| Deployment { genesis: chain.genesis, ..it.contents.deployment });
    let found = match stored.or(archived) {
        Some(deployment) => Discovery { deployment, named: Vec::new() },
        None => discover(fetcher, chain, options.address, options.from_block).await?,
    };
    check_options(options, &found.deployment)?;
    let custodians = known::to_follow(&primary, found.deployment, &job.custodians).await?;
    let Deployment { address, block, .. } = found.deployment;
    let task = if job.is_archiving { "archiving".into() } else { format!("indexing into {}", options.location) };
    tracing::info!(chain = chain.id, %address, from_block = block, "{task}");
    Ok((found, custodians))
}

async fn check_tip(archive: &Archive, node: &Provider) -> Result<()> {
    let Contents { last_block, last_hash, .. } = archive.contents;
    for tries in 1..=TIP_TRIES {
        if node.head().await?.number >= last_block {
            if node.header(last_block).await?.hash == last_hash {
                return Ok(());
            }
            break;
        }
        if tries < TIP_TRIES {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    Err(archive.refuse(ArchiveFlaw::OffChain(last_block)))
}

async fn check_spares(spares: impl Iterator<Item = &Arc<Provider>>, chain: ChainIdentity, primary: &str) -> Result<()> {
    let mut checks = Vec::new();
    for spare in spares {
        spare.expect_chain(chain);
        checks.push(tokio::time::timeout(SPARE_PATIENCE, spare.confirm_chain()));
    }
    for check in join_all(checks).await {
        if let Ok(Err(fault @ Fault { cause: Cause::OtherChain { .. }, .. })) = check {
            return Err(Refusal::NodesOnDifferentChains { fault, primary: primary.into() }.into());
        }
    }
    Ok(())
}
