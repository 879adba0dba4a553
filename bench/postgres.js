// A PostgreSQL server of the benchmark's own, with default settings.

import { chownSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { cleanups, freePort, fresh, run, scratch } from "./system.js";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root. */
const OWNER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export const port = await freePort();
const directory = join(scratch, "postgres");
mkdirSync(directory);
if (OWNER) chownSync(directory, OWNER.uid, OWNER.gid);

/** @param {string} name @param {string[]} args */
function control(name, ...args) {
  const program = existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).sort().at(-1) ?? "", "bin", name) : name;
  run(program, ["-D", "data", ...args], { cwd: directory, ...OWNER });
}

control("initdb", "-U", "bench", "-A", "trust", "-E", "UTF8", "--locale=C");
control("pg_ctl", "start", "-l", "log", "-o", `-p ${port} -h 127.0.0.1 -k ''`);
cleanups.add(() => control("pg_ctl", "stop", "-m", "immediate"));

/** @param {string} database */
export const url = (database) => `postgres://bench@127.0.0.1:${port}/${database}`;

/** @param {string} database @param {string} statement @returns {Promise<Record<string, unknown>[]>} */
export async function sql(database, statement) {
  const client = new pg.Client(url(database));
  await client.connect();
  return client.query(statement).then((/** @type {any} */ result) => result.rows).finally(() => client.end());
}

export async function createDatabase() {
  const name = fresh("run");
  await sql("postgres", `CREATE DATABASE ${name}`);
  await sql("postgres", "CHECKPOINT");
  return name;
}

/** @param {string} name */
export const dropDatabase = (name) => sql("postgres", `DROP DATABASE ${name} WITH (FORCE)`);
