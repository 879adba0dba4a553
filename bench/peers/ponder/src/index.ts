import { ponder } from "ponder:registry";
import schema from "ponder:schema";
import { handlers } from "../../handlers.js";

type Table = keyof typeof schema;

for (const [name, handle] of Object.entries(handlers)) {
  ponder.on(`Shapes:${name}`, async ({ event, context: { db } }) => {
    const store = {
      get: (table: Table, id: any) => db.find(schema[table], { id }),
      add: (table: Table, row: any) => db.insert(schema[table]).values(row),
      change: (table: Table, { id }: any, changes: any) => db.update(schema[table], { id }).set(changes),
    };
    const { block, transaction, log, args } = event;
    await handle(store, { block: block.number, timestamp: block.timestamp, txHash: transaction.hash, logIndex: log.logIndex, sender: () => transaction.from }, args);
  });
}
