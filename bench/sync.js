// How long a first sync takes.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as indexers from "./indexers.js";
import * as postgres from "./postgres.js";
import { generated } from "./sources.js";
import { medians, rpc, run, table } from "./system.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./indexers.js").Synced} Synced */

/** What the last contestant left to be written to disk, or collected as garbage, is not charged to the next. */
async function settle() {
  run("sync", []);
  await sleep(2000);
}

/** Only the recorded node counts them.
 * @param {Source} source */
const requestsSoFar = async ({ url }) => Number((await rpc(url, "recorded_stats"))?.requests);

/** @param {Source} source @param {() => Promise<Synced>} sync */
export async function timed(source, sync) {
  await settle();
  const before = await requestsSoFar(source);
  const synced = await sync();
  const figures = { seconds: synced.seconds, cpuSeconds: synced.job.cpuSeconds(), megabytes: synced.job.megabytes };
  return { synced, figures: { ...figures, requests: (await requestsSoFar(source)) - before - 1 } };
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
      const before = await requestsSoFar(source);
      return { seconds: await indexers.download(source), requests: (await requestsSoFar(source)) - before - 1 };
    },
    sqlite: checked(() => indexers.shapes(source, indexers.newFile(), { binary }), indexers.ourRows, rmSync),
    postgres: checked(
      async () => indexers.shapes(source, postgres.url(await postgres.createDatabase()), { binary }),
      indexers.ourRows,
      (url) => postgres.dropDatabase(new URL(url).pathname.slice(1)),
    ),
    envio: checked(() => indexers.envio(source), (name) => indexers.peerRows(name, ["Token", "LineageEdge", "Activity"]), postgres.dropDatabase),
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
