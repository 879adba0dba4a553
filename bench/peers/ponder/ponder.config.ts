import { createConfig } from "ponder";
import { parseAbi } from "viem";
import { EVENTS } from "../handlers.js";

const { url, chainId, address, from, to } = JSON.parse(process.env.BENCH_SOURCE ?? "");

export default createConfig({
  chains: { chain: { id: chainId, rpc: url, ethGetLogsBlockRange: 5000 } },
  contracts: { Shapes: { chain: "chain", abi: parseAbi(EVENTS.map((event) => `event ${event}`)), address, startBlock: from, endBlock: to } },
});
