// Traces of the native contracts, of transactions however they were mined, and their limits.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { concat, decodeErrorResult, encodeFunctionData, multicall3Abi, numberToHex, parseEther, parseEventLogs } from "viem";
import { acts, address, alice, bob, initCode, log, onReceipt, startNode, step, word } from "./actor.js";
import { abi, binary, run, scratch } from "./support.js";

const MULTICALL = "0xca11bde05977b3631167028862be2a173976ca11";
const DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const CALLS = { tracer: "callTracer", tracerConfig: { withLog: true } };
const DIFF = { tracer: "prestateTracer", tracerConfig: { diffMode: true } };

const node = await startNode();
after(node.stop);
const { ask, reply, send, shapes, packs } = node;
const actor = await node.deployActor();
const calldata = (functionName, ...args) => encodeFunctionData({ abi, functionName, args });
const minting = { to: shapes, value: numberToHex(parseEther("0.051")), data: calldata("mint", parseEther("0.05")) };
const mint = async () => parseEventLogs({ abi, logs: (await send(minting)).logs, eventName: "Transfer" })[0].args.tokenId;
const trace = ({ transactionHash }, options = CALLS) => ask("debug_traceTransaction", transactionHash, options);

/** A frame's logs and those of its calls, in the order that their positions give. */
function logsOf({ logs = [], calls = [] }) {
  const at = (position) => logs.filter((log) => Number(log.position) === position);
  return [...calls.flatMap((call, position) => [...at(position), ...logsOf(call)]), ...at(calls.length)];
}
const bare = (logs) => logs.map(({ address, topics, data }) => ({ address, topics, data }));
const outline = ({ to, calls = [] }) => [to, ...calls.map(outline)];

/** Holds the call traces of a block to its receipts. */
async function assertTracesMatchReceipts({ ask }, number) {
  const traces = await ask("debug_traceBlockByNumber", number, CALLS);
  const receipts = await ask("eth_getBlockReceipts", number);
  assert.deepEqual(
    traces.map(({ txHash, result }) => [txHash, result.to, result.gasUsed, !result.error, result.error ? [] : bare(logsOf(result))]),
    receipts.map((receipt) => [receipt.transactionHash, receipt.to ?? receipt.contractAddress, receipt.gasUsed, receipt.status === "0x1", bare(receipt.logs)]),
  );
  return traces.map(({ result }) => result);
}

test("a failed split's trace names its error, also through a contract that passes it on", async () => {
  const id = await mint();
  const split = calldata("split", id, [0, 0]);
  const reason = `SplitSumMismatch(inputBacking: ${parseEther("0.05")}, outputSum: ${parseEther("0.02")})`;
  const direct = await trace(await send({ to: shapes, data: split }));
  assert.deepEqual([direct.error, direct.revertReason], ["execution reverted", reason]);
  assert.equal(decodeErrorResult({ abi, data: direct.output }).errorName, "SplitSumMismatch");
  assert.equal((await ask("debug_traceCall", { from: alice, to: shapes, data: split }, "latest", CALLS)).revertReason, reason);

  await send({ to: shapes, data: calldata("transferFrom", alice, actor, id) });
  const passedOn = await trace(await send({ to: actor, data: acts(step("call", { to: shapes, data: split })) }));
  assert.deepEqual([passedOn.revertReason, passedOn.calls[0].revertReason], [reason, reason]);
});

test("native frames and their logs are in place when a receiver re-enters", async () => {
  const id = await mint();
  const toShapes = (kind, ...call) => step(kind, { to: shapes, data: calldata(...call) });
  const steps = [log(1n), toShapes("static", "backingOf", id), toShapes("try", "split", id, [0]), toShapes("call", "safeTransferFrom", actor, actor, id, onReceipt(log(2n))), log(3n)];
  const receipt = await send({ to: shapes, data: calldata("safeTransferFrom", alice, actor, id, onReceipt(...steps)) });
  const root = await trace(receipt);
  assert.deepEqual(outline(root), [shapes, [actor, [shapes], [shapes], [shapes, [actor]]]]);
  assert.deepEqual(bare(logsOf(root)), bare(receipt.logs));
  const [received] = root.calls;
  assert.deepEqual([root, received, received.calls[2]].map(({ logs }) => logs.map(({ position }) => Number(position))), [[0], [0, 3], [0]]);
  assert.deepEqual(received.calls.map(({ type, error }) => [type, error]), [["STATICCALL", undefined], ["CALL", "execution reverted"], ["CALL", undefined]]);
  assert.equal(received.calls[0].output, word(parseEther("0.05")));
  assert.equal((await trace(receipt, { tracer: "callTracer", tracerConfig: { onlyTopCall: true } })).calls, undefined);

  const flat = await ask("trace_transaction", receipt.transactionHash);
  assert.deepEqual(
    flat.map(({ traceAddress, action, subtraces }) => [traceAddress.join(), action.to, subtraces]),
    [["", shapes, 1], ["0", actor, 3], ["0,0", shapes, 0], ["0,1", shapes, 0], ["0,2", shapes, 1], ["0,2,0", actor, 0]],
  );

  // Shapes is at depths 1 and 3, and has no opcodes.
  const { structLogs, gas } = await trace(receipt, { disableStack: true });
  assert.equal(gas, Number(receipt.gasUsed));
  const marks = structLogs.filter(({ op }) => /^(LOG\d|(STATIC)?CALL)$/.test(op)).map(({ op, depth }) => `${op} ${depth}`);
  assert.deepEqual(marks, ["LOG2 2", "STATICCALL 2", "CALL 2", "CALL 2", "LOG2 4", "LOG2 2"]);
  assert.deepEqual([...new Set(structLogs.map(({ depth }) => depth))], [2, 4]);
  assert.deepEqual((await trace(receipt, { disableStack: true, limit: 3 })).structLogs, structLogs.slice(0, 3));
});

test("calls between native contracts are frames, and what a failed one logged is left out", async () => {
  const packsAbi = JSON.parse(run(binary, ["abi", "packs"]));
  const data = encodeFunctionData({ abi: packsAbi, functionName: "createPack", args: [[], [3, 0, 0, 0, 0, 0, 0, 0, 0]] });
  const packed = await send({ to: packs, data, value: numberToHex(parseEther("0.033")) });
  const [root] = await assertTracesMatchReceipts(node, packed.blockNumber);
  assert.ok(root.calls.some((call) => call.to === shapes && call.logs && call.calls[0].to === packs));
  assert.ok(root.logs.every((log) => log.address === packs && Number(log.position) > 0));

  const id = await mint();
  await send({ to: shapes, data: calldata("approve", MULTICALL, id) });
  const giving = (...steps) => ({ target: shapes, allowFailure: true, callData: calldata("safeTransferFrom", alice, actor, id, onReceipt(...steps)) });
  const batch = await send({ to: MULTICALL, data: encodeFunctionData({ abi: multicall3Abi, functionName: "aggregate3", args: [[giving(log(1n), step("refuse")), giving(log(2n))]] }) });
  const [batched] = await assertTracesMatchReceipts(node, batch.blockNumber);
  assert.deepEqual(outline(batched), [MULTICALL, [shapes, [actor]], [shapes, [actor]]]);
  assert.deepEqual([batched.calls[0].revertReason, batched.calls[0].logs], ["no", undefined]);
});

test("the prestate of a mint has the native storage, and is enough to mint again", async () => {
  const receipt = await send(minting);
  const { pre, post } = await trace(receipt, DIFF);
  assert.ok(Object.keys(post[shapes].storage).length > 2);
  for (const [state, block] of [[pre, numberToHex(Number(receipt.blockNumber) - 1)], [post, receipt.blockNumber]]) {
    assert.equal(state[shapes].balance, await ask("eth_getBalance", shapes, block));
    for (const [slot, value] of Object.entries(state[shapes].storage)) assert.equal(value, await ask("eth_getStorageAt", shapes, slot, block));
  }

  const { storage, balance } = (await trace(receipt, { tracer: "prestateTracer" }))[shapes];
  const { number, timestamp, mixHash, parentHash } = await ask("eth_getBlockByNumber", receipt.blockNumber, false);
  const blockOverrides = { number, time: timestamp, prevRandao: mixHash, blockHash: { [number - 1]: parentHash } };
  const again = await ask("debug_traceCall", { from: alice, ...minting }, "0x1", { ...CALLS, blockOverrides, stateOverrides: { [shapes]: { state: storage, balance } } });
  assert.deepEqual(bare(logsOf(again)), bare(receipt.logs));
});

test("the deployment's transactions are traced as creations", async () => {
  const traces = await assertTracesMatchReceipts(node, "0x1");
  assert.deepEqual(traces.map(({ type }) => type), ["CREATE", "CREATE", "CREATE", "CALL"]);
  assert.equal(traces[1].output, await ask("eth_getCode", shapes));
  const { pre, post } = (await ask("debug_traceBlockByNumber", "0x1", DIFF))[1].result;
  assert.deepEqual([pre[shapes], post[shapes].balance, post[shapes].nonce], [undefined, numberToHex(parseEther("0.01")), 1]);
});

test("a transaction is traced as it was mined, after controls, a reorg and a restart with another cap", async (t) => {
  const state = mkdtempSync(join(scratch, "state-"));
  const before = await startNode("--state", state, "--no-gas-cap");
  t.after(before.stop);
  const stranger = address(0xaa);
  // Logs the block's coinbase, gas limit and prevRandao, and its own first word.
  await before.ask("anvil_setCode", address(0xbb), "0x5f544445415f5fa4");
  await before.ask("anvil_setStorageAt", address(0xbb), word(0), word(5));
  await before.ask("anvil_setBalance", stranger, numberToHex(parseEther("1")));
  await before.ask("anvil_impersonateAccount", stranger);
  await before.ask("hardhat_setCoinbase", bob);
  const snapshot = await before.ask("evm_snapshot");
  await before.send(minting);
  await before.ask("evm_revert", snapshot);
  await before.send(minting);
  const transactions = [minting, { ...minting, from: stranger }, { from: bob, to: address(0xbb), gas: numberToHex(100_000_000) }];
  await before.ask("anvil_reorg", 1, transactions.map((fields) => [{ from: alice, ...fields }, 0]));
  await before.ask("anvil_setStorageAt", address(0xbb), word(0), word(6));
  await before.ask("anvil_setBalance", stranger, "0x0");
  const traces = await assertTracesMatchReceipts(before, "0x2");
  assert.deepEqual(traces.map(({ from, error }) => [from, error]), [alice, stranger, bob].map((from) => [from, undefined]));
  await before.stop();

  const restarted = await startNode("--state", state);
  t.after(restarted.stop);
  assert.deepEqual(await assertTracesMatchReceipts(restarted, "0x2"), traces);
  const { transactions: hashes } = await restarted.ask("eth_getBlockByNumber", "0x2", false);
  assert.deepEqual(await restarted.ask("debug_traceTransaction", hashes[1], CALLS), traces[1]);
  const supply = async (txIndex) => (await restarted.ask("debug_traceCall", { to: shapes, data: calldata("totalSupply") }, "0x2", { ...CALLS, txIndex })).output;
  assert.deepEqual([await supply("0x0"), await supply("0x2")], [word(1), word(3)]);
});

async function startStored(t, journal) {
  const state = mkdtempSync(join(scratch, "state-"));
  writeFileSync(join(state, "chain.jsonl"), journal);
  const stored = await startNode("--state", state);
  t.after(stored.stop);
  return stored;
}
const released = (folder) => gunzipSync(readFileSync(new URL(`../../crates/shapes/tests/formats/${folder}/chain.jsonl.gz`, import.meta.url))).toString();

test("every transaction of a chain that 0.1.0 stored is traced", async (t) => {
  const stored = await startStored(t, released("v1/texts"));
  const head = Number(await stored.ask("eth_blockNumber"));
  assert.ok(head > 10);
  for (let number = 0; number <= head; number++) await assertTracesMatchReceipts(stored, numberToHex(number));
});

test("0.1.0's calls to contracts that it lacked are traced as calls to nothing, and the deployer is there now", async (t) => {
  const stored = await startStored(t, released("v1/absent"));
  const traces = await assertTracesMatchReceipts(stored, "0x2");
  assert.deepEqual(traces.map(({ to, calls, error }) => [to, calls, error]), [DEPLOYER, packs].map((to) => [to, undefined, undefined]));
  const deployed = await stored.send({ to: DEPLOYER, data: concat([word(1), initCode("0x5f")]) });
  const [{ output }] = await assertTracesMatchReceipts(stored, deployed.blockNumber);
  assert.equal(await stored.ask("eth_getCode", output), "0x5f");
});

test("a transaction that no longer does what is stored gets no trace", async (t) => {
  const lines = released("v1/absent").trim().split("\n").map((line) => JSON.parse(line));
  lines.at(-1).block.writes.find((write) => write.balance).balance[1] = "0x1";
  const stored = await startStored(t, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  assert.match((await stored.reply("trace_block", "0x2")).error.message, /does not run now as it was mined/);
});

test("a trace that would take too much memory is refused with advice", async () => {
  const traceCode = (code, options) => reply("debug_traceCall", { to: address(0xcc), gas: numberToHex(16_000_000) }, "latest", { ...options, stateOverrides: { [address(0xcc)]: { code } } });
  const loopWithMemory = "0x5f61ffff525b600556";
  const callsWithLargeInput = "0x5b5f5f620fffff5f60dd5afa505f56";
  const loadsOfNewSlots = "0x5b5a54505f56";
  for (const [code, options] of [[loopWithMemory, { enableMemory: true }], [callsWithLargeInput, CALLS], [loadsOfNewSlots, {}]]) {
    const { error } = await traceCode(code, options);
    assert.equal(error.code, -32005);
    assert.match(error.message, /more than 512 MiB.*enableMemory/);
  }
});

test("the deepest calls that gas allows are traced", async (t) => {
  const uncapped = await startNode("--no-gas-cap");
  t.after(uncapped.stop);
  const stateOverrides = { [address(0xcc)]: { code: "0x5f5f5f5f305afa" } };
  let frame = await uncapped.ask("debug_traceCall", { to: address(0xcc) }, "latest", { ...CALLS, stateOverrides });
  let depth = 0;
  for (; frame.calls; depth++) [frame] = frame.calls;
  assert.ok(depth > 800, `${depth}`);
});

test("what cannot be traced is refused by name", async () => {
  const { transactionHash } = await send({ to: bob });
  for (const [params, cause] of [
    [[transactionHash, { tracer: "{result() {}, fault() {}}" }], /unsupported tracer "\{result.*no JavaScript/],
    [[transactionHash, { tracer: "muxTracer" }], /unsupported tracer "muxTracer".*callTracer/],
    [[transactionHash, { tracer: "callTracer", tracerConfig: { withLog: "yes" } }], /invalid tracerConfig/],
    [[word(1)], /transaction 0x0+1 not found/],
  ]) {
    assert.match((await reply("debug_traceTransaction", ...params)).error.message, cause);
  }
  assert.match((await reply("debug_traceCall", {}, "latest", { txIndex: 1 })).error.message, /txIndex is out of range/);
  assert.equal((await reply("trace_filter", {})).error.message, "Method not found: trace_filter");
});
