import { ponder } from "ponder:registry";
import schema from "ponder:schema";
import type { Row, Store } from "../../handlers.js";
import { handlers } from "../../handlers.js";

for (const [name, handle] of Object.entries(handlers)) {
  ponder.on(`Shapes:${name}`, async ({ event, context: { db } }: { event: Row; context: Row }) => {
    const store: Store = {
      get: (table, id) => db.find(schema[table], { id }),
      add: (table, row) => db.insert(schema[table]).values(row),
      change: (table, { id }, changes) => db.update(schema[table], { id }).set(changes),
    };
    const { block, transaction, log, args } = event;
    await handle(store, { block: block.number, timestamp: block.timestamp, txHash: transaction.hash, logIndex: log.logIndex, sender: () => transaction.from }, args);
  });
}
