// This build beside another build of ours, such as the last release.

import * as indexers from "./indexers.js";
import * as postgres from "./postgres.js";
import * as serving from "./serving.js";
import * as sync from "./sync.js";
import { SHAPES, medians, table } from "./system.js";

/** @param {import("./sources.js").Source} source @param {string[]} expected @param {string} other @param {number} runs */
export async function against(source, expected, other, runs) {
  const ours = sync.contestants(source, expected);
  const theirs = sync.contestants(source, expected, other);
  const figures = await medians(runs, [ours.sqlite, theirs.sqlite, ours.postgres, theirs.postgres]);
  const names = { seconds: "seconds", cpuSeconds: "the index's CPU seconds", megabytes: "peak MB", requests: "HTTP requests" };
  const rows = ["SQLite", "PostgreSQL"].flatMap((store, index) => {
    const [we, they] = figures.slice(2 * index);
    return Object.entries(names).map(([key, name]) => [`${store}, ${name}`, we[key], they[key], we[key] / they[key]]);
  });
  table("First sync, beside the other build", ["", "This build", "The other", "Ratio"], rows);

  const newPostgres = () => postgres.createDatabase().then(postgres.url);
  for (const [store, newDatabase] of Object.entries({ SQLite: indexers.newFile, PostgreSQL: newPostgres })) {
    const servers = [];
    for (const binary of [SHAPES, other]) servers.push(await indexers.shapes(source, await newDatabase(), { binary }));
    console.log(`\nServed from ${store}:`);
    await serving.queries({ "This build": servers[0].url }, { name: "The other", url: servers[1].url, hasLineage: true }, runs);
    const [we, they] = servers.map(({ job }) => job.peak());
    table("The server's memory, with its sync and that load", ["", "This build", "The other", "Ratio"], [["Peak MB", we, they, we / they]]);
    for (const { job } of servers) await job.stop();
  }
}
