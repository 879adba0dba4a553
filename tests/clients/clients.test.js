// Real clients against `shapes dev`. What each one does must then show in GraphQL.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import * as ethers from "ethers";
import { createClient } from "graphql-ws";
import * as viem from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { foundry as chain } from "viem/chains";
import WebSocket from "ws";
import { compile } from "./solidity.js";
import { KEY, MNEMONIC, abi, binary, dev, eventually, foundry, inRepository, run, scratch } from "./support.js";

const node = await dev("--empty");
after(node.stop);
const contracts = compile();
const [deployer, alice, bob] = [0, 1, 2].map((addressIndex) => mnemonicToAccount(MNEMONIC, { addressIndex }));
const connect = (transport, account = alice) =>
  viem.createWalletClient({ chain, transport, account, pollingInterval: 20 }).extend(viem.publicActions);
const client = connect(viem.http(node.rpcUrl));
const shapes = { address: node.shapes, abi };
const { parseEther } = viem;

async function write(functionName, args, more = {}) {
  const { request, result } = await client.simulateContract({ ...shapes, functionName, args, ...more });
  const receipt = await client.waitForTransactionReceipt({ hash: await client.writeContract(request) });
  assert.equal(receipt.status, "success");
  return result;
}

async function deploy(name, args = []) {
  const receipt = await client.waitForTransactionReceipt({ hash: await client.deployContract({ ...contracts[name], args }) });
  return { address: receipt.contractAddress, abi: contracts[name].abi };
}

const token = async (id) => (await node.graphql(`{ token(id: ${id}) { live owner denomIndex composeDepth svg } }`)).token;

test("viem mints, composes, decomposes, splits, and watches it happen", async (t) => {
  const socket = connect(viem.webSocket(node.rpcUrl.replace("http", "ws")));
  const seen = { filter: [], socket: [] };
  const watch = (watcher, into) =>
    watcher.watchContractEvent({ ...shapes, eventName: "Transfer", onLogs: (logs) => into.push(...logs.map((log) => log.args.tokenId)) });
  const stops = [watch(client, seen.filter), watch(socket, seen.socket)];
  t.after(async () => {
    stops.forEach((stop) => stop());
    await socket.getChainId();
    (await socket.transport.getRpcClient()).close();
  });
  // The watchers install themselves in the background, so a marker is sent until both have seen one.
  const marker = await write("mint", [parseEther("0.01")], { value: parseEther("0.011") });
  await eventually(async () => {
    await write("transferFrom", [alice.address, alice.address, marker]);
    return seen.filter.length > 0 && seen.socket.length > 0;
  });

  const first = await write("mintBatch", [parseEther("0.01"), 5n], { value: parseEther("0.055") });
  const inputs = [1n, 2n, 3n, 4n].map((offset) => first + offset);
  await write("compose", [first, inputs]);
  const svg = await client.readContract({ ...shapes, functionName: "svg", args: [first] });
  assert.deepEqual(await token(first), { live: true, owner: alice.address.toLowerCase(), denomIndex: 1, composeDepth: 1, svg });
  assert.deepEqual(await write("decompose", [first]), inputs);
  assert.equal((await token(inputs[0])).live, true);
  await write("compose", [first, inputs]);
  const children = await write("split", [first, [0, 0, 0, 0, 0]]);
  assert.deepEqual([(await token(first)).live, (await token(children[4])).live], [false, true]);

  const expected = [first, ...inputs, ...inputs, ...inputs, ...inputs, first, ...children];
  for (const ids of Object.values(seen)) {
    await eventually(() => ids.includes(children[4]));
    assert.deepEqual(ids.filter((id) => id !== marker), expected);
  }
});

test("viem decodes a custom error, and reads through multicall", async () => {
  const error = await write("redeem", [0n]).catch((error) => error.walk((cause) => cause instanceof viem.ContractFunctionRevertedError));
  assert.deepEqual([error.data.errorName, error.data.args], ["NotShapeOwner", [0n, alice.address]]);

  const multicallAddress = "0xcA11bde05977b3631167028862bE2a173976CA11";
  const balance = { address: multicallAddress, abi: viem.parseAbi(["function getEthBalance(address) view returns (uint256)"]) };
  const [supply, missing, ether] = await client.multicall({
    multicallAddress,
    contracts: [
      { ...shapes, functionName: "totalSupply" },
      { ...shapes, functionName: "ownerOf", args: [999n] },
      { ...balance, functionName: "getEthBalance", args: [bob.address] },
    ],
  });
  assert.equal(String(supply.result), (await node.graphql("{ collection { totalSupply } }")).collection.totalSupply);
  assert.match(missing.error.message, /ERC721NonexistentToken/);
  assert.equal(ether.result, parseEther("10000"));
});

test("a Solidity receiver is deployed and re-enters", async () => {
  const receiver = await deploy("Receiver", [node.shapes, bob.address]);
  const id = await write("mintTo", [parseEther("1"), receiver.address], { value: parseEther("1.001") });
  const read = (functionName) => client.readContract({ ...receiver, functionName });
  assert.equal(await read("backingSeen"), parseEther("1"));
  assert.equal(viem.decodeErrorResult({ abi, data: await read("refusal") }).errorName, "ReentrancyGuardReentrantCall");
  assert.equal((await token(id)).owner, bob.address.toLowerCase());
});

test("native contracts look like contracts to bytecode", async () => {
  const probe = await deploy("Probe");
  const { result } = await client.simulateContract({ ...probe, functionName: "look", args: [node.shapes] });
  assert.deepEqual(result, [true, true, false, false, false]);

  await write("setApprovalForAll", [probe.address, true], { account: deployer });
  const dive = (gas) => client.simulateContract({ ...probe, functionName: "dive", args: [node.shapes], account: deployer, gas });
  const { result: shallow } = await dive(1_000_000n);
  const { result: deep } = await dive(60_000_000n);
  assert.ok(shallow > 10n && deep > shallow && deep < 512n, `${shallow} and ${deep}`);
});

test("the printed interface compiles to the printed ABI", () => {
  const signatures = (items) => new ethers.Interface(items).format().sort();
  assert.deepEqual(signatures(contracts.IShapes.abi), signatures(abi));
});

test("ethers sends and queries", async () => {
  const provider = new ethers.JsonRpcProvider(node.rpcUrl, undefined, { pollingInterval: 20 });
  const contract = new ethers.Contract(node.shapes, abi, await provider.getSigner(3));
  const receipt = await (await contract.mint(parseEther("0.5"), { value: parseEther("0.501") })).wait();
  const [minted] = await contract.queryFilter(contract.filters.ShapeMinted(null, receipt.from));
  provider.destroy();
  assert.equal((await token(minted.args.tokenId)).denomIndex, 3);
});

test("cast sends and calls", async () => {
  const cast = (...args) => run(foundry("cast"), [...args, "--rpc-url", node.rpcUrl]);
  const id = cast("call", node.shapes, "totalMinted()(uint256)");
  cast("send", node.shapes, "mint(uint256)", "0.1ether", "--value", "0.101ether", "--private-key", KEY);
  cast("send", node.shapes, "split(uint256,uint8[])", id, "[1,1]", "--unlocked", "--from", deployer.address, "--legacy");
  assert.equal(cast("call", node.shapes, "denomIndexOf(uint256)(uint8)", `${Number(id) + 1}`), "1");
  assert.throws(() => cast("call", node.shapes, "ownerOf(uint256)", id), /ERC721NonexistentToken/);
  assert.deepEqual([(await token(id)).live, (await token(Number(id) + 2)).denomIndex], [false, 1]);
});

test("forge deploys a contract", async () => {
  const root = join(scratch, "project");
  mkdirSync(join(root, "src"), { recursive: true });
  writeFileSync(join(root, "src/Answer.sol"), "pragma solidity ^0.8.20; contract Answer { uint256 public value = 42; }");
  const flags = ["--use", inRepository("scripts/solc.js"), "--offline", "--broadcast", "--json", "--rpc-url", node.rpcUrl, "--private-key", KEY];
  const { deployedTo } = JSON.parse(run(foundry("forge"), ["create", "src/Answer.sol:Answer", ...flags], { cwd: root }));
  assert.equal(run(foundry("cast"), ["call", deployedTo, "value()(uint256)", "--rpc-url", node.rpcUrl]), "42");
});

test("the wallet signs with keystores that cast and ethers wrote", async () => {
  run(foundry("cast"), ["wallet", "import", "by-cast", "--private-key", KEY, "--unsafe-password", "correct horse"]);
  const byEthers = await ethers.encryptKeystoreJson(new ethers.Wallet(KEY), "correct horse", { scrypt: { N: 1024 } });
  writeFileSync(join(scratch, "by-ethers.json"), `\ufeff${byEthers}\r\n`);
  writeFileSync(join(scratch, "cut.json"), byEthers.replace(/"iv":"\w+"/, '"iv":"00"'));
  writeFileSync(join(scratch, "password.txt"), "\ufeffcorrect horse\r\n");
  const mint = (...flags) => JSON.parse(run(binary, ["mint", "5", "--yes", "--json", "--rpc-url", node.rpcUrl, ...flags])).shapes[0].id;
  for (const id of [mint("--account", "by-cast", "--password", "correct horse"), mint("--keystore", "by-ethers.json", "--password-file", "password.txt")]) {
    assert.equal((await token(id)).owner, deployer.address.toLowerCase());
  }
  assert.throws(() => mint("--keystore", "by-ethers.json", "--password", "wrong"), /password is wrong/);
  assert.throws(() => mint("--keystore", "cut.json", "--password", "correct horse"), /not a version 3 keystore/);
});

test("the GraphQL feed gives new activity, and announces a reorg", async (t) => {
  const feed = createClient({ url: `${node.webUrl.replace("http", "ws")}/graphql`, webSocketImpl: WebSocket });
  t.after(() => feed.dispose());
  const [{ orderKey }] = (await node.graphql('{ activitys(orderBy: "orderKey", orderDirection: "desc", limit: 1) { items { orderKey } } }')).activitys.items;
  const events = feed.iterate({ query: `subscription { feed(after: "${orderKey}") { activity { kind tokenIds } reorg { fromBlock } } }` });
  const next = async () => (await events.next()).value.data.feed;
  const id = await write("mint", [parseEther("0.01")], { value: parseEther("0.011") });
  assert.deepEqual(await next(), { activity: { kind: "mint", tokenIds: [`${id}`] }, reorg: null });
  await node.rpc("anvil_reorg", 1, []);
  assert.deepEqual(await next(), { activity: null, reorg: { fromBlock: `${Number(await node.rpc("eth_blockNumber"))}` } });
  assert.equal(await token(id), null);
});

test("a program that waits for a payment hears of a split to it, and of the reorg that takes that back", async (t) => {
  const feed = createClient({ url: `${node.webUrl.replace("http", "ws")}/graphql`, webSocketImpl: WebSocket });
  t.after(() => feed.dispose());
  const payee = "0x0000000000000000000000000000000000007777";
  const [{ id: after }] = (await node.graphql('{ movements(orderDirection: "desc", limit: 1) { items { id } } }')).movements.items;
  const where = `{ account: "${payee}", deltaWei_gt: 0, counterparty_not_in: ["${node.packs}", "${node.auctionHouse}"] }`;
  const events = feed.iterate({ query: `subscription { movements(after: "${after}", where: ${where}) { movement { deltaWei cause } reorg { fromBlock } } }` });
  const next = async () => (await events.next()).value.data.movements;
  const id = await write("mint", [parseEther("0.1")], { value: parseEther("0.101") });
  await write("splitTo", [id, [1, 1], payee]);
  const half = { movement: { deltaWei: `${parseEther("0.05")}`, cause: "split" }, reorg: null };
  assert.deepEqual([await next(), await next()], [half, half]);
  await node.rpc("anvil_reorg", 1, []);
  assert.deepEqual(await next(), { movement: null, reorg: { fromBlock: `${Number(await node.rpc("eth_blockNumber"))}` } });
});
