import { ponder } from "ponder:registry";
import schema from "ponder:schema";
import { handlers } from "../../handlers.js";

type Table = keyof typeof schema;
type Row = { id: bigint | string };

for (const [name, handle] of Object.entries(handlers)) {
  ponder.on(`Shapes:${name}`, async ({ event, context: { db } }) => {
    const store = {
      get: (table: Table, id: Row["id"]) => db.find(schema[table], { id }),
      add: (table: Table, row: Row) => db.insert(schema[table]).values(row),
      change: (table: Table, { id }: Row, changes: object) => db.update(schema[table], { id }).set(changes),
    };
    const { block, transaction, log, args } = event;
    await handle(store, { block: block.number, timestamp: block.timestamp, txHash: transaction.hash, logIndex: log.logIndex, sender: () => transaction.from }, args);
  });
}
