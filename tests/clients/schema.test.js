// Clients of the protocol's own indexer must work unchanged. Its schema lives beside the repository, in `../shared`.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { GraphQLSchema, buildClientSchema, buildSchema, findBreakingChanges, getIntrospectionQuery } from "graphql";
import { dev } from "./support.js";

const file = new URL("../../../shared/spec/indexer.graphql", import.meta.url);
const isThere = existsSync(file);
assert.ok(isThere || process.env.CI !== "true", "../shared/spec/indexer.graphql is required when CI=true");

/** Only the types that a query can reach. The protocol declares no directive, so both sides get those of graphql-js. */
const reachable = (schema) => new GraphQLSchema({ query: schema.getQueryType() });

test("the served schema has no breaking change from that of the protocol's indexer", { skip: !isThere && "there is no ../shared" }, async (t) => {
  const node = await dev("--empty");
  t.after(node.stop);
  const served = buildClientSchema(await node.graphql(getIntrospectionQuery()));
  const breaks = (source) => findBreakingChanges(reachable(buildSchema(source)), reachable(served)).map(({ description }) => description);
  const source = readFileSync(file, "utf8");
  assert.deepEqual(breaks(source), []);

  // The comparison does notice what a client could use and we lack, however deep it lies.
  const addition = "extend type packHolding { colour: String } extend input activityFilter { colour: String } type unreachable { id: ID }";
  assert.deepEqual(breaks(`${source}\n${addition}`).sort(), ["activityFilter.colour was removed.", "packHolding.colour was removed."]);
});
