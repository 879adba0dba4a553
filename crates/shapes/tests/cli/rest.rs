//! The routes under `/v1/`, judged by the contract and by GraphQL.

use crate::support::{Api, Chain, Dev, Index, QUICK, Store, shapes};
use alloy_primitives::{Address, U256};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes;
use shapes_testkit::{Http, Operation, PACKS, Reply};

const BRIEFLY: &str = "public, max-age=5";
const FOR_A_YEAR: &str = "public, max-age=31536000, immutable";
const FINAL_DEPTH: u64 = 96;

fn dev() -> Dev {
    Dev::run(shapes("dev --rpc-port 0 --port 0"))
}

/// Every reply must be open to every origin.
#[track_caller]
fn get_with(api: &Api, path: &str, headers: &[(&str, &str)]) -> Reply {
    let path = if path.starts_with('/') { path.into() } else { format!("/v1/31337/{path}") };
    let headers = [headers, &[("origin", "https://app.example")]].concat();
    let reply = Http::without_redirects().send(&format!("{}{path}", api.url), &headers, None).unwrap();
    assert_eq!(header(&reply, "access-control-allow-origin"), "*", "{path}");
    reply
}

#[track_caller]
fn get(api: &Api, path: &str) -> Reply {
    get_with(api, path, &[])
}

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

#[track_caller]
fn assert_errors(api: &Api, status: u16, paths: &[&str]) {
    for path in paths {
        let reply = get(api, path);
        assert_eq!(reply.status, status, "{path}: {}", reply.text);
        let body = reply.json();
        assert_eq!(body, json!({ "errors": [{ "message": body["errors"][0]["message"].as_str().unwrap() }] }));
        assert_eq!(header(&reply, "cache-control"), "no-store", "{path}");
    }
}

fn ids(list: &Json) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|shape| shape["id"].as_str().unwrap()).collect()
}

fn version(api: &Api, id: impl std::fmt::Display) -> String {
    get(api, &format!("shape/{id}.json")).json()["version"].as_str().unwrap().into()
}

fn picture(api: &Api, id: U256, headers: &[(&str, &str)]) -> Reply {
    get_with(api, &format!("shape/{id}/{}.svg", version(api, id)), headers)
}

#[test]
fn a_shape_has_its_row_and_the_key_of_its_newest_activity() {
    let chain = Chain::start("");
    let mut traffic = chain.traffic(5).with_custody();
    for _ in 0..120 {
        chain.step(&mut traffic);
    }
    for store in Store::both() {
        store.sync(&chain, chain.head());
        let server = Index::serve(&store, "");
        let fields = "id seed denomIndex backingWei originCount composeDepth inkGene modules isBlack live owner";
        let mut data = server.query(&format!(
            r#"{{ tokens(limit: 1000) {{ items {{ {fields} }} }}
                  activitys(limit: 1000, orderBy: "orderKey", orderDirection: "desc") {{ items {{ orderKey kind tokenIds }} }} }}"#
        ));
        let activity = data["activitys"]["items"].take();
        let mut newest_kinds = Vec::new();
        for row in data["tokens"]["items"].as_array_mut().unwrap() {
            let id = row["id"].as_str().unwrap().to_owned();
            let names_it = |it: &&Json| it["tokenIds"].as_array().unwrap().contains(&json!(id));
            let newest = activity.as_array().unwrap().iter().find(names_it).unwrap();
            newest_kinds.push(newest["kind"].as_str().unwrap());
            let version = newest["orderKey"].as_str().unwrap();
            let labels = ["0.01", "0.05", "0.1", "0.5", "1", "5", "10", "50", "100"];
            let rung = usize::try_from(row["denomIndex"].as_u64().unwrap()).unwrap();
            row["denomination"] = json!(format!("{} ETH", labels[rung]));
            row["chainId"] = json!(31337);
            row["version"] = json!(version);
            row["artUrl"] = json!(format!("{}/v1/31337/shape/{id}/{version}.svg", server.url));
            let reply = server.get(&format!("/v1/31337/shape/{id}.json"));
            assert_eq!(reply.json(), *row);
            assert_eq!(
                [header(&reply, "content-type"), header(&reply, "cache-control")],
                ["application/json", BRIEFLY]
            );
        }
        assert!(data["tokens"]["items"].as_array().unwrap().iter().any(|row| row["live"] == false));
        assert!(newest_kinds.iter().any(|kind| kind.starts_with("pack")), "{newest_kinds:?}");
    }
}

#[test]
fn ids_are_read_as_people_type_them_and_every_error_has_one_form() {
    let Dev { api, process: _process, .. } = dev();
    for typed in ["007", "%207%20", "%237"] {
        assert_eq!(get(&api, &format!("shape/{typed}.json")).json()["id"], "7");
    }
    let huge = format!("shape/{}.json", "9".repeat(90));
    assert_errors(&api, 404, &["shape/101.json", "shape/101.svg", "shape/101/0.svg", &huge]);
    assert_errors(&api, 404, &["shape/9223372036854775808.json", "/v1/1/shape/7.json", "/v1/1/health", "/v1/x/shapes"]);
    assert_errors(
        &api,
        404,
        &["/v1", "/v1/", "/v1/31337", "shape", "shape/7", "shape/7.png", "shape/7/1.json", "a/b/c/d"],
    );
    assert_errors(&api, 400, &["shape/x.json", "shape/-1.json", "shape/1.5.json", "shape/.json", "shape/%ff.svg"]);
    assert_errors(&api, 400, &["shape/7/x.svg", "shape/7/%0d%0a.svg", "shape/0x7/1.svg"]);
    let posted = api.http.send(&format!("{}/v1/31337/health", api.url), &[], Some("{}".into())).unwrap();
    assert_eq!((posted.status, header(&posted, "allow")), (405, "GET, HEAD"));
    assert!(posted.json()["errors"][0]["message"].is_string());
}

#[test]
fn the_art_url_follows_the_host_and_a_proxy_that_makes_sense() {
    let Dev { api, process: _process, .. } = dev();
    let path = format!("/v1/31337/shape/7/{}.svg", version(&api, 7));
    for (host, forwarded_host, scheme, origin) in [
        ("shapes.example", "", "", "http://shapes.example"),
        ("[::1]:8080", "", "HTTPS", "https://[::1]:8080"),
        ("inner:1", "outer.example:8443, middle", "https, http", "https://outer.example:8443"),
        ("inner:1", "outer.example/\"><b>", "javascript", "http://inner:1"),
        ("inner:1", "user@outer.example", "", "http://inner:1"),
        ("inner:1", "outer.example:port", "", "http://inner:1"),
    ] {
        let headers = [("host", host), ("x-forwarded-host", forwarded_host), ("x-forwarded-proto", scheme)];
        let reply = get_with(&api, "shape/7.json", &headers);
        assert_eq!(reply.json()["artUrl"], format!("{origin}{path}"));
        assert!(reply.headers.get_all("vary").iter().any(|vary| vary.to_str().unwrap().contains("x-forwarded-host")));
    }
    assert_eq!(get_with(&api, "shape/7.json", &[("host", "a b")]).status, 400);
}

#[test]
fn another_version_or_none_redirects_to_the_current_picture() {
    let Dev { api, rpc, process: _process } = dev();
    let id = U256::from(20);
    let former = version(&api, id);
    let from = rpc.view(IShapes::ownerOfCall { tokenId: id });
    rpc.send(&Operation::new(from, IShapes::transferFromCall { from, to: ACCOUNTS[9].address, tokenId: id }));
    api.catches_up(&rpc);
    let current = format!("/v1/31337/shape/20/{}.svg", version(&api, id));
    for path in ["shape/20.svg".into(), format!("shape/20/{former}.svg"), format!("shape/020/{}.svg", "9".repeat(40))] {
        let reply = get(&api, &path);
        assert_eq!((reply.status, header(&reply, "location")), (302, current.as_str()), "{path}");
        assert_eq!(header(&reply, "cache-control"), BRIEFLY);
    }
    let reply = get(&api, &current);
    assert_eq!((reply.status, header(&reply, "content-type")), (200, "image/svg+xml"));
    assert_eq!(reply.text, rpc.view(IShapes::svgCall { tokenId: id }));
}

#[test]
fn a_picture_is_immutable_only_once_its_block_is_final() {
    let chain = Chain::start("");
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    let id = U256::ONE;
    let mint = |minter: usize| {
        chain.send(&chain.mint(ACCOUNTS[minter].address));
        index.catches_up(&chain);
    };
    mint(1);
    let first = picture(&index, id, &[]);
    let tag = format!("\"1-{}\"", version(&index, id));
    assert_eq!([header(&first, "etag"), header(&first, "cache-control")], [&tag, BRIEFLY]);

    // A reorg gives the same version another seed.
    chain.call("anvil_rollback", json!([1]));
    chain.call("evm_increaseTime", json!([60]));
    chain.send(&chain.mint(ACCOUNTS[2].address));
    chain.mine(FINAL_DEPTH - 1);
    index.catches_up(&chain);
    let second = picture(&index, id, &[("if-none-match", &tag)]);
    assert_eq!((second.status, header(&second, "etag"), header(&second, "cache-control")), (200, &*tag, BRIEFLY));
    assert_ne!(second.text, first.text);

    chain.mine(1);
    index.catches_up(&chain);
    let revalidated =
        picture(&index, id, &[("if-none-match", &tag), ("if-modified-since", header(&first, "last-modified"))]);
    assert_eq!((revalidated.status, header(&revalidated, "cache-control")), (200, FOR_A_YEAR));
    assert_eq!(revalidated.text, chain.view(IShapes::svgCall { tokenId: id }));
    assert_eq!(header(&revalidated, "last-modified"), "");
    for held in [tag.clone(), format!("\"other\", W/{tag}"), "*".into()] {
        let reply = picture(&index, id, &[("if-none-match", &held)]);
        assert_eq!((reply.status, reply.text.as_str()), (304, ""), "{held}");
        assert_eq!([header(&reply, "etag"), header(&reply, "cache-control")], [&tag, FOR_A_YEAR]);
    }
    assert_eq!(picture(&index, id, &[("if-none-match", "\"1-0\"")]).status, 200);
}

#[test]
fn a_shape_without_activity_has_version_0_which_is_final_with_its_mint() {
    let chain = Chain::start("");
    chain.mine(FINAL_DEPTH);
    // An address without code takes a mint, as that of a packs contract does before it is deployed.
    let code = chain.call("eth_getCode", json!([PACKS, "latest"]));
    chain.call("anvil_setCode", json!([PACKS, "0x"]));
    let mint = IShapes::mintBatchToCall { amountWei: chain.view(IShapes::unitCall), quantity: U256::ONE, to: PACKS };
    let paid = chain.mint(ACCOUNTS[1].address);
    assert_eq!(chain.send(&Operation { value: paid.value, ..Operation::new(paid.from, mint) })["status"], "0x1");
    chain.call("anvil_setCode", json!([PACKS, code]));
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    index.catches_up(&chain);
    assert_eq!(version(&index, 1), "0");
    assert_eq!(header(&picture(&index, U256::ONE, &[]), "cache-control"), BRIEFLY);
    chain.mine(FINAL_DEPTH);
    index.catches_up(&chain);
    let reply = picture(&index, U256::ONE, &[]);
    assert_eq!([header(&reply, "etag"), header(&reply, "cache-control")], ["\"1-0\"", FOR_A_YEAR]);
}

#[test]
fn shapes_by_id_come_once_each_in_order_without_the_unknown() {
    let Dev { api, process: _process, .. } = dev();
    let reply = get(&api, &format!("shapes?ids=9,%20003,101,9,+0,{},&ids=3,4", "9".repeat(90)));
    assert_eq!(header(&reply, "cache-control"), BRIEFLY);
    let each = [9, 3, 0, 4].map(|id| get(&api, &format!("shape/{id}.json")).json());
    assert_eq!(reply.json(), json!({ "chainId": 31337, "shapes": each }));

    let first = |count: u64| format!("shapes?ids={}", (0..count).map(|id| format!("{id},")).collect::<String>());
    assert_eq!(ids(&get(&api, &format!("{}0,00", first(100))).json()["shapes"]).len(), 100);
    let both = format!("shapes?ids=1&owner={}", Address::ZERO);
    assert_errors(&api, 400, &[&first(101), "shapes", "shapes?ids=", "shapes?ids=1,x", "shapes?ids=1-3", &both]);
}

#[test]
fn shapes_by_owner_are_live_and_newest_first_up_to_a_clamped_limit() {
    let Dev { api, rpc, process: _process } = dev();
    let owner = ACCOUNTS[1].address;
    let unit = rpc.view(IShapes::unitCall);
    let quantity = U256::from(60);
    let value = (unit + rpc.view(IShapes::mintFeeCall)) * quantity;
    let by_owner = |rest: &str| get(&api, &format!("shapes?owner={owner}{rest}")).json()["shapes"].take();
    for _ in 0..2 {
        let filter =
            format!(r#"where: {{owner: "{owner}", live: true}}, orderBy: "mintedAtBlock", orderDirection: "desc""#);
        let expected = api.query(&format!("{{ tokens({filter}, limit: 100) {{ items {{ id }} }} }}"));
        assert_eq!(ids(&by_owner("&limit=100")), ids(&expected["tokens"]["items"]));
        for _ in 0..2 {
            rpc.send(&Operation {
                value,
                ..Operation::new(owner, IShapes::mintBatchCall { amountWei: unit, quantity })
            });
        }
        api.catches_up(&rpc);
    }
    let endless = format!("&limit={}", "9".repeat(40));
    for (limit, count) in
        [("", 50), ("&limit=+03", 3), ("&limit=0", 1), ("&limit=-5", 1), ("&limit=101", 100), (&endless, 100)]
    {
        assert_eq!(ids(&by_owner(limit)).len(), count, "{limit}");
    }
    let shouted = format!("shapes?owner=%20{}%20", owner.to_string().to_uppercase());
    assert_eq!(get(&api, &shouted).json()["shapes"], by_owner(""));
    assert_eq!(get(&api, &format!("shapes?owner={}", Address::ZERO)).json(), json!({ "chainId": 31337, "shapes": [] }));
    assert_errors(&api, 400, &["shapes?owner=0x12", &format!("shapes?owner={owner}&limit=many")]);
}

#[test]
fn health_has_the_block_of_the_newest_activity() {
    let Dev { api, rpc, process: _process } = dev();
    let last_bid = rpc.head();
    rpc.call("anvil_mine", json!([3]));
    api.catches_up(&rpc);
    let reply = get(&api, "health");
    assert_eq!(reply.json(), json!({ "chainId": 31337, "latestIndexedBlock": last_bid.to_string() }));
    assert_eq!(header(&reply, "cache-control"), "no-store");
}

#[test]
fn a_bearer_token_guards_every_route_and_keeps_answers_out_of_shared_caches() {
    let chain = Chain::start("");
    let store = Store::synced(&chain, chain.head());
    let server = Index::serve(&store, "--bearer-token opensesame");
    for path in ["shape/0.json", "shape/0.svg", "shape/0/0.svg", "shapes?ids=0", "health", "nothing"] {
        let reply = get(&server, path);
        assert!(reply.status == 401 && reply.json()["errors"][0]["message"].is_string(), "{path}");
    }
    let reply = get_with(&server, "shape/0.json", &[("authorization", "Bearer opensesame")]);
    assert_eq!((reply.status, header(&reply, "cache-control")), (200, "private, max-age=5"));
}
