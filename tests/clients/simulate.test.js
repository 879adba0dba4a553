// `eth_simulateV1`, through viem and as the specification has it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { concat, createPublicClient, encodeFunctionData, ethAddress, http, numberToHex, parseEther, parseEventLogs, sha256, zeroAddress } from "viem";
import { foundry } from "viem/chains";
import { acts, address, alice, bob, initCode, log, startNode, step, word } from "./actor.js";
import { abi } from "./support.js";

const node = await startNode();
after(node.stop);
const { ask, reply, shapes } = node;
const actor = await node.deployActor();
const client = createPublicClient({ chain: foundry, transport: http(node.url) });
const simulate = (blockStateCalls, options, block = "latest") => ask("eth_simulateV1", { blockStateCalls, ...options }, block);
const head = await ask("eth_getBlockByNumber", "latest", false);
const ahead = (field, distance) => numberToHex(Number(head[field]) + distance);

const onShapes = (functionName, ...args) => ({ to: shapes, abi, functionName, args });
const mint = { ...onShapes("mint", parseEther("0.05")), value: parseEther("0.051") };
/** A log as `[from, to, wei]` if it stands for a transfer of ETH, or else as its address. */
const brief = ({ address: emitter, topics, data }) => (emitter === ethAddress ? [address(BigInt(topics[1])), address(BigInt(topics[2])), BigInt(data)] : emitter);

test("viem's simulateCalls mints, fails to split, splits and redeems, and nothing is kept", async () => {
  const calls = [mint, onShapes("split", 1n, [0, 0]), onShapes("split", 1n, [0, 0, 0, 0, 0]), onShapes("redeem", 2n)];
  const { results, assetChanges } = await client.simulateCalls({ account: alice, calls, traceAssetChanges: true, traceTransfers: true });
  assert.deepEqual(results.map(({ status }) => status), ["success", "failure", "success", "success"]);
  assert.deepEqual([results[0].result, results[2].result], [1n, [2n, 3n, 4n, 5n, 6n]]);
  assert.equal(results[1].error.cause.data.errorName, "SplitSumMismatch");
  assert.deepEqual(
    results.map(({ logs }) => logs.map(brief).filter(Array.isArray)),
    [[[alice, shapes, parseEther("0.051")]], [], [], [[shapes, alice, parseEther("0.01")]]],
  );
  assert.deepEqual(assetChanges.map(({ token, value }) => [token.address, value.diff]), [[ethAddress, -parseEther("0.041")], [shapes, 4n]]);

  const plain = await client.simulateCalls({ account: alice, calls });
  assert.deepEqual(plain.results.map(({ logs }) => logs.map(brief)), results.map(({ logs }) => logs.map(brief).filter((entry) => entry === shapes)));
  assert.equal(await client.readContract({ address: shapes, abi, functionName: "totalSupply" }), 1n);
  assert.equal(await ask("eth_blockNumber"), head.number);
});

test("a block that viem's simulateBlocks gives is what the chain then does", async () => {
  const snapshot = await ask("evm_snapshot");
  const blockOverrides = { time: BigInt(ahead("timestamp", 1000)), prevRandao: 7n };
  const blocks = [{ blockOverrides, calls: [{ ...mint, account: alice }] }, { calls: [onShapes("ownerOf", 1n)] }];
  const [minted, read] = await client.simulateBlocks({ blocks, returnFullTransactions: true });
  assert.equal(read.calls[0].result.toLowerCase(), alice);
  assert.deepEqual([minted.transactions[0].from, minted.transactions[0].blockHash], [alice, minted.hash]);

  await ask("evm_setNextBlockTimestamp", Number(blockOverrides.time));
  await ask("hardhat_setPrevRandao", word(7));
  const receipt = await node.send({ to: shapes, data: encodeFunctionData(mint), value: numberToHex(mint.value) });
  const events = (logs) => parseEventLogs({ abi, logs }).map(({ eventName, args }) => [eventName, args]);
  assert.deepEqual(events(minted.calls[0].logs), events(receipt.logs));
  assert.deepEqual([minted.gasUsed, minted.logsBloom], [BigInt(receipt.gasUsed), receipt.logsBloom]);
  await ask("evm_revert", snapshot);
});

test("transfers are in place among the logs, without those of calls that failed", async () => {
  const self = (kind, value, ...steps) => step(kind, { to: actor, value, data: acts(...steps) });
  const pay = (value) => step("call", { to: bob, value });
  const data = acts(log(1n), pay(1n), self("try", 2n, pay(3n), step("refuse")), self("delegate", 0n, log(2n)), step("create", { data: "0x32ff", value: 4n }));
  const call = { from: alice, to: actor, value: "0x9", data };
  const [{ calls, hash, transactions }] = await simulate([{ calls: [call, call] }], { traceTransfers: true });
  const logs = calls[0].logs.map(brief);
  const created = logs[4][1];
  assert.deepEqual(logs, [[alice, actor, 9n], actor, [actor, bob, 1n], actor, [actor, created, 4n], [created, alice, 4n]]);
  assert.deepEqual(
    calls[1].logs.map((log) => [Number(log.logIndex), log.blockHash, log.transactionHash, log.transactionIndex]),
    [6, 7, 8, 9, 10, 11].map((index) => [index, hash, transactions[1], "0x1"]),
  );
});

test("gaps are filled with empty blocks, which are chained and whose hashes code can read", async () => {
  // Returns the parent's hash, and the block's time, coinbase, gas limit and base fee.
  const code = "0x60014303405f524260205241604052456060524860805260a05ff3";
  const blockOverrides = { number: ahead("number", 3), feeRecipient: bob, gasLimit: "0x100000", baseFeePerGas: "0x9" };
  const calls = [{ to: address(0xcc) }];
  const blocks = await simulate([{ blockOverrides, stateOverrides: { [address(0xcc)]: { code } }, calls }, { calls }]);
  assert.deepEqual(
    blocks.map(({ number, timestamp, parentHash, calls }) => [number, timestamp, parentHash, calls.length]),
    [1, 2, 3, 4].map((distance) => [ahead("number", distance), ahead("timestamp", 12 * distance), (blocks[distance - 2] ?? head).hash, distance > 2 ? 1 : 0]),
  );
  for (const [block, baseFee] of [[blocks[2], 9], [blocks[3], 0]]) {
    assert.equal(block.calls[0].returnData, concat([block.parentHash, block.timestamp, bob, 0x100000, baseFee].map(word)));
  }
  const [early] = await simulate([{ calls: [{ to: actor, data: acts() }] }], {}, "0x1");
  assert.deepEqual([early.number, early.calls[0].returnData], ["0x2", "0x"]);
});

test("state carries on from overrides, calls, deployments and withdrawals", async () => {
  // Adds one to its first word, and returns that word and its balance.
  const code = "0x5f54600101805f555f524760205260405ff3";
  const to = address(0xcc);
  const calls = [{ to }, { to }];
  const withdrawals = [{ index: "0x0", validatorIndex: "0x0", address: to, amount: "0x1" }];
  const blocks = await simulate([
    { stateOverrides: { [to]: { code, state: { [word(0)]: word(5) } } }, calls, blockOverrides: { withdrawals } },
    { calls },
    { stateOverrides: { [to]: { state: {}, balance: "0x0" } }, calls },
    { calls: [{ data: initCode(code) }], stateOverrides: { [zeroAddress]: { nonce: "0x0" } } },
    { calls: [{ to: "0xbd770416a3345f91e4b34576cb804a576fa48eb1" }] },
  ]);
  const results = [[6, 0], [7, 0], [8, 1e9], [9, 1e9], [1, 0], [2, 0]].map((words) => concat(words.map(word)));
  assert.deepEqual(blocks.flatMap((block) => block.calls.map(({ returnData }) => returnData)), [...results, code, concat([word(1), word(0)])]);
  assert.deepEqual(blocks[0].withdrawals, withdrawals);
});

test("a precompile is moved and replaced for one block", async () => {
  const calls = [2, 0xcc].map((to) => ({ to: address(to), data: "0x01" }));
  const blocks = await simulate([{ stateOverrides: { [address(2)]: { code: "0x60015ff3", movePrecompileToAddress: address(0xcc) } }, calls }, { calls }]);
  assert.deepEqual(blocks.map((block) => block.calls.map(({ returnData }) => returnData)), [["0x00", sha256("0x01")], [sha256("0x01"), "0x"]]);
});

test("validation charges fees and follows the base fee", async () => {
  const call = { from: bob, to: address(0xcc), maxFeePerGas: "0xffffffff" };
  const stateOverrides = { [address(0xcc)]: { code: "0x33315f5260205ff3" } };
  const [paid, free] = await simulate([{ stateOverrides, calls: [call] }, { blockOverrides: { baseFeePerGas: "0x0" }, calls: [call] }], { validation: true });
  assert.equal(paid.baseFeePerGas, (await ask("eth_getBlockByNumber", "pending", false)).baseFeePerGas);
  assert.equal(BigInt(free.calls[0].returnData), parseEther("10000") - BigInt(paid.gasUsed) * BigInt(paid.baseFeePerGas));
});

test("each refusal has its code", async () => {
  const call = (fields) => [{ calls: [{ from: alice, to: bob, maxFeePerGas: "0xffffffff", ...fields }] }];
  const block = (blockOverrides) => [{ blockOverrides }];
  const move = (to) => ({ movePrecompileToAddress: address(to) });
  const burning = { calls: [{ to: address(0xcc) }], stateOverrides: { [address(0xcc)]: { code: "0xfe" } } };
  for (const [code, blockStateCalls, validation] of [
    [-38010, call({ nonce: "0x0" }), true],
    [-38011, call({ nonce: "0x9" }), true],
    [undefined, call({ nonce: "0x9", maxFeePerGas: "0x0" })],
    [-38012, call({ maxFeePerGas: "0x1" }), true],
    [-38013, call({ gas: "0x1" })],
    [-38014, call({ from: address(0xaa), value: "0x1", maxFeePerGas: "0x0" })],
    [-38015, call({ gas: "0xffffffff" })],
    [-38020, block({ number: head.number })],
    [-38021, block({ time: head.timestamp })],
    [-38021, [...block({ time: "0xffffffffffffffff" }), {}]],
    [-38022, [{ stateOverrides: { [address(1)]: move(1) } }]],
    [-38023, [{ stateOverrides: { [address(1)]: move(0xcc), [address(2)]: move(0xcc) } }]],
    [-38025, call({ to: null, data: `0x${"00".repeat(50_000)}` })],
    [undefined, block({ number: ahead("number", 256) })],
    [-38026, block({ number: ahead("number", 257) })],
    [-38026, block({ number: word(2n ** 255n) })],
    [-38026, [{ calls: Array(10_001).fill({}) }]],
    [-38026, Array(11).fill(burning)],
    [-32602, []],
    [-32602, block({ baseFeePerGas: word(2n ** 255n) })],
    [-32602, [{ stateOverrides: { [bob]: { state: {}, stateDiff: {} } } }]],
    [-32602, [{ stateOverrides: { [bob]: move(0xcc) } }]],
    [-32602, call({ gas: numberToHex(20_000_000) }), true],
    [-32602, call({ chainId: "0x1" })],
  ]) {
    const { error } = await reply("eth_simulateV1", { blockStateCalls, validation });
    assert.equal(error?.code, code, `${JSON.stringify(blockStateCalls).slice(0, 200)}: ${error?.message}`);
  }
  const [{ calls }] = await simulate([{ ...burning, calls: [{ to: shapes, data: encodeFunctionData(onShapes("ownerOf", 9n)) }, ...burning.calls] }]);
  assert.deepEqual(calls.map(({ status, error }) => [status, error.code]), [["0x0", 3], ["0x0", -32015]]);
  assert.equal(calls[0].error.message, "execution reverted: ERC721NonexistentToken(tokenId: 9)");
});
