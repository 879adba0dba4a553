//! Finding what an account holds. An index or the logs suggest ids, and the contract confirms them.

use crate::{Client, Result, error::refused, plan::Wallet};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes as I;
use std::{collections::BTreeSet, time::Duration};

const QUERY: &str = "query($owner: String, $after: String) {
  tokens(where: {owner: $owner, live: true}, limit: 1000, after: $after) { items { id } pageInfo { endCursor hasNextPage } } }";
const MOST_PAGES: usize = 10_000;
const LARGEST_PAGE: usize = 1 << 20;

impl Client {
    /// All that an account holds. The contract's count of its Shapes proves that none is missing.
    pub fn holdings(&self, account: Address, index_url: Option<&str>) -> Result<Wallet> {
        let count = self.view(I::balanceOfCall { owner: account })?;
        if count.is_zero() {
            return self.wallet_with(&[]);
        }
        if let Some(url) = index_url {
            match self.runtime.block_on(ask_index(url, account)) {
                Ok(ids) => match self.confirm(account, ids)? {
                    held if U256::from(held.len()) == count => return self.wallet_with(&held),
                    _ => tracing::warn!("the index lacks some of this account's Shapes; reading the logs instead"),
                },
                Err(cause) => tracing::warn!("the index at --index-url {cause}; reading the logs instead"),
            }
        }
        let received = self.logs(&[Some(I::Transfer::SIGNATURE_HASH), None, Some(account.into_word())])?;
        let ids =
            received.iter().filter_map(|log| log.topics.get(3)).map(|id| U256::from_be_bytes(id.0).saturating_to());
        match self.confirm(account, ids.collect())? {
            held if U256::from(held.len()) == count => self.wallet_with(&held),
            held => Err(refused!(
                "the contract counts {count} Shapes for {account}, but the node's logs lead to {}; give an --index-url, or another --rpc-url",
                held.len()
            )),
        }
    }

    /// A wallet with only these Shapes, each of which the account must hold.
    pub fn holding(&self, account: Address, ids: &[u64]) -> Result<Wallet> {
        let holders = self.views(ids.iter().map(|id| I::ownerOfCall { tokenId: U256::from(*id) }))?;
        match ids.iter().zip(holders).find(|(_, holder)| *holder != account) {
            Some((id, holder)) => Err(refused!("Shape #{id} is held by {holder}, not by {account}; see `shapes list`")),
            None => self.wallet_with(ids),
        }
    }

    fn confirm(&self, account: Address, ids: BTreeSet<u64>) -> Result<Vec<u64>> {
        let holders = self.try_views(ids.iter().map(|id| I::ownerOfCall { tokenId: U256::from(*id) }))?;
        Ok(ids.into_iter().zip(holders).filter(|(_, holder)| *holder == Ok(account)).map(|(id, _)| id).collect())
    }
}

/// The error never holds the URL, which may hold a key.
async fn ask_index(url: &str, account: Address) -> Result<BTreeSet<u64>, String> {
    let url = url.trim();
    let mut url = reqwest::Url::parse(&if url.contains("://") { url.into() } else { format!("http://{url}") })
        .map_err(|_| "is not a URL")?;
    if url.path() == "/" {
        url.set_path("/graphql");
    }
    let failed = |error: reqwest::Error| format!("failed: {}", error.without_url());
    let mut client = reqwest::Client::builder().timeout(Duration::from_secs(20));
    if url.scheme() == "http" {
        client = client.tls_certs_only([]);
    }
    let client = client.build().map_err(failed)?;
    let (mut ids, mut after) = (BTreeSet::new(), Json::Null);
    for _ in 0..MOST_PAGES {
        let body = json!({ "query": QUERY, "variables": { "owner": format!("{account:#x}"), "after": after } });
        let mut request = client.post(url.clone()).header("content-type", "application/json").body(body.to_string());
        if let Ok(token) = std::env::var("SHAPES_BEARER_TOKEN") {
            request = request.bearer_auth(token.trim());
        }
        let mut response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)?.filter(|_| body.len() < LARGEST_PAGE) {
            body.extend(chunk);
        }
        let page = serde_json::from_slice::<Json>(&body).unwrap_or_default()["data"]["tokens"].clone();
        let items = page["items"].as_array().ok_or("gave no list of tokens")?;
        let known = ids.len();
        ids.extend(items.iter().filter_map(|item| item["id"].as_str()?.parse::<u64>().ok()));
        if page["pageInfo"]["hasNextPage"] != true || ids.len() == known {
            break;
        }
        after = page["pageInfo"]["endCursor"].clone();
    }
    Ok(ids)
}
