// Hostile and honest clients on one server while blocks arrive. No honest request may fail, and memory must level off.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createClient } from "graphql-ws";
import { encodeFunctionData, parseAbi, parseEther, toHex } from "viem";
import WebSocket from "ws";
import { attacks, queryOf } from "./hostile.js";
import { Job, SHAPES, freePort, fresh, graphql, median, request, rpc, scratch, table } from "./system.js";

const HELP = `node bench/soak.js [OPTIONS]
  --binary FILE   the build of shapes [default: target/release/shapes]
  --seconds N     how long [default: 600]
  --postgres      index into a PostgreSQL of its own, in place of SQLite
  --database URL  index into this empty database`;

const MOST_MEGABYTES = 200;
/** The last third of the run may need this much more memory than the middle third. */
const MOST_GROWTH = 1.15;
/** A shorter run is still warming up. */
const SECONDS_TO_LEVEL_OFF = 180;
const FILE_LIMIT = 1024;
const SHAPES_AT_THE_START = 5000;
const BLOCK_MS = 500;
const LONGEST_WAIT_MS = 30_000;
const MINT = parseAbi(["function mintBatch(uint256 amountWei, uint256 quantity) payable"]);

/** A dev chain with some history. @param {string} binary */
async function startChain(binary) {
  const port = await freePort();
  const [job, url] = [new Job(binary, ["node", "--rpc-port", port]), `http://127.0.0.1:${port}`];
  await job.until(() => rpc(url, "eth_chainId"));
  const [{ shapes }, [holder]] = [await rpc(url, "shapes_deployment"), await rpc(url, "eth_accounts")];
  /** Mints in a block of its own, and gives the transaction's hash. @param {bigint} quantity @returns {Promise<string>} */
  function mint(quantity) {
    const data = encodeFunctionData({ abi: MINT, args: [parseEther("0.01"), quantity] });
    return rpc(url, "eth_sendTransaction", { from: holder, to: shapes, data, value: toHex(parseEther("0.011") * quantity) });
  }
  for (let minted = 0; minted < SHAPES_AT_THE_START; minted += 50) assert.ok(await mint(50n));
  return { job, url, holder, mint };
}

/** Each makes one request, and throws unless the answer is right.
 * @param {string} url @param {string} holder @returns {[string, number, () => Promise<unknown>][]} name, pause in ms, request */
function honestClients(url, holder) {
  const anyId = () => Math.floor(Math.random() * SHAPES_AT_THE_START);
  /** @param {string} path @param {string} part */
  async function get(path, part) {
    const { status, text } = await request(url + path);
    assert.ok(status === 200 && text.includes(part), `${path}: ${status} ${text.slice(0, 200)}`);
  }
  /** @param {string} query @param {number} count */
  const list = async (query, count) => assert.equal((await graphql(url, query)).tokens.items.length, count);
  return [
    ["A token by id", 20, async (id = anyId()) => assert.equal((await graphql(url, `{ token(id: ${id}) { id } }`)).token.id, `${id}`)],
    ["A holder's tokens", 100, () => list(`{ tokens(where: {owner: "${holder}"}) { items { id seed backingWei svg } } }`, 50)],
    ["An answer of 2 MB", 2000, () => list(queryOf(2), 1000)],
    ["REST", 200, () => get(`/v1/31337/shape/${anyId()}.json`, "artUrl")],
    ["The overview", 500, () => get("/", "</html>")],
    ["A Shape's page", 500, () => get(`/tokens/${anyId()}`, "</html>")],
    ["/health", 200, () => get("/health", "ok")],
    ["/ready", 200, () => get("/ready", '"ready":true')],
    ["/metrics", 500, () => get("/metrics", "shapes_indexed_block ")],
  ];
}

/** Collects the transactions of all activity from now on. @param {string} url @param {(error: unknown) => void} fail */
async function follow(url, fail) {
  const [{ orderKey }] = (await graphql(url, '{ activitys(orderBy: "orderKey", orderDirection: "desc", limit: 1) { items { orderKey } } }')).activitys.items;
  const client = createClient({ url: `${url.replace("http", "ws")}/graphql`, webSocketImpl: WebSocket, retryAttempts: 0 });
  /** @type {string[]} */
  const heard = [];
  const next = (/** @type {any} */ { data }) => heard.push(data.feed.activity.txHash);
  const stop = client.subscribe({ query: `subscription { feed(after: "${orderKey}") { activity { txHash } } }` }, { next, error: fail, complete() {} });
  return { heard, stop };
}

/** @param {Job} job */
const residentMegabytes = (job) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${job.child.pid}/status`, "utf8"))?.[1]) / 1000;

/** Prints the memory, and gives what is wrong with it. @param {number[]} samples one a second @param {number} peak */
function judgeMemory(samples, peak) {
  const minutes = Array.from({ length: Math.ceil(samples.length / 60) }, (_, minute) => samples.slice(60 * minute, 60 * minute + 60));
  const rows = minutes.map((minute, number) => [`${number + 1}`, Math.min(...minute), median(minute), Math.max(...minute)]);
  table(`The server's memory, with a peak of ${Math.round(peak)} MB`, ["Minute", "Least, MB", "Median", "Most"], rows);
  const [middle, last] = [1, 2].map((third) => median(samples.slice((third * samples.length) / 3, ((third + 1) * samples.length) / 3)));
  const faults = peak > MOST_MEGABYTES ? [`memory passed ${MOST_MEGABYTES} MB`] : [];
  if (samples.length < SECONDS_TO_LEVEL_OFF) console.log("\nThe run is too short to tell whether memory levels off.");
  else if (last > MOST_GROWTH * middle) faults.push(`memory grew from ${middle} MB in the middle third to ${last} MB in the last`);
  return faults;
}

/** Says whether the server passed. @param {{ binary?: string, seconds?: number, database?: string }} [options] */
export async function soak({ binary = SHAPES, seconds = 600, database = join(scratch, fresh("index")) } = {}) {
  const chain = await startChain(binary);
  const port = await freePort();
  const command = [binary, "index", "--rpc-url", chain.url, "--database", database, "--port", port, "--poll-interval", "100"];
  const [server, url] = [new Job("sh", ["-c", `ulimit -n ${FILE_LIMIT}; exec "$@"`, "sh", ...command]), `http://127.0.0.1:${port}`];
  await server.until(async () => (await request(`${url}/ready`)).status === 200);

  const end = performance.now() + 1000 * seconds;
  /** @param {number} pause @param {() => Promise<unknown>} step */
  async function repeat(pause, step) {
    while (performance.now() < end && server.isRunning()) await step().then(() => sleep(pause));
  }
  /** @type {string[]} */
  const faults = [];
  /** @param {string} name @returns {(error: any) => void} */
  const failOf = (name) => (error) => void faults.push(`${name}: ${String(error.message ?? error.code ?? JSON.stringify(error)).slice(-300)}`);
  const feed = await follow(url, failOf("The subscription"));
  /** @type {[string[], number[]]} */
  const [sent, samples] = [[], []];
  // Attacks come together in ever other mixtures, since their lengths differ. The last ones are not waited for.
  for (const attack of Object.values(attacks)) repeat(3000, () => attack(url, chain.holder));
  const honest = honestClients(url, chain.holder).map(async ([name, pause, ask]) => {
    /** @type {number[]} */
    const times = [];
    await repeat(pause, async () => {
      const started = performance.now();
      await Promise.race([ask(), sleep(LONGEST_WAIT_MS, null, { ref: false }).then(() => assert.fail("no answer"))]).catch(failOf(name));
      times.push(performance.now() - started);
    });
    return [name, times.length, median(times), Math.max(...times)];
  });
  await Promise.all([repeat(BLOCK_MS, async () => sent.push(await chain.mint(1n))), repeat(1000, async () => samples.push(residentMegabytes(server))), ...honest]);

  for (let waited = 0; feed.heard.length < sent.length && waited < LONGEST_WAIT_MS; waited += 100) await sleep(100);
  if (feed.heard.join() !== sent.join()) faults.push(`the subscription heard ${feed.heard.length} events for ${sent.length} mints, or others than those`);
  feed.stop();
  table(`Honest clients during ${seconds} seconds of attacks and ${sent.length} blocks`, ["", "Requests", "Median, ms", "Longest"], await Promise.all(honest));
  faults.push(...judgeMemory(samples, server.peak()));
  const counters = (await request(`${url}/metrics`)).text.match(/^shapes_(connections_dropped|reads_|subscription_reads).*/gm) ?? [];
  console.log(`\n${counters.join("\n")}`);
  if (!server.isRunning()) faults.push(`the server ended:\n${readFileSync(server.log, "utf8").slice(-2000)}`);
  await Promise.all([server.stop(), chain.job.stop()]);
  console.log(faults.length ? `\nThe soak failed ${faults.length} times:\n${faults.slice(0, 20).concat(faults.slice(20).slice(-3)).join("\n")}` : "\nThe soak passed.");
  return faults.length === 0;
}

if (resolve(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const { values } = parseArgs({
    options: { binary: { type: "string" }, seconds: { type: "string", default: "600" }, postgres: { type: "boolean" }, database: { type: "string" }, help: { type: "boolean" } },
  });
  const seconds = Number(values.seconds);
  if (values.help || !(seconds > 0)) {
    console.log(HELP);
    process.exit(values.help ? 0 : 2);
  }
  // Importing it starts a server.
  const postgres = values.postgres ? await import("./postgres.js") : undefined;
  const database = postgres ? postgres.url(await postgres.createDatabase()) : values.database;
  process.exit((await soak({ binary: values.binary && resolve(values.binary), seconds, database })) ? 0 : 1);
}
