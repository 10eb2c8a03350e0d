// tests/system/test_typescript_client.py runs these files, beside the installed package.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Feedd, Live } from "feedd";
import { mintToken } from "feedd/server";

export { assert, sleep };
export const urls = process.env.FEEDD_URLS.split(" ");
export const [url] = urls;
export const secret = process.env.JWT_SECRET;
export const app = new Feedd({ url, token: process.env.FEEDD_KEY });

const scopes = ["read", "post", "graph", "react", "message", "files", "links"];

export const newName = () => `é&?#,+-${randomUUID().slice(0, 8)}`;

/** A client that acts for a new user, whose id is its `id`. */
export function newUser() {
  const id = newName();
  return Object.assign(app.asUser(id), { id });
}

export function liveFor({ id }, options, liveOptions) {
  const token = () => mintToken(secret, { user: id, scopes });
  return new Live(new Feedd({ url, token, ...options }), id, liveOptions);
}

/** Subscribes until the test ends, and gives a function that reads the state. */
export function watch(t, view, listener = () => {}) {
  t.after(view.subscribe(listener));
  return view.getState;
}

/** Waits until `actual()` gives what is expected. The deadline only keeps a failure from hanging. */
export async function becomes(actual, expected) {
  for (const deadline = Date.now() + 40_000; ; await sleep(50)) {
    try {
      return assert.deepEqual(
        await actual(),
        expected instanceof Function ? await expected() : expected,
      );
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export const texts = (posts) => posts.map((post) => post.text);
