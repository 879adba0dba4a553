// One script of plain Ethereum requests, run on our node and on anvil.

import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeFunctionData, parseEther, parseGwei, toHex } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { compile } from "./solidity.js";
import { MNEMONIC, anvilNode, eventually, post, shapesNode } from "./support.js";

const { Counter } = compile();
// Account 0 is left alone, since on our chain it has deployed Shapes.
const [alice, bob, carol] = [1, 2, 3].map((addressIndex) => mnemonicToAccount(MNEMONIC, { addressIndex }));
const STRANGER = "0x00000000000000000000000000000000000000aa";
const NO_HASH = `0x${"11".repeat(32)}`;
const TIME = 4_000_000_000;
const add = (amount) => encodeFunctionData({ abi: Counter.abi, functionName: "add", args: [amount] });
const COUNT = encodeFunctionData({ abi: Counter.abi, functionName: "count" });

/** Fields that differ on purpose, or by chance. docs/dev-chain.md lists them. */
const VARYING = ["blockHash", "parentHash", "mixHash", "stateRoot", "size", "blobGasPrice", "blobGasUsed"];

function comparable(value) {
  if (Array.isArray(value)) return value.map(comparable);
  if (value === null || typeof value !== "object") return value;
  const ownField = "parentHash" in value ? "hash" : "logsBloom" in value && "blockTimestamp";
  const kept = Object.entries(value).filter(([key]) => !VARYING.includes(key) && key !== ownField);
  return Object.fromEntries(kept.map(([key, inner]) => [key, comparable(inner)]));
}

async function script(url) {
  const transcript = {};
  const raw = (method, ...params) => post(url, { jsonrpc: "2.0", id: 1, method, params });
  async function ask(method, ...params) {
    const { result, error } = await raw(method, ...params);
    const name = `${Object.keys(transcript).length} ${method} ${JSON.stringify(params).slice(0, 60)}`;
    transcript[name.replace(/0x\w{30,}/g, "…")] = error ? { code: error.code, data: error.data } : { result: comparable(result) };
    return result;
  }
  const fees = { chainId: 31337, gas: 100_000n, maxFeePerGas: parseGwei("5"), maxPriorityFeePerGas: parseGwei("1") };
  const signed = (fields) => alice.signTransaction({ ...fees, to: bob.address, ...fields });
  const legacy = { maxFeePerGas: undefined, maxPriorityFeePerGas: undefined, gasPrice: parseGwei("3") };
  async function send(fields) {
    const hash = await ask("eth_sendRawTransaction", await signed(fields));
    // anvil mines a moment after it answers.
    if (hash) await eventually(async () => (await raw("eth_getTransactionReceipt", hash)).result);
    await ask("eth_getTransactionByHash", hash);
    return ask("eth_getTransactionReceipt", hash);
  }

  // Both chains are brought to block 2, with the same time and base fee.
  while ((await raw("eth_blockNumber")).result !== "0x1") await raw("evm_mine");
  await ask("evm_setNextBlockTimestamp", TIME);
  await ask("anvil_setNextBlockBaseFeePerGas", toHex(parseGwei("1")));
  await ask("evm_mine");
  await ask("anvil_setBlockTimestampInterval", 12);

  for (const method of ["eth_chainId", "net_version", "net_listening", "eth_accounts", "eth_syncing", "eth_blockNumber", "eth_gasPrice", "eth_maxPriorityFeePerGas"]) await ask(method);
  await ask("web3_sha3", "0x68656c6c6f");

  await send({ nonce: 0, value: 1n, ...legacy });
  await send({ nonce: 1, value: 2n, ...legacy, accessList: [{ address: STRANGER, storageKeys: [NO_HASH] }] });
  const { contractAddress: counter } = await send({ nonce: 2, to: undefined, data: Counter.bytecode, gas: 1_000_000n });
  const filter = (await raw("eth_newFilter", { address: counter })).result;
  const { blockHash, blockNumber } = await send({ nonce: 3, to: counter, data: add(7n) });
  await send({ nonce: 4, to: counter, data: add(101n) });
  const authorization = await carol.signAuthorization({ chainId: 31337, contractAddress: counter, nonce: 0 });
  await send({ nonce: 5, to: carol.address, data: add(9n), gas: 200_000n, authorizationList: [authorization] });

  for (const block of ["0x4", blockNumber, "latest", "pending", "0x999"]) {
    await ask("eth_getBalance", bob.address, block);
    await ask("eth_getTransactionCount", alice.address, block);
    await ask("eth_getStorageAt", counter, "0x0", block);
    await ask("eth_call", { to: counter, data: COUNT }, block);
  }
  await ask("eth_getCode", carol.address, "latest");
  await ask("eth_call", { to: carol.address, input: COUNT });
  await ask("eth_call", { to: counter, data: COUNT }, "latest", { [counter]: { stateDiff: { [toHex(0, { size: 32 })]: NO_HASH } } });
  for (const amount of [0n, 101n]) for (const method of ["eth_call", "eth_estimateGas"]) await ask(method, { to: counter, data: add(amount) });
  await ask("eth_estimateGas", { from: bob.address, to: STRANGER, value: "0x1" });
  await ask("eth_call", { from: STRANGER, to: bob.address, value: "0x1" });
  await ask("eth_createAccessList", { from: bob.address, to: counter, data: add(1n) });

  for (const inFull of [false, true]) await ask("eth_getBlockByNumber", blockNumber, inFull);
  await ask("eth_getBlockByHash", blockHash, false);
  await ask("eth_getBlockReceipts", blockNumber);
  await ask("eth_getBlockTransactionCountByNumber", blockNumber);
  await ask("eth_getTransactionByBlockNumberAndIndex", blockNumber, "0x0");
  await ask("eth_getBlockByNumber", "0x999", false);
  for (const method of ["eth_getTransactionByHash", "eth_getTransactionReceipt"]) await ask(method, NO_HASH);
  await ask("eth_feeHistory", "0x3", "latest", [10, 90]);
  await ask("eth_getLogs", { fromBlock: "0x2", topics: [null, [toHex(BigInt(alice.address), { size: 32 })]] });
  await ask("eth_getLogs", { blockHash });
  await ask("eth_getLogs", { blockHash: NO_HASH });
  await ask("eth_getLogs", { fromBlock: "0x2", address: STRANGER });
  // Filter ids differ between the nodes, so these entries are named without their parameter.
  for (const method of ["eth_getFilterChanges", "eth_getFilterChanges", "eth_uninstallFilter", "eth_uninstallFilter"]) {
    const { result } = await raw(method, filter);
    transcript[`${method} ${Object.keys(transcript).length}`] = comparable(result);
  }

  for (const wrong of [{ nonce: 0 }, { value: parseEther("20000") }, { gas: 20_000n }, { chainId: 1 }, { maxFeePerGas: 1n, maxPriorityFeePerGas: 1n }]) {
    await ask("eth_sendRawTransaction", await signed({ nonce: 6, ...wrong }));
  }
  await ask("eth_sendRawTransaction", "0x1234");
  await ask("eth_sendTransaction", { from: STRANGER, to: bob.address });
  await ask("eth_getBalance", "0x12", "latest");
  await ask("eth_noSuchMethod");
  await ask("personal_sign", "0x68656c6c6f", bob.address);
  const typed = { domain: { name: "x", chainId: 31337 }, primaryType: "Note", message: { text: "hi" } };
  const types = { EIP712Domain: [{ name: "name", type: "string" }, { name: "chainId", type: "uint256" }], Note: [{ name: "text", type: "string" }] };
  await ask("eth_signTypedData_v4", bob.address, { ...typed, types });

  const snapshot = await ask("evm_snapshot");
  await ask("evm_setAutomine", false);
  const waiting = [await signed({ nonce: 7, value: 5n }), await signed({ nonce: 6, value: 4n })];
  for (const transaction of [waiting[0], waiting[0], waiting[1]]) await ask("eth_sendRawTransaction", transaction);
  await ask("txpool_status");
  for (const block of ["latest", "pending"]) await ask("eth_getTransactionCount", alice.address, block);
  await ask("eth_getBalance", bob.address, "pending");
  await ask("anvil_setBalance", STRANGER, toHex(parseEther("1")));
  await ask("anvil_impersonateAccount", STRANGER);
  await raw("eth_sendTransaction", { from: STRANGER, to: counter, data: add(1n) });
  await ask("anvil_mine", "0x2");
  await ask("eth_call", { to: counter, data: COUNT });
  await ask("evm_revert", snapshot);
  await ask("evm_revert", snapshot);
  await ask("anvil_reorg", 3, []);
  for (const [method, ...params] of [["eth_blockNumber"], ["eth_call", { to: counter, data: COUNT }], ["eth_getBalance", STRANGER, "latest"]]) await ask(method, ...params);
  transcript.batch = await post(url, [1, "two"].map((id) => ({ jsonrpc: "2.0", id, method: "eth_chainId" })));
  return transcript;
}

test("our node answers as anvil does", async (t) => {
  const ours = await shapesNode();
  const anvil = await anvilNode("--gas-limit", "60000000");
  t.after(() => Promise.all([ours.stop(), anvil.stop()]));
  const actual = await script(ours.url);
  const expected = await script(anvil.url);
  const differing = [];
  for (const name of Object.keys(expected)) {
    try {
      assert.deepEqual(actual[name], expected[name]);
    } catch (error) {
      t.diagnostic(`${name}\n${error.message.split("\n").filter((line) => /^[+-] /.test(line)).join("\n")}`);
      differing.push(name);
    }
  }
  assert.deepEqual(differing, []);
  assert.ok(Object.keys(expected).length > 100);
});
