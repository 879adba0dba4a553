// Each deploy file passes its own linter, and agrees with the binary.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { binary, dev, eventually, inRepository, post, run, scratch, start } from "../clients/support.js";
import { attempt, compose, isInstalled, needs, succeeds } from "./tools.js";

const read = (path) => readFileSync(inRepository(path), "utf8");
const chain = await dev();
after(chain.stop);

test("the alert rules are valid, and each fires in its case", needs("promtool"), () => {
  succeeds(["promtool", "check", "rules", "deploy/alerts.yml"]);
  succeeds(["promtool", "test", "rules", "tests/deploy/alerts.test.yml"]);
  const cases = read("tests/deploy/alerts.test.yml");
  for (const [, name] of read("deploy/alerts.yml").matchAll(/- alert: (\w+)/g)) assert.ok(cases.includes(`- alertname: ${name}\n`), name);
});

test("each series that an alert names is served", async () => {
  await chain.graphql("{ collection { totalSupply } }");
  const served = (await (await fetch(`${chain.webUrl}/metrics`)).text()).split("\n").map((line) => line.split(" ")[0]);
  const named = read("deploy/alerts.yml").match(/\bshapes_\w+(\{.*?\})?/g);
  assert.deepEqual(named.filter((series) => !served.includes(series)), []);
});

test("the release workflow and the scripts pass their linters", needs("actionlint", "shellcheck"), () => {
  succeeds(["actionlint", ".github/workflows/release.yml"]);
  succeeds(["shellcheck", ".ci/run", "bench/run", "scripts/install", "scripts/pack-release", "scripts/test"]);
});

// Neither Debian nor `scripts/install` has hadolint, so CI does not require it.
test("the Dockerfile passes hadolint", { skip: !isInstalled("hadolint") && "hadolint must be installed" }, () => {
  succeeds(["hadolint", "Dockerfile"]);
});

test("the image and the release are built with the Rust that the workspace names", () => {
  const [, version] = read("Cargo.toml").match(/^rust-version = "(.*)"/m);
  const builds = read("Dockerfile") + read(".github/workflows/release.yml");
  assert.deepEqual(new Set(builds.match(/(?<=rust:|toolchain install |rustup default )[\d.]+/g)), new Set([version]));
});

test("the compose file passes on each setting of the index, and has no default password", needs(compose[0]), () => {
  const config = [...compose, "--env-file", "/dev/null", "--file", "compose.yaml", "config", "--format", "json"];
  const required = { ETH_RPC_URL: "https://node.example/a,b", POSTGRES_PASSWORD: "p@ss/w:rd" };
  const serviceWith = (env) => JSON.parse(succeeds(config, { ...required, ...env }).stdout).services.index;
  const given = ({ environment }) => Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== null));

  const plain = serviceWith({});
  assert.deepEqual(Object.keys(given(plain)).sort(), ["DATABASE_URL", "ETH_RPC_URL", "PGPASSWORD"]);
  assert.equal(plain.environment.PGPASSWORD, required.POSTGRES_PASSWORD);
  assert.deepEqual(plain.ports.map((port) => port.host_ip), ["127.0.0.1"]);

  // The host and the port are those that are published, and an index that ends would only be started again.
  const notPassedOn = ["SHAPES_HOST", "SHAPES_PORT", "SHAPES_UNTIL_BLOCK"];
  const variables = run(binary, ["index", "-h"]).match(/(?<=\[env: )SHAPES_\w+/g).filter((name) => !notPassedOn.includes(name));
  const settings = Object.fromEntries(variables.map((name) => [name, "set"]));
  assert.deepEqual(given(serviceWith(settings)), { ...given(plain), ...settings });

  assert.match(attempt(config, { ETH_RPC_URL: required.ETH_RPC_URL }).stderr, /set POSTGRES_PASSWORD/);
});

const unit = read("deploy/shapes.service");
const valuesOf = (setting) => [...unit.matchAll(new RegExp(`^${setting}=(.*)`, "gm"))].map(([, value]) => value);

test("the unit is valid, and little exposed", needs("systemd-analyze"), () => {
  // systemd checks that the program is there.
  const copy = join(scratch, "shapes.service");
  writeFileSync(copy, unit.replace("/usr/local/bin/shapes", binary));
  // An unknown setting is only warned of, and other units of the machine may be warned of too.
  assert.doesNotMatch(succeeds(["systemd-analyze", "verify", copy]).stderr, /shapes\.service/);
  succeeds(["systemd-analyze", "security", "--offline=true", "--threshold=15", copy]);
});

/** The system calls that a name in a filter stands for. */
function callsIn(name) {
  if (!name.startsWith("@")) return [name];
  const members = succeeds(["systemd-analyze", "syscall-filter", name]).stdout.match(/(?<=^ +)[@\w-]+$/gm);
  return members.flatMap(callsIn);
}

test("an index makes only the system calls that the unit allows", needs("systemd-analyze", "strace"), async () => {
  const [allowed, denied] = valuesOf("SystemCallFilter").map((filter) => filter.replace("~", "").split(" ").flatMap(callsIn));
  const trace = join(scratch, "trace");
  const settings = [`ETH_RPC_URL=${chain.rpcUrl}`, "SHAPES_PORT=0"].flatMap((setting) => ["-E", setting]);
  // With -D, strace leaves its own process to the index, which thus gets the signal to stop.
  const index = await start("strace", ["-D", "-f", "-o", trace, ...settings, binary, "index"], /GraphQL at (\S+)\/graphql/);
  const [, url] = index.match;
  try {
    await eventually(async () => (await fetch(`${url}/ready`)).ok);
    assert.ok((await post(`${url}/graphql`, { query: "{ tokens { items { id svg } } }" })).data);
    for (const path of ["/", "/metrics", "/tokens/1/image.png"]) assert.ok((await (await fetch(url + path)).arrayBuffer()).byteLength);
  } finally {
    await index.stop();
  }

  const text = readFileSync(trace, "utf8");
  const made = new Set(text.match(/(?<=^\d+ +)\w+(?=\()/gm));
  assert.ok(made.has("listen") && made.has("exit_group"), [...made].join(" "));
  // SQLite gives a new journal to the database's owner only when it runs as root, which the unit does not.
  if (process.getuid() === 0) made.delete("fchown");
  assert.deepEqual([...made].filter((call) => !allowed.includes(call) || denied.includes(call)), []);
  const families = valuesOf("RestrictAddressFamilies")[0].split(" ");
  assert.deepEqual(text.match(/(?<=socket(pair)?\()\w+/g).filter((family) => !families.includes(family)), []);
  assert.doesNotMatch(text, /PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC/);
});
