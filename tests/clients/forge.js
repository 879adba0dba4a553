import { execFile } from "node:child_process";
import { cpSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { binary, foundry, inRepository, isolated, run, scratch } from "./support.js";

/** Settings with which forge uses npm's compiler, and downloads none. */
const offline = { FOUNDRY_SOLC: inRepository("scripts/solc.js"), FOUNDRY_OFFLINE: "true" };

/** A copy of one of the repository's Foundry projects, with the files that the binary writes for it. */
export function project(path) {
  const root = mkdtempSync(join(scratch, "forge-"));
  cpSync(inRepository(path), root, { recursive: true, filter: (file) => !["broadcast", "cache", "lib", "out"].includes(basename(file)) });
  run(binary, ["abi", "--foundry", "lib/shapes"], { cwd: root });

  /** Runs forge, and gives whether it succeeded and all that it printed. */
  const forge = (args, env = {}) =>
    new Promise((resolve) => {
      const options = { cwd: root, env: { ...isolated.env, ...offline, SHAPES_BINARY: binary, ...env }, maxBuffer: Infinity };
      execFile(foundry("forge"), args, options, (error, stdout, stderr) => resolve({ ok: !error, output: stdout + stderr }));
    });
  return { root, forge };
}
