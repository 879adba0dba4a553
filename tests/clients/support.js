import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import solc from "solc";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const binary = process.env.SHAPES_BINARY ?? here("../../target/debug/shapes");
export const KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
export const MNEMONIC = "test test test test test test test test test test test junk";

export const scratch = mkdtempSync(join(tmpdir(), "shapes-clients-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Foundry's own binary, without the wrapper that npm puts in front of it. */
export const foundry = (tool) =>
  here(`../../node_modules/@foundry-rs/${tool}-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}/bin/${tool}`);

export const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", cwd: scratch, env: { PATH: process.env.PATH, HOME: scratch }, ...options }).trim();

export const abi = JSON.parse(run(binary, ["abi"]));

export async function eventually(look) {
  for (const started = Date.now(); Date.now() - started < 60_000; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${look}`);
}

/** Starts a server, and waits for output that matches. */
export async function start(program, args, pattern) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  const match = await eventually(() => output.match(pattern));
  return { match, stop: () => (child.kill(), once(child, "exit")) };
}

export async function post(url, body) {
  const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
  return response.json();
}

export async function dev(...flags) {
  const { match, stop } = await start(binary, ["dev", "--rpc-port", "0", "--port", "0", ...flags], /JSON-RPC +(\S+)[^]*Explorer +(\S+)\/\n/);
  const [, rpcUrl, webUrl] = match;
  const rpc = async (method, ...params) => (await post(rpcUrl, { jsonrpc: "2.0", id: 1, method, params })).result;
  /** Asks once the index has the newest block. */
  async function graphql(query) {
    const head = Number(await rpc("eth_blockNumber"));
    await eventually(async () => (await (await fetch(`${webUrl}/ready`)).json()).block === head);
    const { data, errors } = await post(`${webUrl}/graphql`, { query });
    if (errors) throw new Error(errors[0].message);
    return data;
  }
  return { rpcUrl, webUrl, rpc, graphql, stop, ...(await rpc("shapes_deployment")) };
}

/** Compiles our test contracts against the interface that the binary prints. */
export function compile() {
  const sources = {
    "IShapes.sol": { content: run(binary, ["abi", "--solidity"]) },
    "Contracts.sol": { content: readFileSync(here("Contracts.sol"), "utf8") },
  };
  const settings = { evmVersion: "prague", outputSelection: { "*": { "*": ["abi", "evm.bytecode.object"] } } };
  const output = JSON.parse(solc.compile(JSON.stringify({ language: "Solidity", sources, settings })));
  const errors = (output.errors ?? []).filter((error) => error.severity === "error");
  if (errors.length > 0) throw new Error(errors[0].formattedMessage);
  const contracts = Object.entries({ ...output.contracts["IShapes.sol"], ...output.contracts["Contracts.sol"] });
  return Object.fromEntries(contracts.map(([name, { abi, evm }]) => [name, { abi, bytecode: `0x${evm.bytecode.object}` }]));
}
