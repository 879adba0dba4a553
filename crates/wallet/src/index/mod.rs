//! Asking an index, over GraphQL. It may be behind the node.

mod custody;
mod history;
mod identity;
mod state;

pub use state::IndexedState;

use alloy_primitives::{Address, B256};
use reqwest::{Client, Url};
use serde_json::{Value as Json, json};
use shapes_plan::words::count;
use shapes_protocol::TokenId;
use shapes_rpc::{crypto_provider, excerpt};
use std::{
    cell::{Cell, OnceCell},
    collections::BTreeSet,
    io,
    time::Duration,
};
use tokio::runtime::{self, Runtime};

/// The protocol's own indexer takes no `block`, and can answer this.
const HELD: &str = "query($owner: String, $after: String) {
  page: tokens(where: {owner: $owner, live: true}, limit: 1000, after: $after) {
    items { id } pageInfo { endCursor hasNextPage } } }";
const HELD_AT_BLOCK: &str = "query($owner: String, $block: BigInt, $after: String) {
  page: tokens(where: {owner: $owner, live: true}, block: $block, limit: 1000, after: $after) {
    items { id } pageInfo { endCursor hasNextPage } } }";
const TRANSFERS: &str = r#"query($from: String, $to: [String], $after: String) {
  page: activitys(where: {kind: "transfer", actor: $from, counterparty_in: $to}, limit: 1000, after: $after) {
    items { txHash blockNumber } pageInfo { endCursor hasNextPage } } }"#;
const STATUS: &str = "{ _meta { status } }";
const MOST_PAGES: usize = 10_000;
const LARGEST_REPLY: usize = 32 << 20;
const LONGEST_REFUSAL: usize = 400;
const TIMEOUT: Duration = Duration::from_secs(20);

/// Why an index was of no use. No variant holds the URL, which may hold a key.
#[derive(Debug, thiserror::Error)]
pub enum IndexFailure {
    /// What was given is not a URL.
    #[error("the index's address is not a URL")]
    NotAUrl,
    /// No thread could be started for requests.
    #[error("the index could not be asked: {0}")]
    Threads(io::Error),
    /// A request failed.
    #[error("the request to the index failed: {0}")]
    Request(reqwest::Error),
    /// The index answered with this error.
    #[error("the index refused: {0}")]
    Refused(String),
    /// A reply was not GraphQL's, or lacked what was asked for.
    #[error("the index did not give what was asked for")]
    NoList,
    /// The index lacks some of the account's Shapes.
    #[error("the index lacks some of this account's Shapes")]
    Incomplete,
    /// The index follows this contract, which is not the node's.
    #[error("the index is of {address} on chain {chain_id}, which is not the node's contract")]
    #[allow(missing_docs, reason = "the message says what they are")]
    OtherContract { chain_id: u64, address: Address },
    /// The index and the node disagree on a block.
    #[error("the index has another block {} than the node, so it is of another chain or a replaced branch", count(*.block))]
    #[allow(missing_docs, reason = "the message says what it is")]
    OtherBlocks { block: u64 },
    /// The index has not reached the block that is wanted.
    #[error("the index is at block {}, behind block {}", count(*.position), count(*.block))]
    #[allow(missing_docs, reason = "the message says what they are")]
    Behind { position: u64, block: u64 },
    /// The index has no rows of a packs contract or a house.
    #[error("the index does not follow that packs contract or auction house")]
    NotFollowed,
}

impl From<reqwest::Error> for IndexFailure {
    fn from(error: reqwest::Error) -> Self {
        Self::Request(error.without_url())
    }
}

/// An index's GraphQL endpoint. Its calls block.
pub struct Index {
    url: String,
    bearer_token: Option<String>,
    on_failure: Cell<Option<fn(IndexFailure)>>,
    connection: OnceCell<Connection>,
}

struct Connection {
    client: Client,
    url: Url,
    runtime: Runtime,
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
        Self { url: url.into(), bearer_token, on_failure: Cell::new(Some(on_failure)), connection: OnceCell::new() }
    }

    pub(crate) fn report(&self, failure: IndexFailure) {
        if let Some(on_failure) = self.on_failure.take() {
            on_failure(failure);
        }
    }

    /// The ids that the index lists for an account, now or as of a block.
    pub(crate) fn held_ids(&self, account: Address, block: Option<u64>) -> Result<BTreeSet<TokenId>, IndexFailure> {
        let id = |item: &Json| item["id"].as_str()?.parse::<u64>().ok().map(TokenId::from);
        let items = match block {
            Some(block) => self.items(HELD_AT_BLOCK, json!({ "owner": account, "block": block }))?,
            None => self.items(HELD, json!({ "owner": account }))?,
        };
        Ok(items.iter().filter_map(id).collect())
    }

    /// The transfers from an account to any of some others, and the block up to which those are all.
    pub(crate) fn transfers(
        &self,
        chain_id: u64,
        from: Address,
        to: &[Address],
    ) -> Result<(BTreeSet<TransferSeen>, u64), IndexFailure> {
        let meta = self.ask(STATUS, Json::Null)?;
        let chains = meta["_meta"]["status"].as_object().into_iter().flat_map(|chains| chains.values());
        let through =
            chains.filter(|chain| chain["id"] == chain_id).find_map(|chain| chain["block"]["number"].as_u64());
        let through = through.ok_or(IndexFailure::NoList)?;
        let transfer = |item: &Json| {
            let block = item["blockNumber"].as_str()?.parse().ok()?;
            Some(TransferSeen { block, hash: item["txHash"].as_str()?.parse().ok()? })
        };
        let items = self.items(TRANSFERS, json!({ "from": from, "to": to }))?;
        Ok((items.iter().filter_map(transfer).collect(), through))
    }

    /// Every item of the list that a query names `page`, and pages by `$after`.
    fn items(&self, query: &str, mut variables: Json) -> Result<Vec<Json>, IndexFailure> {
        let mut found = Vec::new();
        for _ in 0..MOST_PAGES {
            let reply = self.ask(query, variables.clone())?;
            let page = &reply["page"];
            let items = page["items"].as_array().ok_or(IndexFailure::NoList)?;
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok([&found[..], items].concat());
            }
            // A list that does not move on would never end.
            if items.is_empty() || page["pageInfo"]["endCursor"] == variables["after"] {
                break;
            }
            found.extend_from_slice(items);
            variables["after"] = page["pageInfo"]["endCursor"].clone();
        }
        Err(IndexFailure::NoList)
    }

    /// The `data` of the answer to a query. An answer with an error is [`IndexFailure::Refused`], with its message.
    pub fn ask(&self, query: &str, variables: Json) -> Result<Json, IndexFailure> {
        let connection = self.connection()?;
        let body = json!({ "query": query, "variables": variables });
        let reply = connection.runtime.block_on(self.post(connection, body.to_string()))?;
        let mut reply: Json = serde_json::from_slice(&reply).unwrap_or_default();
        if let Some(message) = reply["errors"][0]["message"].as_str() {
            return Err(IndexFailure::Refused(excerpt(message, LONGEST_REFUSAL)));
        }
        reply.get_mut("data").filter(|data| data.is_object()).map(Json::take).ok_or(IndexFailure::NoList)
    }

    fn connection(&self) -> Result<&Connection, IndexFailure> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let url = graphql_url(&self.url).ok_or(IndexFailure::NotAUrl)?;
        // This fails only if a node's client has installed it already.
        drop(crypto_provider().install_default());
        let mut builder = Client::builder().timeout(TIMEOUT);
        if url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build()?;
        // A thread of its own notices when the server closes an idle connection.
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(IndexFailure::Threads)?;
        Ok(self.connection.get_or_init(|| Connection { client, url, runtime }))
    }

    async fn post(&self, Connection { client, url, .. }: &Connection, body: String) -> Result<Vec<u8>, IndexFailure> {
        let mut request = client.post(url.clone()).header("content-type", "application/json").body(body);
        if let Some(token) = &self.bearer_token {
            request = request.bearer_auth(token.trim());
        }
        let mut response = request.send().await?.error_for_status()?;
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await?
            && reply.len() < LARGEST_REPLY
        {
            reply.extend(chunk);
        }
        Ok(reply)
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
