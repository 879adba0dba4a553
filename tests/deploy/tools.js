// The programs that check the deploy files. `scripts/install linters` installs them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { inRepository, scratch } from "../clients/support.js";

const PATH = [inRepository("target/tools/bin"), inRepository("target/tools/conda/bin"), process.env.PATH].join(":");

/** Runs a program in the repository. Docker finds its plugins by the home folder. */
export const attempt = ([program, ...args], env = {}) =>
  spawnSync(program, args, { encoding: "utf8", cwd: inRepository(""), env: { PATH, HOME: process.env.HOME ?? scratch, ...env } });

/** Both outputs of a program that must succeed. */
export function succeeds(command, env) {
  const { status, stdout, stderr, error } = attempt(command, env);
  assert.equal(status, 0, `${command.join(" ")}\n${error ?? stdout + stderr}`);
  return { stdout, stderr };
}

export const isInstalled = (program) => attempt(["sh", "-c", `command -v ${program}`]).status === 0;

/** The options of a test that needs these programs. Without one it is skipped, or fails when CI=true. */
export function needs(...programs) {
  const missing = programs.filter((program) => !isInstalled(program));
  return { skip: missing.length > 0 && process.env.CI !== "true" && `${missing.join(" and ")} must be installed` };
}

/** Docker's plugin, or the same program on its own. */
export const compose = attempt(["docker", "compose", "version"]).status === 0 ? ["docker", "compose"] : ["docker-compose"];
