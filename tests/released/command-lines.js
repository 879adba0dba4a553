// Derives from a binary's help one command line for each thing that it accepts.

import assert from "node:assert/strict";
import { binary, run } from "../clients/support.js";
import { breakage, refusal } from "./parser.js";

/** What the help does not list. Add each new hidden alias here before capturing a release. */
const UNLISTED = [
  "shapes mint 1 --quantity 1",
  "shapes dev --ladder main",
  "shapes node --ladder main",
  "shapes render 1 --format metadata",
  "shapes index --rpc-url 1 --rpc-url 1",
  "shapes --log-level info abi",
  "shapes --log-format json abi",
];

/** Values by the name that the help gives them, where "1" will not do or the choices are only in prose. */
const VALUES = {
  ADDRESS: ["0x00000000000000000000000000000000000000aa"],
  HOST: ["127.0.0.1"],
  INK: ["void", "faint", "sparse", "murk", "dense", "rich", "solid"],
  LEVEL: ["error", "warn", "info", "debug"],
  WIDTH: ["1000"],
};

/** The help's entries under each heading but "Commands". An entry goes on over any lines that are indented further. */
function argumentsIn(help) {
  const entries = help.match(/^ {2,6}[-<[].*(\n {10}.*)*/gm) ?? [];
  const parsed = entries.map((entry) => {
    const [syntax] = entry.trim().split(/\s{2,}/);
    const valueName = syntax.match(/[<[]([A-Z_]+)/)?.[1];
    const choices = entry.match(/\[possible values: (.*?)\]/)?.[1].split(", ");
    return {
      flags: syntax.match(/-[-\w]+/g) ?? [],
      valueName,
      values: valueName ? (choices ?? VALUES[valueName] ?? ["1"]) : [],
      isValueOptional: syntax.includes("[<"),
      isRepeatable: syntax.endsWith("..."),
      variable: entry.match(/\[env: (\w+)/)?.[1],
    };
  });
  return parsed.filter(({ flags }) => !flags.includes("--help"));
}

/** Each required argument, with a value. Of a choice such as `<--into <AMOUNTS>|--fewest>`, the first. */
function requiredIn(help, parameters) {
  const usage = help.match(/^Usage: (.*)/m)[1].replace(/<(--[^|]*)\|[^ ]*>/g, "$1");
  const valueOf = (name) => parameters.find(({ valueName }) => valueName === name).values[0];
  return (usage.match(/(--[-\w]+ )?<\w+>/g) ?? []).map((words) => words.replace(/<(\w+)>/, (_, name) => valueOf(name)));
}

/** The ways of giving one argument. */
function spellings({ flags, values, isValueOptional, isRepeatable }) {
  if (flags.length === 0) return isRepeatable ? [...values, `${values[0]} ${values[0]}`] : values;
  if (values.length === 0) return flags;
  const withValues = flags.flatMap((flag) => values.map((value) => `${flag} ${value}`));
  return isValueOptional ? [...withValues, ...flags] : withValues;
}

function linesOf(command) {
  const help = run(binary, [...command.split(" ").slice(1), "-h"]);
  const subcommands = help.match(/^Commands:\n((.+\n)+)/m)?.[1].match(/(?<=^ {2})\S+/gm);
  if (subcommands) return subcommands.filter((name) => name !== "help").flatMap((name) => linesOf(`${command} ${name}`));

  const parameters = argumentsIn(help);
  const required = requiredIn(help, parameters);
  /** The command with these words, which may have to take the place of a required argument. */
  function accepted(prefix, words) {
    const bases = [required, ...required.map((_, place) => required.toSpliced(place, 1))];
    const line = bases.map((base) => [prefix, command, ...base, words].filter(Boolean).join(" ")).find((line) => !breakage(line));
    assert.ok(line, `no line of \`${command}\` works with ${prefix}${words}`);
    return line;
  }

  const lines = [accepted("", "")];
  for (const parameter of parameters) {
    // The logging flags are the same in every command, so one command tries all of their values.
    const isLogging = parameter.flags.some((flag) => flag.startsWith("--log-"));
    const isRepetition = isLogging && command !== "shapes abi";
    for (const words of spellings(parameter).slice(0, isRepetition ? 1 : undefined)) lines.push(accepted("", words));
    if (isRepetition) continue;
    if (parameter.values.length > 1) {
      const shouted = lines.at(-1).replace(/\S+$/, (value) => value.toUpperCase());
      if (!refusal(shouted)) lines.push(shouted);
    }
    if (parameter.variable) lines.push(accepted(`${parameter.variable}=${parameter.values[0] ?? "true"}`, ""));
  }
  return lines;
}

export function commandLines() {
  for (const line of UNLISTED) assert.equal(breakage(line), null, line);
  return [...new Set([...linesOf("shapes"), ...UNLISTED])];
}
