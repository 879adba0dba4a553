// Takes a binary through one fixed story, and describes all that it writes for programs to read.
//
// A release's fixture holds what this story showed. So add to the story freely, but keep what it already does.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { buildClientSchema, getIntrospectionQuery, printSchema } from "graphql";
import { toEventSelector, toFunctionSelector, toHex } from "viem";
import { binary, eventually, isolated, post, rpcClient, run, scratch, start } from "../clients/support.js";
import { fieldsOf } from "./fields.js";

const PAYEE = "0x00000000000000000000000000000000000000aa";
const MULTICALL3 = "0xca11bde05977b3631167028862be2a173976ca11";
const JSON_LOGS = ["--log-format", "json", "--log-level", "debug"];

const jsonLines = (lines) => lines.trim().split("\n").map((line) => JSON.parse(line));
const shapes = (line, ...more) => run(binary, [...line.split(" "), ...more]);

/** Runs a command that must fail, without blocking a proxy in this process. */
async function failing(line) {
  const child = spawn(binary, line.split(" "), { stdio: ["ignore", "pipe", "pipe"], ...isolated });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  assert.equal(status, 1, `${line}: ${stderr}`);
  return { stdout, stderr };
}

async function startNode(...flags) {
  const server = await start(binary, ["node", "--rpc-port", "0", ...JSON_LOGS, ...flags], /JSON-RPC +(\S+)\s/);
  return { ...server, url: server.match[1], rpc: rpcClient(server.match[1]) };
}

async function startIndex(rpcUrl, database) {
  const args = ["index", "--port", "0", "--rpc-url", rpcUrl, "--database", database, ...JSON_LOGS];
  const server = await start(binary, args, /(http:\S+)\/graphql/);
  const url = server.match[1];
  const readyWhen = (isAwaited) =>
    eventually(async () => {
      const ready = await (await fetch(`${url}/ready`)).json();
      return isAwaited(ready) && ready;
    });
  return { ...server, url, readyWhen };
}

/** The logs in a reply. An index reads them from receipts too. */
function logsIn(method, result) {
  if (method === "eth_getLogs") return result;
  if (method === "eth_getBlockReceipts") return result.flatMap(({ logs }) => logs);
  return method === "eth_getTransactionReceipt" ? result.logs : [];
}

/** The node, with a wrong gene in every log, a wrong supply, and a wrong holder for every Shape. */
async function startLyingNode(nodeUrl) {
  const wrongWord = toHex(9_999, { size: 32 });
  const spoiledCalls = ["totalSupply()", "ownerOf(uint256)"].map(toFunctionSelector);
  async function answer(call) {
    const reply = await post(nodeUrl, call);
    if (call.method === "eth_call" && spoiledCalls.some((selector) => JSON.stringify(call.params).includes(selector)) && reply.result) {
      reply.result = wrongWord;
    }
    // It seems to have no Multicall3, through which the true values would come.
    if (call.method === "eth_call" && call.params[0].to.toLowerCase() === MULTICALL3) reply.result = "0x";
    for (const log of reply.result ? logsIn(call.method, reply.result) : []) {
      if (log.topics[0] === toEventSelector("InkGene(uint256,uint8)") && log.blockNumber !== "0x1") log.data = toHex(9, { size: 32 });
    }
    return reply;
  }
  const server = createServer(async (request, response) => {
    const body = await json(request);
    response.end(JSON.stringify(Array.isArray(body) ? await Promise.all(body.map(answer)) : await answer(body)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close() };
}

/** Sends each kind of operation, and so makes the history that the other outputs show. */
function walletOutputs(node) {
  const samples = {};
  function keep(output, sample) {
    samples[output] ??= [];
    samples[output].push(sample);
    return sample;
  }
  const read = (line) => keep(`${line.split(" ")[0]} --json`, JSON.parse(shapes(`${line} --json --rpc-url ${node.url}`)));
  function send(line) {
    read(`${line} --unlocked --dry-run`);
    return read(`${line} --unlocked --yes`);
  }

  send("mint 0.01x19");
  send("mint 1");
  send("compose 1-4 0");
  send("compose 5-9");
  send("compose 1 5");
  send("split 20 --into 0.5x2");
  send("split 21 --into 0.1x5");
  send(`split 23 --into 0.05x2 --to ${PAYEE}`);
  for (const id of [1, 10, 28]) read(`show ${id}`);
  read("list --unlocked");
  send(`transfer 24 --to ${PAYEE}`);
  send("redeem 25");
  send("compose 10-14");
  send("decompose 10");

  // Inks follow from random seeds, so the one asked for is one that a compose is known to give.
  const { ink } = read("compose 10-14 --unlocked --dry-run").shapes[0];
  send(`breed --into 0.05 --ink ${ink} --keep 1,22,26,27`);
  // What is kept lets the payment do without a split, whichever plan a release prefers for the reshape.
  send("reshape --into 0.1x7 --keep 10,15-19");
  send(`pay 0.17 --to ${PAYEE}`);

  shapes(`mint 0.1 --unlocked --export safe.json --rpc-url ${node.url}`);
  keep("--export", JSON.parse(readFileSync(join(scratch, "safe.json"), "utf8")));
  keep("render --format json", JSON.parse(shapes(`render 1 --format json --rpc-url ${node.url}`)));
  return Object.fromEntries(Object.entries(samples).map(([output, all]) => [output, fieldsOf(all)]));
}

/** On a chain of its own, so that no index has to follow ten thousand mints. */
async function burnBackingOutput() {
  const node = await startNode("--no-gas-cap");
  const send = (line) => JSON.parse(shapes(`${line} --unlocked --yes --json --gas-cap 4000000000 --rpc-url ${node.url}`));
  try {
    send("mint 0.01x10000");
    send("compose 1-10000");
    return { "burn-backing --json": fieldsOf([send("burn-backing 1")]) };
  } finally {
    await node.stop();
  }
}

function replayOutput(account, { shapes: address, renderer, collection }) {
  const copy = { tokenNamePrefix: "Shape ", description: "A Shape.", ownerTokenDescription: "The owner token." };
  const setup = {
    format: "shapes-replay",
    version: 1,
    chainId: 1,
    unitWei: "10000000000000000",
    accounts: { [account]: { balance: "1000000000000000000" } },
    block: { number: 1, timestamp: 1 },
    deploy: { from: account, feeRecipient: account, mintFeeWei: "0", shapes: address, renderer, collection, copy },
  };
  const redeem = { from: account, to: address, data: toFunctionSelector("redeem(uint256)") + "0".repeat(64) };
  writeFileSync(join(scratch, "calls.jsonl"), [setup, redeem, redeem].map((line) => JSON.stringify(line)).join("\n"));
  return { "replay --print": fieldsOf(jsonLines(shapes("replay --print calls.jsonl"))) };
}

function exportOutputs(database) {
  const outputs = {};
  for (const rows of ["tokens", "edges", "activity"]) {
    outputs[`export ${rows} --format jsonl`] = fieldsOf(jsonLines(shapes(`export ${rows} --format jsonl --database ${database}`)));
    const [header] = shapes(`export ${rows} --format csv --database ${database}`).split("\n");
    outputs[`export ${rows} --format csv`] = Object.fromEntries(header.split(",").map((name, place) => [name, `column ${place + 1}`]));
  }
  return outputs;
}

async function routeOutputs(index) {
  const graphql = (query) => post(`${index.url}/graphql`, { query });
  const { data } = await graphql('{ token(id: 1) { owner mintTxHash modules } }');
  const subjects = { id: 1, address: data.token.owner, hash: data.token.mintTxHash, modules: data.token.modules.slice(2) };
  const routes = [
    ...["/health", "/ready", "/status", "/metrics", "/graphql?query=%7B__typename%7D"],
    ...["/tokens/{id}/image.svg", "/tokens/{id}/metadata.json", "/tokens/{id}/image.svg?block=2", "/tokens/{id}/metadata.json?block=2"],
    ...["/tokens/99999/metadata.json", "/cards/{modules}.svg", "/cards/black-{modules}.svg"],
    ...["/", "/live", "/tokens/{id}", "/tokens/{id}/lineage", "/tokens/{id}/records", "/holders", "/holders/{address}"],
    ...["/activity", "/tx/{hash}", "/search?q={id}", "/workbench", "/workbench/revert?data=0x", "/assets/explorer.css"],
  ];
  const outputs = { routes: {} };
  for (const route of routes) {
    const response = await fetch(index.url + route.replace(/{(\w+)}/, (_, name) => subjects[name]));
    const mediaType = response.headers.get("content-type").split(";")[0];
    const body = await response.text();
    outputs.routes[route] = `${response.status} ${mediaType}`;
    if (mediaType === "application/json") outputs[`GET ${route}`] = fieldsOf([JSON.parse(body)]);
  }
  outputs["GraphQL _meta"] = fieldsOf([await graphql("{ _meta { status } }")]);
  outputs["GraphQL errors"] = fieldsOf([await graphql("{ nothing }"), await graphql("{ tokens(limit: -1) { totalCount } }")]);
  return outputs;
}

/** Each sample's name and labels, with its type. A counter's TYPE line may leave out the `_total`. */
async function metricsOutput(index) {
  const page = await (await fetch(`${index.url}/metrics`)).text();
  const types = Object.fromEntries([...page.matchAll(/^# TYPE (\w+) (\w+)$/gm)].map(([, name, type]) => [name, type]));
  const samples = [...page.matchAll(/^(\w+)({.*})? [-+.\de]+$/gm)];
  return { metrics: Object.fromEntries(samples.map(([, name, labels]) => [name + (labels ?? ""), types[name] ?? types[name.replace(/_total$/, "")]])) };
}

/** The served GraphQL schema as text, and the fields of every other output by its name. */
export async function observe() {
  const servers = [];
  try {
    const node = await startNode();
    servers.push(node);
    const deployment = await node.rpc("shapes_deployment");
    const [account] = await node.rpc("eth_accounts");
    const outputs = {
      shapes_deployment: fieldsOf([deployment]),
      abi: fieldsOf([JSON.parse(shapes("abi"))]),
      ...replayOutput(account, deployment),
      ...walletOutputs(node),
    };

    const index = await startIndex(node.url, "honest.db");
    servers.push(index);
    await index.readyWhen(({ ready }) => ready);
    await node.rpc("anvil_reorg", 1, []);
    await node.rpc("evm_mine");
    const head = Number(await node.rpc("eth_blockNumber"));
    await index.readyWhen(({ ready, block }) => ready && block === head);
    Object.assign(outputs, exportOutputs("honest.db"), await routeOutputs(index), await metricsOutput(index));
    const introspection = await post(`${index.url}/graphql`, { query: getIntrospectionQuery() });

    const liar = await startLyingNode(node.url);
    servers.push(liar);
    const halted = await startIndex(liar.url, "halted.db");
    servers.push(halted);
    outputs["GET /ready, halted"] = fieldsOf([await halted.readyWhen(({ phase, haltedAt, block }) => phase === "halted" && haltedAt !== null && block !== null)]);
    await halted.stop();
    const agreement = shapes(`verify --json --database honest.db --rpc-url ${node.url}`);
    const disagreement = await failing(`verify --json --database honest.db --rpc-url ${liar.url} --log-format json`);
    outputs["verify --json"] = fieldsOf([JSON.parse(agreement), JSON.parse(disagreement.stdout)]);

    await index.stop();
    await node.stop();
    outputs["log lines of index"] = fieldsOf(jsonLines(index.output.stderr));
    outputs["log lines of node"] = fieldsOf(jsonLines(node.output.stderr));
    outputs["log lines of a failure"] = fieldsOf(jsonLines(disagreement.stderr));
    return { schema: printSchema(buildClientSchema(introspection.data)), outputs: { ...outputs, ...(await burnBackingOutput()) } };
  } finally {
    for (const server of servers.reverse()) await server.stop();
  }
}
