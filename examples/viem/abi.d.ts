// Stands in for abi.ts, with its exact types, until `npm run build` has written that.
export declare const shapesAbi: import("viem").Abi;
