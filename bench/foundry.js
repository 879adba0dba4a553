// The contracts under forge: single operations beside a bare round trip, and the example's fuzz test.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { startNode } from "./sources.js";
import { SHAPES, here, medians, run, scratch, table } from "./system.js";

const FORGE = here("../node_modules/.bin/forge");
const OPERATIONS = { bare: "The smallest question", read: "`ownerOf`", mint: "mint", split: "split into 10", pack: "mint a pack of 3" };

/** @param {number} runs */
export async function underForge(runs) {
  const root = join(scratch, "foundry");
  cpSync(here("../examples/foundry"), root, { recursive: true });
  cpSync(here("foundry"), join(root, "test"), { recursive: true });
  run(SHAPES, ["abi", "--foundry", join(root, "lib/shapes")]);
  const env = { ...process.env, FOUNDRY_SOLC: here("../scripts/solc.js"), FOUNDRY_OFFLINE: "true", SHAPES_BINARY: SHAPES };
  run(FORGE, ["build"], { cwd: root, env });

  const { job: node, url } = await startNode(SHAPES, ["node", "--rpc-port"]);

  /** @param {string[]} flags @param {Record<string, string>} settings */
  const measurement = (flags, settings) => async () => {
    /** @param {string[]} args */
    const test = (...args) => run(FORGE, ["test", ...args, ...flags], { cwd: root, env: { ...env, ...settings } });
    const logged = test("--match-contract", "Bench", "-vv", "--gas-limit", String(2 ** 50)).matchAll(/^ +(\w+ \w+): (\d+)$/gm);
    const started = performance.now();
    test("--match-test", "testFuzz", "--fuzz-runs", "256");
    const fuzzSeconds = (performance.now() - started) / 1000;
    return { ...Object.fromEntries([...logged].map(([, name, value]) => [name, Number(value)])), fuzzSeconds };
  };
  const routes = { "Alone, by ffi": measurement([], {}), "Alone, by a node": measurement([], { SHAPES_RPC_URL: url }), "On a fork": measurement(["--fork-url", url], {}) };
  const figures = await medians(runs, Object.values(routes));
  await node.stop();

  for (const [index, route] of Object.keys(routes).entries()) {
    const found = figures[index];
    const rows = Object.entries(OPERATIONS).map(([key, name]) => {
      const time = found[`${key} microseconds`];
      return [name, time / 1000, time / found["bare microseconds"], key === "bare" ? undefined : found[`${key} hundredths`] / 100];
    });
    table(`Under forge: ${route}`, ["", "ms", "Times the smallest", "Round trips"], rows);
    console.log(`\n256 fuzz runs of the vault, with forge's start: ${found.fuzzSeconds.toFixed(1)} s`);
  }
}
