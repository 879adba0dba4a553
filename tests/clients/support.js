import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const binary = resolve(process.env.SHAPES_BINARY ?? inRepository("target/debug/shapes"));
export const KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
export const MNEMONIC = "test test test test test test test test test test test junk";

export const scratch = mkdtempSync(join(tmpdir(), "shapes-clients-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Foundry's own binary, without the wrapper that npm puts in front of it. */
export const foundry = (tool) =>
  inRepository(`node_modules/@foundry-rs/${tool}-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}/bin/${tool}`);

/** Options that keep a program from the user's files and settings. */
export const isolated = { cwd: scratch, env: { PATH: process.env.PATH, HOME: scratch } };

export const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: Infinity, ...isolated, ...options }).trim();

export const abi = JSON.parse(run(binary, ["abi"]));

/** Waits for something that must happen. The limit only keeps a failure from hanging. */
export async function eventually(look) {
  const deadline = Date.now() + 60_000;
  while (Date.now() < deadline) {
    const found = await look();
    if (found) return found;
    await sleep(20);
  }
  throw new Error(`gave up waiting for ${look}`);
}

/** Starts a server, and waits until its standard output or its standard error matches. */
export async function start(program, args, pattern) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...isolated });
  const closed = once(child, "close");
  process.on("exit", () => child.kill());
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (chunk) => {
      output[stream] += chunk;
    });
  }
  async function stop() {
    child.kill();
    await closed;
  }
  const match = await eventually(() => output.stdout.match(pattern) ?? output.stderr.match(pattern));
  return { match, output, stop, signal: (name) => child.kill(name) };
}

export async function shapesNode(...flags) {
  const { match, stop } = await start(binary, ["node", "--rpc-port", "0", ...flags], /JSON-RPC +(\S+)\s/);
  return { url: match[1], stop };
}

export async function anvilNode(...flags) {
  const { match, stop } = await start(foundry("anvil"), ["--port", "0", ...flags], /Listening on (\S+)\n/);
  return { url: `http://${match[1]}`, stop };
}

export async function post(url, body) {
  const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
  return response.json();
}

/** A function that makes a JSON-RPC call and gives its result. */
export const rpcClient =
  (url) =>
  async (method, ...params) =>
    (await post(url, { jsonrpc: "2.0", id: 1, method, params })).result;

/** Starts `shapes dev`. */
export async function dev(...flags) {
  const { match, stop, signal } = await start(binary, ["dev", "--rpc-port", "0", "--port", "0", ...flags], /JSON-RPC +(\S+)[^]*Explorer +(\S+)\/\n/);
  const [, rpcUrl, webUrl] = match;
  const rpc = rpcClient(rpcUrl);
  /** Asks once the index has the newest block. */
  async function graphql(query) {
    await eventually(async () => (await (await fetch(`${webUrl}/ready`)).json()).block === Number(await rpc("eth_blockNumber")));
    const { data, errors } = await post(`${webUrl}/graphql`, { query });
    if (errors) throw new Error(errors[0].message);
    return data;
  }
  return { rpcUrl, webUrl, rpc, graphql, stop, signal, ...(await rpc("shapes_deployment")) };
}
