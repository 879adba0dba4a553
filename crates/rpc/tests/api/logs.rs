use crate::mock::{BUSY_BLOCKS, CONTRACT, HEAD, SENDER, hash_of, honest, number, serve, time_of};
use alloy_primitives::B256;
use serde_json::{Value as Json, json};
use shapes_rpc::{
    Block, BlockId, BlockRequest, BlockStream, Cause, Detail, Fault, LogFilter, LogSelector, Providers, Route,
};

fn contract_logs() -> LogFilter {
    LogFilter::new(vec![LogSelector { address: CONTRACT, topics: Vec::new() }])
}

/// Streams the chain from block 1, whose parent must be `parent`.
async fn stream(providers: &Providers, parent: B256, detail: Detail) -> Result<Vec<Block>, Fault> {
    let head = providers.primary().head().await?;
    let (filter, route) = (contract_logs(), Route::Usual);
    let request = BlockRequest { from: 1, to: HEAD, head, parent: Some(parent), filter, detail, route };
    let mut stream = BlockStream::start(providers.log_fetcher(), request);
    let mut blocks = Vec::new();
    while let Some(span) = stream.next().await? {
        blocks.extend(span);
    }
    Ok(blocks)
}

fn busy_blocks(blocks: &[Block]) -> Vec<u64> {
    blocks.iter().filter(|block| !block.logs.is_empty()).map(|block| block.id.number).collect()
}

#[tokio::test]
async fn a_stream_gives_whole_blocks_in_order_with_their_times_and_wanted_senders() {
    let providers = Providers::new(&[serve(honest).await], false).unwrap();
    let detail = Detail::Full { needs_sender: |logs| logs[0].block_number > 2_000 };

    let blocks = stream(&providers, hash_of(0), detail).await.unwrap();

    assert_eq!(busy_blocks(&blocks), BUSY_BLOCKS);
    assert!(blocks.is_sorted_by(|a, b| a.id.number < b.id.number));
    assert_eq!(blocks.last().unwrap().id.number, HEAD);
    for block in &blocks {
        let number = block.id.number;
        assert_eq!(block.id, BlockId { number, hash: hash_of(number), timestamp: time_of(number) });
        assert_eq!(block.senders.get(&hash_of(number)), [2_500, 2_990].contains(&number).then_some(&SENDER));
    }
}

#[tokio::test]
async fn a_stream_that_does_not_follow_its_parent_fails() {
    let providers = Providers::new(&[serve(honest).await], false).unwrap();
    let fault = stream(&providers, B256::ZERO, Detail::LogsOnly).await.unwrap_err();
    assert!(matches!(fault.cause, Cause::Moved), "{fault}");
}

#[tokio::test]
async fn a_cross_check_restores_lost_logs_and_blames_the_node_that_lost_them() {
    let lossy = |method: &str, params: &Json| {
        let mut result = honest(method, params)?;
        if method == "eth_getLogs" {
            result.as_array_mut().unwrap().retain(|log| number(&log["blockNumber"]) != 1_200);
        }
        Ok(result)
    };
    let providers = Providers::new(&[serve(lossy).await, serve(honest).await], true).unwrap();

    let blocks = stream(&providers, hash_of(0), Detail::LogsOnly).await.unwrap();

    assert_eq!(busy_blocks(&blocks), BUSY_BLOCKS);
    assert!(providers.all()[0].is_unreliable());
    assert!(!providers.all()[1].is_unreliable());
}

#[tokio::test]
async fn a_search_gets_past_a_cap_on_ranges() {
    let capped = |method: &str, params: &Json| match params[0].get("toBlock") {
        Some(to) if number(to) - number(&params[0]["fromBlock"]) >= 300 => {
            Err(json!({ "code": -32005, "message": "too many blocks" }))
        }
        _ => honest(method, params),
    };
    let providers = Providers::new(&[serve(capped).await], false).unwrap();

    let logs = providers.primary().logs(contract_logs(), 0..=HEAD).await.unwrap();

    assert_eq!(Vec::from_iter(logs.iter().map(|log| log.block_number)), BUSY_BLOCKS);
}

#[tokio::test]
async fn the_first_log_is_of_the_first_range_that_has_one() {
    let fetcher = Providers::new(&[serve(honest).await], false).unwrap().log_fetcher();

    let log = fetcher.first_log(contract_logs(), vec![10..=20, 2_000..=HEAD, 0..=9]).await.unwrap();
    assert_eq!(log.unwrap().block_number, 2_500);
    assert_eq!(fetcher.first_log(contract_logs(), vec![10..=20, 30..=40]).await.unwrap(), None);
}

#[tokio::test]
async fn an_empty_blocks_receipts_do_not_show_that_a_node_holds_logs() {
    let pruned = |method: &str, params: &Json| match method {
        "eth_getBlockReceipts" if params[0] == json!(hash_of(BUSY_BLOCKS[0])) => Ok(Json::Null),
        "eth_getLogs" => Ok(json!([])),
        _ => honest(method, params),
    };
    let node = Providers::new(&[serve(pruned).await], false).unwrap().primary();

    let fault = node.require_logs_from(&contract_logs(), BUSY_BLOCKS[0] - 2).await.unwrap_err();

    assert!(matches!(fault.cause, Cause::Lacks { .. }), "{fault}");
}
