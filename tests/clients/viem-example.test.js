// examples/viem, built and run as its reader would, but with this repository's node_modules.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, dev, inRepository, scratch } from "./support.js";

const directory = join(scratch, "viem");
cpSync(inRepository("examples/viem"), directory, { recursive: true, filter: (path) => !/examples\/viem\/(node_modules|dist)/.test(path) });
symlinkSync(inRepository("node_modules"), join(directory, "node_modules"));
mkdirSync(join(scratch, "bin"));
symlinkSync(binary, join(scratch, "bin/shapes"));

function start({ rpcUrl, webUrl }, ...flags) {
  const env = { PATH: `${join(scratch, "bin")}:${process.env.PATH}`, HOME: scratch, ETH_RPC_URL: rpcUrl, SHAPES_INDEX_URL: webUrl };
  return spawnSync("npm", ["start", "--silent", "--no-update-notifier", ...flags], { cwd: directory, env, encoding: "utf8", timeout: 240_000 });
}

test("the viem example previews, sends, follows the feed and is paid, twice, and then misses its chain", async (t) => {
  const node = await dev();
  t.after(node.stop);
  const payee = (await node.rpc("eth_accounts"))[6];
  // The second run is of what the first has built.
  for (const [flags, paid] of [[[], "70000000000000000"], [["--ignore-scripts"], "140000000000000000"]]) {
    const { status, stdout, stderr } = start(node, ...flags);
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /Warning: A split cannot be undone[^]*Feed: #\d+ became #\d+, #\d+, with the pictures[^]*Warning: Only the recipient[^]*Received 0.07 ETH/);
    assert.equal((await node.graphql(`{ holder(id: "${payee}") { backingWei } }`)).holder.backingWei, paid);
  }

  await node.stop();
  const { status, stderr } = start(node, "--ignore-scripts");
  assert.equal(status, 1);
  assert.match(stderr, /error: no chain answers at .*; start `shapes dev`/);
});
