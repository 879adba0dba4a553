import { readFileSync } from "node:fs";
import solc from "solc";
import { binary, run } from "./support.js";

/** Compiles our test contracts against the interface that the binary prints. */
export function compile(file = "Contracts.sol") {
  const sources = {
    "IShapes.sol": { content: run(binary, ["abi", "--solidity"]) },
    [file]: { content: readFileSync(new URL(file, import.meta.url), "utf8") },
  };
  const settings = { evmVersion: "prague", outputSelection: { "*": { "*": ["abi", "evm.bytecode.object"] } } };
  const output = JSON.parse(solc.compile(JSON.stringify({ language: "Solidity", sources, settings })));
  const errors = (output.errors ?? []).filter((error) => error.severity === "error");
  if (errors.length > 0) throw new Error(errors[0].formattedMessage);
  const contracts = Object.entries({ ...output.contracts["IShapes.sol"], ...output.contracts[file] });
  return Object.fromEntries(contracts.map(([name, { abi, evm }]) => [name, { abi, bytecode: `0x${evm.bytecode.object}` }]));
}
