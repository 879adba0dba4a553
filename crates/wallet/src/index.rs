//! Asking an index, over GraphQL, where to look on the chain. It may be behind, so its answers are only suggestions.

use alloy_primitives::{Address, B256};
use reqwest::{Client, Url};
use serde_json::{Value as Json, json};
use shapes_protocol::TokenId;
use std::{cell::Cell, collections::BTreeSet, time::Duration};

const HELD: &str = "query($owner: String, $after: String) {
  tokens(where: {owner: $owner, live: true}, limit: 1000, after: $after) { items { id } pageInfo { endCursor hasNextPage } } }";
const TRANSFERS: &str = r#"query($from: String, $to: [String], $after: String) {
  activitys(where: {kind: "transfer", actor: $from, counterparty_in: $to}, limit: 1000, after: $after) {
    items { txHash blockNumber } pageInfo { endCursor hasNextPage } } }"#;
const STATUS: &str = "{ _meta { status } }";
const MOST_PAGES: usize = 10_000;
const LARGEST_PAGE: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(20);

/// Why an index was of no use. No variant holds the URL, which may hold a key.
#[derive(Debug)]
pub enum IndexFailure {
    /// What was given is not a URL.
    NotAUrl,
    /// A request failed.
    Request(reqwest::Error),
    /// A reply lacked what was asked for.
    NoList,
    /// The index lacks some of the account's Shapes.
    Incomplete,
}

impl From<reqwest::Error> for IndexFailure {
    fn from(error: reqwest::Error) -> Self {
        Self::Request(error.without_url())
    }
}

/// An index's GraphQL endpoint.
pub struct Index {
    url: String,
    bearer_token: Option<String>,
    on_failure: Cell<Option<fn(IndexFailure)>>,
}

/// A transaction that transferred a Shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TransferSeen {
    pub(crate) block: u64,
    pub(crate) hash: B256,
}

impl Index {
    /// `on_failure` hears the first time that the index is of no use, and the node is asked in its place.
    pub fn new(url: &str, bearer_token: Option<String>, on_failure: fn(IndexFailure)) -> Self {
        Self { url: url.into(), bearer_token, on_failure: Cell::new(Some(on_failure)) }
    }

    pub(crate) fn report(&self, failure: IndexFailure) {
        if let Some(on_failure) = self.on_failure.take() {
            on_failure(failure);
        }
    }

    /// The ids that the index lists for an account.
    pub(crate) async fn held_ids(&self, account: Address) -> Result<BTreeSet<TokenId>, IndexFailure> {
        let id = |item: &Json| item["id"].as_str()?.parse::<u64>().ok().map(TokenId::from);
        self.list(HELD, "tokens", json!({ "owner": account }), id).await
    }

    /// The transfers from an account to any of some others, and the block up to which those are all.
    pub(crate) async fn transfers(
        &self,
        chain_id: u64,
        from: Address,
        to: &[Address],
    ) -> Result<(BTreeSet<TransferSeen>, u64), IndexFailure> {
        let (client, url) = self.connect()?;
        let meta = self.query(&client, &url, STATUS, Json::Null).await?;
        let chains = meta["data"]["_meta"]["status"].as_object().into_iter().flat_map(|chains| chains.values());
        let through =
            chains.filter(|chain| chain["id"] == chain_id).find_map(|chain| chain["block"]["number"].as_u64());
        let through = through.ok_or(IndexFailure::NoList)?;
        let transfer = |item: &Json| {
            let block = item["blockNumber"].as_str()?.parse().ok()?;
            Some(TransferSeen { block, hash: item["txHash"].as_str()?.parse().ok()? })
        };
        Ok((self.list(TRANSFERS, "activitys", json!({ "from": from, "to": to }), transfer).await?, through))
    }

    async fn list<T: Ord>(
        &self,
        query: &str,
        name: &str,
        mut variables: Json,
        read: impl Fn(&Json) -> Option<T>,
    ) -> Result<BTreeSet<T>, IndexFailure> {
        let (client, url) = self.connect()?;
        let mut found = BTreeSet::new();
        for _ in 0..MOST_PAGES {
            let reply = self.query(&client, &url, query, variables.clone()).await?;
            let page = &reply["data"][name];
            let items = page["items"].as_array().ok_or(IndexFailure::NoList)?;
            let known = found.len();
            found.extend(items.iter().filter_map(&read));
            if page["pageInfo"]["hasNextPage"] != true || found.len() == known {
                break;
            }
            variables["after"] = page["pageInfo"]["endCursor"].clone();
        }
        Ok(found)
    }

    fn connect(&self) -> Result<(Client, Url), IndexFailure> {
        let url = graphql_url(&self.url).ok_or(IndexFailure::NotAUrl)?;
        let mut builder = Client::builder().timeout(TIMEOUT);
        if url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        Ok((builder.build()?, url))
    }

    /// The reply, or null if that is not JSON.
    async fn query(&self, client: &Client, url: &Url, query: &str, variables: Json) -> Result<Json, IndexFailure> {
        let body = json!({ "query": query, "variables": variables });
        let mut request = client.post(url.clone()).header("content-type", "application/json").body(body.to_string());
        if let Some(token) = &self.bearer_token {
            request = request.bearer_auth(token.trim());
        }
        let mut response = request.send().await?.error_for_status()?;
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await?
            && reply.len() < LARGEST_PAGE
        {
            reply.extend(chunk);
        }
        Ok(serde_json::from_slice(&reply).unwrap_or_default())
    }
}

/// Fills in the scheme and the path, if they are left out.
fn graphql_url(text: &str) -> Option<Url> {
    let text = text.trim();
    let mut url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) }.ok()?;
    if url.path() == "/" {
        url.set_path("/graphql");
    }
    Some(url)
}
