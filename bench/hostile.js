// Clients that try to exhaust a server. Each makes one attack, and cleans up after it.

import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";

/** @param {number} count @param {(number: number) => string} text */
const repeated = (count, text) => Array.from({ length: count }, (_, number) => text(number)).join(" ");
/** Its answer is a little larger than this. @param {number} megabytes */
export const queryOf = (megabytes) => `{ tokens(limit: 1000) { items { ${repeated(4 * megabytes, (number) => `a${String(number).padStart(249, "0")}: id`)} } } }`;
/** It is short, and runs until its time is up. */
const COSTLY = `query($w: tokenFilter = {OR: [${repeated(200, (number) => `{seed_contains: "abcdef${number}"}`)}]}) {
  ${repeated(200, (number) => `a${number}: tokens(where: $w) { totalCount }`)} }`;
const LONG_ALIAS = `{ tokens(limit: 1000) { items { ${"a".repeat(900_000)}: id } } }`;
const MANY_VALUES = `{ tokens(where: {id_in: [${repeated(90_000, String)}]}) { totalCount } }`;
const HALF_A_HEAD = "GET /health HTTP/1.1\r\nhost: ";

/** @param {string} query */
function post(query) {
  const body = JSON.stringify({ query });
  return `POST /graphql HTTP/1.1\r\nhost: x\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
}

/** Opens connections that each say a text and read nothing, and hangs up after a while.
 * @param {string} url @param {number} count @param {string} text @param {number} seconds
 * @param {(socket: import("node:net").Socket) => void} [eachSecond] */
async function linger(url, count, text, seconds, eachSecond) {
  const { hostname, port } = new URL(url);
  const bytes = Buffer.from(text);
  const sockets = [];
  for (let number = 0; number < count; number += 1) {
    const socket = connect(Number(port), hostname).on("error", () => {}).pause();
    sockets.push(socket);
    await once(socket, "connect").catch(() => {});
    socket.write(bytes);
  }
  for (let left = seconds; left > 0; left -= 1) {
    await sleep(1000 * Math.min(left, 1));
    if (eachSecond) sockets.forEach(eachSecond);
  }
  for (const socket of sockets) socket.destroy();
}

/** Opens WebSockets that each send these messages and read nothing.
 * @param {string} url @param {number} count @param {unknown[]} messages @param {number} seconds */
async function lingerOnWebSockets(url, count, messages, seconds) {
  const sockets = Array.from({ length: count }, () => {
    const socket = new WebSocket(`${url.replace("http", "ws")}/graphql`, "graphql-transport-ws").on("error", () => {});
    return socket.on("open", () => {
      socket.pause();
      for (const message of messages) socket.send(JSON.stringify(message));
    });
  });
  await sleep(1000 * seconds);
  for (const socket of sockets) socket.terminate();
}

/** @param {number} count @param {string} query */
const operations = (count, query) => [{ type: "connection_init" }, ...Array.from({ length: count }, (_, id) => ({ type: "subscribe", id: `${id}`, payload: { query } }))];

/** @type {Record<string, (url: string, holder: string) => Promise<void>>} */
export const attacks = {
  "idle sockets": (url) => linger(url, 1100, "", 12),
  "half headers": (url) => linger(url, 300, HALF_A_HEAD + "a".repeat(30_000), 12, (socket) => socket.write("a")),
  "slow bodies": (url) => linger(url, 60, post(" ".repeat(1_000_000)).slice(0, -100), 25, (socket) => socket.write(" ")),
  "large answers, never read": (url) => linger(url, 40, post(queryOf(17)), 25),
  "large answers, read by the byte": (url) => linger(url, 5, post(queryOf(30)), 25, (socket) => socket.read(1)),
  "files, never read": (url, holder) =>
    linger(url, 20, ["/assets/graphiql.js", `/holders/${holder}/statement.json`, "/tokens/1/image.png"].map((path) => `GET ${path} HTTP/1.1\r\nhost: x\r\n\r\n`).join(""), 10),
  "requests past a limit": async (url) => void (await Promise.all([LONG_ALIAS, MANY_VALUES].map((query) => linger(url, 4, post(query), 5)))),
  "costly queries that hang up": (url) => linger(url, 16, post(COSTLY), 0.5),
  "costly queries that stay": (url) => linger(url, 16, post(COSTLY), 12),
  "silent WebSockets": (url) => lingerOnWebSockets(url, 200, [], 8),
  "subscriptions, never read": (url) => lingerOnWebSockets(url, 4, operations(1000, 'subscription { movements(after: "0") { movement { id account deltaWei } } }'), 25),
  "large answers on a WebSocket, never read": (url) => lingerOnWebSockets(url, 2, operations(10, queryOf(17)), 15),
};
