// One sync by each contestant.

import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EVENTS, NEED_SENDER } from "./peers/handlers.js";
import * as postgres from "./postgres.js";
import { Job, SHAPES, freePort, fresh, here, request, run, scratch } from "./system.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {{ seconds: number, job: Job, url: string, database: string }} Synced */

const RANGE = 5000;
/** @param {string} url */
const isReady = async (url) => (await request(`${url}/ready`)).status === 200;

export const newFile = () => join(scratch, fresh("index"));

/** @param {Source} source */
export async function download({ url, address, from, to }) {
  const started = performance.now();
  for (let block = from; block <= to; block += RANGE) {
    const [fromBlock, toBlock] = [block, Math.min(to, block + RANGE - 1)].map((number) => `0x${number.toString(16)}`);
    const { status } = await request(url, { jsonrpc: "2.0", id: 1, method: "eth_getLogs", params: [{ address, fromBlock, toBlock }] }, false);
    if (status !== 200) throw new Error(`the download failed at block ${block}`);
  }
  return (performance.now() - started) / 1000;
}

/** @param {Source} source @param {string} database
 * @param {{ binary?: string, onStart?: (url: string) => void }} [options] @returns {Promise<Synced>} */
export async function shapes(source, database, { binary = SHAPES, onStart } = {}) {
  const port = await freePort();
  const flags = ["--rpc-url", source.url, "--address", source.address, "--from-block", `${source.from}`, "--database", database, "--port", port];
  const [job, url] = [new Job(binary, ["index", ...flags, ...(source.flags ?? [])]), `http://127.0.0.1:${port}`];
  onStart?.(url);
  return { seconds: await job.until(() => isReady(url)), job, url, database };
}

/** @param {Source} source @returns {Promise<Synced>} */
export async function envio({ url, chainId, address, from, to, unit, range = RANGE }) {
  const [cwd, database] = [here("peers/envio"), await postgres.createDatabase()];
  const events = EVENTS.map((event) => ({
    event,
    field_selection: { transaction_fields: NEED_SENDER.includes(event.split("(")[0]) ? ["hash", "from"] : ["hash"] },
  }));
  const rpc = [{ url, for: "sync", initial_block_interval: range, interval_ceiling: range }];
  const chain = { id: chainId, rpc, start_block: from, end_block: to, contracts: [{ name: "Shapes", address, events }] };
  writeFileSync(join(cwd, "config.yaml"), JSON.stringify({ name: "shapes", address_format: "lowercase", chains: [chain] }));
  const env = {
    ...process.env, BENCH_UNIT: unit, ENVIO_HASURA: "false", ENVIO_TUI: "false", ENVIO_INDEXER_HOST: "127.0.0.1", ENVIO_INDEXER_PORT: await freePort(),
    ENVIO_PG_HOST: "127.0.0.1", ENVIO_PG_PORT: postgres.port, ENVIO_PG_USER: "bench", ENVIO_PG_DATABASE: database,
  };
  const job = new Job(here("node_modules/.bin/envio"), ["start"], { cwd, env });
  return { seconds: await job.until(() => job.child.exitCode === 0), job, url: "", database };
}

/** @param {Source} source @returns {Promise<Synced>} */
export async function ponder(source) {
  const [port, database] = [await freePort(), await postgres.createDatabase()];
  const env = {
    ...process.env, BENCH_UNIT: source.unit, BENCH_SOURCE: JSON.stringify({ range: RANGE, ...source, job: undefined }),
    DATABASE_URL: postgres.url(database), PONDER_TELEMETRY_DISABLED: "true",
  };
  const flags = ["--schema", "public", "--hostname", "127.0.0.1", "--port", port];
  const [job, url] = [new Job(here("node_modules/.bin/ponder"), ["start", ...flags], { cwd: here("peers/ponder"), env }), `http://127.0.0.1:${port}`];
  // It says that it is ready while the last few blocks are still to come.
  const isAtEnd = async () => JSON.parse((await request(`${url}/status`)).text).chain.block.number >= source.to;
  return { seconds: await job.until(async () => (await isReady(url)) && isAtEnd()), job, url, database };
}

/** A hash of a table that ignores the order of rows and the spelling of columns.
 * @param {Record<string, unknown>[]} rows */
function fingerprint(rows) {
  /** @param {Record<string, unknown>} row */
  const line = (row) => Object.entries(row).filter(([, value]) => value !== null).map(([name, value]) => `${name.replaceAll("_", "")}=${value}`.toLowerCase());
  return `${rows.length} rows, ${createHash("sha256").update(rows.map((row) => line(row).sort().join()).sort().join("\n")).digest("hex")}`;
}

/** Activity is left out unless it is of one of these kinds, if any are given.
 * @param {Record<string, unknown>[]} rows @param {string[]} [kinds] */
const compared = (rows, kinds) => rows.filter((row) => !kinds || !("actor" in row) || kinds.includes(String(row.kind)));

/** @param {string} database @param {string[]} [kinds] */
export const ourRows = (database, kinds) =>
  ["tokens", "edges", "activity"].map((rows) =>
    fingerprint(compared(run(SHAPES, ["export", rows, "--format", "jsonl", "--database", database]).trim().split("\n").map((line) => JSON.parse(line)), kinds)),
  );

/** @param {string} database @param {string[]} tables @param {string[]} [kinds] */
export async function peerRows(database, tables, kinds) {
  const fingerprints = [];
  for (const table of tables) {
    // The driver would read an array of numerics as floats, which are exact for ids.
    fingerprints.push(fingerprint(compared(await postgres.sql(database, `SELECT * FROM "${table}"`), kinds)));
  }
  return fingerprints;
}
