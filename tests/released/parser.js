// Asks the binary's own parser about a command line, without running the command.
//
// clap reads a subcommand in full, with its variables and its required arguments, before it reads the variables of the
// top level. So a logging variable with a bad value, which a flag overrides in the subcommand alone, is refused exactly
// when all else has been accepted.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { binary, isolated } from "../clients/support.js";

const BAD_VALUE = "stop-after-parsing";
const STOPPERS = [
  { variable: "SHAPES_LOG_LEVEL", flag: "--log-level", value: "info" },
  { variable: "SHAPES_LOG_FORMAT", flag: "--log-format", value: "text" },
];

/** Shell words that the parser refuses as a variable's value: no path or number is empty, and no text has this byte. */
const UNREADABLE_VALUES = ["''", "\"$(printf '\\377')\""];

/** The parser's complaint, or null. The line is shell words: any `NAME=value`, then `shapes` and its arguments. */
export function refusal(line) {
  const { variable, flag, value } = STOPPERS.find((stopper) => !line.includes(stopper.variable) && !line.includes(stopper.flag));
  const script = `${variable}=${BAD_VALUE} ${line.replace("shapes", 'exec "$0"')} ${flag} ${value}`;
  const { status, stderr } = spawnSync("sh", ["-c", script, binary], { encoding: "utf8", ...isolated });
  assert.equal(status, 2, `the parser did not stop \`${line}\`: ${stderr}`);
  return stderr.includes(BAD_VALUE) ? null : stderr.split("\n\n")[0];
}

/** Why a line no longer works, or null. A variable that it sets must also be read, since an unknown one is ignored. */
export function breakage(line) {
  const complaint = refusal(line);
  const [, variable, command] = line.match(/^(\w+)=\S+ (.*)/) ?? [];
  if (complaint || !variable) return complaint;
  const isRead = UNREADABLE_VALUES.some((value) => refusal(`${variable}=${value} ${command}`));
  return isRead ? null : `${variable} is not read`;
}

// If clap's order ever changes, this harmless command runs and fails the import, before any other command can.
assert.equal(refusal("shapes abi"), null);
