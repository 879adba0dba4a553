// The peers generate their types from a running configuration, and need Node 22. The adapters are checked against the
// handlers here, and against the peers by comparing rows in the benchmark.
declare module "envio";
declare module "hono";
declare module "ponder";
declare module "ponder:*";
// It comes without types.
declare module "ws";
