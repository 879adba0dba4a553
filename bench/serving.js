// How fast a synced index answers.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as indexers from "./indexers.js";
import { graphql, here, median, medians, request, scratch, table } from "./system.js";

const SECONDS = 4;
const TOKEN = "id seed denomIndex backingWei originCount inkGene modules owner";
const ACTIVITY = "items { id kind actor timestamp tokenIds }";
const EDGES = "items { id kind parentId childId }";
const NEWEST = 'orderBy: "orderKey", orderDirection: "desc"';
/** No index helps it, so it reads every row ten times. */
const EXPENSIVE = `{ ${[..."0123456789"].map((digit) => `a${digit}: tokens(where: {seed_contains: "abc${digit}"}) { totalCount }`).join(" ")} }`;

/** @param {string} url @param {string[]} queries @returns {Promise<Record<string, number>>} */
async function load(url, queries) {
  const file = join(scratch, "bodies");
  writeFileSync(file, queries.map((query) => JSON.stringify({ query })).join("\n"));
  const { stdout } = await promisify(execFile)("wrk", ["-t1", "-c32", `-d${SECONDS}`, "--timeout", "30", "-s", here("load.lua"), `${url}/graphql`, "--", file]);
  const figures = JSON.parse(stdout.slice(stdout.lastIndexOf("{")));
  assert.equal(figures.errors, 0, `${url} failed on ${queries[0]}`);
  // Requests that were in flight would be charged to the next contestant.
  await graphql(url, queries[0]);
  return figures;
}

/** Tokens spread evenly over all ids.
 * @param {string} url @returns {Promise<{ id: number, owner: string }[]>} */
async function sample(url) {
  const minted = Number((await graphql(url, "{ collection { totalMinted } }")).collection.totalMinted);
  const ids = Array.from({ length: 500 }, (_, index) => Math.floor((index * minted) / 500));
  return (await graphql(url, `{ tokens(where: {id_in: [${ids}]}, limit: 500) { items { id owner } } }`)).tokens.items;
}

/** Our servers, which hold the same index, take turns with the peer.
 * @param {Record<string, string>} servers our URLs, by name
 * @param {{ name: string, url: string, hasLineage: boolean }} peer @param {number} runs */
export async function queries(servers, peer, runs) {
  const urls = Object.values(servers);
  const tokens = await sample(urls[0]);
  /** @param {string} url */
  async function deepPage(url) {
    const from = tokens[Math.floor(tokens.length * 0.9)].id;
    const { pageInfo } = (await graphql(url, `{ tokens(where: {id_gte: "${from}"}, limit: 1) { pageInfo { endCursor } } }`)).tokens;
    return [`{ tokens(after: "${pageInfo.endCursor}") { items { ${TOKEN} } } }`];
  }
  const ownEdges = tokens.map(({ id }) => `{ lineageEdges(where: {OR: [{parentId: "${id}"}, {childId: "${id}"}]}) { ${EDGES} } }`);
  /** @type {[string, string[], string[]?][]} */
  const cases = [
    ["A token by id", tokens.map(({ id }) => `{ token(id: "${id}") { ${TOKEN} } }`)],
    ["A holder's tokens", tokens.map(({ owner }) => `{ tokens(where: {owner: "${owner}", live: true}) { items { ${TOKEN} } } }`)],
    ["A filtered gallery page", [0, 1, 2].map((rung) => `{ tokens(where: {live: true, denomIndex: ${rung}, inkGene: 3}, orderDirection: "desc") { items { ${TOKEN} } } }`)],
    ["The activity feed", [`{ activitys(${NEWEST}) { ${ACTIVITY} } }`]],
    ["A token's activity", tokens.map(({ id }) => `{ activitys(where: {tokenIds_has: "${id}"}, ${NEWEST}) { ${ACTIVITY} } }`)],
    ["Lineage", tokens.map(({ id }) => `{ lineage(id: "${id}") { ${EDGES} } }`), peer.hasLineage ? undefined : ownEdges],
    ["A token's own edges", ownEdges],
    ["A page deep in the list", await deepPage(urls[0]), await deepPage(peer.url)],
  ];
  const rates = [];
  const latencies = [];
  for (const [name, mine, theirs = mine] of cases) {
    const middle = mine.length >> 1;
    const isComparable = name !== "Lineage" || peer.hasLineage;
    const expected = await (isComparable ? graphql(peer.url, theirs[middle]) : graphql(urls[0], mine[middle]));
    for (const url of urls) assert.deepEqual(await graphql(url, mine[middle]), expected, name);
    const [they, ...we] = await medians(runs, [() => load(peer.url, theirs), ...urls.map((url) => () => load(url, mine))]);
    rates.push([name, they.rate, ...we.flatMap(({ rate }) => [rate, rate / they.rate])]);
    latencies.push([name, they.p99, ...we.map(({ p99 }) => p99)]);
  }
  const names = Object.keys(servers);
  table("GraphQL at 32 connections, per second", ["", peer.name, ...names.flatMap((name) => [name, "Ratio"])], rates);
  table("GraphQL at 32 connections, p99 in ms", ["", peer.name, ...names], latencies);
}

/** Sends expensive queries, one after another, until it is told to stop.
 * @param {string} url */
function burden(url) {
  let isOn = true;
  const done = (async () => {
    while (isOn) await Promise.all([request(`${url}/graphql`, { query: EXPENSIVE }), sleep(20)]);
  })();
  return () => {
    isOn = false;
    return done;
  };
}

/** @param {import("./sources.js").Source} source @param {import("./indexers.js").Synced} ours @param {number} runs */
export async function interference(source, ours, runs) {
  const byId = (await sample(ours.url)).map(({ id }) => `{ token(id: "${id}") { ${TOKEN} } }`);
  /** @param {boolean} isBurdened */
  const measure = (isBurdened) => async () => {
    let stop = isBurdened ? burden(ours.url) : undefined;
    const figures = await load(ours.url, byId);
    await stop?.();
    const onStart = (/** @type {string} */ url) => {
      stop = isBurdened ? burden(url) : undefined;
    };
    const { seconds, job } = await indexers.shapes(source, indexers.newFile(), { onStart });
    await stop?.();
    await job.stop();
    return { ...figures, seconds };
  };
  const rows = (await medians(runs, [measure(false), measure(true)])).map(({ rate, p99, seconds }, index) => [["Alone", "Beside expensive queries"][index], rate, p99, seconds]);
  table("An expensive query's effect on others", ["", "Tokens by id, per second", "p99, ms", "First sync, s"], rows);
}

/** @param {string} url */
export async function pages(url) {
  /** @param {string} list @param {string} where @param {string} field */
  const top = async (list, where, field) => (await graphql(url, `{ top: ${list}(${where}, limit: 1) { items { ${field} } } }`)).top.items[0][field];
  const largest = await top("tokens", 'orderBy: "originCount", orderDirection: "desc"', "id");
  const [whale, child] = [await top("holders", 'orderBy: "tokenCount", orderDirection: "desc"', "id"), await top("tokens", "where: {splitFromDenom_gt: 1, denomIndex: 0}", "id")];
  const [leaf, hash] = [await top("lineageEdges", `where: {parentId: "${largest}"}`, "childId"), await top("tokens", `where: {id: "${largest}"}`, "mintTxHash")];
  const newest = Number(await top("activitys", NEWEST, "blockNumber"));
  const middle = Math.round((Number(await top("tokens", 'orderBy: "id"', "mintedAtBlock")) + newest) / 2);
  const composing = await top("lineageEdges", `where: {parentId: "${largest}"}`, "txHash");
  const actor = await top("activitys", NEWEST, "actor");
  const early = await top("holders", `block: ${middle}, orderBy: "tokenCount", orderDirection: "desc"`, "id");
  /** The second page of a list. @param {string} path */
  const second = async (path) => (await request(url + path)).text.match(/rel="next" href="([^"#]+)/)?.[1].replaceAll("&amp;", "&") ?? path;
  const paths = {
    Overview: "/",
    "Gallery, by ink and formation": "/?ink=solid&formation=complete",
    "Gallery, Black Shapes": "/?formation=black",
    "Gallery, by ink, second page": await second("/?ink=murk"),
    "Overview, as of the middle block": `/?block=${middle}`,
    "Gallery, by ink, as of the middle block": `/?ink=murk&block=${middle}`,
    "Gallery, Black Shapes, as of the newest event": `/?formation=black&block=${newest}`,
    "Gallery, by ink, as of a late block, second page": await second(`/?ink=murk&block=${newest - 1}`),
    "The Shape with the most origins": `/tokens/${largest}`,
    "Its whole lineage": `/tokens/${largest}/lineage`,
    "Its lineage, page 50": `/tokens/${largest}/lineage?page=50`,
    "Its picture as a PNG": `/tokens/${largest}/image.png`,
    "A compose into it": `/tx/${composing}`,
    "Its newest record": `/tokens/${largest}/records`,
    "One of its inputs": `/tokens/${leaf}`,
    "A split child": `/tokens/${child}`,
    "The transaction that issued it": `/tx/${hash}`,
    Holders: "/holders",
    "The largest holder": `/holders/${whale}`,
    "Holders, as of the middle block, second page": await second(`/holders?block=${middle}`),
    "The largest holder, as of the middle block": `/holders/${early}?block=${middle}`,
    "The largest holder's statement of all time": `/holders/${whale}/statement`,
    "The largest holder's activity": `/activity?account=${whale}`,
    Activity: "/activity",
    "Activity, by kind and account": `/activity?kind=mint&account=${actor}`,
    "Activity, as of the middle block": `/activity?block=${middle}`,
    Packs: "/packs",
    Auctions: "/auctions",
    "What an open page asks for": "/live",
    Workbench: `/workbench?holder=${whale}&action=mint&amount=1`,
  };
  const rows = [];
  for (const [name, path] of Object.entries(paths)) {
    const page = await request(url + path);
    const times = [];
    assert.equal(page.status, 200, path);
    for (let round = 0; round < 9; round += 1) {
      const started = performance.now();
      await request(url + path);
      times.push(performance.now() - started);
    }
    let { bytes } = page;
    for (const part of new Set(page.text.match(/\/(cards|assets)\/[\w-]+\.(svg|css|js)/g))) bytes += (await request(url + part)).bytes;
    rows.push([name, median(times), page.bytes / 1000, bytes / 1000]);
  }
  table("Explorer pages", ["", "ms", "HTML, kB", "With every picture, style and script, kB"], rows);
}
