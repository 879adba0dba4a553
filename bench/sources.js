// The nodes that are indexed.

import { existsSync } from "node:fs";
import { toEventSelector } from "viem";
import { Job, SHAPES, freePort, here, rpc } from "./system.js";

/** `flags` are what ours needs on this chain, `range` is the most blocks that a peer asks for at once, and `isOpenEnded`
 * has Ponder follow the head, as ours does.
 * @typedef {{ url: string, chainId: number, address: string, from: number, to: number, unit: string, job?: Job,
 *   flags?: string[], range?: number, isOpenEnded?: boolean, kinds?: string[] }} Source */

const SHARED = here("../../shared/");
/** @param {string} name */
const recording = (name) => `${SHARED}chains/${name}.jsonl.gz`;
/** @param {string} name */
export const hasRecording = (name) => existsSync(recording(name));
export const PROVIDER = `${SHARED}tools/provider`;
const SHAPE_MINTED = toEventSelector("ShapeMinted(uint256,address,uint256,bytes32,uint256)");

/** @param {string} url @param {string} [address] @returns {Promise<Source>} */
export async function describe(url, address) {
  address ??= (await rpc(url, "shapes_deployment"))?.shapes;
  const [first] = (await rpc(url, "eth_getLogs", { address, fromBlock: "0x0", topics: [SHAPE_MINTED, `0x${"0".repeat(64)}`] })) ?? [];
  if (!first) throw new Error("the node shows no mint of Shape 0; check --address");
  const [chainId, to] = [Number(await rpc(url, "eth_chainId")), Number(await rpc(url, "eth_blockNumber"))];
  return { url, chainId, address: first.address, from: Number(first.blockNumber), to, unit: String(BigInt(first.data.slice(0, 66))) };
}

/** @param {string} program @param {string[]} args which end with the flag for the port */
export async function startNode(program, args) {
  const port = await freePort();
  const [job, url] = [new Job(program, [...args, port]), `http://127.0.0.1:${port}`];
  await job.until(() => rpc(url, "eth_chainId"));
  return { job, url };
}

/** @param {string} name @returns {Promise<Source>} */
export async function recorded(name) {
  const { job, url } = await startNode("python3", [`${SHARED}tools/recorded-node`, recording(name), "--port"]);
  return { ...(await describe(url)), job };
}

/** A dev chain with at least this many logs of random operations.
 * @param {number} logs @returns {Promise<Source>} */
export async function generated(logs) {
  const { job, url } = await startNode(SHAPES, ["node", "--rpc-port"]);
  const generator = new Job(here("../target/release/examples/generate"), [url, String(logs)]);
  await generator.until(() => generator.child.exitCode === 0);
  return { ...(await describe(url)), job };
}
