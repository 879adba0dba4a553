// Writes tests/released/VERSION from the binary that SHAPES_BINARY names. See tests/released/README.md.

import { mkdirSync, writeFileSync } from "node:fs";
import { binary, run } from "../tests/clients/support.js";
import { commandLines } from "../tests/released/command-lines.js";
import { observe } from "../tests/released/outputs.js";

const [, version] = run(binary, ["--version"]).split(" ");
const { schema, outputs } = await observe();
const files = {
  "schema.graphql": schema,
  "command-lines.txt": commandLines().join("\n"),
  "outputs.json": JSON.stringify(outputs, null, 2),
};

const folder = new URL(`../tests/released/${version}/`, import.meta.url);
// This fails if the folder exists, so that a later build with the same version cannot replace a release's promises.
mkdirSync(folder);
for (const [name, content] of Object.entries(files)) writeFileSync(new URL(name, folder), `${content}\n`);
console.log(`Wrote tests/released/${version}.`);
