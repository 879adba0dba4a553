// The dev chain beside anvil, and how soon its blocks reach GraphQL.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeFunctionData, parseAbi, parseEther, parseGwei, toHex } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { startNode } from "./sources.js";
import { Job, SHAPES, freePort, graphql, here, median, medians, request, rpc, table } from "./system.js";

const TRANSFERS_EACH = 300;
const MOST_ROUNDS = 10;
const ANVIL = here(`node_modules/@foundry-rs/anvil-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}/bin/anvil`);
const senders = [1, 2, 3, 4, 5, 6, 7, 8].map((addressIndex) =>
  mnemonicToAccount("test test test test test test test test test test test junk", { addressIndex }),
);

/** anvil sometimes leaves its last transactions waiting until it is told to mine, and sometimes loses one.
 * @param {string} url @param {string[]} queue */
async function isAllMined(url, queue) {
  let hash;
  for (const raw of queue) assert.ok((hash = await rpc(url, "eth_sendRawTransaction", raw)));
  for (let tries = 0; tries < TRANSFERS_EACH; tries += 1) {
    if (await rpc(url, "eth_getTransactionReceipt", hash)) return true;
    await rpc(url, "evm_mine");
  }
  return false;
}

/** @param {string} program @param {string[]} args @param {string[][]} queues each sent in order, and all at once */
async function transfersPerSecond(program, args, queues) {
  for (let round = 0; round < MOST_ROUNDS; round += 1) {
    const { job, url } = await startNode(program, args);
    const started = performance.now();
    const outcomes = await Promise.all(queues.map((queue) => isAllMined(url, queue)));
    const rate = queues.flat().length / ((performance.now() - started) / 1000);
    const nonces = await Promise.all(senders.map(({ address }) => rpc(url, "eth_getTransactionCount", address, "latest")));
    await job.stop();
    if (outcomes.every(Boolean) && nonces.every((nonce) => Number(nonce) === TRANSFERS_EACH)) return { rate };
    assert.notEqual(program, SHAPES, "our node lost a transaction");
    console.log("anvil lost a transaction; that round is run again.");
  }
  throw new Error(`anvil lost a transaction in each of ${MOST_ROUNDS} rounds`);
}

async function startDev() {
  const [rpcPort, port] = [await freePort(), await freePort()];
  const [job, url] = [new Job(SHAPES, ["dev", "--rpc-port", rpcPort, "--port", port]), `http://127.0.0.1:${port}`];
  const seconds = await job.until(async () => (await request(`${url}/ready`)).status === 200);
  return { job, url, node: `http://127.0.0.1:${rpcPort}`, seconds };
}

/** From sending a mint until GraphQL has its token. */
async function millisecondsToIndex() {
  const { job, url, node } = await startDev();
  const [{ shapes }, first] = [await rpc(node, "shapes_deployment"), Number((await graphql(url, "{ collection { totalMinted } }")).collection.totalMinted)];
  const data = encodeFunctionData({ abi: parseAbi(["function mint(uint256)"]), args: [parseEther("1")] });
  const times = [];
  for (let id = first; id < first + 100; id += 1) {
    await sleep(Math.random() * 30);
    const started = performance.now();
    await rpc(node, "eth_sendTransaction", { from: senders[0].address, to: shapes, data, value: toHex(parseEther("1.001")) });
    while (!(await graphql(url, `{ token(id: ${id}) { id } }`)).token) await sleep(1);
    times.push(performance.now() - started);
  }
  await job.stop();
  return [median(times), Math.max(...times)];
}

/** @param {number} runs */
export async function devChain(runs) {
  const transfer = { chainId: 31337, to: senders[0].address, value: 1n, gas: 21000n, maxFeePerGas: parseGwei("9"), maxPriorityFeePerGas: 1n };
  const queues = await Promise.all(
    senders.map((sender) => Promise.all(Array.from({ length: TRANSFERS_EACH }, (_, nonce) => sender.signTransaction({ ...transfer, nonce })))),
  );
  const rows = [];
  for (const [name, work] of Object.entries({ "One connection": [queues.flat()], "Eight connections": queues })) {
    const [ours, anvil] = await medians(runs, [
      () => transfersPerSecond(SHAPES, ["node", "--rpc-port"], work),
      () => transfersPerSecond(ANVIL, ["--silent", "--port"], work),
    ]);
    rows.push([name, ours.rate, anvil.rate, ours.rate / anvil.rate]);
  }
  table("Plain transfers per second", ["", "Ours", "anvil's", "Ratio"], rows);

  const [launch] = await medians(runs, [() => startDev().then(({ job, seconds }) => job.stop().then(() => ({ seconds })))]);
  const [typical, worst] = await millisecondsToIndex();
  table("`shapes dev`", ["", "ms"], [
    ["From launch until its history is indexed and served", launch.seconds * 1000],
    ["From sending a mint to its row in GraphQL, median of 100", typical],
    ["The slowest of those", worst],
  ]);
}
