// The contracts inside forge's EVM: the example project, the stubs, and whole histories.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { getAddress, parseEther } from "viem";
import { encodeReplay } from "./forge-replay.js";
import { project } from "./forge.js";
import { KEY, anvilNode, binary, dev, rpcClient, run } from "./support.js";

const CREATE2_DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c";
const NO_PROGRAM = { SHAPES_BINARY: "/no/such/shapes" };

const chain = await dev();
const anvil = await anvilNode();
after(() => Promise.all([chain.stop(), anvil.stop()]));
const vault = project("examples/foundry");
const stubs = project("tests/foundry");

/** Holds a run of `forge test` to success, with this many tests. */
async function passes(count, running) {
  const { ok, output } = await running;
  assert.ok(ok && output.includes(`: ${count} tests passed, 0 failed, 0 skipped`), output.slice(-4000));
}

async function fails(pattern, running) {
  const { ok, output } = await running;
  assert.equal(ok, false);
  assert.match(output, pattern);
}

test("the vault's tests pass alone, with shapes on the path", () =>
  passes(8, vault.forge(["test"], { SHAPES_BINARY: undefined, PATH: `${dirname(binary)}:${process.env.PATH}` })));

test("the vault's tests pass on a fork, which leaves the chain as it was", async () => {
  const head = await chain.rpc("eth_blockNumber");
  await passes(8, vault.forge(["test", "--fork-url", chain.rpcUrl, "--fuzz-runs", "16"], NO_PROGRAM));
  assert.equal(await chain.rpc("eth_blockNumber"), head);
});

test("the vault's tests pass with each call as a transaction, and on a fork of another chain", async () => {
  await passes(8, vault.forge(["test", "--isolate", "--fuzz-runs", "4"]));
  await passes(8, vault.forge(["test", "--fork-url", anvil.url, "--fuzz-runs", "4"]));
});

test("a trace shows the contract's calls, events and errors, and none of the questions", async () => {
  const { output } = await vault.forge(["test", "--match-test", "MustAddUp", "-vvvv"]);
  assert.match(output, /Shapes::mint\{[^]*emit ShapeMinted\(tokenId: 1[^]*Shapes::split\(1, \[0, 0, 0\]\)[^]*\[Revert\] SplitSumMismatch\(/);
  assert.doesNotMatch(output, /tryFfi|ShapesLink/);
});

const deploy = (url, ...flags) => vault.forge(["script", "script/Deploy.s.sol", "--rpc-url", url, "--private-key", KEY, "--broadcast", ...flags], NO_PROGRAM);

test("the script deploys by CREATE2, mints and deposits, and can run again", async () => {
  for (const sent of [3, 2]) {
    const { ok, output } = await deploy(chain.rpcUrl, "--skip-simulation");
    assert.ok(ok, output);
    const { receipts, returns } = JSON.parse(readFileSync(join(vault.root, "broadcast/Deploy.s.sol/31337/run-latest.json"), "utf8"));
    assert.deepEqual(receipts.map(({ status }) => status), Array(sent).fill("0x1"));
    assert.equal(receipts[0].to === CREATE2_DEPLOYER, sent === 3);
    const { token } = await chain.graphql(`{ token(id: "${returns.id.value}") { owner backingWei } }`);
    assert.deepEqual([getAddress(token.owner), BigInt(token.backingWei)], [returns.vault.value, parseEther("0.1")]);
  }
});

test("a script that is simulated, or aimed at a chain without Shapes, sends nothing and says why", async () => {
  const head = await chain.rpc("eth_blockNumber");
  await fails(/give forge script --skip-simulation/, deploy(chain.rpcUrl));
  assert.equal(await chain.rpc("eth_blockNumber"), head);
  await fails(/a script can call deployShapes\(\) only on the dev chain/, deploy(anvil.url, "--skip-simulation"));
  assert.equal(await rpcClient(anvil.url)("eth_blockNumber"), "0x0");
});

test("a stub that cannot reach the program says what to do", async (t) => {
  const one = ["test", "--match-test", "MustAddUp"];
  await fails(/cannot run `\/no\/such\/shapes foundry-answer`.*on PATH.*No such file/, vault.forge(one, NO_PROGRAM));
  await fails(/on PATH.*what it printed is no answer/, vault.forge(one, { SHAPES_BINARY: "true" }));
  await fails(/no answer from SHAPES_RPC_URL. Start a current `shapes node`/, vault.forge(one, { SHAPES_RPC_URL: anvil.url }));
  await fails(/fork block 1 or later/, vault.forge([...one, "--fork-url", chain.rpcUrl, "--fork-block-number", "0"]));
  const settings = join(vault.root, "foundry.toml");
  const original = readFileSync(settings, "utf8");
  t.after(() => writeFileSync(settings, original));
  writeFileSync(settings, original.replace("ffi = true", ""));
  await fails(/Set `ffi = true` in foundry.toml.*FFI is disabled/, vault.forge(one));
});

test("forge's cheatcodes work on the stubs, in few round trips", async () => {
  await passes(15, stubs.forge(["test", "--match-path", "test/Stub.t.sol"]));
  await passes(9, stubs.forge(["test", "--match-contract", "StubTest"], { SHAPES_RPC_URL: chain.rpcUrl, ...NO_PROGRAM }));
  await passes(8, stubs.forge(["test", "--match-contract", "StubTest", "--no-match-test", "Longer", "--fork-url", chain.rpcUrl], NO_PROGRAM));
  await fails(/the forked chain has another unit/, stubs.forge(["test", "--match-contract", "TestLadder", "--fork-url", chain.rpcUrl]));
});

test("invariant tests and forks that a test makes leave the stubs sound", () =>
  passes(3, stubs.forge(["test", "--match-contract", "InvariantTest|ForkingTest"], { CHAIN: chain.rpcUrl })));

test("a stub that gets no answer fails the test, also where the revert is expected or caught", async () => {
  for (const flags of [[], ["--isolate"]]) {
    await fails(/may take 480 KiB[^]*may take 480 KiB[^]*0 passed; 2 failed/, stubs.forge(["test", "--match-contract", "HiddenFaultTest", "-vvv", ...flags]));
  }
});

test("a script without a fork may run dry, and may not broadcast", async () => {
  const script = ["script", "test/Misuse.t.sol:ScriptWithoutFork"];
  assert.equal((await stubs.forge(script)).ok, true);
  await fails(/only on the dev chain. Give its --rpc-url/, stubs.forge([...script, "--broadcast"]));
});

const parseLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

function replay(lines) {
  writeFileSync(join(stubs.root, "replay.txt"), encodeReplay(lines));
  return stubs.forge(["test", "--match-contract", "ReplayTest"]);
}

test("a seeded history has the same outputs, logs and balances in forge as in our engine", async () => {
  const lines = parseLines(run(join(dirname(binary), "examples/history"), ["1", "250"]));
  // The wallet logs whether its call from inside a callback succeeded.
  const reentries = lines.flatMap(({ expect }) => expect?.logs ?? []).filter(({ address }) => address === `0x${"ba".repeat(20)}`);
  for (const outcome of [0n, 1n]) assert.ok(reentries.filter(({ topics }) => BigInt(topics[0]) === outcome).length >= 10);
  await passes(1, replay(lines));

  const place = lines.findIndex(({ expect }) => expect?.logs?.length > 1);
  lines[place].expect.logs.reverse();
  await fails(new RegExp(`the logs of line ${place + 1}`), replay(lines));
});

const recordings = new URL("../../../shared/replays/", import.meta.url);
const skip = !existsSync(recordings) && process.env.CI !== "true" && "there is no ../shared with recordings";

test("recorded calls to the published contract have their recorded outcomes in forge", { skip }, async () => {
  const all = readdirSync(recordings, { recursive: true }).filter((name) => name.endsWith(".jsonl.gz"));
  for (const name of process.env.SHAPES_ALL_REPLAYS ? all : ["admin.jsonl.gz", "refusals.jsonl.gz", "lifecycle.jsonl.gz"]) {
    await passes(1, replay(parseLines(String(gunzipSync(readFileSync(new URL(name, recordings)))))));
  }
});

test("the Solidity passes forge's formatter, compiler and linter without a warning", async () => {
  // Files under lib are not linted, so the stubs are checked as sources.
  run(binary, ["abi", "--foundry", "src"], { cwd: stubs.root });
  cpSync(new URL("../../bench/foundry", import.meta.url), join(stubs.root, "test"), { recursive: true });
  const ours = readdirSync(new URL("../../crates/chain/foundry", import.meta.url)).map((name) => `src/${name}`);
  for (const [{ forge }, paths] of [[vault, ["src", "test", "script"]], [stubs, ["test", ...ours]]]) {
    for (const command of [["fmt", "--check", ...paths], ["build", "--deny", "warnings"]]) {
      const { ok, output } = await forge(command);
      assert.ok(ok, output);
    }
  }
});

test("the vault's tests pass when built through Yul with the optimizer", () =>
  passes(8, vault.forge(["test", "--via-ir", "--optimize", "--fuzz-runs", "4"])));
