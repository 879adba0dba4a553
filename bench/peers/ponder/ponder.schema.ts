import { index, onchainTable } from "ponder";

type Builders = Record<string, CallableFunction>;
type Columns = Record<string, unknown>;

/** Columns that are never null, by type. */
const required = (t: Builders, types: Record<string, string>) =>
  Object.fromEntries(Object.entries(types).flatMap(([type, names]) => names.split(" ").map((name) => [name, t[type]().notNull()])));

export const token = onchainTable(
  "token",
  (t: Builders) => ({
    id: t.bigint().primaryKey(),
    ...required(t, {
      hex: "seed owner mintTxHash",
      integer: "denomIndex originCount composeDepth inkGene mintDenomIndex",
      bigint: "backingWei mintedAtBlock mintedAt",
      boolean: "isBlack live",
    }),
    modules: t.hex(),
    splitFromDenom: t.integer(),
    splitOriginDenom: t.integer(),
  }),
  (table: Columns) => ({ owner: index().on(table.owner, table.id), gallery: index().on(table.live, table.denomIndex, table.id) }),
);

export const lineageEdge = onchainTable(
  "lineage_edge",
  (t: Builders) => ({
    id: t.text().primaryKey(),
    ...required(t, {
      text: "kind",
      hex: "childSeed txHash",
      integer: "parentDenomIndex childMintDenomIndex logIndex",
      bigint: "parentId childId block timestamp",
    }),
  }),
  (table: Columns) => ({ parent: index().on(table.parentId), child: index().on(table.childId) }),
);

export const activity = onchainTable(
  "activity",
  (t: Builders) => ({
    id: t.text().primaryKey(),
    ...required(t, { text: "kind", hex: "txHash actor", integer: "logIndex", bigint: "orderKey blockNumber timestamp" }),
    counterparty: t.hex(),
    amountWei: t.bigint(),
    tokenIds: t.bigint().array().notNull(),
  }),
  (table: Columns) => ({ order: index().on(table.orderKey, table.id), tokens: index().using("gin", table.tokenIds) }),
);
