//! What each command does on a good node, and what it refuses.

use super::{ME, PAYEE, UNIT, Wallet, transactions};
use crate::support::{Index, Proxy, Run, Store, Verdict};
use alloy_primitives::{Address, U256};
use serde_json::{Value as Json, json};
use shapes_chain::{ACCOUNTS, MNEMONIC};
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::Operation;
use std::fs;

#[test]
fn each_operation_does_what_it_previewed() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01 --count 10");
    wallet.send("mint 1 ETH");
    wallet.send("compose #1 2-5");
    wallet.send("compose 6,7,8,9,10");
    assert_eq!(wallet.send("compose 1 6")["shapes"][0]["formation"], "Complete");
    let tree = wallet.command("show #1").succeeds();
    assert!(tree.contains("0.1 ETH, Complete, 10 origins") && tree.contains("└─ #10 0.01 ETH"), "{tree}");
    let warnings = wallet.command("split 1 --into 0.05x2 --dry-run").succeeds();
    assert!(
        ["cannot be undone", "strands 2 compose records", "9 absorbed", "breaks #1"]
            .iter()
            .all(|words| warnings.contains(words)),
        "{warnings}"
    );

    assert_eq!(wallet.json("decompose 1 --dry-run")["shapes"].as_array().unwrap().len(), 2);
    assert_eq!(wallet.json("decompose 1 --all --dry-run")["shapes"].as_array().unwrap().len(), 6);
    assert_eq!(wallet.send("decompose 1 --tree")["transactions"].as_array().unwrap().len(), 1);
    wallet.send("split 11 --into 0.5,0.1x5");
    wallet.send(&format!("split 13 --into 0.05x2 --to {PAYEE}"));
    assert!(wallet.command("show 18").succeeds().contains("└─ child 0 of #13, 0.1 ETH\n   └─ child 1 of #11, 1 ETH"));
    wallet.send(&format!("transfer 1-2 --to {PAYEE}"));
    wallet.send("compose 3-7");
    wallet.send(&format!("decompose 3 --to {PAYEE}"));
    wallet.send(&format!("mint .10eth --to {PAYEE}"));
    wallet.send(&format!("redeem 12 14 --to {PAYEE}"));
    wallet.send("redeem 3");
    assert_eq!(wallet.held_by(ME), [1, 1, 1, 10, 10, 10]);
    assert_eq!(wallet.held_by(PAYEE), [1, 1, 1, 1, 1, 1, 5, 5, 10]);
    assert_eq!(wallet.chain.call("eth_getBalance", json!([PAYEE])), json!(U256::from(60 * UNIT)));
}

#[test]
fn refusals_say_what_to_do_and_send_nothing() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.1,0.01x2");
    let head = wallet.chain.head();
    let shapes = wallet.chain.shapes;
    for (arguments, cause) in [
        ("mint 0.1".into(), "add --yes"),
        ("mint 0.07 --yes".into(), "0.05,0.01x2"),
        ("mint 100x101 --yes".into(), "has 9999."),
        ("compose 2 3 --yes".into(), "hold 0.02 ETH, which no one Shape does; add 0.03 ETH"),
        ("mint 0,5 --yes".into(), "decimals with a point"),
        ("mint 1,000 --yes".into(), "thousands without commas"),
        ("split --into 0.05x2 --yes".into(), "no Shape is named"),
        ("compose 0 1 --yes".into(), "is held by"),
        ("split 1 --into 0.05,0.01 --yes".into(), "add 0.04 ETH"),
        ("split 99 --into 0.05x2 --yes".into(), "#99 is not live"),
        ("decompose 1 --yes".into(), "no compose record"),
        ("burn-backing 1 --yes".into(), "only a Complete Shape of 100 ETH"),
        (format!("transfer 1 --to {shapes} --yes"), "cannot hold a Shape"),
        (format!("redeem 1 --to {shapes} --yes"), "does not accept the 0.1 ETH"),
        (format!("pay 0.13 --to {PAYEE} --yes"), "holds 0.12 ETH"),
        (format!("pay 0.03 --to {PAYEE} --keep 1 --yes"), "apart from --keep"),
        (format!("pay 0.03 --to {shapes} --yes"), "cannot hold a Shape"),
        (format!("pay 0.03 --to {} --yes", Address::ZERO), "cannot receive"),
        (format!("pay 0,1 --to {PAYEE} --yes"), "ambiguous"),
        (format!("mint 1 --from {PAYEE} --yes"), "but the key is that of"),
    ] {
        wallet.command(&arguments).fails(cause);
    }
    wallet.unsigned("mint 1 --yes").fails("no account");
    wallet.unsigned(&format!("mint 1 --yes --from {ME}")).fails("cannot sign");
    assert!(!wallet.unsigned("mint 1 --private-key 0xsecretsecret").fails("64 hex digits").contains("secretsecret"));
    assert!(!wallet.unsigned("mint 1 --mnemonic secretsecret").fails("mnemonic is not valid").contains("secretsecret"));
    assert_eq!(wallet.chain.head(), head);
}

#[test]
fn the_owner_token_is_guarded_and_its_end_announced() {
    let wallet = Wallet::new("--ladder test");
    let owner = |arguments: &str| wallet.unsigned(&format!("{arguments} --unlocked"));
    owner("mint 0.0001x4 --yes").succeeds();
    owner("reshape --into 0.0005 --yes").fails("--use-owner-token");
    assert!(owner("compose 1-4 0 --dry-run").succeeds().contains("owner token moves from #0 to #1"));
    assert!(owner("redeem 0 --dry-run").succeeds().contains("ends for good"));
    owner("reshape --into 0.0005 --use-owner-token --yes").succeeds();
    assert_eq!(wallet.chain.view(I::ownerTokenCall), U256::ZERO);
    owner(&format!("pay 0.0001 --to {PAYEE} --use-owner-token --yes")).fails("--break-complete");
}

#[test]
fn a_mnemonic_signs_from_a_flag_or_a_file() {
    let wallet = Wallet::new("");
    fs::write(
        wallet.home.path().join("phrase.txt"),
        format!("\u{feff}{}\r\n", MNEMONIC.to_uppercase().replace(' ', "\r\n")),
    )
    .unwrap();
    for phrase in [MNEMONIC, "phrase.txt"] {
        wallet.unsigned("mint 0.05 --yes --mnemonic-index 1 --mnemonic").arg(phrase).succeeds();
    }
    assert_eq!(wallet.held_by(ME), [5, 5]);
}

#[test]
fn render_saves_the_contracts_picture_and_metadata() {
    let wallet = Wallet::new("");
    let saved = |name: &str| {
        wallet.command(&format!("render 0 -o {name}")).succeeds();
        fs::read(wallet.home.path().join(name)).unwrap()
    };
    assert_eq!(saved("card.SVG"), wallet.chain.view(I::svgCall { tokenId: U256::ZERO }).into_bytes());
    assert_eq!(saved("card.json"), wallet.chain.view(I::metadataJSONCall { tokenId: U256::ZERO }).into_bytes());
    let picture = resvg::tiny_skia::Pixmap::decode_png(&saved("card.png")).unwrap();
    let white = picture.pixels().iter().filter(|pixel| pixel.red() == 255).count();
    assert_eq!((picture.width(), picture.height()), (1_000, 1_400));
    assert!((10_000..700_000).contains(&white));
    wallet.command("render 0 -o card.gif").fails(".svg, .png or .json");
    assert!(wallet.command("completions bash").succeeds().contains("burn-backing"));
}

#[test]
fn holdings_come_from_an_index_and_are_confirmed_on_chain() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01x3");
    let store = Store::synced(&wallet.chain, wallet.chain.head());
    let index = Index::serve(&store, "");
    let without_logs = Proxy::start(&wallet.chain.url, |call, _| {
        if call["method"] == "eth_getLogs" { Verdict::Status(403) } else { Verdict::Pass }
    });
    wallet.send(&format!("transfer 2 --to {PAYEE}"));
    let list = format!("list --index-url {}", index.url);
    assert_eq!(wallet.json(&format!("{list} --rpc-url {}", without_logs.url))["shapes"].as_array().unwrap().len(), 2);

    let guarded = Index::serve(&store, "--bearer-token opensesame");
    let guarded_list = format!("list --index-url {} --rpc-url {}", guarded.url, without_logs.url);
    assert!(wallet.command(&guarded_list).env("SHAPES_BEARER_TOKEN", "opensesame").succeeds().contains("2 Shapes"));

    wallet.send("mint 1");
    assert_eq!(wallet.json(&list)["shapes"].as_array().unwrap().len(), 3);
}

#[test]
fn ten_ether_becomes_a_thousand_pieces_and_one_again() {
    let wallet = Wallet::new("");
    wallet.send("mint 10");
    for (arguments, held) in [("reshape --into 0.01x1000", vec![1; 1_000]), ("reshape --fewest", vec![1_000])] {
        let outcome = wallet.send(arguments);
        assert!(
            outcome["transactions"].as_array().unwrap().iter().all(|sent| sent["gasUsed"].as_u64().unwrap() <= 1 << 24)
        );
        assert_eq!(wallet.held_by(ME), held);
        assert_eq!(wallet.send(arguments)["transactions"], json!([]));
    }
}

#[test]
fn ten_thousand_mints_become_a_black_shape() {
    let wallet = Wallet::new("");
    wallet.json("mint 0.01x10000 --yes");
    let id = wallet.json("reshape --fewest --yes")["shapes"][0]["id"].as_str().unwrap().to_string();
    let outcome = wallet.send(&format!("burn-backing {id}"));
    assert!(
        outcome["shapes"][0]["formation"] == "Black" && outcome["warnings"].to_string().contains("burned for good")
    );
    wallet.command(&format!("redeem {id} --yes")).fails("is Black");

    let inside = if id == "1" { 2 } else { 1 };
    let told = wallet.command(&format!("show {inside}")).fails(&format!("since #{id} turned Black with it inside"));
    assert!(told.contains(&format!("was burned with #{id}")), "{told}");
    wallet.call_as(ME, wallet.chain.shapes, I::burnCall { tokenId: id.parse().unwrap() });
    wallet.command(&format!("show {id}")).fails("redeemed for nothing, being Black");
    wallet.command(&format!("show {inside}")).fails(&format!("was burned with #{id}"));
}

#[test]
fn breed_shows_the_card_that_it_then_makes() {
    let wallet = Wallet::new("");
    let minted = wallet.send("mint 0.01x9");
    let ink = wallet.json("compose 1-5 --dry-run")["shapes"][0]["ink"].as_str().unwrap().to_uppercase();
    wallet.command("breed --into 0.1 --ink murk --yes").fails("was exhaustive");
    let bred = wallet.send(&format!("breed --into 0.05 --ink {ink}"));
    assert!(
        bred["search"]["exhaustive"] == true && bred["shapes"][0]["ink"].as_str().unwrap().to_uppercase() == ink,
        "{minted}"
    );
}

#[test]
fn pay_is_exact_when_someone_else_mints_between_its_steps() {
    let wallet = Wallet::new("");
    wallet.send("mint 5");
    let rpc = wallet.chain.clone();
    let busy = Proxy::start(&wallet.chain.url, move |call, _| {
        if call["method"] == "eth_estimateGas" {
            let mint = Operation::new(ACCOUNTS[2].address, I::mintCall { amountWei: U256::from(UNIT) });
            rpc.send(&Operation { value: U256::from(UNIT + UNIT / 10), ..mint });
        }
        Verdict::Pass
    });
    let text = wallet.command(&format!("pay 1.37 --to {PAYEE} --dry-run")).succeeds();
    assert!(text.contains("7777 gets 1.37 ETH in Shapes."));
    let preview = wallet.json(&format!("pay 1.37 --to {PAYEE} --dry-run"));
    let outcome = wallet.json(&format!("pay 1.37 --to {PAYEE} --yes --rpc-url {}", busy.url));
    wallet.chain_holds(&outcome);
    let field = |plan: &Json, name: &str| {
        plan["shapes"].as_array().unwrap().iter().map(|shape| shape[name].clone()).collect::<Vec<_>>()
    };
    assert!(field(&preview, "modules") == field(&outcome, "modules") && field(&preview, "id") != field(&outcome, "id"));
    assert_eq!(wallet.paid(), 137);
    assert_eq!(wallet.held_by(ME).iter().sum::<u64>(), 363);
}

#[test]
fn lists_are_read_as_people_type_them() {
    let wallet = Wallet::new("");
    let output = wallet.command("mint 1,5 --yes").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("two Shapes"), "{output:?}");
    wallet.send("split 1 --into 0.5 0.5");
    wallet.send("split --into 1x5 2");
    wallet.send("reshape --into 0.1 0.1 --keep 5-9");
    assert_eq!(wallet.held_by(ME), [10, 10, 10, 10, 10, 50, 100, 100, 100, 100, 100]);
}

#[test]
fn the_id_of_a_split_may_stand_anywhere() {
    let wallet = Wallet::new("");
    wallet.send("mint 10");
    let preview = |words: &str| wallet.json(&format!("split {words} --dry-run"));
    let expected = preview("1 --into 5,1x5");
    for words in ["1 --into 5 1x5", "--into 5 1x5 1", "--into 5 1 --into 1x5", "--into 5 --into 1x5 1"] {
        assert_eq!(preview(words), expected, "{words}");
    }
    wallet.command("split --into 5 1 --into 1x4 1 1 --dry-run").fails("no Shape is named");
}

#[test]
fn complete_shapes_are_minted_and_reshaped_on_request() {
    let wallet = Wallet::new("");
    let formations = |outcome: Json| {
        outcome["shapes"].as_array().unwrap().iter().map(|shape| shape["formation"].clone()).collect::<Json>()
    };
    assert_eq!(formations(wallet.send("mint 0.1,0.05 --complete")), json!(["Complete", "Complete"]));
    wallet.send("mint 0.5");
    wallet.command("reshape --into 0.5 --complete --yes").fails("short of 35 such mints");
    wallet.send("mint 0.01x35");
    assert_eq!(formations(wallet.send("reshape --into 0.5 --complete")), json!(["Complete"]));
}

#[test]
fn direct_singles_beside_fragments_become_a_complete_shape() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.1");
    wallet.send("split 1 --into 0.01x10");
    wallet.send("mint 0.01x100");
    assert_eq!(wallet.send("reshape --into 1")["shapes"][0]["formation"], "Complete");
}

#[test]
fn redeem_all_spares_the_owner_token_and_what_is_kept() {
    let wallet = Wallet::new("");
    wallet.unsigned(&format!("transfer 0 --to {ME} --unlocked --yes")).succeeds();
    wallet.send("mint 0.1,0.5,1");
    wallet.command("redeem --all --keep 22 --yes").fails("--keep names #22");
    assert_eq!(transactions(&wallet.send("redeem --all --keep 2")).len(), 1);
    assert_eq!(wallet.held_by(ME), [1, 50]);
    wallet.send("redeem --all --use-owner-token");
    assert_eq!(wallet.send("redeem --all")["sent"], false);
    assert!(wallet.held_by(ME).is_empty());
}

#[test]
fn two_signers_on_the_command_line_are_refused() {
    let wallet = Wallet::new("");
    let key = ACCOUNTS[1].key;
    wallet.command(&format!("mint 1 --yes --unlocked --private-key {key}")).fails("--private-key and --unlocked");
    wallet.unsigned("mint 1 --yes --browser --keystore key.json").fails("--keystore and --browser");
    assert_eq!(wallet.chain.view(I::totalMintedCall), U256::ONE);
    // A key in the environment yields to the flag.
    assert_eq!(wallet.json("mint 1 --yes --unlocked")["from"], json!(ACCOUNTS[0].address));
}

#[test]
fn a_passphrase_with_an_accent_names_both_of_its_accounts() {
    let wallet = Wallet::new("");
    let (standard, legacy) =
        ("0x58c961550A6716E5Fb412ad23b918745F55B5cE5", "0x048c59F718f95dC11722b246230a2fA29D817a17");
    let list = |flags: &str| {
        wallet.unsigned(&format!("list {flags} --mnemonic-passphrase café --mnemonic")).arg(MNEMONIC).output().unwrap()
    };
    let output = list("");
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(standard)
            && String::from_utf8_lossy(&output.stderr).contains(legacy)
    );
    let output = list(&format!("--from {legacy}"));
    assert!(String::from_utf8_lossy(&output.stdout).contains(legacy) && output.stderr.is_empty());
}
