/** What needs a secret. A bundler for browsers refuses this entry point. */
import { createHmac, timingSafeEqual } from "node:crypto";
import type { Feedd } from "./client.js";
import { FeeddError } from "./errors.js";
import { sleep } from "./time.js";
import type { FeeddEvent, Schemas } from "./types.js";

export interface Claims {
  user: string;
  /** Default: read, post, graph and react. */
  scopes?: string[];
  /** Default: an hour. */
  seconds?: number;
  issuer?: string;
  audience?: string;
}

/** A user's JWT. `secret` is one of `auth.jwt_secrets`. */
export function mintToken(secret: string, claims: Claims): string {
  const { user, scopes = ["read", "post", "graph", "react"], seconds = 3600 } = claims;
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const signed = [
    { alg: "HS256", typ: "JWT" },
    { sub: user, scope: scopes.join(" "), exp, iss: claims.issuer, aud: claims.audience },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

/** A request is not one that feedd has just sent. */
export class WebhookError extends Error {
  override readonly name = "WebhookError";
}

const WEBHOOK_TOLERANCE = 300;

/** The event in a request's raw body. `secret` is `webhook.secret`. */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): FeeddEvent {
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  if (key.length === 0) throw new TypeError("the secret is empty");
  const given = new Headers(headers as HeadersInit);
  const sent = given.get("webhook-timestamp");
  const hmac = createHmac("sha256", key).update(`${given.get("webhook-id")}.${sent}.`);
  const expected = Buffer.from(`v1,${hmac.update(body).digest("base64")}`);
  const matches = (given.get("webhook-signature") ?? "")
    .split(" ")
    .map((each) => Buffer.from(each))
    .some((each) => each.length === expected.length && timingSafeEqual(each, expected));
  if (!matches) throw new WebhookError("no signature matches");
  if (!(Math.abs(Date.now() / 1000 - Number(sent)) <= WEBHOOK_TOLERANCE)) {
    throw new WebhookError("it was not signed within the last five minutes");
  }
  return JSON.parse(Buffer.from(body).toString());
}

/** The pages of the log that have events, until the signal. Store `next` once a page is handled. */
export async function* followEvents(
  app: Feedd,
  {
    cursor,
    signal,
    pauseMs = 500,
  }: { cursor?: string; signal?: AbortSignal; pauseMs?: number } = {},
): AsyncIterable<Schemas["Events"]> {
  while (!signal?.aborted) {
    try {
      for await (const page of app.getEvents({ cursor }, { signal }).pages()) {
        cursor = page.next;
        if (page.events.length > 0) yield page;
      }
    } catch (error) {
      if (!signal?.aborted && !(error instanceof FeeddError && error.isPassing)) throw error;
    }
    await sleep(pauseMs, signal);
  }
}
