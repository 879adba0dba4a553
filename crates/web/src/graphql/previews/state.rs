//! What a preview rests on: the newest block of an index that can be relied on.

use super::{arguments, refusals::bad_recipient};
use crate::{
    failure::Failure,
    graphql::resolver::{ResolverContext, charge, read, refusal, spend, with_code},
    planning::{self, Funds, WalletLimits},
    token_states,
};
use alloy_primitives::Address;
use async_graphql::Result;
use shapes_index::{
    Error as IndexError, Phase,
    custody::Coverage,
    shapes::{Collection, TokenState},
    store::{Deployment, Snapshot},
};
use shapes_plan::{Wallet, fate::never_issued, words::count};
use shapes_protocol::TokenId;
use std::{collections::HashMap, sync::Arc};

pub(super) const WALLET_LIMITS: WalletLimits =
    WalletLimits { shapes: 20_000, shapes_of_a_rung: 2_000, records: 10_000 };
pub(super) const UNAVAILABLE: &str = "IndexUnavailable";

pub(super) struct State<'a> {
    pub(super) context: &'a ResolverContext<'a>,
    pub(super) deployment: Deployment,
    pub(super) collection: Arc<Collection>,
    /// Whether the index ended at `--until-block`, so that the chain may have moved on.
    pub(super) has_stopped: bool,
    custodians: Arc<Vec<Coverage>>,
}

fn read_index<T>(
    context: &ResolverContext<'_>,
    job: impl FnMut(&mut Snapshot) -> shapes_index::Result<T>,
) -> Result<T> {
    read(context, job).map_err(|error| with_code(UNAVAILABLE, error))
}

/// Other reads answer for an old block too. A preview does not, since its calldata is sent to the chain as it is now.
fn require_ready(context: &ResolverContext<'_>) -> Result<Phase> {
    let own = context.request()?.app.own_status();
    let status = own.map_or_else(|| read_index(context, Snapshot::status), Ok)?;
    if status.phase.is_ready() {
        return Ok(status.phase);
    }
    let message =
        format!("a preview needs an index that is ready, and this one is {}: {}", status.phase.name(), status.reason);
    if status.phase == Phase::Syncing {
        // A request that lacks rows waits a little for them.
        return Err(with_code(UNAVAILABLE, Failure::from(IndexError::Incomplete(message)).into()));
    }
    Err(refusal(UNAVAILABLE, message))
}

impl<'a> State<'a> {
    pub(super) fn read(context: &'a ResolverContext<'a>) -> Result<Self> {
        // Once a budget is spent, no more previews are begun.
        charge(context, 0)?;
        spend(context, 0)?;
        let has_stopped = require_ready(context)? == Phase::Finished;
        read_index(context, |snapshot| {
            let (collection, custodians) = (snapshot.collection(None)?, snapshot.custodians()?);
            Ok(Self { context, deployment: snapshot.deployment(), collection, has_stopped, custodians })
        })
    }

    fn follows(&self, address: Address) -> bool {
        self.custodians.iter().any(|it| it.custodian.address == address)
    }

    /// Whether this is a packs contract or an auction house.
    pub(super) fn is_custodian(&self, address: Address) -> bool {
        self.follows(address) || planning::is_published_custodian(address, self.deployment.chain_id)
    }

    /// The address in an argument.
    pub(super) fn address(&self, name: &str) -> Result<Option<Address>> {
        arguments::address(self.context, name, self.deployment.chain_id)
    }

    /// The address in an argument, which must be one that can be given Shapes.
    pub(super) fn recipient(&self, name: &str) -> Result<Option<Address>> {
        let Some(to) = self.address(name)? else { return Ok(None) };
        planning::check_recipient(to, self.deployment, self.follows(to)).map_err(|it| bad_recipient(name, it))?;
        Ok(Some(to))
    }

    /// Those of these ids that were issued.
    pub(super) fn tokens(&self, ids: &[TokenId]) -> Result<HashMap<TokenId, TokenState>> {
        charge(self.context, ids.len())?;
        let tokens = read_index(self.context, |snapshot| token_states::by_ids(snapshot, ids, None))?;
        Ok(tokens.into_iter().map(|token| (token.id, token)).collect())
    }

    /// Fails unless each of these is live, and held by `holder` or, without one, by the holder of the first.
    pub(super) fn held_tokens(&self, ids: &[TokenId], mut holder: Option<Address>) -> Result<Vec<TokenState>> {
        let tokens = self.tokens(ids)?;
        for &id in ids {
            let token = tokens.get(&id).filter(|token| token.live).ok_or_else(|| {
                let message = match tokens.contains_key(&id) {
                    true => format!("Shape #{id} is not live any more; its `fate` says what became of it"),
                    false => never_issued(id, self.collection.totals.minted),
                };
                refusal("ERC721NonexistentToken", message)
            })?;
            let expected = *holder.get_or_insert(token.holder);
            if token.holder != expected {
                let place = if self.is_custodian(token.holder) { "the packs contract or auction house " } else { "" };
                let message = format!("Shape #{id} is held by {place}{}, and not by {expected}", token.holder);
                return Err(refusal("NotShapeOwner", message));
            }
        }
        Ok(tokens.into_values().collect())
    }

    pub(super) fn funds(&self, account: Address) -> Result<Funds> {
        let funds = read_index(self.context, |snapshot| planning::funds(snapshot, account, WALLET_LIMITS))?;
        charge(self.context, funds.tokens.len())?;
        Ok(funds)
    }

    pub(super) fn wallet(&self, tokens: Vec<TokenState>) -> Result<Wallet> {
        let wallet = read_index(self.context, |snapshot| planning::wallet(snapshot, tokens.clone(), WALLET_LIMITS))?;
        let wallet = wallet.ok_or_else(|| {
            let most = count(WALLET_LIMITS.records as u64);
            refusal("TooLarge", format!("these Shapes have more than {most} compose records; use the `shapes` command"))
        })?;
        spend(self.context, wallet.stacks.values().flatten().map(|record| record.inputs.len()).sum())?;
        Ok(wallet)
    }
}
