// Hardhat itself, with its network helpers, on our node over HTTP.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { createWalletClient, custom, getContract, numberToHex, parseEther, publicActions } from "viem";
import { foundry } from "viem/chains";
import { abi, rpcClient, scratch, shapesNode } from "./support.js";

const node = await shapesNode("--hardhat");
after(node.stop);

// As a library Hardhat runs no task, so it fetches no compiler and sends no telemetry.
const config = join(scratch, "hardhat.config.cjs");
writeFileSync(config, `module.exports = ${JSON.stringify({ networks: { shapes: { url: node.url } } })};`);
Object.assign(process.env, { HARDHAT_CONFIG: config, HARDHAT_NETWORK: "shapes", HOME: scratch });
const require = createRequire(import.meta.url);
const { provider } = require("hardhat").network;
const helpers = require("@nomicfoundation/hardhat-network-helpers");
const { loadFixture, time } = helpers;
afterEach(() => helpers.reset());

const ask = (method, ...params) => provider.request({ method, params });
const [, alice] = await ask("eth_accounts");
const client = createWalletClient({ account: alice, chain: foundry, transport: custom(provider) }).extend(publicActions);
const shapes = getContract({ address: (await ask("shapes_deployment")).shapes, abi, client });
const mint = (account) => shapes.write.mint([parseEther("0.01")], { account, value: parseEther("0.011") });
const STRANGER = "0x00000000000000000000000000000000000000aa";

test("loadFixture mints once and returns to that, and time.increase moves the chain's time", async () => {
  let runs = 0;
  async function minted() {
    runs += 1;
    await mint();
    return time.latest();
  }
  for (let round = 0; round < 3; round++) {
    const mintedAt = await loadFixture(minted);
    assert.deepEqual([await shapes.read.balanceOf([alice]), await time.latest()], [1n, mintedAt]);
    assert.equal(await time.increase(3600), mintedAt + 3600);
    await shapes.write.redeem([1n]);
    assert.equal(await shapes.read.balanceOf([alice]), 0n);
    assert.ok((await time.latest()) > mintedAt + 3600);
  }
  assert.equal(runs, 1);
});

test("blocks are mined at the times that Hardhat gives them", async () => {
  const start = 4_000_000_000;
  await time.setNextBlockTimestamp(start);
  await helpers.mine(3, { interval: 100 });
  assert.deepEqual([await time.latestBlock(), await time.latest()], [4, start + 200]);
  await helpers.mineUpTo(10);
  assert.equal(await time.latestBlock(), 10);
  await time.increaseTo(start + 100_000);
  assert.equal(await time.latest(), start + 100_000);
});

test("the next block's fields are set, and a snapshot restores them", async () => {
  const snapshot = await helpers.takeSnapshot();
  await helpers.setCoinbase(STRANGER);
  await helpers.setPrevRandao(7);
  await helpers.setNextBlockBaseFeePerGas(9);
  await helpers.setBlockGasLimit(1_000_000);
  await mint();
  const { miner, mixHash, baseFeePerGas, gasLimit } = await client.getBlock();
  assert.deepEqual([miner, BigInt(mixHash), baseFeePerGas, gasLimit], [STRANGER, 7n, 9n, 1_000_000n]);
  assert.ok((await client.getBalance({ address: STRANGER })) > 0n);
  await helpers.mine();
  assert.notEqual((await client.getBlock()).mixHash, mixHash);

  await snapshot.restore();
  await helpers.mine();
  const restored = await client.getBlock();
  assert.deepEqual([BigInt(restored.miner), restored.gasLimit], [0n, 60_000_000n]);
});

test("accounts are changed and impersonated, and a reset undoes every control", async () => {
  await helpers.setBalance(STRANGER, parseEther("1"));
  await helpers.setNonce(STRANGER, 5);
  await helpers.setStorageAt(STRANGER, 1, 2);
  await helpers.impersonateAccount(STRANGER);
  assert.equal((await client.getTransaction({ hash: await mint(STRANGER) })).nonce, 5);
  await helpers.setCode(STRANGER, "0x00");
  assert.deepEqual([await client.getCode({ address: STRANGER }), BigInt(await helpers.getStorageAt(STRANGER, 1))], ["0x00", 2n]);
  await time.increaseTo(4_000_000_000);
  await ask("evm_setAutomine", false);
  const { instanceId } = await ask("hardhat_metadata");

  await assert.rejects(helpers.reset(node.url), /cannot fork/);
  await helpers.reset();
  assert.deepEqual([await client.getBalance({ address: STRANGER }), await shapes.read.totalSupply()], [0n, 1n]);
  assert.deepEqual([await ask("hardhat_getAutomine"), await ask("hardhat_stopImpersonatingAccount", STRANGER)], [true, false]);
  await helpers.mine();
  assert.ok((await time.latest()) < 4_000_000_000);
  const metadata = await ask("hardhat_metadata");
  assert.deepEqual([metadata.chainId, metadata.latestBlockNumber, metadata.instanceId === instanceId], [31337, 2, false]);
});

test("a waiting transaction is dropped, and a mined one is not", async () => {
  const mined = await mint();
  await ask("evm_setAutomine", false);
  const waiting = await mint();
  assert.deepEqual([await helpers.dropTransaction(waiting), await helpers.dropTransaction(waiting)], [true, false]);
  await assert.rejects(helpers.dropTransaction(mined), /it is mined/);
});

test("Hardhat's controls need no flag, and its client name does", async (t) => {
  const plain = await shapesNode();
  t.after(plain.stop);
  const rpc = rpcClient(plain.url);
  assert.match(await rpc("web3_clientVersion"), /^shapes\/v/);
  for (const call of [["mine"], ["setBalance", STRANGER, numberToHex(1)], ["impersonateAccount", STRANGER], ["stopImpersonatingAccount", STRANGER], ["reset"]]) {
    assert.equal(await rpc(`hardhat_${call[0]}`, ...call.slice(1)), true, call[0]);
  }
});
