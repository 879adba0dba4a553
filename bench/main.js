import assert from "node:assert/strict";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { against } from "./against.js";
import { devChain } from "./chain.js";
import { following } from "./following.js";
import { underForge } from "./foundry.js";
import * as indexers from "./indexers.js";
import * as postgres from "./postgres.js";
import * as serving from "./serving.js";
import { soak } from "./soak.js";
import * as sources from "./sources.js";
import * as sync from "./sync.js";
import { here, medians, run, table } from "./system.js";

const PARTS = ["ponder", "sync", "slow-node", "interference", "pages", "restart", "against", "thin-chain", "following", "scale", "dev-chain", "foundry", "rules", "soak"];
const HELP = `bench/run [OPTIONS]
  --rpc-url URL  the node to index [default: the large recording if ../shared has it, else a generated history]
  --address A    its Shapes contract, unless the node is a dev chain
  --generate     index a generated history even if the recording is there
  --logs N       the size of a generated history [default: 660000]
  --against FILE the full path of another build of shapes, such as the last release, for the part "against"
  --runs N       runs per median [default: 3]
  --only PARTS   some of ${PARTS}`;

const { values } = parseArgs({
  options: {
    "rpc-url": { type: "string" },
    address: { type: "string" },
    generate: { type: "boolean" },
    logs: { type: "string", default: "660000" },
    against: { type: "string" },
    runs: { type: "string", default: "3" },
    only: { type: "string", default: PARTS.join() },
    help: { type: "boolean" },
  },
});
const [parts, logs, runs] = [values.only.split(","), Number(values.logs), Number(values.runs)];
if (values.help || !(logs > 0 && runs > 0) || parts.some((part) => !PARTS.includes(part)) || (values.only === "against" && !values.against)) {
  console.log(HELP);
  process.exit(values.help ? 0 : 2);
}

/** Serves from SQLite and from PostgreSQL. Neither server has made the sync, whose memory would count as its own.
 * @param {sources.Source} source @param {indexers.Synced} onSqlite @param {string} ponderUrl */
async function besidePonder(source, onSqlite, ponderUrl) {
  const database = await postgres.createDatabase();
  const { job } = await indexers.shapes(source, postgres.url(database));
  await job.stop();
  await postgres.sql(database, "VACUUM ANALYZE");
  const onPostgres = await indexers.shapes(source, postgres.url(database));
  const servers = { "Ours on SQLite": onSqlite.url, "Ours on PostgreSQL": onPostgres.url };
  await serving.queries(servers, { name: "Ponder", url: ponderUrl, hasLineage: false }, runs);
  table("The server's memory under that load", ["", "Peak MB"], [["On SQLite", onSqlite.job.peak()], ["On PostgreSQL", onPostgres.job.peak()]]);
  await onPostgres.job.stop();
  await postgres.dropDatabase(database);
}

async function onAnIndex() {
  const isRecorded = sources.hasRecording("large") && !values.generate;
  const source = await (values["rpc-url"] ? sources.describe(values["rpc-url"], values.address) : isRecorded ? sources.recorded("large") : sources.generated(logs));
  const { job, database } = await indexers.shapes(source, indexers.newFile());
  // A synced index polls the node, which would be charged to whoever syncs next.
  await job.stop();
  const expected = indexers.ourRows(database);
  console.log(`Blocks ${source.from} to ${source.to}; tokens, edges and activity: ${expected.map((rows) => rows.split(",")[0]).join(", ")}.`);

  const ponder = parts.includes("ponder") ? await sync.timed(source, () => indexers.ponder(source)) : undefined;
  const ours = await indexers.shapes(source, database);
  if (ponder) {
    const { synced } = ponder;
    assert.deepEqual(await indexers.peerRows(synced.database, ["token", "lineage_edge", "activity"]), expected);
    await postgres.sql(synced.database, "VACUUM ANALYZE");
    await besidePonder(source, ours, synced.url);
    await synced.job.stop();
    await postgres.dropDatabase(synced.database);
  }
  if (parts.includes("interference")) await serving.interference(source, ours, runs);
  if (parts.includes("pages")) await serving.pages(ours.url);
  await ours.job.stop();
  if (parts.includes("restart")) {
    const [{ seconds }] = await medians(runs, [() => indexers.shapes(source, database).then(({ job, seconds }) => job.stop().then(() => ({ seconds })))]);
    table("Restart on a synced database", ["", "ms"], [["From launch until /ready", seconds * 1000]]);
  }
  if (parts.includes("sync")) await sync.plain(source, expected, runs, ponder?.figures);
  if (parts.includes("slow-node")) await sync.slowNode(source, expected, runs);
  if (parts.includes("against") && values.against) await against(source, expected, values.against, runs);
  await source.job?.stop();
}

console.log(`${cpus().length} cores of ${cpus()[0].model}; medians of ${runs} runs.`);
if (PARTS.slice(0, 7).some((part) => parts.includes(part))) await onAnIndex();
if (parts.includes("thin-chain")) await sync.thinChain(runs);
if (parts.includes("following")) await following();
if (parts.includes("scale")) await sync.scale(logs, runs);
if (parts.includes("dev-chain")) await devChain(runs);
if (parts.includes("foundry")) await underForge(runs);
if (parts.includes("rules")) console.log(run(here("../target/release/examples/rules"), []));
const hasFailed = parts.includes("soak") && !(await soak());
process.exit(hasFailed ? 1 : 0);
