// How long a first sync takes.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as indexers from "./indexers.js";
import * as postgres from "./postgres.js";
import { generated, hasRecording, recorded } from "./sources.js";
import { medians, rpc, run, table } from "./system.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./indexers.js").Synced} Synced */

/** @param {string} name */
const isMethod = (name) => name.includes("_") && !name.startsWith("recorded_");

/** What the last contestant left to be written to disk, or collected as garbage, is not charged to the next. */
async function settle() {
  run("sync", []);
  await sleep(2000);
}

/** Gives a function that counts what has been asked since: HTTP `requests`, JSON-RPC `calls`, and the calls of each method
 * under its name. Only the recorded node counts them.
 * @param {Source} source @returns {Promise<() => Promise<Record<string, number>>>} */
async function startCounting({ url }) {
  const before = await rpc(url, "recorded_stats");
  if (!before) return async () => ({ requests: NaN, calls: NaN });
  return async () => {
    const after = await rpc(url, "recorded_stats");
    /** @param {string} name */
    const since = (name) => after[name] - (before[name] ?? 0);
    const methods = Object.keys(after).filter((name) => isMethod(name) && since(name) > 0);
    const calls = methods.reduce((sum, method) => sum + since(method), 0);
    // One of the requests is the first of these two.
    return { ...Object.fromEntries(methods.map((method) => [method, since(method)])), calls, requests: since("requests") - 1 };
  };
}

/** @param {Source} source @param {() => Promise<Synced>} sync */
export async function timed(source, sync) {
  await settle();
  const counted = await startCounting(source);
  const synced = await sync();
  const figures = { seconds: synced.seconds, cpuSeconds: synced.job.cpuSeconds(), megabytes: synced.job.megabytes };
  return { synced, figures: { ...figures, ...(await counted()) } };
}

/** Each contestant's time counts only if its rows are the expected ones.
 * @param {Source} source @param {string[]} expected @param {string} [binary] another build of ours */
export function contestants(source, expected, binary) {
  /** @param {() => Promise<Synced>} sync @param {(database: string) => unknown} rows @param {(database: string) => unknown} remove */
  const checked = (sync, rows, remove) => async () => {
    const { synced, figures } = await timed(source, sync);
    await synced.job.stop();
    assert.deepEqual(await rows(synced.database), expected);
    await remove(synced.database);
    return figures;
  };
  return {
    async download() {
      await settle();
      const counted = await startCounting(source);
      return { seconds: await indexers.download(source), ...(await counted()) };
    },
    sqlite: checked(() => indexers.shapes(source, indexers.newFile(), { binary }), (database) => indexers.ourRows(database, source.kinds), rmSync),
    postgres: checked(
      async () => indexers.shapes(source, postgres.url(await postgres.createDatabase()), { binary }),
      (database) => indexers.ourRows(database, source.kinds),
      (url) => postgres.dropDatabase(new URL(url).pathname.slice(1)),
    ),
    envio: checked(() => indexers.envio(source), (name) => indexers.peerRows(name, ["Token", "LineageEdge", "Activity"], source.kinds), postgres.dropDatabase),
    ponder: checked(() => indexers.ponder(source), (name) => indexers.peerRows(name, ["token", "lineage_edge", "activity"], source.kinds), postgres.dropDatabase),
  };
}

/** @param {string} title @param {string[]} names @param {Record<string, number>[]} figures the first of which is ours */
function report(title, names, figures) {
  const rows = figures.map(({ seconds, megabytes, requests }, index) => [names[index], seconds, seconds / figures[0].seconds, megabytes, requests]);
  table(title, ["", "Seconds", "Times ours", "Peak MB", "HTTP requests"], rows);
}

/** @param {Source} source @param {string[]} expected @param {number} runs @param {Record<string, number>} [ponder] */
export async function plain(source, expected, runs, ponder) {
  const { sqlite, postgres, download, envio } = contestants(source, expected);
  const figures = await medians(runs, [sqlite, postgres, download, envio]);
  const names = ["shapes, SQLite", "shapes, PostgreSQL", "Bare download", "Envio, PostgreSQL", "Ponder, PostgreSQL (one run)"];
  report("First sync", names, ponder ? [...figures, ponder] : figures);
}

/** @param {Source} source @param {string[]} expected @param {number} runs */
export async function slowNode(source, expected, runs) {
  if (!(await rpc(source.url, "recorded_stats"))) return console.log("\nThe slow node is skipped: it needs the recorded node.");
  await rpc(source.url, "recorded_set", { latency: 50, max_logs: 10000 });
  const { sqlite, envio } = contestants(source, expected);
  report("With 50 ms of latency and a cap of 10,000 logs", ["shapes, SQLite", "Envio, PostgreSQL"], await medians(runs, [sqlite, envio]));
  await rpc(source.url, "recorded_set", { latency: 0, max_logs: null });
}

/** A chain like Ethereum's, whose few logs lie far apart, so that round trips decide the time and calls the bill.
 * @param {number} runs */
export async function thinChain(runs) {
  if (!hasRecording("mainnet-like")) return console.log("\nThe thin chain is skipped: it needs the mainnet-like recording.");
  const chain = await recorded("mainnet-like");
  // The peers index Shapes alone. We index packs and auctions too, whose rows take the place of some of the other kinds.
  const kinds = ["compose", "decompose", "split", "burnBacking"];
  // The recording's head is old, and the node has no cap on ranges: the peers make the fewest calls with one that spans the chain.
  const source = { ...chain, flags: ["--max-head-age", "0"], range: 1_000_000, isOpenEnded: true, kinds };
  const { job, database } = await indexers.shapes(source, indexers.newFile());
  await job.stop();
  const { sqlite, postgres, envio, ponder } = contestants(source, indexers.ourRows(database, kinds));
  await rpc(source.url, "recorded_set", { latency: 50 });
  const figures = await medians(runs, [sqlite, postgres, envio, ponder]);
  await source.job?.stop();

  const names = ["shapes, SQLite", "shapes, PostgreSQL", "Envio, PostgreSQL", "Ponder, PostgreSQL"];
  const [ours] = figures;
  table(
    `First sync of a thin chain, ${(source.to - source.from + 1).toLocaleString("en")} blocks, with 50 ms of latency`,
    ["", "Seconds", "Times ours", "JSON-RPC calls", "Times our calls", "HTTP requests"],
    figures.map(({ seconds, calls, requests }, index) => [names[index], seconds, seconds / ours.seconds, calls, calls / ours.calls, requests]),
  );
  const methods = [...new Set(figures.flatMap(Object.keys))].filter(isMethod).sort();
  table("Those calls by method", ["", ...names], methods.map((method) => [method, ...figures.map((one) => one[method] ?? 0)]));
}

/** A first sync, then a kill and a restart.
 * @param {Source} source */
async function syncAndRestart(source) {
  const { synced, figures } = await timed(source, () => indexers.shapes(source, indexers.newFile()));
  await synced.job.stop();
  const { job, seconds } = await indexers.shapes(source, synced.database);
  await job.stop();
  for (const suffix of ["", "-wal"]) rmSync(synced.database + suffix, { force: true });
  return { ...figures, restart: seconds };
}

/** @param {number} logs @param {number} runs */
export async function scale(logs, runs) {
  const sources = [await generated(logs), await generated(10 * logs)];
  const [small, large] = await medians(runs, sources.map((source) => () => syncAndRestart(source)));
  // The node shares the cores, so the index's own processor time is shown too.
  const names = { seconds: "Seconds", cpuSeconds: "The index's CPU seconds", megabytes: "Peak MB", restart: "Seconds to restart after a kill" };
  const rows = Object.entries(names).map(([key, name]) => [name, small[key], large[key], large[key] / small[key]]);
  table("Ten times the logs, from the dev chain", ["", ...[logs, 10 * logs].map((count) => `${count.toLocaleString("en")} logs`), "Ratio"], rows);
  for (const { job } of sources) await job?.stop();
}
