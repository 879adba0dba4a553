#!/usr/bin/env node
// npm's Solidity compiler behind the command line that forge expects, so that tests download no other.

import { readFileSync } from "node:fs";
import manifest from "solc/package.json" with { type: "json" };

if (process.argv.includes("--version")) {
  // forge asks this at every run, and loading the compiler takes most of a second.
  console.log(`Version: ${manifest.version}`);
} else {
  const { default: solc } = await import("solc");
  console.log(solc.compile(readFileSync(0, "utf8")));
}
