// Queries and subscriptions to the index.

import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "graphql-ws";

const base = (process.env.SHAPES_INDEX_URL ?? "http://127.0.0.1:42069").replace(/(\/graphql)?\/?$/, "");
const url = `${base}/graphql`;

interface Answer<T> {
  data?: T | null;
  errors?: readonly { message: string; extensions?: { code?: unknown } }[];
}

function dataOf<T>({ data, errors }: Answer<T>): T {
  if (data) return data;
  const { message, extensions } = errors?.[0] ?? { message: "the index gave no data" };
  throw new Error(extensions?.code ? `${extensions.code}: ${message}` : message);
}

async function request<T>(address: string, options?: RequestInit): Promise<T> {
  try {
    return (await (await fetch(address, options)).json()) as T;
  } catch {
    throw new Error(`no index answers at ${base}; start \`shapes dev\`, or set SHAPES_INDEX_URL`);
  }
}

/** A `BigInt` is a decimal string, both ways. */
export async function query<T>(text: string, variables: object = {}): Promise<T> {
  const body = JSON.stringify({ query: text, variables });
  return dataOf(await request<Answer<T>>(url, { method: "POST", headers: { "content-type": "application/json" }, body }));
}

/** Leaving the loop over its events closes the socket. */
export async function* subscribe<T>(text: string, variables: object): AsyncGenerator<T> {
  const client = createClient({ url: url.replace(/^http/, "ws"), retryAttempts: 0 });
  try {
    for await (const answer of client.iterate<T>({ query: text, variables: { ...variables } })) yield dataOf(answer);
  } catch (error) {
    throw error instanceof Error ? error : new Error(`the subscription to ${url} broke off`);
  } finally {
    await client.dispose();
  }
}

/** What to pass as a subscription's `after`, to get all from this block on. Keys have their block in the upper bits. */
export const justBefore = (block: bigint): string => String((block << 32n) - 1n);

/** The index follows the chain a moment later, and previews rest on the index. */
export async function untilIndexed(block: bigint): Promise<void> {
  const deadline = Date.now() + 60_000;
  for (;;) {
    const status = await request<{ ready: boolean; block: number; reason: string }>(`${base}/ready`);
    if (status.ready && status.block >= block) return;
    if (Date.now() > deadline) throw new Error(`the index has not reached block ${block}: ${status.reason}`);
    await sleep(50);
  }
}
