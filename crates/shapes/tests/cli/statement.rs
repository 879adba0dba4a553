//! `shapes statement`, from a database and from a running index.

use crate::support::{ALICE, BOB, CAROL, Chain, Index, QUICK, Run, Store, Story, fails, shapes, succeeds, wei};
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::{Operation, PACKS};
use tempfile::TempDir;

/// A thousandth of an ETH, which is also the dev chain's fee.
const MILLI: i128 = 10i128.pow(15);

fn statement(arguments: &str) -> Json {
    serde_json::from_str(&succeeds(&format!("statement {arguments} --json"))).unwrap()
}

/// Opening, in, out, fees and closing.
fn figures(statement: &Json) -> [i128; 5] {
    ["openingWei", "inWei", "outWei", "feesWei", "closingWei"].map(|name| wei(&statement[name]) / MILLI)
}

/// The amounts that are not zero.
fn amounts(object: &Json) -> Json {
    let amounts = object.as_object().unwrap().iter().map(|(name, amount)| (name.clone(), wei(amount) / MILLI));
    amounts.filter(|(_, amount)| *amount != 0).map(|(name, amount)| (name, json!(amount))).collect()
}

/// Every line leads from one balance to the next, the totals are the sums of the lines, and those of packs lead from
/// what was in packs to what is. The account must not be a custodian.
#[track_caller]
pub(crate) fn assert_adds_up(statement: &Json) {
    let [opening, came, went, fees, closing] =
        ["openingWei", "inWei", "outWei", "feesWei", "closingWei"].map(|name| wei(&statement[name]));
    assert_eq!(opening + came - went, closing);
    let lines = statement["lines"].as_array().unwrap();
    let mut balance = opening;
    for line in lines {
        let is_in = ["minted", "received", "fromPacks", "fromAuctions"].contains(&line["kind"].as_str().unwrap());
        balance += wei(&line["amountWei"]) * if is_in { 1 } else { -1 };
        assert_eq!(wei(&line["balanceWei"]), balance);
    }
    assert_eq!((balance, lines.iter().map(|line| wei(&line["feeWei"])).sum()), (closing, fees));
    let all_lines = || lines.iter().chain(statement["linesApart"].as_array().unwrap());
    for (kind, total) in statement["totalsWei"].as_object().unwrap() {
        let sum: i128 = all_lines().filter(|line| line["kind"] == *kind).map(|line| wei(&line["amountWei"])).sum();
        assert_eq!(sum, wei(total), "{kind}");
    }
    let in_packs =
        |end: &str| ["packWei", "claimWei"].map(|part| wei(&statement["custody"][end][part])).iter().sum::<i128>();
    let total = |kinds: [&str; 3]| kinds.map(|kind| wei(&statement["totalsWei"][kind])).iter().sum::<i128>();
    let change = total(["intoPacks", "mintedIntoPacks", "packsReceived"])
        - total(["fromPacks", "packsGiven", "redeemedFromPacks"]);
    assert_eq!(in_packs("opening") + change, in_packs("closing"), "the packs of {}", statement["account"]);
}

/// Alice's year 2091 has every kind of line but a burn. She acts in its first second, and in those on either side.
fn three_years() -> Story {
    let story = Story::new();
    story.at("2090-12-31T23:59:59");
    story.act(ALICE, "mint 1 --count 2");
    story.at("2091-01-01T00:00:00");
    story.act(ALICE, "mint 0.1 --count 5");
    story.act(ALICE, "split 1 --into 0.5x2");
    story.act(ALICE, "compose 8 9");
    story.act(ALICE, &format!("split 2 --into 0.5x2 --to {BOB}"));
    story.act(BOB, &format!("transfer 10 --to {ALICE}"));
    story.act(BOB, &format!("redeem 11 --to {ALICE}"));
    story.act(ALICE, &format!("redeem 3 --to {CAROL}"));
    story.act(ALICE, "pack create 4 --mint 0.05");
    story.act(ALICE, "pack create 5");
    story.act(ALICE, "pack open 2");
    story.act(BOB, "mint 0.01");
    story.act(BOB, "auction create 13");
    story.act(ALICE, "auction bid 0 --cards 6");
    story.act(ALICE, "auction bid 0 0.15 --mint");
    story.at("2091-12-31T23:59:59");
    story.chain.send(&Operation::new(ALICE, I::transferFromCall { from: ALICE, to: PACKS, tokenId: U256::from(7) }));
    story.at("2092-01-01T00:00:00");
    story.act(ALICE, "pack redeem 1");
    story
}

#[test]
fn a_year_nets_reshaping_out_and_shows_packs_and_bids_apart() {
    let story = three_years();
    for store in Store::both() {
        let index = Index::start(&story.chain.url, &store, QUICK);
        index.catches_up(&story.chain);
        let source = format!("{ALICE} --index-url {}", index.url);
        let year = statement(&format!("{source} --year 2091"));
        assert_adds_up(&year);
        assert_eq!(figures(&year), [2_000, 1_100, 1_500, 5, 1_600]);
        assert_eq!(
            amounts(&year["totalsWei"]),
            json!({
                "minted": 500, "received": 500, "fromPacks": 100, "redeemed": 100, "sent": 1_100, "intoPacks": 200,
                "intoAuctions": 100, "mintedIntoPacks": 50, "mintedIntoBids": 50, "paidByRedeems": 500,
            })
        );
        assert_eq!(amounts(&year["custody"]["closing"]), json!({ "packWei": 150, "bidWei": 150 }));
        assert_eq!((wei(&year["custody"]["feesWei"]), &year["notes"]), (2 * MILLI, &json!([])));
        assert_eq!(year, statement(&format!("{ALICE} --database {store} --from 2091-01-01 --to 2091/12/31")));

        assert_eq!(figures(&statement(&format!("{source} --to 2090"))), [0, 2_000, 0, 2, 2_000]);
        assert_eq!(figures(&statement(&format!("{source} --year 2001"))), [0; 5]);
        assert_eq!(figures(&statement(&format!("{source} --from 2091-06 --to 2091-06"))), [1_700, 0, 0, 0, 1_700]);
        let unfinished = statement(&format!("{source} --year 2092"));
        assert_eq!(amounts(&unfinished["totalsWei"]), json!({ "redeemedFromPacks": 150, "paidByRedeems": 150 }));
        assert_eq!(unfinished["custody"]["opening"], year["custody"]["closing"]);
        assert!(unfinished["notes"][0].as_str().unwrap().contains("not covered to its end"));
        fails(&format!("statement {source} --year 2093"), "before the period begins");

        let text = succeeds(&format!("statement {source} --year 2091"));
        let words = |label| {
            text.lines().find_map(|line| line.strip_prefix(label)).unwrap().split_whitespace().collect::<Vec<_>>()
        };
        assert_eq!([words("Opening"), words("Closing"), words("Mint fees")], [["2"], ["1.6"], ["0.005"]]);
        assert_eq!(words("In all, with what is held directly"), ["2", "1.9"]);

        let folder = TempDir::new().unwrap();
        let file = folder.path().join("2091.CSV");
        succeeds(&format!("statement {source} --year 2091 -o {}", file.display()));
        let rows: Vec<csv::StringRecord> =
            csv::Reader::from_path(&file).unwrap().records().map(Result::unwrap).collect();
        let signed = |row: &csv::StringRecord| (row[4].parse::<f64>().unwrap() * 1_000.0).round();
        assert_eq!(rows.iter().filter(|row| &row[0] == "lines").map(signed).sum::<f64>(), -400.0);
        assert!(rows.iter().any(|row| (&row[0], &row[1], &row[4]) == ("summary", "Closing", "1.6")));
    }
}

#[test]
fn a_pack_that_changes_hands_has_its_lines_in_the_year_of_its_own_block() {
    let story = Story::new();
    story.at("2090-06-01");
    story.act(ALICE, &format!("pack create --mint 0.1 --to {BOB}"));
    story.act(ALICE, "mint 1");
    story.act(ALICE, "auction create 2 --duration 1h");
    story.act(CAROL, "auction bid 0 1 --mint");
    // These blocks have no log of Shapes, and are so old that the index holds no row for them.
    story.at("2090-12-30");
    story.act(BOB, &format!("pack transfer 1 --to {CAROL}"));
    story.act(CAROL, "auction settle 0");
    story.at("2091-01-02");
    story.chain.mine(1_100);
    story.act(CAROL, &format!("pack redeem 1 --to {ALICE}"));
    let store = Store::synced(&story.chain, story.chain.head());

    let apart = |account, year| {
        let statement = statement(&format!("{account} --database {store} --year {year}"));
        assert_adds_up(&statement);
        let brief = |line: &Json| json!([line["kind"], wei(&line["amountWei"]) / MILLI, line["counterparty"]]);
        (
            Json::from_iter(statement["linesApart"].as_array().unwrap().iter().map(brief)),
            amounts(&statement["custody"]["closing"]),
        )
    };
    assert_eq!(apart(BOB, 2090), (json!([["packsReceived", 100, ALICE], ["packsGiven", 100, CAROL]]), json!({})));
    assert_eq!(
        apart(ALICE, 2090),
        (
            json!([["mintedIntoPacks", 100, PACKS], ["packsGiven", 100, BOB], ["proceeds", 1_000, CAROL]]),
            json!({ "proceedsWei": 1_000 })
        )
    );
    assert_eq!(apart(CAROL, 2090).1, json!({ "packWei": 100, "lotWei": 1_000 }));
    assert_eq!(apart(CAROL, 2091), (json!([["redeemedFromPacks", 100, ALICE]]), json!({ "lotWei": 1_000 })));
}

#[test]
fn statements_of_a_random_history_add_up_and_follow_one_another() {
    let chain = Chain::start("");
    for (seed, year) in [(1, 2091), (2, 2092)] {
        let start = *shapes_plan::date::read(&year.to_string()).unwrap().start();
        chain.call("evm_setNextBlockTimestamp", json!([start]));
        chain.add_custody(seed, 100);
    }
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    index.catches_up(&chain);
    let accounts = index.all("accounts", "", "id directWei packWei claimWei bidWei lotWei proceedsWei");
    assert!(accounts.len() > 2);
    for mut account in accounts {
        let address = account.as_object_mut().unwrap().remove("id").unwrap();
        let direct = account.as_object_mut().unwrap().remove("directWei").unwrap();
        let of = |year| statement(&format!("{} --database {store} --year {year}", address.as_str().unwrap()));
        let [first, second] = [2091, 2092].map(of);
        assert_adds_up(&first);
        assert_adds_up(&second);
        assert_eq!(first["closingWei"], second["openingWei"]);
        assert_eq!((&second["closingWei"], &second["custody"]["closing"]), (&direct, &account));
    }
}

#[test]
fn a_mistake_is_named_and_movements_that_do_not_add_up_give_no_statement() {
    let story = Story::new();
    story.act(ALICE, "mint 1");
    let store = Store::synced(&story.chain, story.chain.head());
    let command = format!("statement {ALICE} --database {store}");
    for (flags, cause) in [
        ("--year 26", "four digits"),
        ("--year 2026 --from 2026-01-01", "cannot be used with"),
        ("--from 05/11/2026", "more than one way"),
        ("--to 2026-02-30", "does not exist"),
        ("--from 2026-03 --to 2026-02", "swap"),
        ("--index-url localhost:1", "cannot be used with"),
        (&format!("-o {store}"), "is a database"),
    ] {
        fails(&format!("{command} {flags}"), cause);
    }
    fails(&format!("statement {ALICE} --index-url {}/graphql?key=SECRET", story.chain.url), "check --index-url");
    let folder = TempDir::new().unwrap();
    shapes(&format!("statement {ALICE}")).current_dir(folder.path()).fails("--index-url");
    shapes(&command).env("SHAPES_INDEX_URL", &story.chain.url).succeeds();

    let mut deployment = store.note("deployment");
    deployment["chain_id"] = 1.into();
    store.set_note("deployment", &deployment);
    fails(&format!("statement sep:{ALICE} --database {store}"), "the index is of chain 1");

    let server = Index::serve(&store, "");
    let mistyped = format!("{}0", &ALICE.to_string()[..41]);
    assert!(server.get(&format!("/holders/{mistyped}/statement.csv")).text.contains("checksum"));
    assert_eq!(server.get(&format!("/holders/{ALICE}/statement.csv?yaer=2026")).status, 400);
    for (query, cause) in [
        (format!(r#"{{ statement(account: "{mistyped}") }}"#), "checksum"),
        (format!(r#"{{ movements(where: {{ account: "{}" }}) {{ totalCount }} }}"#, &mistyped[..40]), "is no address"),
    ] {
        assert!(server.ask(&query)["errors"][0]["message"].as_str().unwrap().contains(cause), "{query}");
    }

    store.execute("DELETE FROM moved_shape WHERE token_id = 1");
    fails(&command, "do not sum to its holdings");
}
