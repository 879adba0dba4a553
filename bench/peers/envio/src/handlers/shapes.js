import { indexer } from "envio";
import { handlers } from "../../../handlers.js";

/** @typedef {import("../../../handlers.js").Row} Row */

/** @type {Record<string, string>} */
const ENTITIES = { token: "Token", lineageEdge: "LineageEdge", activity: "Activity" };

for (const [name, handle] of Object.entries(handlers)) {
  indexer.onEvent({ contract: "Shapes", event: name }, async (/** @type {{ event: Row, context: Row }} */ { event, context }) => {
    /** @type {import("../../../handlers.js").Store} */
    const store = {
      get: (table, id) => context[ENTITIES[table]].get(String(id)),
      add: (table, row) => context[ENTITIES[table]].set({ ...row, id: String(row.id) }),
      change: (table, row, changes) => context[ENTITIES[table]].set({ ...row, ...changes }),
    };
    const { block, transaction, logIndex, params } = event;
    const log = { block: BigInt(block.number), timestamp: BigInt(block.timestamp), txHash: transaction.hash, logIndex, sender: () => transaction.from };
    await handle(store, log, params);
  });
}
