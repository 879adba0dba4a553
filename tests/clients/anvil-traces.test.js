// The same bytecode and transactions on our node and on anvil, with every tracer, and the same simulations.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { concat, numberToHex } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { acts, address, alice, bob, initCode, log, startBoth, step, word } from "./actor.js";
import { MNEMONIC } from "./support.js";

const { nodes, actors: [first, second] } = await startBoth();
after(() => Promise.all(nodes.map((node) => node.stop())));
const onBoth = (work) => Promise.all(nodes.map(work));

const DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const REVERTING_INIT = "0x60015ffd";
/** Short programs, most of which halt in a way of their own. */
const PROGRAMS = {
  loop: "0x5b5f56",
  invalid: "0xfe",
  unknownOpcode: "0x0c",
  badJump: "0x600956",
  underflow: "0x01",
  beyondReturnData: "0x60015f5f3e",
  hugeMemory: "0x62ffffff51",
  rawRevert: "0x63616263645f526004601cfd",
  // Stores, loads, logs, calls the identity precompile, clears its word, and returns.
  busy: "0x60075f555f545f5260205fa06020602060205f60045afa505f5f5560405ff3",
};
const program = (name) => address(0x1000 + Object.keys(PROGRAMS).indexOf(name));
for (const [name, code] of Object.entries(PROGRAMS)) await onBoth(({ ask }) => ask("anvil_setCode", program(name), code));

const inSecond = (kind, ...steps) => step(kind, { to: second, gas: 300_000n, data: acts(...steps) });
const store = (value) => step("store", { value });
const carol = mnemonicToAccount(MNEMONIC, { addressIndex: 3 });
const { r, s, yParity } = await carol.signAuthorization({ chainId: 31337, contractAddress: program("busy"), nonce: 0 });
const authorization = { chainId: "0x7a69", address: program("busy"), nonce: "0x0", yParity: numberToHex(yParity), r, s };

const TRANSACTIONS = {
  "a payment to a new account": { to: address(0xabc), value: "0x5" },
  "a short program": { to: program("busy") },
  "nested calls, logs and value": {
    to: first,
    value: "0x64",
    data: acts(log(1n), inSecond("call", log(2n), step("call", { to: first, data: acts(store(3n), log(3n)) })), log(4n), step("call", { to: bob, value: 9n })),
  },
  "delegatecall and staticcall": { to: first, value: "0x1", data: acts(inSecond("delegate", store(5n), log(5n)), inSecond("static"), inSecond("static", store(1n))) },
  "reverts that are caught": {
    to: first,
    data: acts(inSecond("try", log(1n), step("refuse")), inSecond("try", step("refuseToken")), inSecond("try", step("panic")), log(2n), step("try", { to: bob, value: 10n ** 20n })),
  },
  "a revert that is passed on": { to: first, data: acts(log(1n), store(1n), inSecond("call", step("refuse"))) },
  "halts": { to: first, data: acts(...Object.keys(PROGRAMS).map((name) => step("try", { to: program(name), gas: 200n }))) },
  "out of gas": { to: program("loop"), gas: numberToHex(21_200) },
  "create and create2": {
    to: first,
    value: "0x9",
    data: acts(step("create", { data: initCode("0x5f"), value: 2n }), step("create2", { data: initCode("0x5f") }), step("create", { data: REVERTING_INIT }), step("create2", { data: initCode("0x5f") })),
  },
  "a deployment": { data: initCode(PROGRAMS.busy), value: "0x1" },
  "a deployment that reverts": { data: REVERTING_INIT },
  "a deployment of forbidden code": { data: initCode("0xef") },
  "a deployment of too much code": { data: "0x6160015ff3", gas: numberToHex(6_000_000) },
  "a deployment of too much init code": { data: "0x61c0015f5ff0" },
  "the CREATE2 deployer": { to: DEPLOYER, data: concat([word(1), initCode("0x5f5f")]) },
  "precompiles": { to: first, value: "0x1", data: acts(step("static", { to: address(2), data: "0x01020304" }), step("call", { to: address(4), value: 1n }), step("try", { to: address(9), gas: 500n })) },
  "selfdestruct": { to: first, value: "0x8", data: acts(step("create", { data: "0x33ff", value: 3n }), { ...inSecond("call", step("destroy", { to: bob })), value: 5n }) },
  "a delegation": { to: carol.address, authorizationList: [authorization], gasPrice: undefined, maxFeePerGas: "0xffffffff", maxPriorityFeePerGas: "0x1" },
};

const calls = (tracerConfig) => ({ tracer: "callTracer", tracerConfig });
const prestate = (tracerConfig) => ({ tracer: "prestateTracer", tracerConfig });
const LOGS = calls({ withLog: true });
const DIFF = prestate({ diffMode: true });
const TRACERS = [
  ...[calls(), LOGS, calls({ onlyTopCall: true }), calls({ onlyTopCall: true, withLog: true })],
  ...[prestate(), DIFF, prestate({ disableCode: true, disableStorage: true }), prestate({ diffMode: true, disableCode: true })],
  { tracer: "4byteTracer" },
  { tracer: "noopTracer" },
  {},
];
const STEP_OPTIONS = [{ enableMemory: true }, { enableReturnData: true }, { disableStack: true }, { disableStorage: true }];

const withoutBlockHash = (reply) => JSON.parse(JSON.stringify(reply, (key, value) => (key === "blockHash" ? undefined : value)));

async function assertSame(method, ...params) {
  const [ours, theirs] = await onBoth(({ ask }) => ask(method, ...params));
  assert.deepEqual(withoutBlockHash(ours), withoutBlockHash(theirs));
}

for (const [name, fields] of Object.entries(TRANSACTIONS)) {
  test(`traces equal anvil's: ${name}`, async () => {
    const call = { from: alice, gas: numberToHex(3_000_000), gasPrice: "0xffffffff", ...fields };
    for (const options of [LOGS, prestate(), DIFF]) await assertSame("debug_traceCall", call, "latest", options);
    const [{ transactionHash }] = await onBoth(({ send }) => send(fields));
    for (const options of TRACERS) await assertSame("debug_traceTransaction", transactionHash, options);
    await assertSame("trace_transaction", transactionHash);
  });
}

test("struct logs equal anvil's under each option", async () => {
  const [{ transactionHash }] = await onBoth(({ send }) => send({ to: program("busy") }));
  for (const options of [{}, ...STEP_OPTIONS]) {
    await assertSame("debug_traceTransaction", transactionHash, options);
    await assertSame("debug_traceCall", { from: alice, to: program("busy"), gas: "0x20000" }, "latest", options);
  }
});

test("a call is traced at a past block and with overrides, as in anvil", async () => {
  // Returns its first word, its balance, and the block's number, time and coinbase.
  const code = "0x5f545f524760205243604052426060524160805260a05ff3";
  const stateOverrides = { [address(0xfeed)]: { code, balance: "0x7", stateDiff: { [word(0)]: word(9) } } };
  const blockOverrides = { number: "0x999", time: "0xffffffffff", coinbase: bob };
  const call = { from: alice, to: address(0xfeed), gas: "0x20000" };
  for (const options of [calls(), {}]) await assertSame("debug_traceCall", call, "latest", { ...options, stateOverrides, blockOverrides });
  for (const options of [calls(), {}]) await assertSame("debug_traceCall", { to: program("busy") }, "latest", options);
  for (const block of ["0x2", "0x3"]) await assertSame("debug_traceCall", { ...call, to: first, data: acts(log(1n)) }, block, LOGS);
});

test("a block of several transactions is traced as in anvil", async () => {
  const [hashes] = await onBoth(async ({ ask, submit }) => {
    await ask("evm_setAutomine", false);
    const sent = [];
    for (const value of [2n, 4n, 6n]) sent.push(await submit({ to: first, data: acts(store(value), log(value)) }));
    await ask("evm_mine");
    await ask("evm_setAutomine", true);
    return sent;
  });
  const number = await nodes[0].ask("eth_blockNumber");
  await assertSame("debug_traceTransaction", hashes[2], DIFF);
  await assertSame("debug_traceBlockByNumber", number, DIFF);
  await assertSame("trace_block", number);
  // anvil gives the gas that the block has used so far.
  const [ours, theirs] = await onBoth(({ ask }) => ask("debug_traceTransaction", hashes[2], LOGS));
  const { gasUsed } = await nodes[1].ask("eth_getTransactionReceipt", hashes[2]);
  assert.deepEqual(ours, { ...theirs, gasUsed });
});

test("what cannot be traced is answered as in anvil", async () => {
  for (const [method, ...params] of [["trace_transaction", word(1)], ["debug_traceCall", {}, "0x999"]]) {
    const [ours, theirs] = await onBoth(({ reply }) => reply(method, ...params));
    assert.deepEqual([ours.result, ours.error?.code], [theirs.result, theirs.error?.code], method);
  }
});

test("simulated calls give what they give in anvil", async () => {
  const names = ["nested calls, logs and value", "a revert that is passed on", "out of gas", "a short program"];
  const block = { calls: names.map((name) => ({ from: alice, ...TRANSACTIONS[name] })) };
  const blockStateCalls = [block, { ...block, stateOverrides: { [first]: { state: {} } } }];
  // anvil's blocks and errors are not those of the specification.
  const outcome = ({ status, returnData, gasUsed, logs }) => [status, returnData, gasUsed, logs.map((log) => [log.address, log.topics, log.data])];
  for (const traceTransfers of [false, true]) {
    const results = await onBoth(({ ask }) => ask("eth_simulateV1", { blockStateCalls, traceTransfers }, "latest"));
    const [ours, theirs] = results.map((blocks) => blocks.flatMap((block) => block.calls.map(outcome)));
    assert.deepEqual(ours, theirs);
  }
});
