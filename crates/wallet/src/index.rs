//! Asking an index, over GraphQL, which Shapes an account holds.

use alloy_primitives::{Address, U256};
use reqwest::{Client, Url};
use serde_json::{Value as Json, json};
use shapes_protocol::TokenId;
use std::{collections::BTreeSet, time::Duration};

const QUERY: &str = "query($owner: String, $after: String) {
  tokens(where: {owner: $owner, live: true}, limit: 1000, after: $after) { items { id } pageInfo { endCursor hasNextPage } } }";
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
    /// A reply held no list of tokens.
    NoList,
    /// The index lacks some of the account's Shapes.
    Incomplete {
        /// How many the contract counts.
        counted: U256,
        /// How many of those the index named.
        found: usize,
    },
}

impl From<reqwest::Error> for IndexFailure {
    fn from(error: reqwest::Error) -> Self {
        Self::Request(error.without_url())
    }
}

/// The ids that the index lists for an account. It may be behind, so they are only suggestions.
pub(crate) async fn held_ids(url: &str, account: Address) -> Result<BTreeSet<TokenId>, IndexFailure> {
    let url = graphql_url(url).ok_or(IndexFailure::NotAUrl)?;
    let mut builder = Client::builder().timeout(TIMEOUT);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    let client = builder.build()?;

    let mut ids = BTreeSet::new();
    let mut after = Json::Null;
    for _ in 0..MOST_PAGES {
        let reply = query(&client, &url, json!({ "owner": format!("{account:#x}"), "after": after })).await?;
        let page = &reply["data"]["tokens"];
        let items = page["items"].as_array().ok_or(IndexFailure::NoList)?;
        let known = ids.len();
        ids.extend(items.iter().filter_map(|item| item["id"].as_str()?.parse::<u64>().ok()).map(TokenId::from));
        if page["pageInfo"]["hasNextPage"] != true || ids.len() == known {
            break;
        }
        after = page["pageInfo"]["endCursor"].clone();
    }
    Ok(ids)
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

/// The reply to [`QUERY`], or null if that is not JSON.
async fn query(client: &Client, url: &Url, variables: Json) -> Result<Json, IndexFailure> {
    let body = json!({ "query": QUERY, "variables": variables });
    let mut request = client.post(url.clone()).header("content-type", "application/json").body(body.to_string());
    if let Ok(token) = std::env::var("SHAPES_BEARER_TOKEN") {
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
