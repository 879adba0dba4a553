// What worked with any release must still work. Each folder here was captured from one; README.md says how.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { buildSchema, extendSchema, findBreakingChanges, parse } from "graphql";
import { brokenFields, fieldsOf } from "./fields.js";
import { observe } from "./outputs.js";
import { breakage } from "./parser.js";

const folders = readdirSync(new URL(".", import.meta.url), { withFileTypes: true }).filter((entry) => entry.isDirectory());
assert.ok(folders.length > 0);
const present = await observe();
const presentSchema = buildSchema(present.schema);

for (const { name: version } of folders) {
  const read = (file) => readFileSync(new URL(`${version}/${file}`, import.meta.url), "utf8");

  test(`the GraphQL schema has no breaking change from ${version}`, () => {
    assert.deepEqual(findBreakingChanges(buildSchema(read("schema.graphql")), presentSchema), []);
  });

  test(`every command line of ${version} is accepted`, () => {
    const results = read("command-lines.txt").trim().split("\n").map((line) => ({ line, breakage: breakage(line) }));
    assert.deepEqual(results.filter((result) => result.breakage), []);
  });

  test(`every field, column, route and metric of ${version} is still there`, () => {
    assert.deepEqual(brokenFields(JSON.parse(read("outputs.json")), present.outputs), []);
  });
}

test("a GraphQL field that is gone is noticed", () => {
  const released = extendSchema(presentSchema, parse("extend type token { colour: String }"));
  assert.deepEqual(findBreakingChanges(released, presentSchema).map(({ type }) => type), ["FIELD_REMOVED"]);
});

test("a command, flag, value or variable that is gone is noticed, and so is a new required argument", () => {
  for (const [line, complaint] of [
    ["shapes melt", /unrecognized subcommand/],
    ["shapes mint 1 --colour", /unexpected argument '--colour'/],
    ["shapes mint 1 -z", /unexpected argument '-z'/],
    ["shapes export tokens --format xml", /invalid value 'xml'/],
    ["SHAPES_COLOUR=1 shapes mint 1", /SHAPES_COLOUR is not read/],
    ["shapes transfer 1", /required arguments were not provided/],
  ]) {
    assert.match(breakage(line) ?? "accepted", complaint);
  }
});

test("a field that is gone or has another type is noticed, and a new one is not", () => {
  const released = { list: fieldsOf([{ shapes: [{ id: "1", ink: "Void", depth: 0 }] }]), routes: { "/old": "200 text/html" } };
  const changed = { list: fieldsOf([{ shapes: [{ id: 1, depth: 0, colour: "red" }] }]) };
  assert.deepEqual(brokenFields(released, changed), [
    "list: .shapes[].id was string, and is number",
    "list: .shapes[].ink was string, and is missing",
    "routes: /old was 200 text/html, and is missing",
  ]);
});
